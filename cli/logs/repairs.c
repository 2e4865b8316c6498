#include "cli/logs/repairs.h"

#include "base/number.h"
#include "base/sorted.h"
#include "cli/logs/marks_time.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CLOCK_STEPS = 8 };

/* How often the time fails to go on from one row to the next. */
struct disorder {
    size_t falls, stops;
    bool starts_again; /* it falls to about where it began, as for another run or device */
};

static struct disorder disorder_of(const struct jm_log_channel *channel)
{
    struct disorder disorder = {0};
    for (size_t i = 1; i < channel->samples.count; i++) {
        const struct jm_sample *row = &channel->samples.at[i];
        double first = channel->samples.at->time;
        disorder.falls += row->time < row[-1].time;
        disorder.stops += row->time == row[-1].time;
        disorder.starts_again |=
            row->time < row[-1].time && 10 * (row->time - first) < row[-1].time - first;
    }
    return disorder;
}

/* After a clock is set back, the log covers some times twice, and sorting would mix those rows. */
static bool is_set_back(const struct jm_sample *samples, size_t i, double step)
{
    return samples[i].time < samples[i - 1].time - 2 * step;
}

/* Time also jumps back where two logs were joined in the wrong order. Those only need sorting. */
static bool has_clock_steps(const struct jm_log_channel *channel, double step)
{
    const struct jm_sample *samples = channel->samples.at;
    size_t steps = 0, count = channel->samples.count;
    for (size_t i = 1; i < count; i++)
        steps += is_set_back(samples, i, step);
    return steps > 0 && steps <= MOST_CLOCK_STEPS && 4 * disorder_of(channel).falls < count &&
           !(steps == 1 && samples[count - 1].time < samples[0].time &&
             samples[0].time - samples[count - 1].time < 3 * step);
}

static int take_out_clock_steps(struct jm_log *log, struct jm_log_channel *channel)
{
    struct jm_sample *samples = channel->samples.at;
    double step = jm_max(jm_log_spacing(channel, false), 1e-9), shift = 0;
    int status = 0;
    for (size_t i = 1, end = has_clock_steps(channel, step) ? channel->samples.count : 0;
         i < end && status == 0; i++) {
        samples[i].time += shift;
        if (!is_set_back(samples, i, step))
            continue;
        double back = samples[i - 1].time + step - samples[i].time;
        samples[i].time += back;
        shift += back;
        if (channel == log->channels.at)
            status = jm_log_warn(
                log,
                "the log's clock steps back by %.6g s, %.6g s after its first row. The rows after "
                "that are taken to follow on, so any marks after it are misplaced by as much. If "
                "two logs that overlap were joined there, remove the repeated rows.",
                back, samples[i - 1].time);
    }
    return status;
}

static int by_time(const void *left, const void *right)
{
    const struct jm_sample *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/*
 * Where logs that overlap were joined, the times that come twice have the same readings, or nearly
 * so if each was resampled. After a clock is set back they have not. A constant reading shows
 * neither, and nor do stamps that rows share anyway. `rows` are sorted.
 */
static bool repeats_readings(const struct jm_sample *rows, size_t count, struct disorder disorder)
{
    enum { FEWEST_INEXACT_PAIRS = 8, LIKENESS = 3 };
    size_t pairs = 0, runs = 0, last = 0;
    double apart = 0, spread = 0, mean = 0;
    for (size_t i = 1; i < count; i++) {
        if (rows[i].time != rows[i - 1].time || isnan(rows[i].value - rows[i - 1].value))
            continue;
        runs += pairs == 0 || i > last + 2;
        last = i;
        apart += fabs(rows[i].value - rows[i - 1].value);
        mean += (rows[i].value - mean) / (double)++pairs;
    }
    for (size_t i = 1; i < count; i++) {
        if (rows[i].time == rows[i - 1].time && !isnan(rows[i].value - rows[i - 1].value))
            spread += fabs(rows[i].value - mean);
    }
    return runs <= disorder.falls + disorder.stops && LIKENESS * apart < spread &&
           (apart == 0 || (pairs >= FEWEST_INEXACT_PAIRS && !disorder.starts_again &&
                           disorder.falls <= MOST_CLOCK_STEPS));
}

/* 1 if any channel shows that, 0 if none does, or an error. */
static int has_overlaps(const struct jm_log *log)
{
    bool found = false;
    for (size_t c = 0; c < log->channels.count && !found; c++) {
        const struct jm_log_channel *channel = &log->channels.at[c];
        struct disorder disorder = disorder_of(channel);
        size_t count = channel->samples.count;
        if (disorder.falls == 0 || disorder.stops > MOST_CLOCK_STEPS || 4 * disorder.stops > count)
            continue;
        /* A stopwatch starts again for each run, and runs may be alike to the last digit. */
        if (disorder.starts_again && log->axis == JM_STAMP_NUMBER && !jm_log_has_dates(log))
            continue;
        struct jm_sample *sorted = malloc(count * sizeof *sorted);
        if (!sorted)
            return jm_out_of_memory();
        memcpy(sorted, channel->samples.at, count * sizeof *sorted);
        qsort(sorted, count, sizeof *sorted, by_time);
        found = repeats_readings(sorted, count, disorder);
        free(sorted);
    }
    return found;
}

/* Keeps one of the sorted rows of each time, or of each time and reading. Returns how many go. */
static size_t drop_repeats(struct jm_log_channel *channel, bool of_any_reading)
{
    struct jm_sample *rows = channel->samples.at;
    size_t count = channel->samples.count, kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || rows[i].time != rows[kept - 1].time ||
            (!of_any_reading && rows[i].value != rows[kept - 1].value))
            rows[kept++] = rows[i];
        else if (isnan(rows[kept - 1].value))
            rows[kept - 1] = rows[i];
    }
    channel->samples.count = kept;
    return count - kept;
}

/* Two exports often share just the row at which they meet. Slow rows share no stamp by chance. */
static bool may_repeat_rows(const struct jm_table *table, const struct jm_log_channel *channel)
{
    double tick =
        table->log->resolution > 0 ? table->log->resolution : table->interpretation.time.tick;
    size_t stops = disorder_of(channel).stops;
    return stops > 0 && 10 * stops < channel->samples.count &&
           table->interpretation.time.column != JM_NO_COLUMN &&
           jm_log_spacing(channel, false) > 1.5 * tick;
}

/*
 * Rows that came faster than the stamps' last digit are spread evenly over it. Returns whether any
 * did.
 */
static bool spread_equal_stamps(struct jm_log_channel *channel, double resolution)
{
    struct jm_sample *samples = channel->samples.at;
    size_t count = channel->samples.count;
    bool any = false;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && samples[end].time == samples[first].time;)
            end++;
        any |= end > first + 1;
        double room = resolution > 0 ? resolution
                      : end < count  ? jm_min(1, samples[end].time - samples[first].time)
                                     : 0;
        for (size_t i = first + 1; i < end; i++)
            samples[i].time += room * (double)(i - first) / (double)(end - first);
    }
    return any;
}

int jm_order_rows(struct jm_table *table)
{
    struct jm_log *log = table->log;
    bool sorted = false, *spread = &table->has_shared_stamps;
    size_t repeats = 0;
    int overlaps = has_overlaps(log);
    if (overlaps < 0)
        return overlaps;
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        if (!overlaps && table->periods.count == 0 && take_out_clock_steps(log, channel) != 0)
            return -ENOMEM;
        sorted |= JM_SORT(channel->samples, by_time);
        size_t dropped =
            overlaps || may_repeat_rows(table, channel) ? drop_repeats(channel, overlaps) : 0;
        channel->rows -= dropped;
        repeats = dropped > repeats ? dropped : repeats;
        *spread |= spread_equal_stamps(channel, log->resolution);
    }
    if (*spread && log->resolution >= 60)
        return jm_fail(EINVAL, "the log's times have lost their seconds, as a spreadsheet saves "
                               "them. Give the seconds between its rows with --interval");
    if (repeats > 0)
        return jm_log_warn(log,
                           "%zu row%s repeated, as when logs that overlap are joined. The rows "
                           "were sorted, and each time is counted once. If the logs are of "
                           "different devices, analyse each alone.",
                           repeats, repeats > 1 ? "s are" : " is");
    return sorted ? jm_log_warn(log, "the log's time goes backwards, so its rows were sorted.") : 0;
}

int jm_log_accumulate(struct jm_log_channel *channel, double first_step)
{
    size_t count = channel->samples.count, kept = 0;
    if (count == 0)
        return 0;
    double step = jm_log_spacing(channel, false), longest = jm_log_longest_step(channel),
           joules = 0;
    bool is_energy = channel->reading == JM_ENERGY_COUNTER;
    if (JM_EXTEND(channel->samples, count + 1) != 0)
        return -ENOMEM;
    struct jm_sample *samples = channel->samples.at;
    memmove(samples + 1, samples, count * sizeof *samples);
    samples[0] = (struct jm_sample){samples[1].time - (first_step > 0 ? first_step : step), NAN};
    for (size_t i = 0; i <= count; i++) {
        struct jm_sample row = samples[i];
        double seconds = kept > 0 ? row.time - samples[kept - 1].time : 0;
        /* Watts say nothing of a long hole before them, such as a suspend. Joules include it. */
        bool restarts = isnan(row.value) || (!is_energy && i > 1 && seconds > longest);
        kept -= restarts && joules == 0 && kept > 0;
        joules = restarts ? 0 : joules + row.value * (is_energy ? 1 : seconds);
        samples[kept++] = (struct jm_sample){row.time, joules};
    }
    channel->samples.count = kept - (joules == 0 && kept > 1 && samples[kept - 2].value > 0);
    channel->reading = JM_ENERGY_COUNTER;
    channel->is_exact = true;
    return 0;
}
