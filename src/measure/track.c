#include "measure/track.h"

#include "base/number.h"
#include "result/findings.h"

/* A counter that was read further than this from an end of the span does not mark that end. */
static const double LARGEST_MISS = 0.005;

void jm_track_advance(struct jm_track *track, double limit)
{
    struct jm_record records[64];
    size_t count;
    const struct jm_model *model = &track->feed->channel->model;
    int primary = jm_feed_state(track->feed).primary;
    jm_fit_fall_back(track->fit, primary);
    if (primary == 0 && model->streams[0].counter && model->stream_count > 1)
        limit = jm_min(limit, track->timeline->known_until - JM_AUDIT_SECONDS);
    while ((count = jm_feed_take(track->feed, &track->cursor, track->timeline->known_until, records,
                                 JM_COUNT_OF(records))) > 0) {
        for (size_t i = 0; i < count && !track->failed; i++) {
            jm_tap_reading(&track->tap, records[i].stream, records[i].poll);
            track->failed =
                jm_fit_add(track->fit, track->timeline, records[i].stream, &records[i].poll) != 0;
        }
    }
    if (!track->failed)
        track->failed = jm_fit_advance(track->fit, track->timeline, limit) != 0;
}

/* A fast counter that was read at both ends gives the whole span's energy without any fit. */
static bool count_directly(const struct jm_track *track, struct jm_quantity *counted)
{
    const struct jm_feed_state *first = &track->at_begin, *last = &track->at_end;
    double miss = fabs(first->polled_at - track->timeline->begin) +
                  fabs(last->polled_at - track->timeline->end);
    double seconds = last->polled_at - first->polled_at;
    if (!jm_feed_is_fast(track->feed) || last->primary != 0 || first->breaks != last->breaks ||
        !(miss < LARGEST_MISS) || seconds < 10 * last->period)
        return false;
    /* Each reading is up to a period old, and the difference of two such ages is triangular. */
    double joules = last->joules - first->joules;
    *counted = (struct jm_quantity){joules,
                                    joules / seconds * (0.8 * last->period + miss) +
                                        track->feed->channel->model.streams[0].step,
                                    0};
    return true;
}

/* What the polling showed that the estimator cannot know. */
struct trouble {
    uint32_t flags;
    double doubt; /* relative */
    bool worthless;
};

static int explain(struct jm_result *result, struct jm_result_channel *channel, const char *remedy,
                   const char *what, const char *cause)
{
    char reason[512];
    jm_format_into(reason, sizeof reason, "%s%s%s", what, *cause ? ": " : "", cause);
    if (jm_result_set(&channel->reason, reason) != 0 ||
        jm_result_set(&channel->remedy, remedy) != 0)
        return -ENOMEM;
    /* Beside the total, a channel that is idle or slow is no cause for alarm. */
    return channel->in_total || *cause
               ? jm_result_warn(result, "%s: %s. %s", channel->name, reason, remedy)
               : 0;
}

static int judge_counter(const struct jm_feed_state *state, struct jm_result *result,
                         const char *name, struct trouble *trouble)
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
        trouble->doubt = 1 / jm_clamp(state->kept, 0.1, 1) - 1;
        return jm_result_warn(result,
                              "%s: its energy counter shows only %.0f %% of what its power "
                              "readings do. The counter is used, and the ± covers both.",
                              name, 100 * state->kept);
    default:
        return 0;
    }
}

static int diagnose(const struct jm_track *track, double until, struct jm_result *result,
                    size_t index, struct trouble *trouble)
{
    struct jm_result_channel *channel = &result->channels.at[index];
    const struct jm_channel *source = track->feed->channel;
    struct jm_feed_state state = jm_feed_state(track->feed);
    bool on_counter = source->model.streams[state.primary].counter;
    bool broke = state.breaks != track->at_begin.breaks && state.primary == track->at_begin.primary;
    if (judge_counter(&state, result, channel->name, trouble) != 0)
        return -ENOMEM;
    if (isinf(state.polled_at)) {
        trouble->worthless = true;
        return explain(result, channel, "See `joulemark sensors`.", "it gave no reading",
                       state.failure[0] ? state.failure : "the sensor does not answer");
    }
    if (on_counter && state.joules == 0 && !(source->flags & JM_ESTIMATED) && !broke &&
        !state.failure[0]) {
        trouble->worthless = true;
        return explain(result, channel,
                       "Some virtual machines and firmware show counters that count nothing.",
                       "its counter never moved", "");
    }
    channel->energy.flags |= broke ? JM_GAP : 0;
    if (channel->energy.flags & JM_GAP && state.polled_at < until &&
        (state.gone || state.failure[0] || state.call_began < until)) {
        trouble->flags |= JM_PARTIAL;
        return explain(result, channel, "Only the time before that is counted.",
                       "it was lost on the way",
                       state.failure[0] ? state.failure : "the sensor does not answer");
    }
    if (state.possible_wraps != track->at_begin.possible_wraps) {
        trouble->flags |= JM_GAP;
        return explain(result, channel, "Was the process stopped?",
                       "possible lost wrap: its counter went unread for long enough to wrap unseen",
                       "");
    }
    if (channel->energy.flags & JM_GAP)
        return explain(
            result, channel, "That time is not counted.",
            "it missed some of the time (a suspend, a restart of its counter, or a pause "
            "in sampling)",
            "");
    return 0;
}

static struct jm_quantity troubled(struct jm_quantity energy, const struct trouble *trouble)
{
    if (trouble->worthless)
        return JM_MISSING;
    energy.flags |= trouble->flags;
    energy.uncertainty += trouble->doubt * energy.value;
    if (trouble->doubt > 0 && jm_is_unresolved(energy))
        energy.flags |= JM_BELOW_RESOLUTION;
    return energy;
}

static void take_regions(const struct jm_track *track, const struct jm_scene_question *question,
                         const struct jm_estimate *estimate, const struct trouble *trouble,
                         struct jm_result *result, size_t index)
{
    const struct jm_quantity not_charged = {NAN, NAN, JM_NOT_CHARGED};
    for (size_t n = 1; n < question->nodes; n++) {
        if (question->regions[n] == JM_TOP_LEVEL)
            continue;
        struct jm_node_energy node = estimate->nodes.at[n];
        if (n < track->left_out.count && track->left_out.at[n] && node.inclusive.uncertainty == 0)
            node = (struct jm_node_energy){not_charged, not_charged, not_charged};
        else
            node = (struct jm_node_energy){troubled(node.inclusive, trouble),
                                           troubled(node.exclusive, trouble),
                                           troubled(node.share, trouble)};
        jm_result_take_node(result, index, question->regions[n], &node);
    }
}

/* The result gets the curves so far, and through this tap what is not yet settled. */
static struct jm_tap tap_for_the_rest(const struct jm_track *track,
                                      const struct jm_scene_question *question,
                                      struct jm_result *result, size_t index)
{
    struct jm_tap tap = track->tap;
    tap.recorder = question->last ? tap.recorder : NULL;
    if (!tap.memory.history)
        return tap;
    jm_history_merge(&result->history, &track->history,
                     &(struct jm_history_mapping){.channel = (uint32_t)index,
                                                  .until = question->until - tap.from});
    tap.memory.history = &result->history;
    tap.memory.channel = (uint32_t)index;
    tap.memory.until = question->until;
    return tap;
}

int jm_track_conclude(struct jm_track *track, const struct jm_scene_question *question,
                      struct jm_result *result, size_t index)
{
    const struct jm_channel *channel = track->feed->channel;
    if (track->failed)
        return explain(result, &result->channels.at[index], "Its figures are lost.",
                       "the estimator ran out of memory", "");
    struct jm_quantity counted;
    struct jm_tap tap = tap_for_the_rest(track, question, result, index);
    struct jm_fit_sink recording = jm_tap_sink(&tap);
    struct jm_question asked = {question->until, question->sink ? question->sink : &recording,
                                count_directly(track, &counted) ? &counted : NULL};
    struct jm_estimate estimate;
    struct trouble trouble = {.flags = channel->flags};
    int status = jm_fit_estimate(track->fit, track->timeline, &asked, &estimate);
    if (status == 0)
        status = jm_result_take_estimate(result, index, &channel->model, &estimate);
    if (status == 0)
        status = diagnose(track, question->until, result, index, &trouble);
    if (status == 0) {
        result->channels.at[index].energy = troubled(result->channels.at[index].energy, &trouble);
        take_regions(track, question, &estimate, &trouble, result, index);
    }
    if (status == 0 && question->watched)
        question->watched[index] = (struct jm_watched){
            {troubled(estimate.watches[0], &trouble), troubled(estimate.watches[1], &trouble)},
            troubled(estimate.nodes.at[1].inclusive, &trouble)};
    jm_estimate_free(&estimate);
    return status;
}
