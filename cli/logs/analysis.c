#include "cli/logs/analysis.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* NULL if the channel is of use. The text may be put into `found`. */
static const char *fault_of(const struct jm_log_channel *channel, char *found, size_t size)
{
    bool is_counter = channel->reading == JM_ENERGY_COUNTER;
    if (jm_judgement_condemns(&channel->judgement, is_counter) && channel->judgement.watts > 0) {
        jm_judgement_describe(&channel->judgement, channel->range, is_counter, found, size);
        jm_format_into(found + strlen(found), size - strlen(found),
                       ". If \"%s\" is in another unit, give that with --unit%s", channel->column,
                       channel->judgement.watts < 1000 ||
                               channel->judgement.watts > 1000 * channel->range.most_watts
                           ? ""
                       : is_counter ? " mJ, say"
                                    : " mW, say");
        return found;
    }
    const struct jm_sample *samples = channel->samples.at;
    size_t count = channel->samples.count;
    if (count < 2 || samples[count - 1].time <= samples[0].time)
        return count == 0 ? "its column holds no readings"
               : count > 1
                   ? "all its rows have the same time, as when a spreadsheet has rounded it. Give "
                     "the seconds between them with --interval"
                   : "it is a single poll, of one moment only, and energy needs a span of time. "
                     "Record more rows. If this one is a mean over some seconds, give those with "
                     "--interval, and --kind mean";
    for (size_t i = 0; i < count; i++) {
        if (samples[i].value != (channel->reading == JM_ENERGY_COUNTER ? samples[0].value : 0))
            return NULL;
    }
    return channel->reading == JM_ENERGY_COUNTER
               ? "its counter never moves"
               : "every reading is 0 W, as from a sensor that does not work";
}

static int add_channels(const struct jm_analysis *analysis, struct span *span,
                        struct jm_result *result)
{
    const struct jm_log *log = analysis->log;
    const char *fault = "it has no rows";
    char found[400];
    bool has_total = false;
    *span = (struct span){INFINITY, -INFINITY};
    for (const struct jm_log_channel *channel = log->channels.at; channel < JM_END(log->channels);
         channel++) {
        struct jm_result_channel described = {
            .name = (char *)channel->name,
            .kind = channel->kind,
            .source = (char *)channel->column,
            .device = (char *)channel->product,
            .reason = (char *)fault_of(channel, found, sizeof found),
            .period = NAN,
            .gain_error = channel->kind == JM_KIND_GPU ? 0.05 : NAN,
            .host = channel->host,
            .in_total = channel->in_total,
            .lacking = channel->lacks_whole,
            .energy = JM_MISSING};
        if (jm_result_add_channel(result, &described) != 0 ||
            (described.reason &&
             jm_result_warn(result, "%s: %s.", channel->name, described.reason) != 0))
            return -ENOMEM;
        has_total |= channel->in_total;
        /* An empty column, such as nvidia-smi's for a module, must not hide what ails the rest. */
        if (described.reason && (channel->samples.count > 0 || channel == log->channels.at ||
                                 channel->judgement.watts > 0))
            fault = result->channels.at[result->channels.count - 1].reason;
        if (!described.reason)
            *span = (struct span){
                jm_min(span->begin, channel->samples.at[0].time),
                jm_max(span->end, channel->samples.at[channel->samples.count - 1].time)};
    }
    if (span->begin > span->end)
        return jm_fail(EINVAL, "the log gives no energy: %s", fault);
    if (!has_total &&
        (jm_result_set(
             &result->reason,
             "the log has several power columns, which may overlap, so they are not added up") !=
             0 ||
         jm_result_set(&result->remedy, log->remedy ? log->remedy : "") != 0))
        return -ENOMEM;
    return 0;
}

/* Sets the coverage of each region too. */
static int add_regions(const struct jm_marks *marks, struct span span, enum jm_coverage *coverage,
                       struct jm_result *result)
{
    struct lane_sum {
        uint32_t lane_plus_one;
        double seconds;
    } *sums = calloc(marks->names.texts.count + 1, sizeof *sums);
    int status = sums ? 0 : jm_out_of_memory();
    for (size_t n = 0; n < marks->names.texts.count && status >= 0; n++)
        status = jm_result_region(result, JM_TOP_LEVEL, marks->names.texts.at[n]);
    for (size_t i = 0; i < marks->intervals.count && status >= 0; i++) {
        const struct jm_interval *interval = &marks->intervals.at[i];
        struct jm_result_region *region = &result->regions.at[interval->path - 1];
        struct lane_sum *sum = &sums[interval->path - 1];
        if (sum->lane_plus_one != interval->lane + 1) {
            *sum = (struct lane_sum){interval->lane + 1, 0};
            region->threads++;
        }
        sum->seconds += interval->end - interval->begin;
        jm_moments_add(&region->call_seconds, interval->end - interval->begin);
        region->calls++;
        region->seconds = region->exclusive_seconds = region->call_seconds.total;
        region->longest_thread_seconds = jm_max(region->longest_thread_seconds, sum->seconds);
        coverage[interval->path - 1] |=
            jm_coverage_of((struct span){interval->begin, interval->end}, span);
    }
    free(sums);
    return status < 0 ? status : 0;
}

static int refuse_marks(const struct jm_log *log, struct span logged, struct span marked)
{
    struct jm_text advice = {0};
    struct jm_zone_guess guess;
    if (jm_guess_zone(log, logged, marked, &guess)) {
        jm_text_add(&advice, " The log's times seem to be ");
        jm_write_hours(guess.shift, &advice);
        jm_text_add(&advice, guess.shift > 0 ? " ahead." : " behind.");
    }
    jm_error_set("every mark lies outside the log: counted from its first row, they run from %.3f "
                 "to %.3f s and it ends at %.3f s.%s Are they on one clock, and in one time zone "
                 "(TZ)?",
                 marked.begin, marked.end, logged.end, jm_text_string(&advice));
    jm_text_free(&advice);
    return -EINVAL;
}

static int check_marks(const struct jm_analysis *analysis, struct span span,
                       struct jm_result *result)
{
    const struct jm_marks *marks = analysis->marks;
    if (analysis->trace.start || analysis->trace.gpus)
        return jm_fail(EINVAL, "--trace-start and --trace-gpus need a profiler's trace as --marks");
    size_t outside = 0, touching = 0;
    struct span all = {INFINITY, -INFINITY};
    for (const struct jm_interval *interval = marks->intervals.at;
         interval < JM_END(marks->intervals); interval++) {
        outside +=
            jm_coverage_of((struct span){interval->begin, interval->end}, span) != JM_INSIDE_LOG;
        touching += interval->begin <= span.end && interval->end >= span.begin;
        all = (struct span){jm_min(all.begin, interval->begin), jm_max(all.end, interval->end)};
    }
    if (outside > 0 && touching == 0)
        return refuse_marks(analysis->log, span, all);
    return outside == 0
               ? 0
               : jm_result_warn(
                     result,
                     "%zu of the marks reach outside the log. Their energy there is not counted.",
                     outside);
}

int jm_analysis_run(const struct jm_analysis *analysis, struct jm_result *result)
{
    const struct jm_log *log = analysis->log;
    struct jm_trace *trace = analysis->marks->trace;
    struct jm_playback *playback = NULL;
    struct span span;
    enum jm_coverage *coverage = calloc(
        trace ? trace->paths.count : analysis->marks->names.texts.count + 1, sizeof *coverage);
    int status = coverage ? add_channels(analysis, &span, result) : jm_out_of_memory();
    for (size_t i = 0; i < analysis->log->interpretation.count && status == 0; i++)
        status =
            jm_strings_add(&result->interpretation, strdup(analysis->log->interpretation.at[i]));
    for (size_t i = 0; i < analysis->log->warnings.count && status == 0; i++)
        status = jm_result_warn(result, "%s", analysis->log->warnings.at[i]);
    for (size_t i = 0; i < analysis->marks->warnings.count && status == 0; i++)
        status = jm_result_warn(result, "%s", analysis->marks->warnings.at[i]);
    if (status == 0)
        status = trace ? jm_playback_open(&playback, trace, log, analysis->trace, &span, result)
                       : check_marks(analysis, span, result);
    if (status == 0) {
        result->begin = span.begin;
        result->seconds = span.end - span.begin;
        result->date = jm_log_has_dates(log) ? log->origin + span.begin : 0;
        status = trace ? jm_playback_add_regions(playback, coverage, result)
                       : add_regions(analysis->marks, span, coverage, result);
    }
    if (status == 0)
        status = jm_replay(analysis, playback, span, coverage, result);
    jm_playback_free(playback);
    free(coverage);
    return status;
}
