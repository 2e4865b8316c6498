#include "cli/logs/alternatives.h"

#include "base/number.h"
#include "cli/logs/marks_time.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With fewer steps, a counter's last digit is more than 5 % of what it counts. */
enum { FEWEST_STEPS = 20 };

/* A column that misses less of a log than this is not given up for a worse one. */
static const double NOTABLE_PART = 0.001;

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

/* "power.draw" names no part, but it is a card's and no other's. */
static bool may_stand_for(const struct jm_heading *plain, const struct jm_heading *other)
{
    enum jm_kind part = jm_subject_part(other->subject);
    return !plain->subject[1] &&
           (!plain->is_nvidia_field || part == JM_KIND_GPU || part == JM_KIND_UNKNOWN);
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
        return has_same_subject || ((may_stand_for(&a->heading, &b->heading) ||
                                     may_stand_for(&b->heading, &a->heading)) &&
                                    has_only_subject(table, a) && has_only_subject(table, b));
    if (!has_same_subject || strcmp(a->heading.words, b->heading.words) == 0)
        return false;
    if (is_counter(first) || (a->is_nvidia && b->is_nvidia) || first->samples.count == 0 ||
        second->samples.count == 0)
        return true;
    /* "power" and "total power" are one sensor only if they read alike. */
    double means[] = {jm_log_mean(first), jm_log_mean(second)};
    return fabs(means[0] - means[1]) <= 0.1 * jm_max(means[0], means[1]);
}

/* From its first reading to its last. It must have a sample. */
static struct span span_of(const struct jm_log_channel *channel)
{
    const struct jm_sample *first = channel->samples.at, *last = JM_END(channel->samples) - 1;
    while (first < last && isnan(first->value))
        first++;
    while (first < last && isnan(last->value))
        last--;
    return (struct span){first->time, last->time};
}

/* Whether it begins later or ends earlier than the other, by more than a poll that was cut off. */
static bool falls_short(const struct jm_log_channel *channel, const struct jm_log_channel *other)
{
    struct span own = span_of(channel), all = span_of(other);
    double lacking = jm_max(0, own.begin - all.begin) + jm_max(0, all.end - own.end);
    return lacking > NOTABLE_PART * (all.end - all.begin) &&
           lacking > JM_MOST_POLLS_CUT_OFF *
                         jm_max(jm_log_spacing(channel, false), jm_log_spacing(other, false));
}

/* The time from one change of a counter to the next, or to its last row. */
struct stretch {
    size_t end, next_power; /* rows */
    double begin, seconds, rise;
    double joules; /* as the power beside it has them */
};

/* Moves on to the next stretch. False if there is none. */
static bool next_stretch(const struct jm_log_channel *counter, const struct jm_log_channel *power,
                         struct stretch *stretch)
{
    const struct jm_sample *from = &counter->samples.at[stretch->end], *to = from + 1,
                           *last = JM_END(counter->samples) - 1;
    if (from == last)
        return false;
    while (to < last && to->value == from->value)
        to++;
    *stretch = (struct stretch){(size_t)(to - counter->samples.at),
                                stretch->next_power,
                                from->time,
                                to->time - from->time,
                                to->value - from->value,
                                0};
    for (; stretch->next_power + 1 < power->samples.count; stretch->next_power++) {
        const struct jm_sample *row = &power->samples.at[stretch->next_power];
        double seconds = jm_min(row[1].time, to->time) - jm_max(row->time, from->time);
        stretch->joules += seconds > 0 ? fmin(row->value, row[1].value) * seconds : 0;
        if (row[1].time >= to->time)
            break;
    }
    return true;
}

/*
 * When a running total first stands still while its power goes on, and does not make up for it
 * afterwards. NaN if it never does. Its unit may not be known yet, so it is held to its own usual
 * steps. One that is merely slow, or has few digits, loses no more than a step or two.
 */
static double find_stall(const struct jm_log_channel *counter, const struct jm_log_channel *power)
{
    enum { STEPS_FOR_MEDIAN = 255, LEAST_LEAP = 10 };
    const double least_steps = 2.5, longest = least_steps * jm_log_spacing(counter, true);
    double units[STEPS_FOR_MEDIAN], steps[STEPS_FOR_MEDIAN], all = 0, lost = 0, first = NAN;
    size_t count = 0, rises = 0, falls = 0;
    for (struct stretch stretch = {0}; next_stretch(counter, power, &stretch);) {
        rises += stretch.rise > 0;
        falls += stretch.rise < 0;
        all += stretch.joules > 0 ? stretch.joules : 0;
        if (count < STEPS_FOR_MEDIAN && stretch.rise > 0 && stretch.joules > 0 &&
            stretch.seconds <= longest) {
            units[count] = stretch.joules / stretch.rise;
            steps[count++] = stretch.joules;
        }
    }
    /* The energy of single rows falls as often as it rises, and may well stay the same. */
    if (count == 0 || 3 * falls > rises)
        return NAN;
    double unit = jm_quantile(units, count, 0.5), step = jm_quantile(steps, count, 0.5);
    for (struct stretch stretch = {0}; next_stretch(counter, power, &stretch);) {
        double counted = unit * stretch.rise;
        /* Zeros before the first count are failed readings, and the leap from them is no energy. */
        if (stretch.begin == counter->samples.at->time && counter->samples.at->value == 0 &&
            counted > LEAST_LEAP * stretch.joules)
            counted = 0;
        if (stretch.seconds > longest && counted >= 0 &&
            stretch.joules - counted > jm_max(counted, least_steps * step)) {
            first = lost == 0 ? stretch.begin : first;
            lost += stretch.joules - counted;
        }
    }
    return lost > NOTABLE_PART * all ? first : NAN;
}

/* What another column of its sensor shows a channel to miss. The later fault is the worse. */
struct lapse {
    enum { NO_LAPSE, FALLS_SHORT, STALLS } fault;
    const struct jm_log_channel *shown_by;
    double stalls_at;
};

static struct lapse lapse_of(const struct jm_table *table, const struct jm_log_channel *channel)
{
    struct lapse lapse = {0};
    bool may_stall =
        is_counter(channel) && jm_value_of(table, channel)->kind != JM_VALUE_ENERGY_PER_ROW;
    if (channel->is_dropped || score_of(table, channel) <= 0)
        return lapse;
    JM_FOR_EACH_LOG_CHANNEL (other, table->log) {
        if (other->is_dropped || !is_same_sensor(table, channel, other) ||
            score_of(table, other) <= 0 || jm_log_high_watts(other) == 0)
            continue;
        double stall = may_stall && !is_counter(other) ? find_stall(channel, other) : NAN;
        if (!isnan(stall))
            return (struct lapse){STALLS, other, stall};
        if (falls_short(channel, other))
            lapse = (struct lapse){FALLS_SHORT, other, NAN};
    }
    return lapse;
}

static int warn_of_lapse(const struct jm_table *table, const struct jm_log_channel *channel,
                         struct lapse lapse)
{
    struct jm_device_place place = jm_device_place(table, channel->device);
    struct span span = span_of(channel);
    bool has_devices = table->devices.texts.count > 1;
    char device[128] = "", fault[128];
    if (has_devices)
        jm_format_into(device, sizeof device, " of %.47s%s%s", place.host,
                       place.host[0] && place.own[0] ? "/" : "", place.own);
    if (lapse.fault == STALLS)
        jm_format_into(fault, sizeof fault, "stops counting %.6g s after the first row",
                       lapse.stalls_at);
    else
        jm_format_into(fault, sizeof fault,
                       "has readings only from %.6g to %.6g s after the first row", span.begin,
                       span.end);
    return jm_log_warn(
        table->log, "\"%s\"%s %s, unlike \"%s\". %s --column %s.", channel->column, device, fault,
        lapse.shown_by->column,
        channel->is_dropped ? "It is therefore not used. To use it anyway, give"
                            : "The rest is not counted. To use the other column, give",
        jm_value_argument(&table->interpretation,
                          jm_value_of(table, channel->is_dropped ? channel : lapse.shown_by))
            .text);
}

static bool is_better(const struct jm_table *table, const struct jm_log_channel *one,
                      const struct jm_log_channel *other)
{
    int advantage = score_of(table, one) - score_of(table, other);
    return advantage > 0 || (advantage == 0 && one < other);
}

void jm_mark_spare_columns(struct jm_table *table)
{
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        JM_FOR_EACH_LOG_CHANNEL (other, table->log)
            channel->is_dropped =
                channel->is_dropped ||
                (!other->is_dropped && is_counter(other) == is_counter(channel) &&
                 is_same_sensor(table, channel, other) && is_better(table, other, channel));
    }
}

/* NVIDIA's cards count in millijoules. Microjoules are how Linux gives a processor's energy. */
static bool may_be_rapl(const struct jm_value *value)
{
    return !value->is_nvidia && !value->heading.is_nvidia_field &&
           jm_subject_part(value->heading.subject) != JM_KIND_GPU &&
           (jm_words_have(value->heading.words, "rapl") || value->unit.scale == 1e-6);
}

/* A processor and a card may well draw about the same, so their readings cannot settle this. */
static int check_beside_card(const struct jm_table *table, const struct jm_log_channel *counter)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    const struct jm_value *value = jm_value_of(table, counter);
    const struct jm_log_channel *power =
        is_counter(counter) && counter->samples.count > 1 && may_be_rapl(value)
            ? jm_power_beside(table, counter)
            : NULL;
    if (!power || !jm_value_of(table, power)->heading.is_nvidia_field)
        return 0;
    struct jm_argument own = jm_value_argument(interpretation, value),
                       card = jm_value_argument(interpretation, jm_value_of(table, power));
    char sum[2 * sizeof own.text + 64] = "";
    /* In a row for each card, --sum would count the processor once for each. */
    if (table->devices.texts.count == 1)
        jm_format_into(sum, sizeof sum, ", or add them up with --sum %s,%s", own.text, card.text);
    return jm_refuse(
        interpretation,
        "\"%s\" is a GPU's power, and \"%s\" may be that GPU's energy or a processor's. "
        "If it is a processor's, head it \"cpu_%s\"%s. If it is the GPU's, give --column %s",
        power->column, counter->column, counter->column, sum, own.text);
}

int jm_mark_alternatives(struct jm_table *table)
{
    struct jm_log_channel *channels = table->log->channels.at;
    size_t count = table->log->channels.count;
    struct lapse *lapses = calloc(count + 1, sizeof *lapses);
    if (!lapses)
        return jm_out_of_memory();
    int status = 0;
    for (size_t c = 0; c < count && status == 0; c++) {
        lapses[c] = lapse_of(table, &channels[c]);
        status = check_beside_card(table, &channels[c]);
    }
    for (size_t c = 0; c < count && status == 0; c++) {
        struct jm_log_channel *channel = &channels[c];
        for (size_t o = 0; o < count && !channel->is_dropped; o++) {
            const struct jm_log_channel *other = &channels[o];
            channel->is_dropped =
                !other->is_dropped && is_same_sensor(table, channel, other) &&
                (lapses[o].fault != lapses[c].fault && score_of(table, other) > 0 &&
                         score_of(table, channel) > 0
                     ? lapses[o].fault < lapses[c].fault
                     : is_better(table, other, channel));
        }
        /* Nobody need hear of a column that would not have been used anyway. */
        if (lapses[c].fault != NO_LAPSE &&
            (!channel->is_dropped || is_better(table, channel, lapses[c].shown_by)))
            status = warn_of_lapse(table, channel, lapses[c]);
    }
    free(lapses);
    return status;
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
