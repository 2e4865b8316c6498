#include "session/poll_reader.h"

#include "attribute/findings.h"
#include "base/number.h"

/* A counter's plain difference is used only if its reads are this close to the span's ends. */
static const double LARGEST_MISS = 0.005;

void jm_poll_reader_advance(struct jm_poll_reader *reader, struct jm_attribution *attribution,
                            size_t channel, double limit)
{
    struct jm_record records[64];
    size_t count;
    const struct jm_model *model = &jm_feed_channel(reader->feed)->model;
    double watermark = attribution->timeline.watermark;
    int primary = jm_feed_state(reader->feed).primary;
    jm_fit_fall_back(attribution->channels[channel].fit, primary);
    if (primary == 0 && model->readouts[0].counter && model->readout_count > 1)
        limit = jm_min(limit, watermark - JM_AUDIT_SECONDS);
    while ((count = jm_feed_take(reader->feed, &reader->cursor, watermark, records,
                                 JM_COUNT_OF(records))) > 0) {
        for (size_t i = 0; i < count; i++)
            jm_attribution_poll(attribution, channel, records[i].readout, &records[i].poll);
    }
    jm_attribution_settle(attribution, channel, limit);
}

bool jm_poll_reader_count(const struct jm_poll_reader *reader, const struct jm_timeline *timeline,
                          struct jm_quantity *counted)
{
    const struct jm_feed_state *first = &reader->at_begin, *last = &reader->at_end;
    double miss = fabs(first->polled_at - timeline->begin) + fabs(last->polled_at - timeline->end);
    double seconds = last->polled_at - first->polled_at;
    if (!jm_feed_is_fast(reader->feed) || last->primary != 0 || first->breaks != last->breaks ||
        !(miss < LARGEST_MISS) || seconds < 10 * last->period)
        return false;
    /* Each reading is up to a period old, and the difference of two such ages is triangular. */
    double joules = last->joules - first->joules;
    *counted = (struct jm_quantity){joules,
                                    joules / seconds * (0.8 * last->period + miss) +
                                        jm_feed_channel(reader->feed)->model.readouts[0].step,
                                    0};
    return true;
}

static int judge_counter(const struct jm_feed_state *state, struct jm_result *result,
                         const char *name, struct jm_diagnosis *diagnosis)
{
    switch (state->verdict) {
    case JM_COUNTER_STUCK:
        return jm_result_warn(result,
                              "%s: its energy counter is stuck, so its power readings are "
                              "integrated instead.",
                              name);
    case JM_COUNTER_LOSSY:
        return jm_result_warn(result,
                              "%s: its energy counter loses energy when it is read (it kept %.0f "
                              "%%), so it is left alone and power readings are integrated instead.",
                              name, 100 * state->kept);
    case JM_COUNTER_RESTING:
    case JM_COUNTER_DISAGREES:
        diagnosis->error = 1 / jm_clamp(state->kept, 0.1, 1) - 1;
        return jm_result_warn(result,
                              "%s: its energy counter shows only %.0f %% of what its power "
                              "readings do. The counter is used, and the ± covers both.",
                              name, 100 * state->kept);
    default:
        return 0;
    }
}

int jm_poll_reader_diagnose(const struct jm_poll_reader *reader, double until,
                            struct jm_result *result, size_t index, struct jm_diagnosis *diagnosis)
{
    struct jm_result_channel *channel = &result->channels.at[index];
    const struct jm_channel *source = jm_feed_channel(reader->feed);
    struct jm_feed_state state = jm_feed_state(reader->feed);
    bool on_counter = source->model.readouts[state.primary].counter;
    bool broke =
        state.breaks != reader->at_begin.breaks && state.primary == reader->at_begin.primary;
    diagnosis->flags = source->flags;
    if (judge_counter(&state, result, channel->name, diagnosis) != 0)
        return -ENOMEM;
    if (isinf(state.polled_at)) {
        diagnosis->unusable = true;
        return jm_result_explain(result, index, "it gave no reading",
                                 state.failure[0] ? state.failure : "the sensor does not answer",
                                 "See `joulemark sensors`.");
    }
    if (on_counter && state.joules == 0 && !(source->flags & JM_ESTIMATED) && !broke &&
        !state.failure[0]) {
        diagnosis->unusable = true;
        channel->fault = JM_FAULT_STILL;
        return jm_result_explain(
            result, index, "its counter never moved", "",
            "Some virtual machines and firmware show counters that count nothing.");
    }
    channel->energy.flags |= broke ? JM_GAP : 0;
    if (channel->energy.flags & JM_GAP && state.polled_at < until &&
        (state.gone || state.failure[0] || state.call_began < until)) {
        diagnosis->flags |= JM_PARTIAL;
        return jm_result_explain(result, index, "it was lost on the way",
                                 state.failure[0] ? state.failure : "the sensor does not answer",
                                 "Only the time before that is counted.");
    }
    if (state.possible_wraps != reader->at_begin.possible_wraps) {
        diagnosis->flags |= JM_GAP;
        return jm_result_explain(
            result, index,
            "possible lost wrap: its counter went unread for long enough to wrap unseen", "",
            "Was the process stopped?");
    }
    if (channel->energy.flags & JM_GAP)
        return jm_result_explain(
            result, index,
            "it missed some of the time (a suspend, a restart of its counter, or a pause "
            "in sampling)",
            "", "That time is not counted.");
    return 0;
}
