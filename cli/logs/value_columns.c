#include "cli/logs/value_columns.h"

#include "base/number.h"
#include "cli/logs/cells.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_METRICS = 100000 };

/* The user's list of columns, or NULL. */
static const char *chosen_list(const struct jm_interpretation *reading)
{
    return reading->options->sum ? reading->options->sum : reading->options->column;
}

static bool is_chosen(const struct jm_interpretation *reading, size_t index, const char *heading)
{
    const struct jm_log_options *options = reading->options;
    return options->sum ? jm_heading_is_in(options->sum, index, heading)
                        : options->column && jm_heading_is(options->column, index, heading);
}

static bool is_of_value(enum jm_dimension dimension)
{
    return dimension == JM_UNIT_POWER || dimension == JM_UNIT_ENERGY;
}

/* Returns whether one of the format's rules is for this column. */
static bool apply_rules(const struct jm_column_rule *rule, struct jm_value *value)
{
    while (rule->heading && fnmatch(rule->heading, value->name, FNM_CASEFOLD) != 0)
        rule++;
    if (!rule->heading)
        return false;
    const char *number = value->name + strcspn(value->name, "0123456789");
    size_t length = strlen(rule->channel);
    bool is_energy = rule->reading == JM_ENERGY_COUNTER;
    value->reading = rule->reading;
    value->unit = (struct jm_unit){is_energy ? JM_UNIT_ENERGY : JM_UNIT_POWER, rule->scale};
    value->source = JM_UNIT_STATED;
    value->kind = is_energy ? JM_VALUE_RUNNING_TOTAL : JM_VALUE_POWER;
    value->is_nvidia = false;
    value->heading.odd_unit[0] = '\0';
    jm_format_into(
        value->channel, sizeof value->channel, "%s%.*s", rule->channel,
        length > 0 && rule->channel[length - 1] == ':' ? (int)strspn(number, "0123456789") : 0,
        number);
    /* In the CSV of watch, what has more words than a channel and a unit is a counter. */
    return length > 0 || strchr(value->name, ' ') == strrchr(value->name, ' ');
}

/* `suffix` is the unit that its cells have, or "". Returns whether it looks like a reading. */
static bool describe(const struct jm_interpretation *reading, struct jm_value *value,
                     const char *suffix)
{
    struct jm_heading *heading = &value->heading;
    struct jm_unit in_cells = jm_unit_parse(suffix);
    jm_heading_read(heading, value->name);
    const char *words = heading->words;
    if (is_of_value(in_cells.dimension)) {
        heading->unit = in_cells;
        heading->measures = in_cells.dimension;
        heading->odd_unit[0] = '\0';
    } else if (*suffix) {
        jm_format_into(heading->odd_unit, sizeof heading->odd_unit, "%s", suffix);
    }
    bool is_energy = heading->measures == JM_UNIT_ENERGY;
    value->source = heading->unit.dimension != JM_UNIT_NONE ? JM_UNIT_STATED : JM_UNIT_ASSUMED;
    value->unit = (struct jm_unit){is_energy ? JM_UNIT_ENERGY : JM_UNIT_POWER,
                                   value->source == JM_UNIT_STATED ? heading->unit.scale : 1};
    value->is_nvidia = jm_words_have(words, "power draw|total energy consumption") &&
                       !jm_words_have(words, "module|memory");
    if (value->source == JM_UNIT_ASSUMED && reading->format->energy_unit > 0) {
        value->unit.scale = is_energy ? reading->format->energy_unit : 1;
        value->source = JM_UNIT_STATED;
    }
    value->reading = jm_words_have(words, "instant")                       ? JM_INSTANT_POWER
                     : value->is_nvidia && jm_words_have(words, "average") ? JM_AVERAGE_POWER
                                                                           : JM_USUAL_POWER;
    if (reading->format->columns)
        return apply_rules(reading->format->columns, value);
    /* Beside a card's own power, nvidia-smi can give that of its memory and of its module. */
    return heading->measures != JM_UNIT_NONE && !heading->is_no_reading &&
           (value->is_nvidia || !jm_words_have(words, "power draw") || !strchr(value->name, '.'));
}

static void apply_given_unit(const struct jm_interpretation *reading, struct jm_value *value,
                             bool overrides)
{
    const double *units = reading->options->units;
    enum jm_dimension own = value->unit.dimension,
                      other = own == JM_UNIT_POWER ? JM_UNIT_ENERGY : JM_UNIT_POWER;
    bool may_switch = value->heading.measures == JM_UNIT_NONE || reading->options->column;
    enum jm_dimension given = units[own] > 0                   ? own
                              : units[other] > 0 && may_switch ? other
                                                               : JM_UNIT_NONE;
    if (given == JM_UNIT_NONE || (value->source == JM_UNIT_STATED && !overrides))
        return;
    value->kind = given == own ? value->kind : JM_VALUE_UNDECIDED;
    value->unit = (struct jm_unit){given, units[given]};
    value->source = JM_UNIT_STATED;
    value->heading.odd_unit[0] = '\0';
}

static int settle_kind(const struct jm_interpretation *reading, struct jm_value *value)
{
    enum jm_value_kind given = reading->options->kind;
    bool is_given_energy = given == JM_VALUE_RUNNING_TOTAL || given == JM_VALUE_ENERGY_PER_ROW;
    bool are_means = reading->format->values == JM_SINCE_THE_LAST_ROW;
    bool has_durations = jm_durations_are_given(reading->options);
    if (is_given_energy && value->heading.measures == JM_UNIT_NONE &&
        value->source == JM_UNIT_ASSUMED)
        value->unit.dimension = JM_UNIT_ENERGY;
    if (value->unit.dimension == JM_UNIT_POWER) {
        value->kind = given != JM_VALUE_UNDECIDED && !is_given_energy ? given
                      : are_means || has_durations                    ? JM_VALUE_MEAN_POWER
                                                                      : JM_VALUE_POWER;
    } else {
        value->reading = JM_ENERGY_COUNTER;
        value->kind = is_given_energy ? given : are_means ? JM_VALUE_ENERGY_PER_ROW : value->kind;
    }
    return jm_find_grouping(reading, value->column, &value->grouping);
}

static int refuse_unit(const struct jm_interpretation *reading, const struct jm_value *value)
{
    if (strcmp(value->heading.odd_unit, JM_SCALED_UNIT) == 0)
        return jm_refuse(
            reading,
            "\"%s\" has a factor in its heading, which does not say whether the numbers "
            "were multiplied by it or have yet to be. Say what a 1 in that column "
            "stands for, as with --unit 0.1%s or --unit 10%s",
            value->name, value->unit.dimension == JM_UNIT_POWER ? "W" : "J",
            value->unit.dimension == JM_UNIT_POWER ? "W" : "J");
    if (jm_unit_parse(value->heading.odd_unit).dimension != JM_UNIT_NONE)
        return jm_refuse(reading,
                         "\"%s\" is in %s, which is no unit of power or energy. Record watts, or "
                         "choose another column with --column. %s",
                         value->name, value->heading.odd_unit, jm_column_list(reading).text);
    return jm_refuse(
        reading,
        "\"%s\" has the unknown unit \"%s\". Give its unit with --unit, such as W, mW, "
        "J, kWh or 0.1W",
        value->name, value->heading.odd_unit);
}

int jm_refuse_for_no_values(const struct jm_interpretation *reading)
{
    struct jm_text found = {0};
    for (size_t i = 0; i < reading->metrics.texts.count && i < 16; i++)
        jm_text_printf(&found, "%s%.60s", i > 0 ? ", " : "", reading->metrics.texts.at[i]);
    int status;
    if (reading->metric != JM_NO_COLUMN)
        status =
            jm_refuse(reading,
                      "none of the metrics in \"%s\" is %s. They are: %s. Choose one with "
                      "--column, and give its --unit",
                      jm_column_heading(reading, reading->metric),
                      chosen_list(reading) ? "both chosen and a power" : "a power or an energy",
                      jm_text_string(&found));
    else
        status = jm_fail(EINVAL,
                         "%s has no power column. %s. Choose one with --column, by name or number, "
                         "or record power.draw too",
                         reading->path, jm_column_list(reading).text);
    jm_text_free(&found);
    return status;
}

/* The unit that a column's cells have, or that the column beside it gives them. */
static struct jm_column_cells cells_of(const struct jm_interpretation *reading, size_t column)
{
    struct jm_column_cells cells = jm_preview_column(&reading->preview, column);
    if (!cells.suffix[0] && reading->unit == column + 1)
        jm_format_into(cells.suffix, sizeof cells.suffix, "%s",
                       jm_preview_cell(&reading->preview, 0, reading->unit));
    return cells;
}

/* Those with an odd unit are added too. */
static int add_columns(struct jm_interpretation *reading, bool only_chosen)
{
    const struct jm_preview *preview = &reading->preview;
    for (size_t i = 0; i < preview->columns; i++) {
        struct jm_column_cells cells = cells_of(reading, i);
        struct jm_value value = {i, .decimals = cells.decimals};
        jm_format_into(value.name, sizeof value.name, "%s", preview->headings.at[i]);
        bool is_reading = describe(reading, &value, cells.suffix);
        if (value.heading.is_limit && cells.numbers > 0 && !value.heading.odd_unit[0] &&
            value.heading.measures == JM_UNIT_POWER &&
            !jm_words_have(value.heading.words, "module|memory") && !reading->format->columns &&
            reading->limit == JM_NO_COLUMN && !is_chosen(reading, i, value.name)) {
            reading->limit = i;
            reading->limit_scale = value.source == JM_UNIT_STATED ? value.unit.scale : 0;
        }
        if (reading->format->time && fnmatch(reading->format->time, value.name, FNM_CASEFOLD) == 0)
            is_reading = false;
        else if (!preview->has_headings && preview->columns <= 2 && !cells.suffix[0])
            is_reading = i + 1 == preview->columns;
        /* A column of words, such as a power supply's state, is no reading. */
        is_reading &= cells.numbers > 0 || cells.texts == 0 || preview->columns <= 2;
        if ((only_chosen ? is_chosen(reading, i, value.name) : is_reading) &&
            JM_APPEND(reading->values, value) != 0)
            return -ENOMEM;
    }
    return 0;
}

static size_t find_heading(const struct jm_interpretation *reading, const char *needed,
                           const char *allowed)
{
    for (size_t i = 0; i < reading->preview.columns; i++) {
        char words[JM_WORDS_SIZE];
        jm_heading_words(jm_column_heading(reading, i), words, sizeof words);
        if (jm_words_are(words, needed, allowed))
            return i;
    }
    return JM_NO_COLUMN;
}

/*
 * How well a column would do as that of the metrics. If the numbers' own heading says nothing, its
 * texts must. If that says power, the texts may still name parts that overlap, as RAPL's do.
 */
static int merit_as_metric(const struct jm_interpretation *reading, size_t column,
                           bool need_measure)
{
    enum { ROWS_TO_LOOK_AT = 500 };
    const struct jm_preview *preview = &reading->preview;
    struct jm_heading heading;
    unsigned parts = 0;
    bool varies = false, measures = false, has_summary = false;
    if (jm_preview_column(preview, column).texts == 0 || column == reading->unit ||
        (reading->options->device &&
         jm_heading_is_in(reading->options->device, column, jm_column_heading(reading, column))))
        return 0;
    jm_heading_read(&heading, jm_column_heading(reading, column));
    bool names_devices = jm_heading_key_kind(heading.words) < JM_KEY_UNKNOWN;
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
    jm_heading_read(&heading, jm_column_heading(reading, column));
    bool is_so_headed =
        jm_words_are(heading.words, "metric|field|parameter|variable|quantity", "name|id");
    if (need_measure)
        return 2 * (measures && (varies || !is_so_headed)) + (measures && varies) +
               3 * is_so_headed;
    /* Phases of a program may be called "cpu" and "gpu" too, but those do not share a moment. */
    bool shares_moment = false;
    for (size_t i = 0; i < preview->columns && !shares_moment; i++) {
        jm_heading_read(&heading, jm_column_heading(reading, i));
        shares_moment = jm_heading_time_rank(heading.words) > 1 &&
                        strcmp(jm_preview_cell(preview, 0, i), jm_preview_cell(preview, 1, i)) == 0;
    }
    shares_moment |=
        strcmp(jm_preview_cell(preview, 0, column), jm_preview_cell(preview, 1, column)) != 0;
    return varies && shares_moment && (has_summary || (parts & (parts - 1)) != 0);
}

static void find_metric_column(struct jm_interpretation *reading, bool need_measure)
{
    int best = 0;
    for (size_t i = 0; i < reading->preview.columns; i++) {
        int merit = jm_column_is_taken(reading, i) ? 0 : merit_as_metric(reading, i, need_measure);
        reading->metric = merit > best ? i : reading->metric;
        best = merit > best ? merit : best;
    }
}

/* Moves the values to the metric's columns, if the table is a long one. */
static int find_long_table(struct jm_interpretation *reading)
{
    bool has_measure = false;
    for (size_t i = 0; i < reading->values.count; i++)
        has_measure |= reading->values.at[i].heading.measures != JM_UNIT_NONE &&
                       jm_heading_measures(reading->values.at[i].name);
    size_t plain = find_heading(reading, "value|val|reading|wert", "metric|sensor|raw");
    if (reading->format->columns || reading->format->translate ||
        (reading->values.count == 0 && plain == JM_NO_COLUMN))
        return 0;
    find_metric_column(reading, !has_measure);
    if (reading->metric == JM_NO_COLUMN && !has_measure && reading->unit != JM_NO_COLUMN)
        reading->metric = reading->unit;
    if (reading->metric == JM_NO_COLUMN)
        return 0;
    int status = reading->values.count == 0 ? JM_APPEND(reading->metric_columns, plain) : 0;
    for (size_t i = 0; i < reading->values.count && status == 0; i++)
        status = JM_APPEND(reading->metric_columns, reading->values.at[i].column);
    reading->values.count = 0;
    return status;
}

static int add_metric_value(struct jm_interpretation *reading, const struct jm_rows *rows,
                            size_t column)
{
    const char *metric = jm_rows_cell(rows, reading->metric),
               *heading = jm_column_heading(reading, column);
    struct jm_value value = {column,
                             .decimals = jm_preview_column(&reading->preview, column).decimals};
    double number;
    const char *suffix = jm_cell_reading(jm_rows_cell(rows, column), 0, &number);
    suffix = suffix && *suffix ? jm_skip_space(suffix) : jm_rows_cell(rows, reading->unit);
    bool is_in_heading = jm_heading_measures(heading);
    jm_format_into(value.name, sizeof value.name, "%s%s%s", metric, is_in_heading ? " " : "",
                   is_in_heading ? heading : "");
    bool is_wanted = describe(reading, &value, jm_cell_is_missing(suffix) ? "" : suffix);
    bool is_named = is_chosen(reading, JM_NO_COLUMN - 1, metric) ||
                    is_chosen(reading, JM_NO_COLUMN - 1, value.name);
    bool is_in_column = is_chosen(reading, column, heading);
    for (size_t i = 0; i < reading->filters.count; i++)
        is_named |= reading->filters.at[i].column == reading->metric &&
                    (is_in_column || !chosen_list(reading));
    if (!is_named && (!is_wanted || (chosen_list(reading) && !is_in_column)))
        return 0;
    apply_given_unit(reading, &value, is_named);
    if (value.heading.odd_unit[0])
        return is_named ? refuse_unit(reading, &value) : 0;
    int status = settle_kind(reading, &value);
    return status == 0 ? JM_APPEND(reading->values, value) : status;
}

int jm_find_metric(struct jm_interpretation *reading, const struct jm_rows *rows)
{
    int metric = jm_text_set_add(&reading->metrics, jm_rows_cell(rows, reading->metric));
    if (metric < 0 || (size_t)metric < reading->metric_values.count)
        return metric;
    if (metric == MOST_METRICS)
        return jm_refuse(reading, "\"%s\" names more than %d metrics",
                         jm_column_heading(reading, reading->metric), MOST_METRICS);
    size_t first = reading->values.count;
    int status = 0;
    for (size_t i = 0; i < reading->metric_columns.count && status == 0; i++)
        status = add_metric_value(reading, rows, reading->metric_columns.at[i]);
    if (status == 0)
        status = JM_APPEND(reading->metric_values,
                           (struct jm_value_range){first, reading->values.count});
    return status == 0 ? metric : status;
}

/* A name in --sum that matches nothing would leave its part out of the total in silence. */
static int check_chosen(const struct jm_interpretation *reading)
{
    const char *list = chosen_list(reading);
    size_t column;
    if (jm_column_named(reading, list, &column) == 0)
        return 0;
    for (char name[JM_HEADING_SIZE]; reading->options->sum && jm_heading_list_next(&list, name);) {
        if (jm_column_named(reading, name, &column) != 0)
            return -EINVAL;
    }
    return reading->options->sum ? 0 : -EINVAL;
}

/* People also say "power" of energy. */
static bool may_be_energy(const struct jm_value *value)
{
    return value->source == JM_UNIT_ASSUMED && value->unit.dimension == JM_UNIT_POWER &&
           jm_words_have(value->heading.words, "cumulative|cumul|cum|accumulated|integrated");
}

/* Gives the values their units, and takes out those whose unit is not of power or energy. */
static int settle_values(struct jm_interpretation *reading, struct jm_log *log)
{
    size_t kept = 0, sound = 0;
    bool lacks_unit[JM_DIMENSIONS] = {0};
    struct jm_value *values = reading->values.at;
    for (size_t i = 0; i < reading->values.count; i++)
        lacks_unit[values[i].unit.dimension] |= values[i].source == JM_UNIT_ASSUMED;
    for (size_t i = 0; i < reading->values.count; i++) {
        /* --unit is not meant for a percentage beside the power. */
        if (jm_unit_parse(values[i].heading.odd_unit).dimension == JM_UNIT_NONE ||
            chosen_list(reading))
            apply_given_unit(reading, &values[i], !lacks_unit[values[i].unit.dimension]);
        sound += !values[i].heading.odd_unit[0];
    }
    for (size_t i = 0; i < reading->values.count; i++) {
        const char *odd = values[i].heading.odd_unit;
        if (*odd && (sound == 0 || chosen_list(reading)))
            return refuse_unit(reading, &values[i]);
        if (may_be_energy(&values[i]))
            return jm_refuse(reading,
                             "\"%s\" states no unit, and may be a power or a running total of "
                             "energy. Choose it with --column, and give --unit W or --unit J, or "
                             "whatever its unit is",
                             values[i].name);
        int status =
            !*odd ? settle_kind(reading, &values[i])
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
    reading->values.count = kept;
    return 0;
}

int jm_find_values(struct jm_interpretation *reading, struct jm_log *log)
{
    const struct jm_log_options *options = reading->options;
    if (options->sum && options->column)
        return jm_fail(EINVAL, "give --column or --sum, and not both");
    reading->unit =
        find_heading(reading, "unit|units|uom|einheit", "power|energy|of|measurement|measure");
    int status = add_columns(reading, chosen_list(reading));
    /* What the user names may be a metric, and not a column. */
    bool is_unmatched = chosen_list(reading) && reading->values.count == 0;
    if (status == 0 && is_unmatched)
        status = add_columns(reading, false);
    if (status != 0 || (status = find_long_table(reading)) != 0 ||
        reading->metric != JM_NO_COLUMN ||
        (chosen_list(reading) && (status = check_chosen(reading)) != 0))
        return status;
    if (reading->values.count == 0)
        return jm_refuse_for_no_values(reading);
    if (!reading->preview.has_headings && reading->values.count > 1 && !chosen_list(reading))
        return jm_fail(EINVAL,
                       "%s has no headings and several columns of watts. %s. Choose one with "
                       "--column NUMBER, or add several with --sum",
                       reading->path, jm_column_list(reading).text);
    if (reading->values.count == 1 && reading->unit != JM_NO_COLUMN &&
        reading->values.at->source == JM_UNIT_ASSUMED)
        describe(reading, reading->values.at, jm_preview_cell(&reading->preview, 0, reading->unit));
    return settle_values(reading, log);
}
