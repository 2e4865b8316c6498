#include "session/poll_reader.h"

#include "attribute/findings.h"
#include "base/number.h"
#include "session/warnings.h"

/* A counter's plain difference is used only if its reads are this close to the span's ends. */
static const double LARGEST_MISS = 0.005;

/* With more reads than this, the fit does better than their plain difference. */
enum { MOST_RARE_READS = 3 };

void jm_poll_reader_advance(struct jm_poll_reader *reader, struct jm_attribution *attribution,
                            size_t channel, double limit)
{
    struct jm_record records[64];
    size_t count;
    const struct jm_model *model = &jm_feed_channel(reader->feed)->model;
    double watermark = attribution->timeline.watermark;
    int primary = jm_feed_state(reader->feed).primary;
    jm_attribution_fall_back(attribution, channel, primary);
    if (primary == 0 && jm_audit_applies(model))
        limit = jm_min(limit, watermark - JM_AUDIT_SECONDS);
    while ((count = jm_feed_take(reader->feed, &reader->cursor, watermark, records,
                                 JM_COUNT_OF(records))) > 0) {
        for (size_t i = 0; i < count; i++)
            jm_attribution_poll(attribution, channel, records[i].readout, &records[i].poll);
    }
    jm_attribution_settle(attribution, channel, limit);
    double settled = jm_fit_position(attribution->channels[channel].fit);
    if (primary == 0 && settled > attribution->timeline.begin)
        reader->counted_until = settled;
}

/*
 * A few readings tell the fit too little of their own noise, but they do give the energy from the
 * first to the last. What lies outside the span is taken to draw from none to twice the mean.
 */
static bool count_rare_reads(const struct jm_poll_reader *reader,
                             const struct jm_timeline *timeline, struct jm_quantity *counted)
{
    const struct jm_feed_state *first = &reader->at_begin, last = jm_feed_state(reader->feed);
    double seconds = last.polled_at - first->polled_at, span = timeline->end - timeline->begin;
    double outside =
        fabs(first->polled_at - timeline->begin) + fabs(last.polled_at - timeline->end);
    if (last.wait == 0 || last.thinned_reads - first->thinned_reads > MOST_RARE_READS ||
        last.primary != 0 || !jm_feed_channel(reader->feed)->model.readouts[0].counter ||
        first->breaks != last.breaks || !(outside < span / 2) || seconds < 10 * last.period)
        return false;
    double watts = (last.joules - first->joules) / seconds;
    *counted =
        (struct jm_quantity){watts * span, watts * (outside + last.period + last.call_seconds), 0};
    return true;
}

bool jm_poll_reader_count(const struct jm_poll_reader *reader, const struct jm_timeline *timeline,
                          struct jm_quantity *counted)
{
    if (!jm_feed_is_fast(reader->feed))
        return count_rare_reads(reader, timeline, counted);
    const struct jm_feed_state *first = &reader->at_begin, *last = &reader->at_end;
    double miss = fabs(first->polled_at - timeline->begin) + fabs(last->polled_at - timeline->end);
    double seconds = last->polled_at - first->polled_at;
    if (last->primary != 0 || last->is_holding || first->breaks != last->breaks ||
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

/* A racing counter stays so. Otherwise only what came during the measurement counts. */
static struct jm_judgement judgement_since(const struct jm_poll_reader *reader,
                                           const struct jm_feed_state *state, int readout)
{
    struct jm_judgement judgement = state->judgements[readout];
    judgement.readings -= reader->at_begin.judgements[readout].readings;
    judgement.disbelieved -= reader->at_begin.judgements[readout].disbelieved;
    return judgement;
}

static int take_judgements(const struct jm_poll_reader *reader, const struct jm_feed_state *state,
                           struct jm_result *result, size_t index, struct jm_diagnosis *diagnosis)
{
    const struct jm_channel *source = jm_feed_channel(reader->feed);
    struct jm_judgement primary = judgement_since(reader, state, state->primary);
    bool on_counter = source->model.readouts[state->primary].counter;
    int status =
        jm_result_take_judgement(result, index, &primary, source->range, on_counter, diagnosis);
    if (status != 0 || !on_counter || source->model.readout_count < 2)
        return status;
    char found[256];
    struct jm_judgement power = judgement_since(reader, state, 1);
    jm_judgement_describe(&power, source->range, false, found, sizeof found);
    return found[0] ? jm_result_warn(result, "%s: %s. Its figures come from its counter.",
                                     source->name, found)
                    : 0;
}

/* Whether figures rest on a counter that the power readings contradict. */
static bool rests_on_contradicted_counter(const struct jm_poll_reader *reader,
                                          const struct jm_feed_state *state)
{
    enum jm_verdict verdict = state->audit.verdict;
    return verdict == JM_COUNTER_RESTING || verdict == JM_COUNTER_DISAGREES ||
           (verdict == JM_COUNTER_TOO_FAST && !state->judgements[0].is_racing &&
            reader->counted_until > state->audit.since);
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
    diagnosis->error =
        rests_on_contradicted_counter(reader, &state) ? jm_audit_error(state.audit) : 0;
    if (jm_result_warn_of_audit(result, source, &state) != 0 ||
        jm_result_warn_of_budget(result, source, &reader->at_begin, &state) != 0 ||
        take_judgements(reader, &state, result, index, diagnosis) != 0)
        return -ENOMEM;
    if (diagnosis->unusable)
        return 0;
    if (isinf(state.polled_at)) {
        diagnosis->unusable = true;
        return jm_result_explain(result, index, "it gave no reading",
                                 state.failure[0] ? state.failure : "the sensor does not answer",
                                 "See `joulemark sensors`.");
    }
    /* A rail that nothing is connected to does draw nothing. */
    if (!state.has_drawn && !(source->flags & JM_ESTIMATED) && !broke && !state.failure[0] &&
        (on_counter || source->kind != JM_KIND_OTHER)) {
        diagnosis->unusable = true;
        channel->fault = JM_FAULT_STILL;
        return jm_result_explain(
            result, index, on_counter ? "its counter never moved" : "every reading is 0 W", "",
            on_counter ? "Some virtual machines and firmware show counters that count nothing."
                       : "Some firmware shows sensors that are not installed.");
    }
    channel->energy.flags |= broke ? JM_GAP : 0;
    if (channel->energy.flags & JM_GAP && state.polled_at < until &&
        (state.gone || state.failure[0] || state.call_began < until)) {
        diagnosis->flags |= JM_PARTIAL;
        return jm_result_explain(result, index, "it stopped answering during the run",
                                 state.failure[0] ? state.failure : "the sensor does not answer",
                                 "Only the time before that is counted.");
    }
    if (state.possible_wraps != reader->at_begin.possible_wraps) {
        diagnosis->flags |= JM_GAP;
        return jm_result_explain(result, index,
                                 "its counter was not read for so long that it may have wrapped "
                                 "around, so its energy may be too low",
                                 "", "Was the process stopped?");
    }
    if (channel->energy.flags & JM_GAP)
        return jm_result_explain(
            result, index,
            "it missed some of the time (a suspend, a restart of its counter, or a pause "
            "in sampling)",
            "", "That time is not counted.");
    return 0;
}
