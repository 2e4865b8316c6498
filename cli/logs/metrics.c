#include "cli/logs/metrics.h"

#include "base/number.h"
#include "cli/logs/cells.h"
#include "cli/logs/value.h"

#include <string.h>

enum { MOST_METRICS = 100000 };

/*
 * How well a column would do as that of the metrics. If the numbers' own heading says nothing, its
 * texts must. If that says power, the texts may still name parts that overlap, as RAPL's do.
 */
static int score_as_metric(const struct jm_interpretation *interpretation, size_t column,
                           bool need_measure)
{
    enum { ROWS_TO_LOOK_AT = 500 };
    const struct jm_preview *preview = &interpretation->preview;
    struct jm_heading heading;
    unsigned parts = 0;
    bool varies = false, measures = false, has_summary = false;
    if (jm_preview_column(preview, column).texts == 0 || column == interpretation->unit ||
        (interpretation->options->device &&
         jm_heading_is_in(interpretation->options->device, column,
                          jm_column_heading(interpretation, column))))
        return 0;
    jm_heading_read(&heading, jm_column_heading(interpretation, column));
    enum jm_key_kind kind = jm_heading_key_kind(heading.words);
    bool names_devices = kind < JM_KEY_UNKNOWN, names_hosts = kind == JM_KEY_HOST;
    for (size_t row = 0; row < preview->rows && row < ROWS_TO_LOOK_AT; row++) {
        const char *cell = jm_preview_cell(preview, row, column);
        if (row > 0 && strcmp(cell, jm_preview_cell(preview, row - 1, column)) == 0)
            continue;
        if (row == 0 && !names_devices &&
            jm_stamp_parse(&(struct jm_calendar){0}, cell, &(struct jm_stamp){0}))
            return 0;
        jm_heading_read(&heading, cell);
        varies |= row > 0;
        measures |= heading.measures != JM_UNIT_NONE;
        has_summary |=
            (heading.is_total && !heading.subject[1]) ||
            (names_devices && jm_words_are(heading.words, "avg|average|mean|max|min", ""));
        parts |= JM_KIND_BIT(jm_subject_part(heading.subject));
    }
    jm_heading_read(&heading, jm_column_heading(interpretation, column));
    bool is_so_headed =
        jm_words_are(heading.words, "metric|field|parameter|variable|quantity", "name|id");
    if (need_measure)
        return 2 * (measures && (varies || !is_so_headed)) + (measures && varies) +
               3 * is_so_headed;
    /* Phases of a program may be called "cpu" and "gpu" too, but those do not share a moment. */
    bool shares_moment = false;
    for (size_t i = 0; i < preview->columns && !shares_moment; i++) {
        jm_heading_read(&heading, jm_column_heading(interpretation, i));
        shares_moment = jm_heading_time_rank(heading.words) > 1 &&
                        strcmp(jm_preview_cell(preview, 0, i), jm_preview_cell(preview, 1, i)) == 0;
    }
    shares_moment |=
        strcmp(jm_preview_cell(preview, 0, column), jm_preview_cell(preview, 1, column)) != 0;
    /* Hosts have names such as "gpu01" and "login", and are no parts of each other. */
    return varies && shares_moment && (has_summary || (!names_hosts && (parts & (parts - 1)) != 0));
}

static void find_metric_column(struct jm_interpretation *interpretation, bool need_measure)
{
    int best = 0;
    for (size_t i = 0; i < interpretation->preview.columns; i++) {
        int score = jm_column_is_taken(interpretation, i)
                        ? 0
                        : score_as_metric(interpretation, i, need_measure);
        interpretation->metric = score > best ? i : interpretation->metric;
        best = score > best ? score : best;
    }
}

int jm_find_long_table(struct jm_interpretation *interpretation)
{
    bool has_measure = false;
    for (size_t i = 0; i < interpretation->values.count; i++)
        has_measure |= interpretation->values.at[i].heading.measures != JM_UNIT_NONE &&
                       jm_heading_measures(interpretation->values.at[i].name);
    size_t plain = jm_column_headed(interpretation, "value|val|reading|wert", "metric|sensor|raw");
    if (interpretation->format->columns || interpretation->format->translate ||
        (interpretation->values.count == 0 && plain == JM_NO_COLUMN))
        return 0;
    find_metric_column(interpretation, !has_measure);
    if (interpretation->metric == JM_NO_COLUMN && !has_measure &&
        interpretation->unit != JM_NO_COLUMN)
        interpretation->metric = interpretation->unit;
    if (interpretation->metric == JM_NO_COLUMN)
        return 0;
    int status =
        interpretation->values.count == 0 ? JM_APPEND(interpretation->metric_columns, plain) : 0;
    for (size_t i = 0; i < interpretation->values.count && status == 0; i++)
        status = JM_APPEND(interpretation->metric_columns, interpretation->values.at[i].column);
    interpretation->values.count = 0;
    return status;
}

static int add_metric_value(struct jm_interpretation *interpretation, const struct jm_rows *rows,
                            size_t column)
{
    const char *metric = jm_rows_cell(rows, interpretation->metric),
               *heading = jm_column_heading(interpretation, column);
    struct jm_value value = {
        column, .decimals = jm_preview_column(&interpretation->preview, column).decimals};
    double number;
    const char *suffix = jm_cell_reading(jm_rows_cell(rows, column), 0, &number);
    suffix = suffix && *suffix ? jm_skip_space(suffix) : jm_rows_cell(rows, interpretation->unit);
    bool is_in_heading = jm_heading_measures(heading);
    jm_format_into(value.name, sizeof value.name, "%s%s%s", metric, is_in_heading ? " " : "",
                   is_in_heading ? heading : "");
    bool is_wanted =
        jm_value_describe(interpretation, &value, jm_cell_is_missing(suffix) ? "" : suffix);
    bool is_named = jm_column_is_chosen(interpretation, JM_NO_COLUMN - 1, metric) ||
                    jm_column_is_chosen(interpretation, JM_NO_COLUMN - 1, value.name);
    bool is_in_column = jm_column_is_chosen(interpretation, column, heading);
    for (size_t i = 0; i < interpretation->filters.count; i++)
        is_named |= interpretation->filters.at[i].column == interpretation->metric &&
                    (is_in_column || !jm_chosen_columns(interpretation));
    if (!is_named && (!is_wanted || (jm_chosen_columns(interpretation) && !is_in_column)))
        return 0;
    jm_value_apply_unit(interpretation, &value, is_named);
    if (value.heading.odd_unit[0])
        return is_named ? jm_value_refuse_unit(interpretation, &value) : 0;
    int status = jm_value_settle_kind(interpretation, &value);
    return status == 0 ? JM_APPEND(interpretation->values, value) : status;
}

int jm_find_metric(struct jm_interpretation *interpretation, const struct jm_rows *rows)
{
    int metric =
        jm_text_set_add(&interpretation->metrics, jm_rows_cell(rows, interpretation->metric));
    if (metric < 0 || (size_t)metric < interpretation->metric_values.count)
        return metric;
    if (metric == MOST_METRICS)
        return jm_refuse(interpretation, "\"%s\" names more than %d metrics",
                         jm_column_heading(interpretation, interpretation->metric), MOST_METRICS);
    size_t first = interpretation->values.count;
    int status = 0;
    for (size_t i = 0; i < interpretation->metric_columns.count && status == 0; i++)
        status = add_metric_value(interpretation, rows, interpretation->metric_columns.at[i]);
    if (status == 0)
        status = JM_APPEND(interpretation->metric_values,
                           (struct jm_value_range){first, interpretation->values.count});
    return status == 0 ? metric : status;
}
