#include "cli/logs/durations.h"

#include <math.h>

/* A logger's loop is steadier than this. */
static const double LARGEST_JITTER = 0.2;

#define DURATION_WORDS "duration|dur|dt|interval|period|runtime|dauer"
#define TIME_WORDS                                                                                 \
    "time|run|sample|in|s|sec|secs|second|seconds|ms|msec|millis|us|ns|min|minutes|h|hours"

size_t jm_find_durations(const struct jm_interpretation *interpretation, bool of_anything)
{
    for (size_t i = 0; i < interpretation->preview.columns; i++) {
        char words[JM_WORDS_SIZE];
        jm_heading_words(jm_column_heading(interpretation, i), words, sizeof words);
        bool is_duration = of_anything ? jm_words_have(words, DURATION_WORDS "|time|elapsed")
                                       : jm_words_are(words, DURATION_WORDS, TIME_WORDS);
        if (is_duration && !jm_column_is_taken(interpretation, i) &&
            jm_preview_column(&interpretation->preview, i).numbers > 0)
            return i;
    }
    return JM_NO_COLUMN;
}

/* Whether nearly all of a column's durations, in that unit, are the usual time between rows. */
static bool are_the_step(const struct jm_preview *preview, size_t column, double unit, double step)
{
    size_t others = 0;
    /* The first row has none before it, so loggers write anything there. */
    for (size_t row = 1; row < preview->rows; row++) {
        struct jm_stamp stamp;
        if (jm_stamp_parse(&(struct jm_calendar){0}, jm_preview_cell(preview, row, column), &stamp))
            others += fabs(stamp.value * (stamp.unit > 0 ? stamp.unit : unit) - step) >
                      LARGEST_JITTER * step;
    }
    return 20 * others <= preview->rows;
}

static bool agree_with_rows(const struct jm_interpretation *interpretation, size_t column,
                            double step)
{
    char words[JM_WORDS_SIZE];
    jm_heading_words(jm_column_heading(interpretation, column), words, sizeof words);
    struct jm_unit stated = jm_unit_in_words(words, JM_UNIT_TIME);
    if (stated.dimension == JM_UNIT_TIME)
        return are_the_step(&interpretation->preview, column, stated.scale, step);
    for (const struct jm_named_unit *usual = jm_usual_units; usual->name; usual++) {
        if (usual->unit.dimension == JM_UNIT_TIME &&
            are_the_step(&interpretation->preview, column, usual->unit.scale, step))
            return true;
    }
    return false;
}

int jm_check_durations(const struct jm_table *table)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    size_t column = jm_find_durations(interpretation, false);
    if (column == JM_NO_COLUMN || interpretation->options->duration ||
        interpretation->format->name || table->periods.count > 0)
        return 0;
    const char *heading = jm_column_heading(interpretation, column);
    struct jm_argument argument = jm_column_argument(interpretation, column);
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        const struct jm_value *value = jm_value_of(table, channel);
        if (value->unit.dimension != JM_UNIT_POWER || channel->samples.count == 0 ||
            agree_with_rows(interpretation, column, jm_log_spacing(channel, false)))
            continue;
        if (!jm_words_have(value->heading.words, "avg|average|mean") || value->is_nvidia)
            return jm_log_warn(table->log,
                               "\"%s\" is not used: the energy is that of all the time from the "
                               "first row to the last. If each row is the mean power over its "
                               "\"%s\", give --duration %s.",
                               heading, heading, argument.text);
        return jm_refuse(interpretation,
                         "\"%s\" is not the time between the rows, so it is unclear what time "
                         "\"%s\" stands for. If each row is the mean over its \"%s\", give "
                         "--duration %s. If the rows are polls, give --duration none",
                         heading, value->name, heading, argument.text);
    }
    return 0;
}
