#include "cli/logs/table_log.h"

#include "base/number.h"
#include "cli/logs/alternatives.h"
#include "cli/logs/cells.h"
#include "cli/logs/counters.h"
#include "cli/logs/interpreter.h"
#include "cli/logs/metrics.h"
#include "cli/logs/value_columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_TO_CHOOSE_BY = 1 << 16, ROWS_PER_SHOW = 1 << 14, MOST_BAD_ROWS_AT_FIRST = 10000 };

/* The estimator takes some 100 kB for each. */
enum { MOST_CHANNELS = 4096 };

/* What could not be read. The log fails for it only if there is much of it. */
struct failures {
    size_t count;
    char *first;
};

struct device {
    JM_ARRAY(size_t) channels; /* of each value, plus one; 0 for none yet */
};

struct reader {
    struct jm_table *table;
    struct jm_interpretation *interpretation;
    struct jm_log *log;
    struct jm_rows rows;
    JM_ARRAY(struct device) devices;
    size_t last_device, heading_column;
    struct jm_text key, host; /* the second is from the last row that named one */
    struct failures bad_rows, bad_cells;
    size_t good_cells;
    /* Of the bad cells, those whose only fault is their sign. */
    struct {
        size_t count, value;
        double first;
        bool vary;
    } negatives;
    double last_stamp, cycles;
    double time_sum, latest; /* of the rows so far, in seconds on the log's axis */
    double period;           /* how long this row lasts, if it states its end */
    double last_time;        /* of a row that had a reading */
};

/* Counts the failure that has just been recorded. */
static int count_failure(struct failures *failures)
{
    if (failures->count++ == 0 && !(failures->first = strdup(jm_last_error())))
        return jm_out_of_memory();
    return 0;
}

enum { STAMP_SIZE = 96, DAY = 86400 };

/* The cell of a time, after that of its date if there is one. */
static const char *stamp_text(const struct jm_rows *rows, size_t date, size_t time,
                              char joined[STAMP_SIZE])
{
    if (date == JM_NO_COLUMN)
        return jm_rows_cell(rows, time);
    jm_format_into(joined, STAMP_SIZE, "%s %s", jm_rows_cell(rows, date), jm_rows_cell(rows, time));
    return joined;
}

static int read_time(struct reader *reader, double *time)
{
    struct jm_log *log = reader->log;
    const struct jm_time_column *column = &reader->interpretation->time;
    struct jm_stamp stamp;
    char joined[STAMP_SIZE];
    const char *cell = stamp_text(&reader->rows, column->date, column->column, joined);
    if (!jm_stamp_parse(&log->calendar, cell, &stamp) ||
        (reader->table->rows > 0 && stamp.kind != log->axis))
        return jm_rows_fail(&reader->rows,
                            "\"%.40s\" is not a time. Name the column that has one with --time, or "
                            "give --interval if the rows are evenly spaced",
                            cell);
    double unit = stamp.kind != JM_STAMP_NUMBER ? 1 : stamp.unit > 0 ? stamp.unit : column->unit;
    if (reader->table->rows == 0) {
        log->axis = stamp.kind;
        log->unit = unit;
        log->origin = stamp.value * unit;
        log->resolution = stamp.resolution;
    } else if (stamp.cycle > 0 && stamp.value < reader->last_stamp - stamp.cycle / 2) {
        reader->cycles += stamp.cycle;
    }
    log->resolution = jm_min(log->resolution, stamp.resolution);
    reader->last_stamp = stamp.value;
    *time = stamp.value * unit + reader->cycles - log->origin;
    return fabs(*time) < JM_LONGEST_LOG
               ? 0
               : jm_rows_fail(&reader->rows, "\"%.40s\" is centuries from the first row", cell);
}

/* Follows read_time(). */
static int read_end(struct reader *reader)
{
    struct jm_log *log = reader->log;
    const struct jm_time_column *time = &reader->interpretation->time;
    bool shares_date = time->date != JM_NO_COLUMN && time->end_date == JM_NO_COLUMN;
    char joined[STAMP_SIZE];
    const char *cell =
        stamp_text(&reader->rows, shares_date ? time->date : time->end_date, time->end, joined);
    struct jm_stamp stamp;
    reader->period = jm_stamp_parse(&log->calendar, cell, &stamp) && stamp.kind == log->axis
                         ? (stamp.value - reader->last_stamp) * log->unit
                         : NAN;
    reader->period += reader->period < 0 ? (shares_date ? DAY : stamp.cycle) : 0;
    return fabs(reader->period) < JM_LONGEST_LOG
               ? 0
               : jm_rows_fail(&reader->rows,
                              "\"%.40s\" is not the time at which the row ends. To use only the "
                              "rows' starts, give --duration none",
                              cell);
}

static int read_duration(const struct reader *reader, double *seconds)
{
    const struct jm_time_column *time = &reader->interpretation->time;
    const char *cell = jm_rows_cell(&reader->rows, time->duration);
    struct jm_stamp stamp;
    bool is_read =
        jm_stamp_parse(&reader->log->calendar, cell, &stamp) && stamp.kind != JM_STAMP_DATE;
    *seconds = !is_read ? NAN
                        : stamp.value * (stamp.kind != JM_STAMP_NUMBER ? 1
                                         : stamp.unit > 0              ? stamp.unit
                                                                       : time->unit);
    return *seconds >= 0 && *seconds < JM_LONGEST_LOG
               ? 0
               : jm_rows_fail(&reader->rows, "\"%.40s\" is not a duration", cell);
}

/* A spreadsheet that has merged a host's cells names it only in the row of its first device. */
static const char *key_cell(struct reader *reader, size_t key)
{
    const struct jm_interpretation *interpretation = reader->interpretation;
    const char *cell = jm_rows_cell(&reader->rows, interpretation->keys.at[key].column);
    if (key > 0 || interpretation->keys.at->kind != JM_KEY_HOST || interpretation->keys.count < 2)
        return cell;
    if (*cell && strcmp(cell, jm_text_string(&reader->host)) != 0) {
        jm_text_truncate(&reader->host, 0);
        jm_text_add(&reader->host, cell);
    }
    return *cell || !*jm_rows_cell(&reader->rows, interpretation->keys.at[1].column)
               ? cell
               : jm_text_string(&reader->host);
}

static bool is_device(struct reader *reader, const char *text)
{
    for (size_t i = 0; i < reader->interpretation->keys.count; i++) {
        const char *cell = key_cell(reader, i);
        for (; *cell && *cell == *text; cell++)
            text++;
        if (*cell || *text++ != '\n')
            return false;
    }
    return !*text;
}

/* Its number, or an error. Devices mostly come in turn, which saves looking them up. */
static int find_device(struct reader *reader)
{
    struct jm_table *table = reader->table;
    size_t next = reader->last_device + 1 < reader->devices.count ? reader->last_device + 1 : 0;
    if (next < reader->devices.count && is_device(reader, table->devices.texts.at[next]))
        return (int)(reader->last_device = next);
    jm_text_truncate(&reader->key, 0);
    for (size_t i = 0; i < reader->interpretation->keys.count; i++) {
        jm_text_add(&reader->key, key_cell(reader, i));
        jm_text_add(&reader->key, "\n");
    }
    if (table->turns > 1)
        jm_text_printf(&reader->key, "%zu", table->rows % table->turns);
    int device = reader->key.failed || reader->host.failed
                     ? jm_out_of_memory()
                     : jm_text_set_add(&table->devices, jm_text_string(&reader->key));
    if (device < 0 || JM_EXTEND(reader->devices, (size_t)device + 1) != 0)
        return -ENOMEM;
    reader->last_device = (size_t)device;
    return device;
}

/* A processor's limit says nothing of the card in the next column, nor one card's of another. */
static bool has_limit(const struct jm_interpretation *interpretation, const struct jm_value *value)
{
    struct jm_heading limit;
    const char *subject = value->heading.subject;
    bool is_alone = true;
    jm_heading_read(&limit, jm_column_heading(interpretation, interpretation->limit));
    for (size_t i = 0; i < interpretation->values.count; i++)
        is_alone &= strcmp(interpretation->values.at[i].heading.subject, subject) == 0;
    return interpretation->limit != JM_NO_COLUMN &&
           (strcmp(limit.subject, subject) == 0 || !subject[1] ||
            (!limit.subject[1] &&
             (is_alone || value->is_nvidia || jm_subject_part(subject) == JM_KIND_GPU)));
}

static int add_channel(struct reader *reader, size_t device, size_t value)
{
    struct jm_log *log = reader->log;
    const struct jm_interpretation *interpretation = reader->interpretation;
    if (log->channels.count == MOST_CHANNELS)
        return jm_rows_fail(
            &reader->rows,
            "the log has more than %d series, counting each device's columns. Keep "
            "some with --where or --column, or give --device none if it has one device",
            MOST_CHANNELS);
    if (JM_EXTEND(reader->devices.at[device].channels, value + 1) != 0 ||
        JM_EXTEND(log->channels, log->channels.count + 1) != 0)
        return -ENOMEM;
    struct jm_log_channel *channel = &log->channels.at[log->channels.count - 1];
    reader->devices.at[device].channels.at[value] = log->channels.count;
    channel->device = device;
    channel->value = value;
    channel->has_limit = has_limit(interpretation, &interpretation->values.at[value]);
    channel->reading = interpretation->values.at[value].reading;
    jm_format_into(channel->column, sizeof channel->column, "%s",
                   interpretation->values.at[value].name);
    jm_format_into(channel->product, sizeof channel->product, "%s",
                   jm_rows_cell(&reader->rows, interpretation->product));
    return 0;
}

/* In watts or joules. NaN, with a failure recorded, if the cell is not one of this value. */
static double read_value(struct reader *reader, struct jm_log_channel *channel,
                         const struct jm_value *value, const char *cell)
{
    const struct jm_interpretation *interpretation = reader->interpretation;
    struct jm_unit unit = value->unit;
    double number;
    const char *rest = jm_cell_reading(cell, value->grouping, &number);
    if (rest && !*rest && interpretation->unit != JM_NO_COLUMN &&
        (interpretation->unit == value->column + 1 || interpretation->values.count == 1 ||
         interpretation->metric != JM_NO_COLUMN) &&
        !jm_cell_is_missing(jm_rows_cell(&reader->rows, interpretation->unit)))
        rest = jm_rows_cell(&reader->rows, interpretation->unit);
    if (rest && *rest) {
        struct jm_unit own = jm_unit_parse(rest);
        /* A unit that is unknown to us is the one that the user has given. */
        if (own.dimension != JM_UNIT_NONE || interpretation->options->units[unit.dimension] == 0)
            unit = own;
    }
    if (!rest || unit.dimension != value->unit.dimension || !(fabs(number) * unit.scale < 1e18)) {
        jm_rows_fail(&reader->rows, "\"%.40s\" in \"%s\" is not %s", cell, value->name,
                     value->unit.dimension == JM_UNIT_ENERGY ? "an energy" : "a power");
        return NAN;
    }
    if (number < 0)
        number = jm_count_without_sign(reader->table, channel, number);
    if (interpretation->options->is_negated ? number <= 0 : number >= 0)
        return fabs(number) * unit.scale;
    if (reader->negatives.count++ == 0) {
        reader->negatives.first = number;
        reader->negatives.value = (size_t)(value - interpretation->values.at);
    }
    reader->negatives.vary |= number != reader->negatives.first;
    jm_rows_fail(&reader->rows, "\"%.40s\" in \"%s\" is %s%s", cell, value->name,
                 number < 0 ? "negative" : "positive, and --unit says that a draw is negative",
                 jm_signed_advice(value, number));
    return NAN;
}

/*
 * A last line without a line end may be whole, as an editor leaves it, or cut off in the middle of
 * a number by a killed logger. It counts as cut off only if its value has lost a digit or more.
 */
static bool is_cut_short(const struct reader *reader, const struct jm_log_channel *channel,
                         size_t column, double value)
{
    return !reader->rows.lines->complete && column + 1 == reader->rows.starts.count &&
           channel->samples.count > 0 &&
           value < 0.2 * channel->samples.at[channel->samples.count - 1].value &&
           !strchr(jm_rows_cell(&reader->rows, column), '.');
}

static void read_limit(const struct reader *reader, const struct jm_value *value,
                       struct jm_log_channel *channel)
{
    const struct jm_interpretation *interpretation = reader->interpretation;
    double limit, scale = interpretation->limit_scale > 0          ? interpretation->limit_scale
                          : value->unit.dimension == JM_UNIT_POWER ? value->unit.scale
                                                                   : 1;
    if (jm_cell_number(jm_rows_cell(&reader->rows, interpretation->limit), value->grouping,
                       &limit) &&
        limit * scale < 1e15)
        channel->limit_watts = jm_max(channel->limit_watts, limit * scale);
}

/* With --duration, `time` is the row's duration. */
static int read_cell(struct reader *reader, size_t device, size_t place, double time)
{
    const struct device *own = &reader->devices.at[device];
    const struct jm_value *value = &reader->interpretation->values.at[place];
    int status = place < own->channels.count && own->channels.at[place] > 0
                     ? 0
                     : add_channel(reader, device, place);
    if (status != 0)
        return status;
    struct jm_log_channel *channel = &reader->log->channels.at[own->channels.at[place] - 1];
    if (channel->is_dropped)
        return 0;
    if (reader->interpretation->options->interval > 0)
        time = reader->interpretation->options->interval * (double)channel->rows;
    if (reader->interpretation->time.duration != JM_NO_COLUMN) {
        if (time == 0 && value->unit.dimension == JM_UNIT_POWER)
            return 0;
        time = channel->elapsed += time;
    }
    bool has_end = reader->interpretation->time.end != JM_NO_COLUMN;
    if (has_end && reader->period == 0 && value->kind == JM_VALUE_MEAN_POWER)
        return 0;
    channel->rows++;
    const char *cell = jm_rows_cell(&reader->rows, value->column);
    double number = NAN;
    if ((jm_is_digit(*cell) || !jm_cell_is_missing(cell)) &&
        isnan(number = read_value(reader, channel, value, cell)) &&
        count_failure(&reader->bad_cells) != 0)
        return -ENOMEM;
    if (channel->has_limit)
        read_limit(reader, value, channel);
    /* Where each value covers the time since the last, a missing one marks a hole. */
    if (isnan(number) ? value->kind != JM_VALUE_MEAN_POWER && value->kind != JM_VALUE_ENERGY_PER_ROW
                      : is_cut_short(reader, channel, value->column, number))
        return 0;
    reader->good_cells += isnan(number) ? 0 : 1;
    /* Rows without a reading, or whose time stands still, never make a log. */
    if (!isnan(number) && time != reader->last_time) {
        reader->last_time = time;
        jm_lines_note_use(reader->rows.lines);
    }
    if (has_end && !isnan(number) && value->kind != JM_VALUE_POWER &&
        JM_APPEND(reader->table->periods,
                  (struct jm_row_period){device, place, time, time + reader->period}) != 0)
        return -ENOMEM;
    return JM_APPEND(channel->samples, (struct jm_sample){time, number});
}

static int check_width(const struct reader *reader)
{
    const struct jm_interpretation *interpretation = reader->interpretation;
    size_t columns = interpretation->preview.columns, count = reader->rows.starts.count;
    size_t first = interpretation->metric != JM_NO_COLUMN ? interpretation->metric_columns.at[0]
                                                          : interpretation->values.at->column;
    while (count > columns && !*jm_rows_cell(&reader->rows, count - 1))
        count--;
    /* Between spaces, a cell that is missing shifts those after it. */
    if (count == columns || (count < columns && count > first && interpretation->separator != ' '))
        return 0;
    return jm_rows_fail(&reader->rows, "it has %zu cell%s, where the first row has %zu%s", count,
                        count > 1 ? "s" : "", columns,
                        count > columns && interpretation->separator == ','
                            ? ". If its numbers have commas in them, save it with semicolons "
                              "between the cells"
                            : "");
}

/* As happens where a shell loop appends. The second row of headings is one of units. */
static bool repeats_headings(const struct reader *reader)
{
    const struct jm_preview *preview = &reader->interpretation->preview;
    const char *cell = jm_rows_cell(&reader->rows, reader->heading_column);
    for (size_t i = reader->heading_column; i < preview->repeats.count; i += preview->columns) {
        if (*cell && *cell == *preview->repeats.at[i] &&
            strcmp(cell, preview->repeats.at[i]) == 0 &&
            (!jm_is_digit(*cell) ||
             strcmp(jm_rows_cell(&reader->rows, 0), preview->repeats.at[0]) == 0))
            return true;
    }
    return false;
}

/* A spreadsheet's row of totals may have no label, and the sum of the times in its place. */
static bool is_row_of_sums(const struct reader *reader, size_t place, double seconds)
{
    enum { FEWEST_ROWS = 4 };
    const struct jm_value *value = &reader->interpretation->values.at[place];
    double number, sum = 0;
    /* A longer run has more energy too, so among durations only an exact sum shows anything. */
    bool is_duration = reader->interpretation->time.duration != JM_NO_COLUMN;
    if (seconds <= (is_duration ? 1 : 2) * reader->latest || reader->table->rows < FEWEST_ROWS ||
        reader->log->axis != JM_STAMP_NUMBER || fabs(seconds - reader->time_sum) > 1e-4 * seconds ||
        !jm_cell_reading(jm_rows_cell(&reader->rows, value->column), value->grouping, &number))
        return false;
    JM_FOR_EACH_LOG_CHANNEL (channel, reader->log) {
        for (size_t i = 0; i < channel->samples.count && channel->value == place; i++)
            sum = jm_add_known(sum, channel->samples.at[i].value);
    }
    return fabs(fabs(number) * value->unit.scale - sum) < (is_duration ? 1e-4 : 0.01) * sum;
}

static int read_row(struct reader *reader)
{
    struct jm_interpretation *interpretation = reader->interpretation;
    struct jm_value_range values = {0, interpretation->values.count};
    double time = 0;
    if (interpretation->preview.cut_stamp > 0)
        jm_preview_join_stamp(&interpretation->preview, &reader->rows);
    if (!jm_is_digit(*jm_rows_cell(&reader->rows, reader->heading_column)) &&
        reader->rows.lines->complete &&
        jm_preview_check_headings(&interpretation->preview, &reader->rows,
                                  reader->rows.lines->number) != 0)
        return -EINVAL;
    if (repeats_headings(reader) || (reader->rows.starts.count < interpretation->preview.columns &&
                                     !reader->rows.lines->complete))
        return 0;
    if (check_width(reader) != 0)
        return count_failure(&reader->bad_rows);
    for (size_t i = 0; i < interpretation->filters.count; i++) {
        const struct jm_filter_on_column *filter = &interpretation->filters.at[i];
        if (!jm_filter_passes(filter, jm_rows_cell(&reader->rows, filter->column))) {
            reader->table->filtered_rows++;
            return 0;
        }
    }
    if (interpretation->metric != JM_NO_COLUMN) {
        int metric = jm_find_metric(interpretation, &reader->rows);
        if (metric < 0)
            return metric;
        values = interpretation->metric_values.at[metric];
        if (values.first == values.end)
            return 0;
    }
    if ((interpretation->time.column != JM_NO_COLUMN && read_time(reader, &time) != 0) ||
        (interpretation->time.end != JM_NO_COLUMN && read_end(reader) != 0) ||
        (interpretation->time.duration != JM_NO_COLUMN && read_duration(reader, &time) != 0))
        return count_failure(&reader->bad_rows);
    if (is_row_of_sums(reader, values.first, time + reader->log->origin)) {
        jm_rows_fail(&reader->rows, "it holds the sums of the rows above it");
        return count_failure(&reader->bad_rows);
    }
    reader->time_sum += time + reader->log->origin;
    reader->latest = jm_max(reader->latest, time + reader->log->origin);
    int device = find_device(reader), status = device < 0 ? device : 0;
    for (size_t place = values.first; place < values.end && status == 0; place++)
        status = read_cell(reader, (size_t)device, place, time);
    reader->table->rows++;
    return status;
}

/*
 * Many loggers write -1 for a failed reading, and a battery has the other sign while it charges.
 * Such cells are holes in a log that is otherwise read rightly, however many they are.
 */
static int check_cells(const struct reader *reader)
{
    const struct jm_interpretation *interpretation = reader->interpretation;
    bool are_holes =
        reader->good_cells > 0 && (interpretation->options->is_negated ||
                                   (reader->negatives.first == -1 && !reader->negatives.vary));
    size_t unexplained = reader->bad_cells.count - (are_holes ? reader->negatives.count : 0);
    if (unexplained <= reader->good_cells / 2)
        return 0;
    if (2 * reader->negatives.count <= unexplained || are_holes ||
        interpretation->options->is_negated)
        return jm_fail(EINVAL, "%s", reader->bad_cells.first);
    const struct jm_value *value = &interpretation->values.at[reader->negatives.value];
    return jm_refuse(interpretation,
                     "\"%s\" has negative readings, such as %g. If that is how the log writes a "
                     "draw, as a battery's does, put a minus before its unit: --unit -%s%s",
                     value->name, reader->negatives.first, jm_unit_name(value->unit).text,
                     jm_signed_advice(value, reader->negatives.first));
}

static int warn_of_failures(struct jm_log *log, const struct failures *failures, const char *what)
{
    bool is_one = failures->count == 1;
    return failures->count == 0
               ? 0
               : jm_log_warn(log, "%zu %s%s could not be read and %s left out. The first: %s.",
                             failures->count, what, is_one ? "" : "s", is_one ? "is" : "are",
                             failures->first);
}

static int conclude(struct reader *reader)
{
    const struct jm_table *table = reader->table;
    const struct jm_interpretation *interpretation = reader->interpretation;
    const struct failures *rows = &reader->bad_rows;
    if (table->rows == 0 && table->filtered_rows > 0 && interpretation->metrics.texts.count == 0)
        return jm_refuse(
            interpretation, "no row passes --where. The first has \"%.60s\" in \"%s\"",
            jm_preview_cell(&interpretation->preview, 0, interpretation->filters.at->column),
            jm_column_heading(interpretation, interpretation->filters.at->column));
    if (rows->count > (table->rows + table->filtered_rows) / 2)
        return jm_fail(EINVAL, "%s", rows->first);
    if (check_cells(reader) != 0)
        return -EINVAL;
    if (interpretation->values.count == 0)
        return jm_refuse_for_no_values(interpretation);
    const struct jm_calendar *calendar = &reader->log->calendar;
    if (*calendar->unknown_zone && calendar->changes_zone)
        return jm_refuse(
            interpretation,
            "its time zone changes from or to \"%s\", whose offset is not known. " JM_ZONE_ADVICE,
            calendar->unknown_zone);
    int status = warn_of_failures(reader->log, rows, "row");
    return status == 0 ? warn_of_failures(reader->log, &reader->bad_cells, "cell") : status;
}

static int read_rows(struct reader *reader)
{
    const struct jm_interpretation *interpretation = reader->interpretation;
    const struct jm_progress *progress = &interpretation->options->progress;
    const struct jm_lines *lines = reader->rows.lines;
    int status;
    reader->heading_column = interpretation->metric != JM_NO_COLUMN
                                 ? interpretation->metric_columns.at[0]
                                 : interpretation->values.at->column;
    for (size_t count = 1; (status = jm_rows_next(&reader->rows)) > 0; count++) {
        if ((status = read_row(reader)) != 0)
            return status;
        if (count % ROWS_PER_SHOW == 0 && progress->show && lines->size > 0)
            progress->show(progress->arg, lines->taken / lines->size);
        /* To save memory, the columns that will not be used are not read any further. */
        if (count == ROWS_TO_CHOOSE_BY)
            jm_mark_spare_columns(reader->table);
        if (reader->table->rows == 0 && reader->bad_rows.count > MOST_BAD_ROWS_AT_FIRST)
            return jm_fail(EINVAL, "%s", reader->bad_rows.first);
    }
    return status == 0 ? conclude(reader) : status;
}

int jm_table_read(struct jm_table *table, struct jm_log *log, struct jm_lines *lines,
                  const struct jm_log_format *format, const struct jm_log_options *options)
{
    struct reader reader = {table, &table->interpretation, log,
                            .rows = {lines, format, .translation = {.log = log}}};
    *table = (struct jm_table){.log = log, .turns = options->turns};
    int status = jm_interpret(&table->interpretation, &reader.rows, options, log);
    if (status == 0)
        status = read_rows(&reader);
    for (size_t d = 0; d < reader.devices.count; d++)
        free(reader.devices.at[d].channels.at);
    free(reader.devices.at);
    free(reader.bad_rows.first);
    free(reader.bad_cells.first);
    jm_text_free(&reader.key);
    jm_text_free(&reader.host);
    jm_rows_close(&reader.rows);
    return status;
}

void jm_table_free(struct jm_table *table)
{
    jm_interpretation_free(&table->interpretation);
    jm_text_set_free(&table->devices);
    free(table->periods.at);
}
