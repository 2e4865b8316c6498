#include "cli/logs/value.h"

#include <fnmatch.h>
#include <string.h>

const char *jm_chosen_columns(const struct jm_interpretation *interpretation)
{
    return interpretation->options->sum ? interpretation->options->sum
                                        : interpretation->options->column;
}

bool jm_column_is_chosen(const struct jm_interpretation *interpretation, size_t index,
                         const char *heading)
{
    const struct jm_log_options *options = interpretation->options;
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

bool jm_value_describe(const struct jm_interpretation *interpretation, struct jm_value *value,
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
    if (value->source == JM_UNIT_ASSUMED && interpretation->format->energy_unit > 0) {
        value->unit.scale = is_energy ? interpretation->format->energy_unit : 1;
        value->source = JM_UNIT_STATED;
    }
    value->reading = jm_words_have(words, "instant")                       ? JM_INSTANT_POWER
                     : value->is_nvidia && jm_words_have(words, "average") ? JM_AVERAGE_POWER
                                                                           : JM_USUAL_POWER;
    if (interpretation->format->columns)
        return apply_rules(interpretation->format->columns, value);
    /* Beside a card's own power, nvidia-smi can give that of its memory and of its module. */
    return heading->measures != JM_UNIT_NONE && !heading->is_no_reading &&
           (value->is_nvidia || !jm_words_have(words, "power draw") || !strchr(value->name, '.'));
}

void jm_value_apply_unit(const struct jm_interpretation *interpretation, struct jm_value *value,
                         bool overrides)
{
    const double *units = interpretation->options->units;
    enum jm_dimension own = value->unit.dimension,
                      other = own == JM_UNIT_POWER ? JM_UNIT_ENERGY : JM_UNIT_POWER;
    bool may_switch = value->heading.measures == JM_UNIT_NONE || interpretation->options->column;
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

int jm_value_settle_kind(const struct jm_interpretation *interpretation, struct jm_value *value)
{
    enum jm_value_kind given = interpretation->options->kind;
    bool is_given_energy = given == JM_VALUE_RUNNING_TOTAL || given == JM_VALUE_ENERGY_PER_ROW;
    bool are_means = interpretation->format->values == JM_SINCE_THE_LAST_ROW;
    bool has_durations = jm_durations_are_given(interpretation->options);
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
    return jm_find_grouping(interpretation, value->column, &value->grouping);
}

int jm_value_refuse_unit(const struct jm_interpretation *interpretation,
                         const struct jm_value *value)
{
    if (strcmp(value->heading.odd_unit, JM_SCALED_UNIT) == 0)
        return jm_refuse(
            interpretation,
            "\"%s\" has a factor in its heading, which does not say whether the numbers "
            "were multiplied by it or have yet to be. Say what a 1 in that column "
            "stands for, as with --unit 0.1%s or --unit 10%s",
            value->name, value->unit.dimension == JM_UNIT_POWER ? "W" : "J",
            value->unit.dimension == JM_UNIT_POWER ? "W" : "J");
    if (jm_unit_parse(value->heading.odd_unit).dimension != JM_UNIT_NONE)
        return jm_refuse(interpretation,
                         "\"%s\" is in %s, which is no unit of power or energy. Record watts, or "
                         "choose another column with --column. %s",
                         value->name, value->heading.odd_unit, jm_column_list(interpretation).text);
    return jm_refuse(interpretation,
                     "\"%s\" has the unknown unit \"%s\". Give its unit with --unit, such as W, "
                     "mW, J, kWh, or 0.1W for tenths of a watt",
                     value->name, value->heading.odd_unit);
}
