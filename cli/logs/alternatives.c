#include "cli/logs/alternatives.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

/* With fewer steps, a counter's last digit is more than 5 % of what it counts. */
enum { FEWEST_STEPS = 20 };

static bool is_counter(const struct jm_log_channel *channel)
{
    return channel->reading == JM_ENERGY_COUNTER;
}

static bool is_coarse(const struct jm_log_channel *counter)
{
    size_t steps = 0, count = counter->samples.count;
    for (size_t i = 1; i < count && steps < FEWEST_STEPS; i++)
        steps += counter->samples.at[i].value != counter->samples.at[i - 1].value;
    return steps < FEWEST_STEPS && 2 * steps < count;
}

/* The least filtered is best, unless it is stuck, coarse or mostly empty. */
static int score_of(const struct jm_table *table, const struct jm_log_channel *channel)
{
    static const int scores[] = {[JM_AVERAGE_POWER] = 2,
                                 [JM_USUAL_POWER] = 4,
                                 [JM_INSTANT_POWER] = 6,
                                 [JM_ENERGY_COUNTER] = 8};
    if (2 * channel->samples.count < channel->rows || channel->samples.count == 0)
        return -1;
    if (is_counter(channel) && is_coarse(channel))
        return 0;
    return scores[channel->reading] + (jm_value_of(table, channel)->source == JM_UNIT_STATED);
}

static double mean_of(const struct jm_log_channel *channel)
{
    double sum = 0;
    for (size_t i = 0; i < channel->samples.count; i++)
        sum += channel->samples.at[i].value;
    return sum / jm_max(1, (double)channel->samples.count);
}

/* Whether all of the table's values that are of this one's dimension have its subject. */
static bool has_only_subject(const struct jm_table *table, const struct jm_value *value)
{
    for (const struct jm_value *other = table->interpretation.values.at;
         other < JM_END(table->interpretation.values); other++) {
        if (other->unit.dimension == value->unit.dimension &&
            strcmp(other->heading.subject, value->heading.subject) != 0)
            return false;
    }
    return true;
}

static bool is_same_sensor(const struct jm_table *table, const struct jm_log_channel *first,
                           const struct jm_log_channel *second)
{
    if (first->device != second->device || first == second || table->interpretation.options->sum)
        return false;
    const struct jm_value *a = jm_value_of(table, first), *b = jm_value_of(table, second);
    if (table->interpretation.format->columns)
        return a->channel[0] && strcmp(a->channel, b->channel) == 0;
    bool has_same_subject = strcmp(a->heading.subject, b->heading.subject) == 0;
    if (is_counter(first) != is_counter(second))
        return has_same_subject || ((!a->heading.subject[1] || !b->heading.subject[1]) &&
                                    has_only_subject(table, a) && has_only_subject(table, b));
    if (!has_same_subject || strcmp(a->heading.words, b->heading.words) == 0)
        return false;
    if (is_counter(first) || (a->is_nvidia && b->is_nvidia) || first->samples.count == 0 ||
        second->samples.count == 0)
        return true;
    /* "power" and "total power" are one sensor only if they read alike. */
    double means[] = {mean_of(first), mean_of(second)};
    return fabs(means[0] - means[1]) <= 0.1 * jm_max(means[0], means[1]);
}

static bool is_better(const struct jm_table *table, const struct jm_log_channel *one,
                      const struct jm_log_channel *other)
{
    int advantage = score_of(table, one) - score_of(table, other);
    return advantage > 0 || (advantage == 0 && one < other);
}

void jm_mark_alternatives(struct jm_table *table)
{
    struct jm_log_channel *begin = table->log->channels.at, *end = JM_END(table->log->channels);
    for (struct jm_log_channel *channel = begin; channel < end; channel++) {
        for (const struct jm_log_channel *other = begin; other < end && !channel->is_dropped;
             other++)
            channel->is_dropped = !other->is_dropped && is_same_sensor(table, channel, other) &&
                                  is_better(table, other, channel);
    }
}

const struct jm_log_channel *jm_power_beside(const struct jm_table *table,
                                             const struct jm_log_channel *counter)
{
    const struct jm_log_channel *best = NULL;
    JM_FOR_EACH_LOG_CHANNEL (other, table->log) {
        if (!is_counter(other) && other->samples.count > 1 &&
            is_same_sensor(table, counter, other) && (!best || is_better(table, other, best)))
            best = other;
    }
    return best;
}
