#include "cli/logs/odd_devices.h"

#include "base/number.h"
#include "cli/logs/cells.h"

#include <math.h>
#include <string.h>

/* A total may be rounded, or read a moment after its parts. */
static const double SUM_TOLERANCE = 0.02;

/* With no more of the rows that a device has, they are failed readings and no series. */
static const double STRAY_PART = 0.1;

/* Its cell in one key column. */
static void copy_key(const struct jm_table *table, const struct jm_log_channel *channel, size_t key,
                     char *cell, size_t size)
{
    const char *text = table->devices.texts.at[channel->device];
    for (size_t i = 0; i < key; i++)
        text += strcspn(text, "\n") + 1;
    jm_format_into(cell, size, "%.*s", (int)strcspn(text, "\n"), text);
}

/* What the devices that have a usual cell in that key read, in the same column as `odd`. */
struct others {
    double of_host, of_all;
    size_t most_rows;
    char example[64];
};

static struct others sum_others(const struct jm_table *table, const struct jm_log_channel *odd,
                                size_t key, bool needs_number)
{
    struct others others = {0};
    JM_FOR_EACH_LOG_CHANNEL (other, table->log) {
        char cell[sizeof others.example];
        uint64_t number;
        copy_key(table, other, key, cell, sizeof cell);
        if (other->value != odd->value || other->is_dropped || other->samples.count == 0 ||
            (needs_number ? !jm_parse_u64(cell, &number) : jm_cell_is_missing(cell)))
            continue;
        double mean = jm_log_mean(other);
        others.of_all += mean;
        others.most_rows = other->rows > others.most_rows ? other->rows : others.most_rows;
        if (jm_have_one_host(table, other, odd))
            others.of_host += mean;
        memcpy(others.example, cell, sizeof cell);
    }
    return others;
}

static int check_channel(struct jm_table *table, struct jm_log_channel *channel, size_t key)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    size_t column = interpretation->keys.at[key].column;
    char cell[64];
    copy_key(table, channel, key, cell, sizeof cell);
    if (channel->is_dropped || channel->samples.count == 0 || strpbrk(cell, "0123456789"))
        return 0;
    struct others others = sum_others(table, channel, key, !jm_cell_is_missing(cell));
    if (!others.example[0])
        return 0;
    double mean = jm_log_mean(channel);
    const char *heading = jm_column_heading(interpretation, column);
    if ((double)channel->rows <= STRAY_PART * (double)others.most_rows) {
        channel->is_dropped = true;
        return jm_log_warn(table->log,
                           "%zu of the rows of \"%s\" had \"%s\" in \"%s\", which names no device, "
                           "and are left out.",
                           channel->rows, channel->column, cell, heading);
    }
    if (fabs(others.of_host - mean) <= SUM_TOLERANCE * mean ||
        fabs(others.of_all - mean) <= SUM_TOLERANCE * mean) {
        channel->is_dropped = true;
        return jm_log_warn(table->log,
                           "the rows with \"%s\" in \"%s\" are the sum of the others in \"%s\", "
                           "so they are not counted again.",
                           cell, heading, channel->column);
    }
    struct jm_argument argument = jm_column_argument(interpretation, column);
    return jm_refuse(interpretation,
                     "some rows have \"%s\" in \"%s\", where others name a device such as \"%s\". "
                     "To leave those rows out, give --where %s=%s. If they are one more device, "
                     "add it with --sum %s",
                     cell, heading, others.example, argument.text,
                     jm_is_digit(*others.example) ? "'[0-9]*'" : "'*[!-]*'",
                     jm_text_argument(channel->column).text);
}

int jm_check_odd_devices(struct jm_table *table)
{
    int status = 0;
    if (table->interpretation.options->sum || table->interpretation.format->translate)
        return 0;
    for (size_t key = 0; key < table->interpretation.keys.count; key++) {
        for (size_t c = 0; c < table->log->channels.count && status == 0; c++)
            status = check_channel(table, &table->log->channels.at[c], key);
    }
    jm_log_remove_dropped(table->log);
    return status;
}
