#include "cli/logs/turns.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_TO_JUDGE_BY = 4096, MOST_TURNS = 64 };

/* The first rows of a channel. */
struct rows {
    const struct jm_sample *at;
    size_t count;
    bool is_counter;
};

/* Whether nearly every poll is this many rows close together, and then a pause. */
static bool come_in_bursts(struct rows rows, size_t turns)
{
    size_t polls = 0, regular = 0;
    for (size_t first = 0; first + turns < rows.count; first += turns, polls++) {
        double widest = 0, pause = rows.at[first + turns].time - rows.at[first + turns - 1].time;
        for (size_t i = first + 1; i < first + turns; i++)
            widest = jm_max(widest, fabs(rows.at[i].time - rows.at[i - 1].time));
        regular += fabs(pause) > 3 * widest;
    }
    return polls >= 3 && 20 * regular >= 19 * polls;
}

/* How far readings are from the row before, and from that one round before. */
struct likeness {
    double to_next, to_own, level;
    size_t pairs, closer_to_own;
};

static struct likeness likeness_of(struct rows rows, size_t turns)
{
    struct likeness sums = {0};
    for (size_t i = turns; i < rows.count; i++) {
        double to_next = fabs(rows.at[i].value - rows.at[i - 1].value),
               to_own = fabs(rows.at[i].value - rows.at[i - turns].value);
        if (isnan(to_next + to_own))
            continue;
        sums.to_next += to_next;
        sums.to_own += to_own;
        sums.level += rows.at[i].value;
        sums.closer_to_own += to_next > 3 * to_own;
        sums.pairs++;
    }
    return sums;
}

/*
 * A load may be periodic too. It then seldom keeps step with the polls, and it holds each level for
 * more than one row, whereas devices in turn differ at nearly every row.
 */
static bool make_saw_tooth(struct rows rows, size_t turns)
{
    struct likeness sums = likeness_of(rows, turns);
    return rows.count >= 8 * turns && sums.to_next > (rows.is_counter ? 3 : 10) * sums.to_own &&
           10 * sums.closer_to_own >= 7 * sums.pairs &&
           (rows.is_counter || sums.to_next > 0.2 * sums.level);
}

/* The mean number of rows to a stamp, and the least step between stamps. */
static double rows_per_moment(struct rows rows, double *least_step)
{
    size_t moments = 1;
    *least_step = INFINITY;
    for (size_t i = 1; i < rows.count; i++) {
        double step = fabs(rows.at[i].time - rows.at[i - 1].time);
        moments += step > 0;
        *least_step = step > 0 ? jm_min(*least_step, step) : *least_step;
    }
    return (double)rows.count / (double)moments;
}

/* Returns how many devices the rows seem to be of, and says in `sign` what shows it. */
static size_t count_turns(const struct jm_table *table, const struct jm_log_channel *channel,
                          const char **sign)
{
    struct rows rows = {channel->samples.at,
                        channel->samples.count < ROWS_TO_JUDGE_BY ? channel->samples.count
                                                                  : ROWS_TO_JUDGE_BY,
                        channel->reading == JM_ENERGY_COUNTER};
    double tick = table->log->resolution > 0 ? table->log->resolution
                                             : table->interpretation.time.tick,
           least_step, sharing = rows_per_moment(rows, &least_step);
    /* One device's rows share stamps too, if it is polled faster than those can show. */
    bool may_be_fast = least_step < 1.5 * tick || isinf(least_step);
    bool has_key = table->interpretation.keys.count > 0;
    for (size_t turns = 2; turns <= MOST_TURNS && 3 * turns < rows.count; turns++) {
        struct likeness sums = likeness_of(rows, turns);
        bool alternates = sums.to_next > (may_be_fast ? 2 : 1) * sums.to_own;
        *sign = "come in bursts";
        if (come_in_bursts(rows, turns) &&
            (alternates || (!has_key && tick < 0.01 && sharing < 1.2)))
            return turns;
        *sign = "rise and fall in a saw-tooth";
        if (make_saw_tooth(rows, turns))
            return turns;
    }
    *sign = "share their times";
    return sharing >= 1.4 && !may_be_fast ? (size_t)jm_max(2, round(sharing)) : 1;
}

static int separate(struct jm_table *table, size_t turns)
{
    struct jm_log *log = table->log;
    size_t count = log->channels.count;
    jm_text_set_free(&table->devices);
    table->turns = turns;
    table->interpretation.keys.count = 0;
    if (JM_EXTEND(log->channels, count * turns) != 0)
        return -ENOMEM;
    /* The first device comes last, since it takes over the samples of all. */
    for (size_t turn = turns; turn-- > 0;) {
        for (size_t c = 0; c < count; c++) {
            const struct jm_log_channel all = log->channels.at[c];
            struct jm_log_channel *own = &log->channels.at[turn * count + c];
            *own = all;
            own->device = turn;
            own->rows = all.rows / turns;
            own->samples.count = 0;
            own->samples.at = turn > 0 ? NULL : own->samples.at;
            own->samples.capacity = turn > 0 ? 0 : own->samples.capacity;
            if (turn > 0 && JM_RESERVE(own->samples, all.samples.count / turns + 1) != 0)
                return -ENOMEM;
            for (size_t i = turn; i < all.samples.count; i += turns)
                own->samples.at[own->samples.count++] = all.samples.at[i];
        }
    }
    for (size_t turn = 0; turn < turns; turn++) {
        char text[24];
        jm_format_into(text, sizeof text, "%zu", turn);
        if (jm_text_set_add(&table->devices, text) < 0)
            return -ENOMEM;
    }
    return jm_log_warn(log,
                       "the rows come %zu at a time and no column names the card, so they are "
                       "taken as %zu cards in turn. To be sure, add `index` to nvidia-smi's query, "
                       "or give the number of cards with --turns.",
                       turns, turns);
}

/* Whether the rows are nvidia-smi's without an index, and none is missing from its turn. */
static bool may_separate(const struct jm_table *table, const struct jm_log_channel *channel,
                         size_t turns)
{
    const struct jm_log *log = table->log;
    bool may =
        table->devices.texts.count == 1 && table->interpretation.keys.count == 0 &&
        (jm_value_of(table, channel)->is_nvidia || channel->product[0] ||
         (!table->interpretation.preview.has_headings && log->axis == JM_STAMP_DATE)) &&
        come_in_bursts((struct rows){channel->samples.at, channel->samples.count, false}, turns);
    for (size_t c = 0; c < log->channels.count; c++)
        may &= log->channels.at[c].samples.count == log->channels.at[c].rows ||
               log->channels.at[c].samples.count == 0;
    return may;
}

int jm_check_turns(struct jm_table *table)
{
    const struct jm_log_format *format = table->interpretation.format;
    /* A known tool's layout says what its rows are. */
    if (table->turns > 0 || format->columns || format->translate || table->log->resolution >= 60 ||
        table->interpretation.time.duration != JM_NO_COLUMN)
        return 0;
    for (size_t c = 0; c < table->log->channels.count; c++) {
        const struct jm_log_channel *channel = &table->log->channels.at[c];
        const char *sign;
        size_t turns = channel->samples.count > 3 ? count_turns(table, channel, &sign) : 1;
        if (turns == 1)
            continue;
        if (may_separate(table, channel, turns))
            return separate(table, turns);
        return jm_refuse(&table->interpretation,
                         "the rows of \"%s\" %s, as if they were of %zu devices in turn, and no "
                         "column is known to tell them apart. Name one with --device, or add them "
                         "up with --turns %zu. If they are all one sensor's, give --turns 1",
                         channel->column, sign, turns, turns);
    }
    return 0;
}
