#include "logs/replay.h"

#include "base/number.h"
#include "result/findings.h"

#include <stdlib.h>

enum { ROWS_PER_STEP = 32, ROWS_PER_SHOW = 1 << 14 };

static struct jm_model model_of(const struct jm_analysis *analysis,
                                const struct jm_log_channel *channel)
{
    const struct jm_sensor *known =
        analysis->sensor ? analysis->sensor
                         : jm_sensor_find(channel->is_exact ? "rapl" : channel->product);
    struct jm_sensor sensor = known ? *known : *jm_sensor_unknown();
    /* In the rows of watch, a GPU's counter is up to one of its updates old. */
    if (!analysis->sensor && channel->is_exact && jm_starts_with(channel->name, "gpu:"))
        sensor.period = sensor.window = 0.1;
    if (!known) {
        double rows = jm_log_spacing(channel, false), changes = jm_log_spacing(channel, true);
        bool is_nvidia = jm_starts_with(channel->name, "gpu:");
        /* Rows further apart than any card's updates say nothing of its period. */
        if (!is_nvidia || (changes > 0 && changes < 0.6 && (rows < 0.1 || changes > 1.5 * rows)))
            sensor.period = sensor.window =
                jm_max(1e-6, changes > 0 && changes < 1000 * rows ? changes : rows);
    }
    struct jm_filter filter = jm_sensor_filter(&sensor, channel->kind);
    /* Rows that share no update see the average as one long window. */
    if (filter.average > 1 && jm_log_spacing(channel, false) > jm_filter_memory(&filter)) {
        filter.window = jm_filter_memory(&filter);
        filter.lag = 0;
        filter.average = 1;
    }
    return (struct jm_model){1, {filter}, sensor.max_watts, false};
}

/* One channel on its way through the estimator. */
struct pass {
    const struct jm_marks *marks;
    struct jm_progress progress;
    double done_before, share; /* of all the channels */
    struct jm_timeline timeline;
    struct jm_fit *fit;
    size_t *next; /* per lane: its first stay that the timeline has not seen the end of */
    JM_ARRAY(struct jm_stay) batch;
};

static int extend_timeline(struct pass *pass, double until)
{
    const struct jm_marks *marks = pass->marks;
    pass->batch.count = 0;
    for (uint32_t lane = 0; lane < marks->lanes; lane++) {
        for (size_t i = pass->next[lane];
             i < marks->stays.count && marks->stays.at[i].lane == lane &&
             marks->stays.at[i].begin < until;
             i++) {
            if (JM_APPEND(pass->batch, marks->stays.at[i]) != 0)
                return -ENOMEM;
            pass->next[lane] = marks->stays.at[i].end <= until ? i + 1 : i;
        }
    }
    return jm_timeline_add(&pass->timeline, pass->batch.at, pass->batch.count, until);
}

static int open_pass(struct pass *pass, double begin, double end)
{
    const struct jm_marks *marks = pass->marks;
    double earliest = begin;
    if (!(pass->next = calloc(marks->lanes + 1, sizeof *pass->next)))
        return jm_out_of_memory();
    for (size_t i = marks->stays.count; i-- > 0;) {
        pass->next[marks->stays.at[i].lane] = i;
        earliest = jm_min(earliest, marks->stays.at[i].begin);
    }
    if (jm_timeline_init(&pass->timeline, earliest) != 0)
        return -ENOMEM;
    pass->timeline.begin = begin;
    pass->timeline.end = end;
    return JM_EXTEND(pass->timeline.parents, marks->names.count + 1);
}

/* How a channel's rows stand for polls. */
struct polling {
    double reading_time, longest_step;
};

static struct polling polling_of(const struct jm_log_channel *channel, double resolution)
{
    double step = jm_log_spacing(channel, false);
    return (struct polling){jm_clamp(resolution, 1e-7, step / 2 + 1e-7),
                            jm_log_longest_step(channel)};
}

static struct jm_poll poll_at(const struct jm_log_channel *channel, struct polling polling,
                              size_t row)
{
    const struct jm_sample *sample = &channel->samples.at[row];
    bool resumed = row > 0 && (channel->kind == JM_ENERGY_COUNTER
                                   ? sample->value < sample[-1].value
                                   : sample->time - sample[-1].time > polling.longest_step);
    return (struct jm_poll){sample->time, sample->time + polling.reading_time, sample->value,
                            resumed};
}

static int feed_rows(struct pass *pass, const struct jm_log_channel *channel,
                     const struct jm_tap *tap, double resolution)
{
    struct polling polling = polling_of(channel, resolution);
    size_t count = channel->samples.count;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        struct jm_poll poll = poll_at(channel, polling, i);
        if (i % ROWS_PER_STEP == 0) {
            status = i > 0 ? jm_fit_advance(pass->fit, &pass->timeline, pass->timeline.end) : 0;
            jm_timeline_forget(&pass->timeline, jm_fit_horizon(pass->fit));
            if (status == 0)
                status = extend_timeline(
                    pass, poll_at(channel, polling,
                                  i + ROWS_PER_STEP < count ? i + ROWS_PER_STEP : count - 1)
                              .after);
        }
        if (i % ROWS_PER_SHOW == 0 && pass->progress.show)
            pass->progress.show(pass->progress.arg,
                                pass->done_before + pass->share * (double)i / (double)count);
        jm_tap_reading(tap, 0, poll);
        if (status == 0)
            status = jm_fit_add(pass->fit, &pass->timeline, 0, &poll);
    }
    return status;
}

/* A region with time outside the log is missing that time, or missing altogether. */
static struct jm_node_energy
within_log(struct jm_node_energy node, const struct jm_result_region *region, double seconds_inside)
{
    if (seconds_inside >= region->seconds * (1 - 1e-9))
        return node;
    struct jm_quantity *parts[] = {&node.inclusive, &node.exclusive, &node.share};
    for (size_t i = 0; i < JM_COUNT_OF(parts); i++) {
        *parts[i] = seconds_inside > 0 ? *parts[i] : JM_MISSING;
        parts[i]->flags |= JM_GAP;
    }
    return node;
}

/* A counter that was read at its rows' very times needs no fit for the whole. */
static bool count_directly(const struct jm_log_channel *channel, struct span span, double period,
                           struct jm_quantity *counted)
{
    const struct jm_sample *samples = channel->samples.at,
                           *last = &samples[channel->samples.count - 1];
    *counted = (struct jm_quantity){
        0, 0, samples->time > span.begin + period || last->time < span.end - period ? JM_GAP : 0};
    for (const struct jm_sample *sample = samples + 1; sample <= last && channel->is_exact;
         sample++) {
        counted->value += jm_max(0, sample->value - sample[-1].value);
        counted->flags |= sample->value < sample[-1].value ? JM_GAP : 0;
    }
    counted->uncertainty = counted->value * period / (last->time - samples->time);
    return channel->is_exact;
}

static int warn_of_gaps(const struct jm_log_channel *channel, struct jm_result *result)
{
    struct polling polling = polling_of(channel, 0);
    size_t gaps = 0;
    double seconds = 0, first = 0;
    for (size_t i = 1; i < channel->samples.count; i++) {
        if (!poll_at(channel, polling, i).resumed)
            continue;
        first = gaps++ == 0 ? channel->samples.at[i - 1].time : first;
        seconds += channel->samples.at[i].time - channel->samples.at[i - 1].time;
    }
    if (gaps == 0)
        return jm_result_warn(
            result, "%s: its readings cover only a part of the log, and the gap is not counted.",
            channel->name);
    return jm_result_warn(result,
                          "%s: %zu gap%s or restart%s of %.6g s in all, the first %.6g s after the "
                          "first row. That time is not counted.",
                          channel->name, gaps, gaps > 1 ? "s" : "", gaps > 1 ? "s" : "", seconds,
                          first);
}

int jm_replay_channel(const struct jm_analysis *analysis, size_t index, struct span span,
                      const double *seconds_inside, struct jm_result *result)
{
    const struct jm_log_channel *channel = &analysis->log->channels.at[index];
    struct jm_model model = model_of(analysis, channel);
    bool numeric = analysis->log->axis == JM_STAMP_NUMBER;
    struct jm_tap tap = {
        analysis->recorder,
        channel->name,
        &model,
        numeric ? -analysis->log->origin : 0,
        span.begin,
        {&result->history, (uint32_t)index, result->channels.count, .until = span.end}};
    struct jm_fit_sink sink = jm_tap_sink(&tap);
    double share = 1 / (double)result->channels.count;
    struct pass pass = {analysis->marks, analysis->progress, share * (double)index, .share = share};
    struct jm_estimate estimate = {0};
    struct jm_quantity counted;
    bool is_counted = count_directly(channel, span, model.streams[0].period, &counted);
    int status = open_pass(&pass, span.begin, span.end);
    if (status == 0 && (status = jm_fit_new(&pass.fit, &model, &sink)) == 0 &&
        (status = feed_rows(&pass, channel, &tap, analysis->log->resolution)) == 0 &&
        (status = extend_timeline(&pass, span.end + 10)) == 0 &&
        (status = jm_fit_estimate(
             pass.fit, &pass.timeline,
             &(struct jm_question){span.end, &sink, is_counted ? &counted : NULL}, &estimate)) == 0)
        status = jm_result_take_estimate(result, index, &model, &estimate);
    for (size_t r = 0; r < result->regions.count && status == 0; r++) {
        struct jm_node_energy node =
            within_log(estimate.nodes.at[r + 1], &result->regions.at[r], seconds_inside[r]);
        jm_result_take_node(result, index, r, &node);
    }
    if (status == 0 && result->channels.at[index].energy.flags & JM_GAP)
        status = warn_of_gaps(channel, result);
    jm_estimate_free(&estimate);
    jm_fit_free(pass.fit);
    jm_timeline_free(&pass.timeline);
    free(pass.next);
    free(pass.batch.at);
    return status;
}

void jm_replay_readings(const struct jm_analysis *analysis, const struct jm_log_channel *channel,
                        struct jm_recorder *recorder)
{
    struct jm_model model = model_of(analysis, channel);
    struct jm_tap tap = {recorder, channel->name, .model = &model};
    struct polling polling = polling_of(channel, analysis->log->resolution);
    for (size_t row = 0; row < channel->samples.count; row++)
        jm_tap_reading(&tap, 0, poll_at(channel, polling, row));
}
