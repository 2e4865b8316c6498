#include "cli/logs/value_columns.h"

#include "base/number.h"
#include "cli/logs/cells.h"
#include "cli/logs/metrics.h"
#include "cli/logs/value.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The first row's cell such as "power=298.5W", or NULL. No option makes a column of those. */
static const char *find_named_reading(const struct jm_preview *preview)
{
    for (size_t i = 0; i < preview->columns; i++) {
        const char *cell = jm_preview_cell(preview, 0, i);
        if (strchr(cell, '=') && jm_heading_measures(cell))
            return cell;
    }
    return NULL;
}

int jm_refuse_for_no_values(const struct jm_interpretation *interpretation)
{
    struct jm_text found = {0};
    for (size_t i = 0; i < interpretation->metrics.texts.count && i < 16; i++)
        jm_text_printf(&found, "%s%.60s", i > 0 ? ", " : "", interpretation->metrics.texts.at[i]);
    const char *named = find_named_reading(&interpretation->preview);
    int status;
    if (interpretation->metric != JM_NO_COLUMN)
        status = jm_refuse(interpretation,
                           "none of the metrics in \"%s\" is %s. They are: %s. Choose one with "
                           "--column, and give its --unit",
                           jm_column_heading(interpretation, interpretation->metric),
                           jm_chosen_columns(interpretation) ? "both chosen and a power"
                                                             : "a power or an energy",
                           jm_text_string(&found));
    else if (named)
        status = jm_refuse(
            interpretation,
            "it has names among its readings, as in \"%.60s\", and is no table. Save the times and "
            "the readings as columns, with their names and units in a line of headings",
            named);
    else
        status = jm_fail(EINVAL,
                         "%s has no power column. %s. Choose one with --column, by name or number, "
                         "or record the power too (for nvidia-smi, that is power.draw)",
                         interpretation->path, jm_column_list(interpretation).text);
    jm_text_free(&found);
    return status;
}

/* The unit that a column's cells have, or that the column beside it gives them. */
static struct jm_column_cells cells_of(const struct jm_interpretation *interpretation,
                                       size_t column)
{
    struct jm_column_cells cells = jm_preview_column(&interpretation->preview, column);
    if (!cells.suffix[0] && interpretation->unit == column + 1)
        jm_format_into(cells.suffix, sizeof cells.suffix, "%s",
                       jm_preview_cell(&interpretation->preview, 0, interpretation->unit));
    return cells;
}

/* Those with an odd unit are added too. */
static int add_columns(struct jm_interpretation *interpretation, bool only_chosen)
{
    const struct jm_preview *preview = &interpretation->preview;
    for (size_t i = 0; i < preview->columns; i++) {
        struct jm_column_cells cells = cells_of(interpretation, i);
        struct jm_value value = {i, .decimals = cells.decimals};
        jm_format_into(value.name, sizeof value.name, "%s", preview->headings.at[i]);
        bool is_reading = jm_value_describe(interpretation, &value, cells.suffix);
        if (value.heading.is_limit && cells.numbers > 0 && !value.heading.odd_unit[0] &&
            value.heading.measures == JM_UNIT_POWER &&
            !jm_words_have(value.heading.words, "module|memory") &&
            !interpretation->format->columns && interpretation->limit == JM_NO_COLUMN &&
            !jm_column_is_chosen(interpretation, i, value.name)) {
            interpretation->limit = i;
            interpretation->limit_scale = value.source == JM_UNIT_STATED ? value.unit.scale : 0;
        }
        if (interpretation->format->time &&
            fnmatch(interpretation->format->time, value.name, FNM_CASEFOLD) == 0)
            is_reading = false;
        else if (!preview->has_headings && preview->columns <= 2 && !cells.suffix[0])
            is_reading = i + 1 == preview->columns;
        /* A column of words, such as a power supply's state, is no reading. */
        is_reading &= cells.numbers > 0 || cells.texts == 0 || preview->columns <= 2;
        if ((only_chosen ? jm_column_is_chosen(interpretation, i, value.name) : is_reading) &&
            JM_APPEND(interpretation->values, value) != 0)
            return -ENOMEM;
    }
    return 0;
}

/* A name in --sum that matches nothing would leave its part out of the total in silence. */
static int check_chosen(const struct jm_interpretation *interpretation)
{
    const char *list = jm_chosen_columns(interpretation);
    size_t column;
    if (jm_column_named(interpretation, list, &column) == 0)
        return 0;
    for (char name[JM_HEADING_SIZE];
         interpretation->options->sum && jm_heading_list_next(&list, name);) {
        if (jm_column_named(interpretation, name, &column) != 0)
            return -EINVAL;
    }
    return interpretation->options->sum ? 0 : -EINVAL;
}

/* People also say "power" of energy. */
static bool may_be_energy(const struct jm_value *value)
{
    return value->source == JM_UNIT_ASSUMED && value->unit.dimension == JM_UNIT_POWER &&
           jm_words_have(value->heading.words, "cumulative|cumul|cum|accumulated|integrated");
}

/* Gives the values their units, and takes out those whose unit is not of power or energy. */
static int settle_values(struct jm_interpretation *interpretation, struct jm_log *log)
{
    size_t kept = 0, sound = 0;
    bool lacks_unit[JM_DIMENSIONS] = {0};
    struct jm_value *values = interpretation->values.at;
    for (size_t i = 0; i < interpretation->values.count; i++)
        lacks_unit[values[i].unit.dimension] |= values[i].source == JM_UNIT_ASSUMED;
    for (size_t i = 0; i < interpretation->values.count; i++) {
        /* --unit is not meant for a percentage beside the power. */
        if (jm_unit_parse(values[i].heading.odd_unit).dimension == JM_UNIT_NONE ||
            jm_chosen_columns(interpretation))
            jm_value_apply_unit(interpretation, &values[i], !lacks_unit[values[i].unit.dimension]);
        sound += !values[i].heading.odd_unit[0];
    }
    for (size_t i = 0; i < interpretation->values.count; i++) {
        const char *odd = values[i].heading.odd_unit;
        if (*odd && (sound == 0 || jm_chosen_columns(interpretation)))
            return jm_value_refuse_unit(interpretation, &values[i]);
        if (may_be_energy(&values[i]))
            return jm_refuse(interpretation,
                             "\"%s\" states no unit, and may be a power or a running total of "
                             "energy. Choose it with --column, and give --unit W or --unit J, or "
                             "whatever its unit is",
                             values[i].name);
        int status =
            !*odd ? jm_value_settle_kind(interpretation, &values[i])
            : jm_unit_parse(odd).dimension != JM_UNIT_NONE
                ? 0
                : jm_log_warn(
                      log, "\"%s\" is left out, since its unit is not known. Give it with --unit.",
                      values[i].name);
        if (status != 0)
            return status;
        if (!*odd)
            values[kept++] = values[i];
    }
    interpretation->values.count = kept;
    return 0;
}

int jm_find_values(struct jm_interpretation *interpretation, struct jm_log *log)
{
    const struct jm_log_options *options = interpretation->options;
    if (options->sum && options->column)
        return jm_fail(EINVAL, "give --column or --sum, and not both");
    interpretation->unit = jm_column_headed(interpretation, "unit|units|uom|einheit",
                                            "power|energy|of|measurement|measure");
    int status = add_columns(interpretation, jm_chosen_columns(interpretation));
    /* What the user names may be a metric, and not a column. */
    bool is_unmatched = jm_chosen_columns(interpretation) && interpretation->values.count == 0;
    if (status == 0 && is_unmatched)
        status = add_columns(interpretation, false);
    if (status != 0 || (status = jm_find_long_table(interpretation)) != 0 ||
        interpretation->metric != JM_NO_COLUMN ||
        (jm_chosen_columns(interpretation) && (status = check_chosen(interpretation)) != 0))
        return status;
    if (interpretation->values.count == 0)
        return jm_refuse_for_no_values(interpretation);
    if (!interpretation->preview.has_headings && interpretation->values.count > 1 &&
        !jm_chosen_columns(interpretation))
        return jm_fail(EINVAL,
                       "%s has no headings and several columns of watts. %s. Choose one with "
                       "--column NUMBER, or add several with --sum",
                       interpretation->path, jm_column_list(interpretation).text);
    if (interpretation->values.count == 1 && interpretation->unit != JM_NO_COLUMN &&
        interpretation->values.at->source == JM_UNIT_ASSUMED)
        jm_value_describe(interpretation, interpretation->values.at,
                          jm_preview_cell(&interpretation->preview, 0, interpretation->unit));
    return settle_values(interpretation, log);
}
