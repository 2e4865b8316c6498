#include "cli/logs/description.h"

#include <string.h>

enum { MOST_LISTED = 6 };

static void write_time(const struct jm_table *table, struct jm_text *text)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    const struct jm_log *log = table->log;
    if (interpretation->time.duration != JM_NO_COLUMN) {
        jm_text_printf(text, "rows laid end to end, each as long as \"%s\" in %s%s",
                       jm_column_heading(interpretation, interpretation->time.duration),
                       jm_unit_name((struct jm_unit){JM_UNIT_TIME, interpretation->time.unit}).text,
                       interpretation->time.source == JM_UNIT_ASSUMED ? " (assumed)" : "");
        return;
    }
    if (interpretation->time.column == JM_NO_COLUMN) {
        jm_text_printf(text, "a poll every %s",
                       jm_period_text(interpretation->options->interval).text);
        return;
    }
    jm_text_add(text, "time from ");
    if (interpretation->time.date != JM_NO_COLUMN)
        jm_text_printf(text, "\"%s\" and ",
                       jm_column_heading(interpretation, interpretation->time.date));
    jm_text_printf(text, "\"%s\" ", jm_column_heading(interpretation, interpretation->time.column));
    if (log->axis != JM_STAMP_NUMBER)
        jm_text_add(text, log->axis == JM_STAMP_DATE ? "as dates" : "as times of day");
    else
        jm_text_printf(text, "%s %s%s", jm_is_unix_time(log->origin) ? "as Unix time in" : "in",
                       jm_unit_name((struct jm_unit){JM_UNIT_TIME, log->unit}).text,
                       interpretation->time.source == JM_UNIT_ASSUMED ? " (assumed)" : "");
}

static bool is_used(const struct jm_table *table, size_t place, double *wrap)
{
    bool used = false;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        used |= channel->value == place;
        *wrap = channel->value == place && channel->wrap > 0 ? channel->wrap : *wrap;
    }
    return used;
}

static bool are_alike(const struct jm_value *a, const struct jm_value *b)
{
    return a->kind == b->kind && a->unit.scale == b->unit.scale && a->source == b->source;
}

/* Lists the used values that are like the first, and then says what they are. */
static void write_alike(const struct jm_table *table, size_t first, struct jm_text *text)
{
    static const char *const kinds[] = {[JM_VALUE_UNDECIDED] = "energy",
                                        [JM_VALUE_POWER] = "power",
                                        [JM_VALUE_MEAN_POWER] = "mean power since the last row",
                                        [JM_VALUE_RUNNING_TOTAL] = "a running total",
                                        [JM_VALUE_ENERGY_PER_ROW] = "energy since the last row"};
    static const char *const sources[] = {[JM_UNIT_ASSUMED] = " (assumed)",
                                          [JM_UNIT_STATED] = "",
                                          [JM_UNIT_MATCHED] = " (to agree with the power)"};
    const struct jm_value *values = table->interpretation.values.at;
    size_t count = 0;
    double wrap = 0;
    for (size_t i = 0; i < table->interpretation.values.count; i++) {
        if (!are_alike(&values[i], &values[first]) || !is_used(table, i, &wrap))
            continue;
        if (i < first)
            return;
        if (count++ < MOST_LISTED)
            jm_text_printf(text, "%s\"%s\"", count > 1 ? ", " : "; ", values[i].name);
    }
    if (count > MOST_LISTED)
        jm_text_printf(text, " and %zu more", count - MOST_LISTED);
    jm_text_printf(text, " as %s in %s%s", kinds[values[first].kind],
                   jm_unit_name(values[first].unit).text, sources[values[first].source]);
    if (wrap > 0)
        jm_text_printf(text, " that wraps at %.10g J", wrap);
}

static void write_values(const struct jm_table *table, struct jm_text *text)
{
    size_t unused = 0;
    double wrap = 0;
    for (size_t i = 0; i < table->interpretation.values.count; i++) {
        if (is_used(table, i, &wrap))
            write_alike(table, i, text);
    }
    for (size_t i = 0; i < table->interpretation.values.count; i++) {
        if (!is_used(table, i, &wrap) && unused++ < MOST_LISTED)
            jm_text_printf(text, "%s\"%s\"", unused > 1 ? ", " : ", in place of ",
                           table->interpretation.values.at[i].name);
    }
}

static void write_rows(const struct jm_table *table, struct jm_text *text)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    size_t devices = table->devices.texts.count, added = 0;
    jm_text_printf(text, "%zu row%s", table->rows, table->rows == 1 ? "" : "s");
    for (size_t i = 0; i < interpretation->filters.count; i++)
        jm_text_printf(text, " %s \"%s\" is %s", i > 0 ? "and" : "where",
                       jm_column_heading(interpretation, interpretation->filters.at[i].column),
                       interpretation->filters.at[i].wanted);
    if (interpretation->metric != JM_NO_COLUMN)
        jm_text_printf(text, ", chosen by \"%s\"",
                       jm_column_heading(interpretation, interpretation->metric));
    if (devices > 1)
        jm_text_printf(text, ", of %zu devices told apart by ", devices);
    for (size_t i = 0; i < interpretation->keys.count && devices > 1; i++)
        jm_text_printf(text, "%s\"%s\"", i > 0 ? " and " : "",
                       jm_column_heading(interpretation, interpretation->keys.at[i].column));
    if (table->turns > 1)
        jm_text_printf(text, "%stheir turns", interpretation->keys.count > 0 ? " and " : "");
    if (devices <= 1 && table->log->channels.count == 1)
        jm_text_add(text, ", of one device");
    if (table->has_shared_stamps)
        jm_text_add(text, "; those that share a time are spread over it");
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        if (table->log->channels.count > 1 && channel->in_total && added++ < MOST_LISTED)
            jm_text_printf(text, "%s%s", added > 1 ? " + " : "; the total is ", channel->name);
    }
    if (added > MOST_LISTED)
        jm_text_printf(text, " + %zu more", added - MOST_LISTED);
    jm_text_add(text, ".");
    if (interpretation->format->note)
        jm_text_printf(text, " %s", interpretation->format->note);
}

int jm_describe_table(const struct jm_table *table)
{
    const char *name = table->interpretation.format->name;
    struct jm_text text = {0};
    jm_text_printf(&text, "Read as %s: ", name ? name : "a table");
    write_time(table, &text);
    write_values(table, &text);
    jm_text_add(&text, ".");
    if (jm_strings_add(&table->log->interpretation, jm_text_take(&text)) != 0)
        return -ENOMEM;
    write_rows(table, &text);
    return jm_strings_add(&table->log->interpretation, jm_text_take(&text));
}
