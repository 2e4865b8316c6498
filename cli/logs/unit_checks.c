#include "cli/logs/unit_checks.h"

/* A spreadsheet's dates are days since 1900. These are the years 2000 and 2100. */
enum { FIRST_SPREADSHEET_DAY = 36526, LAST_SPREADSHEET_DAY = 73050 };

/* Few people poll more slowly than this, and many count in milliseconds. */
enum { LONGEST_USUAL_STEP = 10 };

/* Less than the smallest board draws at rest. */
static const double LEAST_UNSTATED_WATTS = 0.05;

int jm_check_time_unit(const struct jm_table *table)
{
    const struct jm_interpretation *reading = &table->reading;
    struct jm_log *log = table->log;
    if (reading->time.column == JM_NO_COLUMN || reading->time.source != JM_UNIT_ASSUMED ||
        log->channels.count == 0)
        return 0;
    const char *heading = jm_column_heading(reading, reading->time.column);
    double step = jm_log_spacing(log->channels.at, false);
    if (log->origin >= FIRST_SPREADSHEET_DAY && log->origin <= LAST_SPREADSHEET_DAY && step < 9e-4)
        return jm_refuse(
            reading,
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

int jm_check_value_unit(const struct jm_table *table, const struct jm_log_channel *channel)
{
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
            &table->reading,
            "\"%s\" states no unit, and in %s it would mean %.6g W. Give its unit with --unit",
            channel->column, assumed.text, watts);
    return jm_refuse(
        &table->reading,
        "\"%s\" states no unit. Give one: --unit %s makes it about %.6g W, and --unit %s "
        "about %.6g W",
        channel->column, likely->name, watts * likely->unit.scale, assumed.text, watts);
}
