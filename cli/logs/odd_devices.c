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

/* What adds up over devices: the mean of its rows, or the rise of a running total in each. */
static double level_of(const struct jm_log_channel *channel)
{
    double risen = 0, rises = 0, falls = 0, steps = 0;
    for (size_t i = 1; i < channel->samples.count && channel->reading == JM_ENERGY_COUNTER; i++) {
        double rise = channel->samples.at[i].value - channel->samples.at[i - 1].value;
        risen += rise > 0 ? rise : 0;
        rises += rise > 0;
        falls += rise < 0;
        steps += rise >= 0;
    }
    return rises > 3 * falls ? risen / steps : jm_log_mean(channel);
}

static bool is_sum(double level, double sum)
{
    return fabs(sum - level) <= SUM_TOLERANCE * level;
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
        double mean = level_of(other);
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
    double mean = level_of(channel);
    const char *heading = jm_column_heading(interpretation, column);
    if ((double)channel->rows <= STRAY_PART * (double)others.most_rows) {
        channel->is_dropped = true;
        return jm_log_warn(table->log,
                           "%zu of the rows of \"%s\" had \"%s\" in \"%s\", which names no device, "
                           "and are left out.",
                           channel->rows, channel->column, cell, heading);
    }
    if (is_sum(mean, others.of_host) || is_sum(mean, others.of_all)) {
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

static bool is_live(const struct jm_log_channel *channel, size_t value)
{
    return channel->value == value && !channel->is_dropped && channel->samples.count > 0;
}

/* The channel of a value that reads the sum of two or more others, or NULL. */
static struct jm_log_channel *find_sum(const struct jm_log *log, size_t value)
{
    struct jm_log_channel *largest = NULL;
    double all = 0, most = 0, next = 0;
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        double level = is_live(channel, value) ? level_of(channel) : 0;
        all += level;
        next = jm_max(next, jm_min(level, most));
        largest = level > most ? channel : largest;
        most = jm_max(most, level);
    }
    /* Two busy devices among idle ones are not each other's sum. */
    return is_sum(most, all - most) && !is_sum(most, next) ? largest : NULL;
}

/* Whether both are one word and a number, as "node1" and "node2" are. */
static bool are_numbered_alike(const char *one, const char *other)
{
    size_t stem = strcspn(one, "0123456789");
    return one[stem] && strncmp(one, other, stem) == 0 && jm_is_digit(other[stem]);
}

/*
 * One device may draw as much as the others by chance, as "login" beside "node1" and "node2". So it
 * is left out only if its name is also that of a whole.
 */
static int check_sum(struct jm_table *table, size_t value)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    struct jm_log_channel *sum = find_sum(table->log, value);
    char own[64], cell[sizeof own], words[JM_WORDS_SIZE];
    if (!sum)
        return 0;
    copy_key(table, sum, 0, own, sizeof own);
    JM_FOR_EACH_LOG_CHANNEL (other, table->log) {
        if (other == sum || !is_live(other, value))
            continue;
        copy_key(table, other, 0, cell, sizeof cell);
        if (strcmp(own, cell) == 0 || are_numbered_alike(own, cell))
            return 0;
    }
    const char *heading = jm_column_heading(interpretation, interpretation->keys.at->column);
    jm_heading_words(own, words, sizeof words);
    sum->is_dropped = jm_words_are(words,
                                   "cluster|rack|site|fleet|room|mains|pdu|ups|total|sum|all|"
                                   "overall|aggregate|combined|gesamt|summe",
                                   "#|nodes|hosts");
    if (sum->is_dropped)
        return jm_log_warn(table->log,
                           "the rows with \"%s\" in \"%s\" are the sum of the others in \"%s\", so "
                           "they are not counted again. "
                           "If they are one more device, add it with --sum %s.",
                           own, heading, sum->column,
                           jm_value_argument(interpretation, jm_value_of(table, sum)).text);
    return jm_log_warn(table->log,
                       "the rows with \"%s\" in \"%s\" read as much as all the others in \"%s\", "
                       "and are taken as one more device. "
                       "If they are the sum of the others, keep only them with --where %s=%s.",
                       own, heading, sum->column,
                       jm_column_argument(interpretation, interpretation->keys.at->column).text,
                       jm_text_argument(own).text);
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
    for (size_t value = 0; value < table->interpretation.values.count &&
                           table->interpretation.keys.count > 0 && status == 0;
         value++)
        status = check_sum(table, value);
    jm_log_remove_dropped(table->log);
    return status;
}
