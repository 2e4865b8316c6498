#include "cli/logs/table_log.h"

#include "base/number.h"
#include "cli/logs/naming.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_TO_CHOOSE_BY = 1 << 16, ROWS_PER_SHOW = 1 << 14, MOST_BAD_ROWS_AT_FIRST = 10000 };

/* The log has a channel for each device and power column, until the best are chosen. */
struct reader {
    struct jm_log *log;
    const struct jm_log_options *options;
    struct jm_rows rows;
    struct jm_headings headings;
    size_t devices, device_rows[JM_MAX_DEVICES];
    size_t used_rows, bad_rows;
    bool is_dropped[JM_MAX_POWER_COLUMNS];
    char *first_failure;
    double last_stamp, days;
    double last_time; /* of a row that had a reading */
};

/* Records why a row is of no use. The log fails for it only if most rows are like that. */
static int pass_over(struct reader *reader)
{
    if (reader->bad_rows++ == 0 && !(reader->first_failure = strdup(jm_last_error())))
        return jm_out_of_memory();
    return 0;
}

static int read_time(struct reader *reader, double *time)
{
    struct jm_log *log = reader->log;
    struct jm_stamp stamp;
    const char *cell = jm_rows_cell(&reader->rows, reader->headings.time);
    char joined[96];
    if (reader->headings.date != JM_NO_COLUMN && strchr(cell, ':') &&
        jm_is_bare_date(jm_rows_cell(&reader->rows, reader->headings.date))) {
        jm_format_into(joined, sizeof joined, "%s %s",
                       jm_rows_cell(&reader->rows, reader->headings.date), cell);
        cell = joined;
    }
    if (!jm_stamp_parse(&log->calendar, cell, &stamp) ||
        (reader->used_rows > 0 && stamp.kind != log->axis))
        return jm_rows_fail(
            &reader->rows,
            "\"%.40s\" is not a time. If the rows are evenly spaced, give --interval", cell);
    if (reader->used_rows == 0) {
        log->axis = stamp.kind;
        log->unit = stamp.kind == JM_STAMP_NUMBER
                        ? jm_stamp_unit(reader->headings.time_words, stamp.value)
                        : 1;
        log->origin = stamp.value * log->unit;
        log->resolution = stamp.resolution;
    } else if (stamp.kind == JM_STAMP_TIME_OF_DAY && stamp.value < reader->last_stamp - 43200) {
        reader->days++;
    }
    log->resolution = jm_min(log->resolution, stamp.resolution);
    reader->last_stamp = stamp.value;
    *time = stamp.value * log->unit + 86400 * reader->days - log->origin;
    return fabs(*time) < JM_LONGEST_LOG
               ? 0
               : jm_rows_fail(&reader->rows, "\"%.40s\" is centuries from the first row", cell);
}

static int find_device(struct reader *reader)
{
    const struct jm_headings *headings = &reader->headings;
    const char *key = jm_rows_cell(
        &reader->rows, headings->device != JM_NO_COLUMN ? headings->device : headings->product);
    struct jm_log *log = reader->log;
    for (size_t d = 0; d < reader->devices; d++) {
        if (strncmp(log->channels.at[d * headings->power_count].key, key,
                    sizeof log->channels.at->key - 1) == 0)
            return (int)d;
    }
    if (reader->devices == JM_MAX_DEVICES)
        return jm_rows_fail(&reader->rows, "the log has more than %d devices", JM_MAX_DEVICES);
    size_t first = log->channels.count;
    if (JM_EXTEND(log->channels, first + headings->power_count) != 0)
        return -ENOMEM;
    for (size_t p = 0; p < headings->power_count; p++) {
        struct jm_log_channel *channel = &log->channels.at[first + p];
        channel->reading = headings->power[p].reading;
        jm_format_into(channel->key, sizeof channel->key, "%s", key);
        jm_format_into(channel->column, sizeof channel->column, "%s", headings->power[p].heading);
        jm_format_into(channel->product, sizeof channel->product, "%s",
                       jm_rows_cell(&reader->rows, headings->product));
    }
    return (int)reader->devices++;
}

/* NaN for a cell that says that there is no reading, as "[N/A]" does. */
static int read_value(const struct reader *reader, const struct jm_power_column *column,
                      double *value)
{
    const char *cell = jm_rows_cell(&reader->rows, column->index),
               *unit = jm_cell_number(cell, value);
    if (!unit) {
        *value = NAN;
        return 0;
    }
    unit = jm_skip_space(unit);
    double scale =
        *unit ? jm_unit_scale(unit, column->reading == JM_ENERGY_COUNTER) : column->scale;
    *value *= scale;
    if (scale > 0 && *value >= 0 && *value < (column->reading == JM_ENERGY_COUNTER ? 1e18 : 1e9))
        return 0;
    return jm_rows_fail(&reader->rows, "\"%.40s\" is not %s", cell,
                        column->reading == JM_ENERGY_COUNTER ? "an energy" : "a power");
}

/*
 * A last line without a line end may be whole, as an editor leaves it, or cut off in the middle of
 * a number by a killed logger. It counts as cut off only if its power has lost a digit or more.
 */
static bool is_cut_short(const struct reader *reader, const struct jm_log_channel *channel,
                         const struct jm_power_column *column, double value)
{
    return !reader->rows.lines->complete && column->index + 1 == reader->rows.starts.count &&
           channel->samples.count > 0 &&
           value < 0.2 * channel->samples.at[channel->samples.count - 1].value &&
           !strchr(jm_rows_cell(&reader->rows, column->index), '.');
}

/* Rows without a reading, or whose time stands still, never make a log, however many there are. */
static void note_progress(struct reader *reader, double time, const double *values)
{
    for (size_t p = 0; p < reader->headings.power_count && time != reader->last_time; p++) {
        if (!reader->is_dropped[p] && !isnan(values[p])) {
            reader->last_time = time;
            jm_lines_note_use(reader->rows.lines);
        }
    }
}

static int read_row(struct reader *reader)
{
    const struct jm_headings *headings = &reader->headings;
    double time = 0, values[JM_MAX_POWER_COLUMNS] = {0};
    int status = 0;
    if (reader->rows.starts.count < headings->columns && !reader->rows.lines->complete)
        return 0;
    if (reader->rows.starts.count <= headings->power[0].index ||
        reader->rows.starts.count >
            headings->columns + (!*jm_rows_cell(&reader->rows, headings->columns)))
        status = jm_rows_fail(&reader->rows, "it has %zu cells, where the first row has %zu",
                              reader->rows.starts.count, headings->columns);
    for (size_t p = 0; p < headings->power_count && status == 0; p++)
        status = reader->is_dropped[p] ? 0 : read_value(reader, &headings->power[p], &values[p]);
    if (status == 0 && reader->options->interval == 0)
        status = read_time(reader, &time);
    if (status != 0)
        return pass_over(reader);
    int device = find_device(reader);
    if (device < 0)
        return device;
    if (reader->options->interval > 0)
        time = reader->options->interval * (double)reader->device_rows[device];
    reader->device_rows[device]++;
    reader->used_rows++;
    note_progress(reader, time, values);
    for (size_t p = 0; p < headings->power_count; p++) {
        struct jm_log_channel *channel =
            &reader->log->channels.at[(size_t)device * headings->power_count + p];
        bool marks_a_hole = reader->rows.format->values == JM_SINCE_THE_LAST_ROW;
        if (!reader->is_dropped[p] && (marks_a_hole || !isnan(values[p])) &&
            !is_cut_short(reader, channel, &headings->power[p], values[p]) &&
            JM_APPEND(channel->samples, (struct jm_sample){time, values[p]}) != 0)
            return -ENOMEM;
    }
    return 0;
}

/* As happens where a shell loop appends. */
static bool repeats_headings(const struct reader *reader)
{
    const struct jm_power_column *column = &reader->headings.power[0];
    return reader->headings.present && strncmp(jm_rows_cell(&reader->rows, column->index),
                                               column->heading, sizeof column->heading - 1) == 0;
}

static int take_headings(void *arg, bool first)
{
    struct reader *reader = arg;
    const char *path = reader->rows.lines->path, *step = reader->rows.format->usual_step;
    int status = jm_headings_read(&reader->headings, &reader->rows, reader->options->column);
    if (status != 0)
        return status;
    if (reader->headings.time == JM_NO_COLUMN && reader->options->interval == 0)
        return jm_fail(EINVAL,
                       "%s, line %zu: there is no time column. Give the seconds between its polls "
                       "with --interval%s%s%s%s",
                       path, reader->rows.lines->number, step ? "; for " : "",
                       step ? reader->rows.format->name : "", step ? " that is usually " : "",
                       step ? step : "");
    return first || reader->headings.present
               ? 0
               : jm_rows_fail(&reader->rows,
                              "the rows have no headings that name a time and a power");
}

/* Shows how far the reading has come, and once stops keeping the columns that will not be used. */
static void review_progress(struct reader *reader)
{
    const struct jm_lines *lines = reader->rows.lines;
    const struct jm_progress *progress = &reader->options->progress;
    if (progress->show && lines->size > 0)
        progress->show(progress->arg, lines->taken / lines->size);
    for (size_t p = 0; p < reader->headings.power_count && reader->used_rows == ROWS_TO_CHOOSE_BY;
         p++) {
        reader->is_dropped[p] = true;
        for (size_t d = 0; d < reader->devices; d++)
            reader->is_dropped[p] &=
                !jm_column_is_used(&reader->log->channels.at[d * reader->headings.power_count],
                                   &reader->headings, p, reader->device_rows[d]);
    }
}

/* A spreadsheet's dates are days since 1900, which look like seconds a few microseconds apart. */
static int check_numeric_times(const struct reader *reader)
{
    const struct jm_log *log = reader->log;
    bool names_unit = jm_stamp_unit(reader->headings.time_words, 0) ==
                      jm_stamp_unit(reader->headings.time_words, INFINITY);
    if (log->axis != JM_STAMP_NUMBER || names_unit || log->origin < 36526 || log->origin > 73050 ||
        log->channels.count == 0 || jm_log_spacing(log->channels.at, false) > 9e-4)
        return 0;
    return jm_fail(EINVAL,
                   "%s: its times, such as %.5f, may be seconds or a spreadsheet's days. Put (s) "
                   "or (days) in their heading, or give --interval",
                   reader->rows.lines->path, log->origin);
}

static int read_rows(struct reader *reader)
{
    int status = jm_rows_find_headings(&reader->rows, take_headings, reader);
    if (status != 0)
        return status;
    for (status = 1; status > 0; status = jm_rows_next(&reader->rows)) {
        if (!repeats_headings(reader) && (status = read_row(reader)) != 0)
            return status;
        if (reader->used_rows % ROWS_PER_SHOW == 0)
            review_progress(reader);
        if (reader->used_rows == 0 && reader->bad_rows > MOST_BAD_ROWS_AT_FIRST)
            return jm_fail(EINVAL, "%s", reader->first_failure);
    }
    if (status == 0)
        status = check_numeric_times(reader);
    if (status == 0 && reader->bad_rows > reader->used_rows / 2)
        return jm_fail(EINVAL, "%s", reader->first_failure);
    if (status == 0 && reader->bad_rows > 0)
        return jm_log_warn(reader->log,
                           "%zu row%s could not be read and %s left out. The first: %s.",
                           reader->bad_rows, reader->bad_rows > 1 ? "s" : "",
                           reader->bad_rows > 1 ? "are" : "is", reader->first_failure);
    return status;
}

int jm_log_read_table(struct jm_log *log, struct jm_lines *lines,
                      const struct jm_log_format *format, const struct jm_log_options *options)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return jm_out_of_memory();
    reader->log = log;
    reader->options = options;
    reader->rows = (struct jm_rows){lines, format, .translation = {.log = log}};
    int status = read_rows(reader);
    if (status == 0)
        jm_columns_to_channels(log, &reader->headings, format, reader->device_rows);
    jm_rows_close(&reader->rows);
    free(reader->first_failure);
    free(reader);
    return status;
}
