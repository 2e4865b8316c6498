#include "cli/logs/unit_checks.h"

/* A spreadsheet's dates are days since 1900. These are the years 2000 and 2100. */
enum { FIRST_SPREADSHEET_DAY = 36526, LAST_SPREADSHEET_DAY = 73050 };

/* Few people poll more slowly than this, and many count in milliseconds. */
enum { LONGEST_USUAL_STEP = 10 };

/* Less than the smallest board draws at rest. */
static const double LEAST_UNSTATED_WATTS = 0.05;

int jm_check_time_unit(const struct jm_table *table)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    struct jm_log *log = table->log;
    if (interpretation->time.column == JM_NO_COLUMN ||
        interpretation->time.source != JM_UNIT_ASSUMED || log->channels.count == 0)
        return 0;
    const char *heading = jm_column_heading(interpretation, interpretation->time.column);
    double step = jm_log_spacing(log->channels.at, false);
    if (log->origin >= FIRST_SPREADSHEET_DAY && log->origin <= LAST_SPREADSHEET_DAY && step < 9e-4)
        return jm_refuse(
            interpretation,
            "the times in \"%s\", such as %.5f, may be seconds or a spreadsheet's days. "
            "Give --unit s or --unit days",
            heading, log->origin);
    return step >= LONGEST_USUAL_STEP
               ? jm_log_warn(
                     log,
                     "\"%s\" states no unit and is taken as seconds, which puts the rows %.6g s "
                     "apart. If it is in another unit, give that, as with --unit ms.",
                     heading, step)
               : 0;
}

/* A power seldom rises this often without falling. A counter falls only where it wraps. */
static bool only_rises(const struct jm_log_channel *channel)
{
    enum { LEAST_RISES = 8, RISES_PER_WRAP = 30 };
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < channel->samples.count; i++) {
        rises += channel->samples.at[i].value > channel->samples.at[i - 1].value;
        falls += channel->samples.at[i].value < channel->samples.at[i - 1].value;
    }
    return rises >= LEAST_RISES && falls <= rises / RISES_PER_WRAP;
}

/* People also head a counter "power", but a load that is ramped up is likelier there. */
static int check_is_power(const struct jm_table *table, const struct jm_log_channel *channel)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    const struct jm_value *value = jm_value_of(table, channel);
    if (value->source != JM_UNIT_ASSUMED || value->unit.dimension != JM_UNIT_POWER ||
        interpretation->options->kind != JM_VALUE_UNDECIDED || value->kind != JM_VALUE_POWER ||
        !channel->in_total || !only_rises(channel))
        return 0;
    if (value->heading.measures == JM_UNIT_NONE)
        return jm_refuse(interpretation,
                         "\"%s\" only rises, and nothing says whether it is a power or a running "
                         "total of energy. Give --kind total or --kind power, and its --unit "
                         "unless that is J or W",
                         channel->column);
    return jm_log_warn(table->log,
                       "\"%s\" is taken as watts, but it only rises. If it is a running total of "
                       "energy, give --column %s --unit J, or whatever its unit is.",
                       channel->column, jm_value_argument(interpretation, value).text);
}

int jm_check_options_apply(const struct jm_table *table)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    const struct jm_log_options *options = interpretation->options;
    bool is_kind_taken = options->kind == JM_VALUE_UNDECIDED,
         is_unit_taken = options->units[JM_UNIT_POWER] + options->units[JM_UNIT_ENERGY] == 0;
    for (const struct jm_value *value = interpretation->values.at;
         value < JM_END(interpretation->values); value++) {
        is_kind_taken |= value->kind == options->kind;
        is_unit_taken |= options->units[value->unit.dimension] > 0;
    }
    if (is_kind_taken && is_unit_taken)
        return 0;
    const struct jm_value *first = interpretation->values.at;
    bool is_power = first->unit.dimension == JM_UNIT_POWER;
    return jm_refuse(interpretation,
                     "%s is for %s, but \"%s\" is read as %s. If that is wrong, give --column %s "
                     "--unit %s, or whatever its unit is",
                     is_kind_taken ? "--unit" : "--kind", is_power ? "an energy" : "a power",
                     first->name, is_power ? "a power" : "an energy",
                     jm_value_argument(interpretation, first).text, is_power ? "J" : "W");
}

int jm_check_value_unit(const struct jm_table *table, const struct jm_log_channel *channel)
{
    int status = check_is_power(table, channel);
    if (status != 0)
        return status;
    const struct jm_value *value = jm_value_of(table, channel);
    double watts = jm_log_high_watts(channel);
    if (value->source != JM_UNIT_ASSUMED || watts == 0 || !channel->in_total ||
        (watts >= LEAST_UNSTATED_WATTS && watts <= JM_MOST_UNSTATED_WATTS))
        return 0;
    const struct jm_named_unit *likely = NULL;
    for (const struct jm_named_unit *usual = jm_usual_units; usual->name && !likely; usual++) {
        double scaled = watts * usual->unit.scale;
        if (usual->unit.dimension == value->unit.dimension && scaled >= 1 &&
            scaled <= JM_MOST_UNSTATED_WATTS)
            likely = usual;
    }
    struct jm_unit_name assumed = jm_unit_name(value->unit);
    if (!likely)
        return jm_refuse(
            &table->interpretation,
            "\"%s\" states no unit, and in %s it would mean %.6g W. Give its unit with --unit",
            channel->column, assumed.text, watts);
    return jm_refuse(
        &table->interpretation,
        "\"%s\" states no unit. Give one: --unit %s makes it about %.6g W, and --unit %s "
        "about %.6g W",
        channel->column, likely->name, watts * likely->unit.scale, assumed.text, watts);
}
