/* Tables with a row for each reading: nvidia-smi's CSV, and plain columns of time and power. */
#include "logs/log.h"

#include "base/number.h"
#include "logs/headings.h"
#include "sources/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 64 };

/* The log has a channel for each device and power column, until the best are chosen. */
struct reader {
    struct jm_log *log;
    const struct jm_log_options *options;
    struct jm_rows rows;
    struct jm_headings headings;
    struct jm_calendar calendar;
    size_t devices, device_rows[MAX_DEVICES];
    size_t used_rows, bad_rows;
    char *first_failure;
    double last_stamp, days;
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
    if (!jm_stamp_parse(&reader->calendar, cell, &stamp) ||
        (reader->used_rows > 0 && stamp.kind != log->axis))
        return jm_rows_fail(&reader->rows, "\"%.40s\" is not a time", cell);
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
    return 0;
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
    if (reader->devices == MAX_DEVICES)
        return jm_rows_fail(&reader->rows, "the log has more than %d devices", MAX_DEVICES);
    size_t first = log->channels.count;
    if (JM_EXTEND(log->channels, first + headings->power_count) != 0)
        return -ENOMEM;
    for (size_t p = 0; p < headings->power_count; p++) {
        struct jm_log_channel *channel = &log->channels.at[first + p];
        channel->kind = headings->power[p].kind;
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
    double scale = *unit ? jm_unit_scale(unit, column->kind == JM_ENERGY_COUNTER) : column->scale;
    *value *= scale;
    if (scale > 0 && *value >= 0 && *value < (column->kind == JM_ENERGY_COUNTER ? 1e18 : 1e9))
        return 0;
    return jm_rows_fail(&reader->rows, "\"%.40s\" is not %s", cell,
                        column->kind == JM_ENERGY_COUNTER ? "an energy" : "a power");
}

/*
 * A killed logger leaves a last line that is cut short, perhaps in the middle of a number. An
 * editor leaves a whole one. Only one whose power falls by a digit or more is taken for the former.
 */
static bool is_cut_short(const struct reader *reader, const struct jm_log_channel *channel,
                         const struct jm_power_column *column, double value)
{
    return !reader->rows.lines.complete && column->index + 1 == reader->rows.starts.count &&
           channel->samples.count > 0 &&
           value < 0.2 * channel->samples.at[channel->samples.count - 1].value &&
           !strchr(jm_rows_cell(&reader->rows, column->index), '.');
}

static int read_row(struct reader *reader)
{
    const struct jm_headings *headings = &reader->headings;
    double time = 0, values[JM_MAX_POWER_COLUMNS] = {0};
    int status = 0;
    if (reader->rows.starts.count < headings->columns && !reader->rows.lines.complete)
        return 0;
    if (reader->rows.starts.count <= headings->power[0].index ||
        reader->rows.starts.count >
            headings->columns + (!*jm_rows_cell(&reader->rows, headings->columns)))
        status = jm_rows_fail(&reader->rows, "it has %zu cells, where the first row has %zu",
                              reader->rows.starts.count, headings->columns);
    for (size_t p = 0; p < headings->power_count && status == 0; p++)
        status = read_value(reader, &headings->power[p], &values[p]);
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
    for (size_t p = 0; p < headings->power_count; p++) {
        struct jm_log_channel *channel =
            &reader->log->channels.at[(size_t)device * headings->power_count + p];
        if (!isnan(values[p]) && !is_cut_short(reader, channel, &headings->power[p], values[p]) &&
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
    const char *path = reader->rows.lines.path;
    int status = jm_headings_read(&reader->headings, &reader->rows, reader->options->column);
    if (status != 0)
        return status;
    if (reader->headings.time == JM_NO_COLUMN && reader->options->interval == 0)
        return jm_fail(EINVAL,
                       "%s has no time column: give the seconds between its rows with --interval",
                       path);
    return first || reader->headings.present
               ? 0
               : jm_rows_fail(&reader->rows,
                              "the rows have no headings that name a time and a power");
}

static int read_rows(struct reader *reader)
{
    int status = jm_rows_find_headings(&reader->rows, take_headings, reader);
    if (status != 0)
        return status;
    for (status = 1; status > 0; status = jm_rows_next(&reader->rows)) {
        if (!repeats_headings(reader) && (status = read_row(reader)) != 0)
            return status;
    }
    if (status == 0 && reader->bad_rows > reader->used_rows / 2)
        return jm_fail(EINVAL, "%s", reader->first_failure);
    if (status == 0 && reader->bad_rows > 0)
        return jm_strings_add(
            &reader->log->warnings,
            jm_format("%zu row%s could not be read and %s left out. The first: %s.",
                      reader->bad_rows, reader->bad_rows > 1 ? "s" : "",
                      reader->bad_rows > 1 ? "are" : "is", reader->first_failure));
    return status;
}

static bool only_grows(const struct jm_log_channel *channel)
{
    size_t falls = 0;
    for (size_t i = 1; i < channel->samples.count; i++)
        falls += channel->samples.at[i].value < channel->samples.at[i - 1].value;
    return falls <= channel->samples.count / 20;
}

/* Of one card's readings, the one that is filtered least. */
static int merit(const struct jm_log_channel *channel, size_t rows)
{
    static const int merits[] = {[JM_AVERAGE_POWER] = 1,
                                 [JM_USUAL_POWER] = 2,
                                 [JM_INSTANT_POWER] = 3,
                                 [JM_ENERGY_COUNTER] = 4};
    bool stuck =
        channel->kind == JM_ENERGY_COUNTER && channel->samples.count > 0 &&
        channel->samples.at[0].value == channel->samples.at[channel->samples.count - 1].value;
    return stuck || 2 * channel->samples.count < rows ? 0 : merits[channel->kind];
}

/* A heading such as "dram:0 W" names a channel of ours, and says whether it is part of the total.
 */
static void name_by_heading(struct jm_log_channel *channel, bool alone)
{
    jm_format_into(channel->name, sizeof channel->name, "%.*s", (int)strcspn(channel->column, " "),
                   channel->column);
    int kinds = strchr(channel->name, ':') ? jm_selection_kinds(channel->name) : -1;
    channel->in_total = alone || (kinds > 0 && (unsigned)kinds <= JM_KIND_BIT(JM_KIND_GPU));
    if (kinds <= 0)
        jm_format_into(channel->name, sizeof channel->name, "%.62s",
                       alone ? "power" : channel->column);
}

static void name_channel(const struct reader *reader, struct jm_log_channel *channel, size_t device,
                         bool nvidia, bool alone)
{
    uint64_t index;
    if (!nvidia &&
        !(alone && (reader->headings.device != JM_NO_COLUMN || jm_sensor_find(channel->product)))) {
        name_by_heading(channel, alone);
        if (reader->devices > 1)
            jm_format_into(channel->name, sizeof channel->name, "%.40s of %.16s", channel->column,
                           channel->key);
        return;
    }
    jm_format_into(channel->name, sizeof channel->name, "gpu:%zu",
                   jm_parse_u64(channel->key, &index) ? (size_t)index : device);
    channel->in_total = true;
}

static void choose_channels(struct reader *reader)
{
    const struct jm_headings *headings = &reader->headings;
    struct jm_log *log = reader->log;
    bool nvidia = false, has_power = false;
    size_t kept = 0;
    for (size_t p = 0; p < headings->power_count; p++) {
        nvidia |= headings->power[p].nvidia;
        has_power |= headings->power[p].kind != JM_ENERGY_COUNTER;
    }
    for (size_t d = 0; d < reader->devices; d++) {
        struct jm_log_channel *own = &log->channels.at[d * headings->power_count];
        bool keep[JM_MAX_POWER_COLUMNS] = {0};
        size_t best = JM_NO_COLUMN, count = 0;
        for (size_t p = 0; p < headings->power_count; p++) {
            if (nvidia && headings->power[p].nvidia &&
                (best == JM_NO_COLUMN || merit(&own[p], reader->device_rows[d]) >
                                             merit(&own[best], reader->device_rows[d])))
                best = p;
        }
        for (size_t p = 0; p < headings->power_count; p++)
            count += keep[p] = nvidia ? p == best : !has_power || own[p].kind != JM_ENERGY_COUNTER;
        for (size_t p = 0; p < headings->power_count; p++) {
            if (!keep[p]) {
                free(own[p].samples.at);
                continue;
            }
            name_channel(reader, &own[p], d, nvidia, count == 1);
            log->channels.at[kept++] = own[p];
        }
    }
    log->channels.count = kept;
}

int jm_log_read_table(struct jm_log *log, const char *path, const struct jm_log_options *options)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return jm_out_of_memory();
    reader->log = log;
    reader->options = options;
    int status = jm_rows_open(&reader->rows, path);
    if (status == 0 && (status = read_rows(reader)) == 0)
        choose_channels(reader);
    for (size_t c = 0; c < log->channels.count && status == 0; c++) {
        if (log->channels.at[c].kind == JM_ENERGY_COUNTER && !only_grows(&log->channels.at[c]))
            status = jm_fail(EINVAL,
                             "%s: \"%s\" falls too often to be a running total of energy. Choose a "
                             "power column with --column",
                             path, log->channels.at[c].column);
    }
    jm_rows_close(&reader->rows);
    free(reader->first_failure);
    free(reader);
    return status;
}
