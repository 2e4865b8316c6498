#include "cli/logs/periods.h"

#include "base/number.h"
#include "base/sorted.h"

#include <math.h>

#define EDGE_WORDS                                                                                 \
    "time|t|ts|timestamp|stamp|date|datetime|interval|period|window|step|job|run|valid|at|utc|"    \
    "gmt|local|unix|epoch|in|s|sec|secs|seconds|ms|us|ns|min|minutes|h|hours"

static bool is_headed(const struct jm_interpretation *interpretation, size_t column,
                      const char *edges)
{
    char words[JM_WORDS_SIZE];
    jm_heading_words(jm_column_heading(interpretation, column), words, sizeof words);
    return jm_words_are(words, edges, EDGE_WORDS) && !jm_words_have(words, "from start|from epoch");
}

bool jm_heads_start(const struct jm_interpretation *interpretation, size_t column)
{
    return is_headed(interpretation, column, "start|started|starttime|begin|beginning|from");
}

bool jm_heads_end(const struct jm_interpretation *interpretation, size_t column)
{
    return is_headed(interpretation, column,
                     "end|ended|endtime|ending|stop|finish|finished|to|until");
}

static int by_channel_and_begin(const void *left, const void *right)
{
    const struct jm_row_period *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* Rows that meet may be this far apart, by a logger's own work, or as 12:29:59 and 12:30 are. */
static double slack_after(const struct jm_table *table, const struct jm_row_period *period)
{
    double seconds = period->end - period->begin, digit = 1.001 * table->log->resolution;
    return jm_max(0.01 * seconds, digit < 0.1 * seconds ? digit : 0);
}

int jm_check_periods(struct jm_table *table)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    const struct jm_row_period *odd = NULL;
    JM_SORT(table->periods, by_channel_and_begin);
    for (const struct jm_row_period *row = table->periods.at; row < JM_END(table->periods); row++) {
        bool follows =
            row > table->periods.at && row->device == row[-1].device && row->value == row[-1].value;
        if (row->end > row->begin &&
            !(follows && row->begin < row[-1].end - slack_after(table, row - 1)))
            continue;
        odd = odd ? odd : row;
        if (interpretation->values.at[row->value].kind == JM_VALUE_MEAN_POWER)
            return jm_refuse(
                interpretation,
                "the rows of \"%s\" overlap, first %.6g s after the first row. If they "
                "are of several devices, name the column of those with --device. If "
                "they are polls, give --duration none",
                interpretation->values.at[row->value].name, row->begin);
    }
    if (!odd)
        return 0;
    table->periods.count = 0;
    return jm_log_warn(table->log,
                       "\"%s\" is not used, since rows overlap or last no time, first %.6g s after "
                       "the first row. Each row is taken to last until the next one starts.",
                       jm_column_heading(interpretation, interpretation->time.end), odd->begin);
}

static int stamp_at_next_starts(struct jm_log_channel *channel, double step)
{
    size_t count = channel->samples.count;
    if (JM_EXTEND(channel->samples, count + 1) != 0)
        return -ENOMEM;
    struct jm_sample *rows = channel->samples.at;
    rows[count].time = rows[count - 1].time + step;
    for (size_t i = count; i > 0; i--)
        rows[i].value = rows[i - 1].value;
    rows[0].value = NAN;
    return 0;
}

static int stamp_at_stated_ends(const struct jm_table *table, struct jm_log_channel *channel,
                                bool covers)
{
    const struct jm_row_period *periods = table->periods.at, *before = NULL;
    struct jm_log_channel moved = {0};
    size_t at;
    if (JM_RESERVE(moved.samples, 2 * channel->samples.count) != 0)
        return -ENOMEM;
    for (struct jm_sample *row = channel->samples.at; row < JM_END(channel->samples); row++) {
        struct jm_row_period own = {channel->device, channel->value, .begin = row->time};
        JM_BISECT(at, table->periods.count, by_channel_and_begin(&periods[at], &own) < 0);
        if (isnan(row->value) || at == table->periods.count ||
            by_channel_and_begin(&periods[at], &own) != 0)
            continue;
        if (covers && (!before || row->time > before->end + slack_after(table, before)))
            moved.samples.at[moved.samples.count++] = (struct jm_sample){row->time, NAN};
        /* A short row may lie within the slack of a long one. */
        double end = jm_max(periods[at].end, before ? before->end : -INFINITY);
        moved.samples.at[moved.samples.count++] = (struct jm_sample){end, row->value};
        before = &periods[at];
    }
    free(channel->samples.at);
    channel->samples = moved.samples;
    return 0;
}

int jm_stamp_at_ends(const struct jm_table *table, struct jm_log_channel *channel)
{
    enum jm_value_kind kind = jm_value_of(table, channel)->kind;
    if (!table->interpretation.time.is_start || channel->samples.count == 0 ||
        kind == JM_VALUE_POWER || (table->periods.count == 0 && !jm_covers_time(kind)))
        return 0;
    /* A period that is said to begin at 12:30 does so on the minute. */
    table->log->resolution = jm_min(table->log->resolution, 1);
    if (table->periods.count == 0)
        return stamp_at_next_starts(channel, jm_log_spacing(channel, false));
    channel->has_no_gaps |= jm_covers_time(kind);
    return stamp_at_stated_ends(table, channel, jm_covers_time(kind));
}

int jm_describe_periods(const struct jm_table *table)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    const char *start = jm_column_heading(interpretation, interpretation->time.column);
    bool covers = false;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log)
        covers |= jm_covers_time(jm_value_of(table, channel)->kind);
    if (table->periods.count > 0)
        return jm_strings_add(
            &table->log->interpretation,
            jm_format("Each row covers the time from its \"%s\" to its \"%s\".", start,
                      jm_column_heading(interpretation, interpretation->time.end)));
    return covers && interpretation->time.is_start
               ? jm_strings_add(&table->log->interpretation,
                                jm_format("Each row covers the time from its \"%s\" to the next "
                                          "row's.",
                                          start))
               : 0;
}
