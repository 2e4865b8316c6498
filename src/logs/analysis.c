#include "logs/analysis.h"

#include "base/number.h"
#include "logs/headings.h"
#include "result/findings.h"
#include "result/folding.h"

#include <stdlib.h>
#include <string.h>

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

struct span {
    double begin, end;
};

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

static int analyse_channel(const struct jm_analysis *analysis, size_t index, struct span span,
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

static const char *fault_of(const struct jm_log_channel *channel)
{
    const struct jm_sample *samples = channel->samples.at;
    size_t count = channel->samples.count;
    if (count < 2 || samples[count - 1].time <= samples[0].time)
        return count == 0
                   ? "its column holds no readings"
                   : "it is a single poll, of one moment only, and energy needs a span of time. "
                     "Record more rows, or give the --interval of a row that is a mean over one";
    for (size_t i = 0; i < count; i++) {
        if (samples[i].value != (channel->kind == JM_ENERGY_COUNTER ? samples[0].value : 0))
            return NULL;
    }
    return channel->kind == JM_ENERGY_COUNTER
               ? "its counter never moves"
               : "every reading is 0 W, as from a sensor that does not work";
}

static int add_channels(const struct jm_analysis *analysis, struct span *span,
                        struct jm_result *result)
{
    const struct jm_log *log = analysis->log;
    const char *fault = "it has no rows";
    bool has_total = false;
    *span = (struct span){INFINITY, -INFINITY};
    for (const struct jm_log_channel *channel = log->channels.at; channel < JM_END(log->channels);
         channel++) {
        struct jm_result_channel described = {
            .name = (char *)channel->name,
            .source = (char *)channel->column,
            .device = (char *)channel->product,
            .reason = (char *)fault_of(channel),
            .period = NAN,
            .gain_error = jm_starts_with(channel->name, "gpu:") ? 0.05 : NAN,
            .in_total = channel->in_total,
            .energy = JM_MISSING};
        if (jm_result_add_channel(result, &described) != 0 ||
            (described.reason &&
             jm_result_warn(result, "%s: %s.", channel->name, described.reason) != 0))
            return -ENOMEM;
        has_total |= channel->in_total;
        fault = described.reason ? described.reason : fault;
        if (!described.reason)
            *span = (struct span){
                jm_min(span->begin, channel->samples.at[0].time),
                jm_max(span->end, channel->samples.at[channel->samples.count - 1].time)};
    }
    if (span->begin > span->end)
        return jm_fail(EINVAL, "the log is of no use: %s", fault);
    if (!has_total &&
        (jm_result_set(
             &result->reason,
             "the log has several power columns, which may overlap, so they are not added up") !=
             0 ||
         jm_result_set(&result->remedy, "Choose one with --column.") != 0))
        return -ENOMEM;
    return 0;
}

/* Sets, for each region, how much of its time the log covers. */
static int add_regions(const struct jm_marks *marks, struct span span, double *seconds_inside,
                       struct jm_result *result)
{
    struct lane_sum {
        uint32_t lane_plus_one;
        double seconds;
    } *sums = calloc(marks->names.count + 1, sizeof *sums);
    int status = sums ? 0 : jm_out_of_memory();
    for (size_t n = 0; n < marks->names.count && status >= 0; n++)
        status = jm_result_region(result, JM_TOP_LEVEL, marks->names.at[n]);
    for (size_t i = 0; i < marks->stays.count && status >= 0; i++) {
        const struct jm_stay *stay = &marks->stays.at[i];
        struct jm_result_region *region = &result->regions.at[stay->node - 1];
        struct lane_sum *sum = &sums[stay->node - 1];
        if (sum->lane_plus_one != stay->lane + 1) {
            *sum = (struct lane_sum){stay->lane + 1, 0};
            region->threads++;
        }
        sum->seconds += stay->end - stay->begin;
        jm_moments_add(&region->call_seconds, stay->end - stay->begin);
        region->calls++;
        region->seconds = region->exclusive_seconds = region->call_seconds.total;
        region->longest_thread_seconds = jm_max(region->longest_thread_seconds, sum->seconds);
        seconds_inside[stay->node - 1] += jm_overlap(stay->begin, stay->end, span.begin, span.end);
    }
    free(sums);
    return status < 0 ? status : 0;
}

static int add_activity(const struct jm_analysis *analysis, struct span span,
                        struct jm_result *result)
{
    const struct jm_marks *marks = analysis->marks;
    size_t nodes = marks->names.count + 1;
    struct jm_activity activity = {.history.most_calls = analysis->most_calls};
    uint32_t *parents = calloc(2 * nodes, sizeof *parents);
    if (!parents)
        return jm_out_of_memory();
    uint32_t *regions = &parents[nodes];
    for (uint32_t node = 0; node < nodes; node++)
        regions[node] = node - 1;
    for (size_t i = 0; i < marks->stays.count; i++) {
        struct jm_stay stay = marks->stays.at[i];
        stay.begin -= span.begin;
        stay.end -= span.begin;
        jm_activity_add(&activity, parents, stay);
        if (analysis->most_calls > 0)
            jm_history_add_call(&activity.history,
                                (struct jm_call){stay.begin, stay.end, stay.node, stay.lane});
    }
    jm_history_merge(&result->history, &activity.history,
                     &(struct jm_history_mapping){
                         .regions = regions, .region_count = nodes, .until = result->seconds});
    jm_activity_free(&activity);
    free(parents);
    return 0;
}

static int check_marks(const struct jm_marks *marks, struct span span, struct jm_result *result)
{
    size_t outside = 0, touching = 0;
    struct span all = {INFINITY, -INFINITY};
    for (const struct jm_stay *stay = marks->stays.at; stay < JM_END(marks->stays); stay++) {
        outside += stay->begin < span.begin - 1e-6 || stay->end > span.end + 1e-6;
        touching += stay->begin <= span.end && stay->end >= span.begin;
        all = (struct span){jm_min(all.begin, stay->begin), jm_max(all.end, stay->end)};
    }
    if (outside > 0 && touching == 0)
        return jm_fail(
            EINVAL,
            "every mark lies outside the log: counted from its first row, they run from %.3f to "
            "%.3f s and it ends at %.3f s. Are they on one clock, and in one time zone (TZ)?",
            all.begin, all.end, span.end);
    return outside == 0
               ? 0
               : jm_result_warn(
                     result,
                     "%zu of the marks reach outside the log. Their energy there is not counted.",
                     outside);
}

int jm_analysis_run(const struct jm_analysis *analysis, struct jm_result *result)
{
    struct span span;
    double *seconds_inside = calloc(analysis->marks->names.count + 1, sizeof *seconds_inside);
    int status = seconds_inside ? add_channels(analysis, &span, result) : jm_out_of_memory();
    for (size_t i = 0; i < analysis->log->warnings.count && status == 0; i++)
        status = jm_result_warn(result, "%s", analysis->log->warnings.at[i]);
    if (status == 0 && (status = check_marks(analysis->marks, span, result)) == 0) {
        result->begin = span.begin;
        result->seconds = span.end - span.begin;
        status = add_regions(analysis->marks, span, seconds_inside, result);
    }
    for (size_t c = 0; c < result->channels.count && status == 0; c++) {
        if (!result->channels.at[c].reason)
            status = analyse_channel(analysis, c, span, seconds_inside, result);
    }
    free(seconds_inside);
    return status == 0 ? add_activity(analysis, span, result) : status;
}

/* Of marks that overlap, only those on the lane of the wanted ones can be told apart in time. */
static int list_calls(const struct jm_marks *marks, uint32_t node, struct jm_folding *folding)
{
    const struct jm_stay *stay = marks->stays.at, *end = stay + marks->stays.count, *first = stay;
    int status = 0;
    while (first->node != node)
        first++;
    for (; stay < end && status == 0; stay++)
        status = stay->lane == first->lane
                     ? jm_folding_add_call(folding, stay->begin, stay->end, stay->node)
                     : 0;
    return status;
}

int jm_analysis_fold(const struct jm_analysis *analysis, const char *name, struct jm_result *result)
{
    const struct jm_result_region *region =
        name ? jm_result_find_region(result, JM_TOP_LEVEL, name) : result->regions.at;
    if (result->regions.count == 0)
        return jm_fail(EINVAL, "--waveform needs --marks, which say when each call began");
    if (!region)
        return jm_fail(EINVAL, "no marks are called \"%s\"", name ? name : "");
    uint32_t node = (uint32_t)(region - result->regions.at) + 1;
    struct jm_folding folding;
    const char *names[JM_MAX_POWER_COLUMNS];
    size_t count = 0;
    jm_folding_init(&folding, NULL);
    int status = list_calls(analysis->marks, node, &folding);
    for (size_t c = 0; c < result->channels.count && count < JM_COUNT_OF(names); c++) {
        const struct jm_log_channel *channel = &analysis->log->channels.at[c];
        if (!channel->in_total || jm_is_missing(result->channels.at[c].energy))
            continue;
        struct jm_model model = model_of(analysis, channel);
        struct jm_tap tap = {&folding.recorder, channel->name, .model = &model};
        struct polling polling = polling_of(channel, analysis->log->resolution);
        for (size_t row = 0; row < channel->samples.count; row++)
            jm_tap_reading(&tap, 0, poll_at(channel, polling, row));
        names[count++] = channel->name;
    }
    struct jm_quantity watts = jm_quantity_ratio(jm_result_total(result, region, JM_INCLUSIVE),
                                                 jm_exactly(region->seconds));
    if (watts.flags & JM_GAP || region->threads > 1)
        watts = JM_MISSING;
    struct jm_result_waveform named = {.name = strdup(region->name)};
    if (status == 0)
        status = named.name ? jm_folding_solve(&folding, node, names, count, watts, &named.waveform)
                            : jm_out_of_memory();
    if (status != 0 || (status = JM_APPEND(result->waveforms, named)) != 0)
        free(named.name);
    jm_folding_free(&folding);
    return status;
}
