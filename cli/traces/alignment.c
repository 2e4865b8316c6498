#include "cli/traces/alignment.h"

#include "base/number.h"

#include <stdlib.h>

static double length_of(const struct jm_trace *trace)
{
    return 1e-9 * (double)(trace->end - trace->begin);
}

static int start_as_given(const struct jm_log *log, const char *text, double *start)
{
    struct jm_calendar calendar = log->calendar;
    struct jm_stamp stamp;
    if (!jm_stamp_parse(&calendar, text, &stamp))
        return jm_fail(EINVAL, "--trace-start: \"%s\" is neither a number nor a date", text);
    if (!jm_log_time_of(log, stamp, 0, start))
        return jm_fail(EINVAL, "--trace-start: the log has no dates, so give a number on its axis");
    return 0;
}

static int start_by_clocks(const struct jm_trace *trace, const struct jm_log *log,
                           struct span logged, double *start)
{
    struct jm_stamp stamp = {JM_STAMP_DATE, .value = 1e-9 * (double)(trace->epoch + trace->begin)};
    bool has_dates = stamp.value >= JM_LEAST_UNIX_TIME;
    if (!has_dates || !jm_log_time_of(log, stamp, 0, start))
        return jm_fail(EINVAL,
                       "the %s has no dates, so the two cannot be lined up. The log runs from %.3f "
                       "to %.3f s, and the trace from %.3f to %.3f s. Give --trace-start the time "
                       "of the trace's first event, as the log would write it",
                       has_dates ? "log" : "trace", log->origin + logged.begin,
                       log->origin + logged.end, stamp.value, stamp.value + length_of(trace));
    /* A date like 03/04/2026 was read with its month first. The trace can show that to be wrong. */
    const int64_t *days = log->calendar.first.by_order;
    double swapped = *start - 86400 * (double)(days[1] - days[0]);
    *start = fabs(swapped) < fabs(*start) ? swapped : *start;
    return 0;
}

static void write_span(const struct jm_log *log, struct span span, struct jm_text *text)
{
    jm_text_add(text, "from ");
    jm_log_write_time(log, span.begin, text);
    jm_text_add(text, " to ");
    jm_log_write_time(log, span.end, text);
}

static void write_advice(const struct jm_log *log, struct span logged, struct span traced,
                         struct jm_text *text)
{
    struct jm_zone_guess guess;
    if (!jm_guess_zone(log, logged, traced, &guess)) {
        jm_text_add(text, "No time zone explains that. If they are of one run, give --trace-start "
                          "the time of the trace's first event, as the log would write it");
        return;
    }
    jm_text_add(text, "The log's times seem to be ");
    jm_write_hours(guess.shift, text);
    jm_text_add(text, guess.shift > 0 ? " ahead" : " behind");
    int hours = abs(guess.zone) / 3600, minutes = abs(guess.zone) / 60 % 60;
    /* TZ counts its hours westwards, unlike everything else. */
    if (log->axis == JM_STAMP_TIME_OF_DAY || log->calendar.has_offset)
        jm_text_printf(text,
                       ", as in the time zone UTC%c%02d:%02d. If the log was written there, put "
                       "TZ=UTC%c%d:%02d before the command (TZ takes the opposite sign)",
                       guess.zone < 0 ? '-' : '+', hours, minutes, guess.zone > 0 ? '-' : '+',
                       hours, minutes);
    else
        jm_text_printf(text, ", as if its time zone were wrong. If so, add --trace-start %.6f",
                       (log->origin + traced.begin + guess.shift) /
                           (log->axis == JM_STAMP_NUMBER ? log->unit : 1));
    if (guess.has_rivals)
        jm_text_add(text, ". The log is long enough for other zones to fit too");
}

static int refuse(const struct jm_log *log, struct span logged, struct span traced, bool was_given)
{
    struct jm_text text = {0};
    jm_text_add(&text, "the trace does not overlap the log. The trace runs ");
    write_span(log, traced, &text);
    jm_text_add(&text, ", and the log ");
    write_span(log, logged, &text);
    jm_text_add(&text, ". ");
    if (was_given)
        jm_text_add(&text, "Check --trace-start");
    else
        write_advice(log, logged, traced, &text);
    jm_error_set("%s", jm_text_string(&text));
    jm_text_free(&text);
    return -EINVAL;
}

static int warn_of_time_outside(const struct jm_aligned_trace *aligned, struct jm_result *result)
{
    const struct jm_trace *trace = aligned->trace;
    double before = aligned->span.begin - aligned->start,
           after = jm_aligned_time(aligned, trace->end) - aligned->span.end;
    if (before + after <= JM_SAME_MOMENT)
        return 0;
    return jm_result_warn(result,
                          "the log overlaps only a part of the trace: %.3f s of the trace come "
                          "before the log, and %.3f s after it. Kernels and energy there are not "
                          "counted, and the regions that lack them are flagged gap.",
                          before, after);
}

int jm_trace_align(struct jm_aligned_trace *aligned, const struct jm_trace *trace,
                   const struct jm_log *log, struct span logged, const char *start,
                   struct jm_result *result)
{
    *aligned = (struct jm_aligned_trace){.trace = trace};
    int status = start ? start_as_given(log, start, &aligned->start)
                       : start_by_clocks(trace, log, logged, &aligned->start);
    if (status != 0)
        return status;
    struct span traced = {aligned->start, jm_aligned_time(aligned, trace->end)};
    aligned->span =
        (struct span){jm_max(traced.begin, logged.begin), jm_min(traced.end, logged.end)};
    if (!(aligned->span.end > aligned->span.begin))
        return refuse(log, logged, traced, start != NULL);
    struct jm_text line = {0};
    jm_text_printf(&line, "The figures are for the %.3f s of the log that the trace covers, ",
                   aligned->span.end - aligned->span.begin);
    write_span(log, aligned->span, &line);
    jm_text_add(&line, ".");
    status = jm_strings_add(&result->interpretation, jm_text_take(&line));
    return status == 0 ? warn_of_time_outside(aligned, result) : status;
}
