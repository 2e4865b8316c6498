#include "cli/logs/counters.h"

#include "base/number.h"
#include "cli/logs/alternatives.h"
#include "cli/logs/wraps.h"

#include <math.h>

/* A sound counter and its power are within a few percent. Sensors' gains differ by up to 11 %. */
static const double LEAST_DISAGREEMENT = 0.15;

/* The energy of single rows does not rise this often without once falling. */
enum { RISES_OF_A_TOTAL = 30 };

/* Nor does it fall this often for each time that it rises. */
enum { LEAST_FALLS = 8 };

struct trend {
    size_t rises, falls;
    double risen, sum; /* the second is of all values but the first */
    double seconds;    /* without those in which it fell */
    double span, least, most;
};

static struct trend trend_of(const struct jm_log_channel *channel, double until)
{
    struct trend trend = {.least = INFINITY};
    const struct jm_sample *samples = channel->samples.at;
    for (size_t i = 1; i < channel->samples.count && samples[i].time <= until; i++) {
        double rise = samples[i].value - samples[i - 1].value,
               step = samples[i].time - samples[i - 1].time;
        if (isnan(rise))
            continue;
        rise += rise < 0 ? channel->wrap : 0;
        trend.rises += rise > 0;
        trend.falls += rise < 0;
        trend.sum += samples[i].value;
        trend.span += step;
        trend.least = jm_min(trend.least, samples[i].value);
        trend.most = jm_max(trend.most, samples[i].value);
        /* The rise after a fall may be a return from a bad reading. */
        if (rise >= 0 &&
            (channel->wrap > 0 || i < 2 || !(samples[i - 1].value < samples[i - 2].value))) {
            trend.risen += rise;
            trend.seconds += step;
        }
    }
    return trend;
}

static double watts_as(enum jm_value_kind kind, const struct trend *trend)
{
    return kind == JM_VALUE_RUNNING_TOTAL ? trend->risen / jm_max(trend->seconds, 1e-9)
                                          : trend->sum / jm_max(trend->span, 1e-9);
}

/* A power's mean, and by how much a counter may differ from it without either being wrong. */
struct reference {
    double watts, slack, until;
};

static struct reference reference_of(const struct jm_log_channel *power)
{
    const struct jm_sample *samples = power->samples.at;
    double sum = 0, squares = 0, seconds = 0, changes = 1, most = 0,
           longest = jm_log_longest_step(power), highest = 10 * jm_log_high_watts(power) + 1000;
    for (size_t i = 1; i < power->samples.count; i++) {
        double step = jm_min(samples[i].time - samples[i - 1].time, longest),
               watts = (samples[i].value + samples[i - 1].value) / 2;
        if (!(watts < highest))
            continue;
        sum += watts * step;
        squares += jm_square(samples[i].value - samples[i - 1].value);
        changes++;
        seconds += step;
        most = jm_max(most, watts);
    }
    seconds = jm_max(seconds, 1e-9);
    /* Polls miss what lies between them, and either column may be a second behind the other. */
    return (struct reference){sum / seconds,
                              LEAST_DISAGREEMENT * sum / seconds + 3 * sqrt(squares / 2) / changes +
                                  jm_min(0.3 * sum / seconds, most * 0.5 / seconds),
                              samples[power->samples.count - 1].time};
}

static bool agrees(double watts, struct reference reference)
{
    return watts > 0 && fabs(watts - reference.watts) <= reference.slack &&
           watts > reference.watts / 10 && watts < reference.watts * 10;
}

static void rescale(struct jm_table *table, size_t place, double scale)
{
    struct jm_value *value = &table->interpretation.values.at[place];
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        for (size_t i = 0; i < channel->samples.count && channel->value == place; i++)
            channel->samples.at[i].value *= scale / value->unit.scale;
    }
    value->unit.scale = scale;
    value->source = JM_UNIT_MATCHED;
}

/* Tries the kinds and units that are still open, until the counter agrees with the power. */
static int match(struct jm_table *table, const struct jm_log_channel *counter,
                 const struct jm_log_channel *power)
{
    static const enum jm_value_kind kinds[] = {JM_VALUE_RUNNING_TOTAL, JM_VALUE_ENERGY_PER_ROW};
    const struct jm_interpretation *interpretation = &table->interpretation;
    struct jm_value *value = jm_value_of(table, counter);
    struct reference reference = reference_of(power);
    struct trend trend = trend_of(counter, reference.until);
    if (reference.watts == 0 || trend.span == 0)
        return 0;
    for (size_t k = 0; k < JM_COUNT_OF(kinds); k++) {
        double watts = watts_as(kinds[k], &trend);
        if (value->kind != JM_VALUE_UNDECIDED ? value->kind != kinds[k]
                                              : k == 0 && 3 * trend.falls > trend.rises)
            continue;
        for (const struct jm_named_unit *usual = jm_usual_units; usual->name; usual++) {
            double factor = value->source == JM_UNIT_ASSUMED ? usual->unit.scale : 1;
            if (usual->unit.dimension != JM_UNIT_ENERGY || !agrees(watts * factor, reference))
                continue;
            if (value->source == JM_UNIT_ASSUMED)
                rescale(table, counter->value, factor);
            value->kind = kinds[k];
            return 0;
        }
    }
    bool is_per_row = value->kind == JM_VALUE_ENERGY_PER_ROW || 3 * trend.falls > trend.rises;
    struct jm_argument of_power = jm_value_argument(interpretation, jm_value_of(table, power)),
                       own = jm_value_argument(interpretation, value);
    char sum[2 * sizeof own.text + 64] = "";
    /* In a row for each device, --sum could count a column that they share once for each. */
    if (table->devices.texts.count == 1)
        jm_format_into(sum, sizeof sum,
                       ". If they are of different parts, add them up with --sum %s,%s",
                       of_power.text, own.text);
    return jm_refuse(
        interpretation,
        "\"%s\" gives a mean of %.4g W if it is in %s, but \"%s\" gives %.4g W. Choose "
        "the one to believe: --column %s or --column %s, with --unit if that is wrong%s",
        counter->column, watts_as(kinds[is_per_row], &trend), jm_unit_name(value->unit).text,
        power->column, reference.watts, of_power.text, own.text, sum);
}

static bool says_per_row(const struct jm_value *value)
{
    return jm_words_have(value->heading.words, "delta|diff|increment|interval|row|sample|step");
}

static int decide_kind(struct jm_table *table, const struct jm_log_channel *counter)
{
    struct jm_value *value = jm_value_of(table, counter);
    const char *words = value->heading.words;
    struct trend trend = trend_of(counter, INFINITY);
    double first = counter->samples.count > 0 ? counter->samples.at->value : 0;
    bool says_total = jm_words_have(
             words, "cumulative|cum|accumulated|counter|since|total energy consumption"),
         says_row = says_per_row(value);
    bool mostly_rises = trend.falls < 2 || 3 * trend.falls <= trend.rises;
    bool could_be_rows = watts_as(JM_VALUE_ENERGY_PER_ROW, &trend) < JM_MOST_UNSTATED_WATTS;
    /* A few jobs, each with its start and its end, may well be listed from small to large. */
    bool has_periods = table->periods.count > 0;
    bool has_barely_risen =
        first > 0 && trend.rises < RISES_OF_A_TOTAL &&
        (has_periods || trend.most - trend.least < first / 2 || trend.rises < 3 + 2 * trend.falls);
    if (says_row != says_total && (says_row || mostly_rises))
        value->kind = says_row ? JM_VALUE_ENERGY_PER_ROW : JM_VALUE_RUNNING_TOTAL;
    else if (trend.span == 0)
        value->kind = has_periods ? JM_VALUE_ENERGY_PER_ROW : JM_VALUE_RUNNING_TOTAL;
    else if (mostly_rises && !(could_be_rows && has_barely_risen))
        value->kind = JM_VALUE_RUNNING_TOTAL;
    else if (trend.falls >= LEAST_FALLS && LEAST_FALLS * trend.rises < trend.falls)
        return jm_refuse(
            &table->interpretation,
            "\"%s\" keeps falling, as the energy left in a battery does. Record the power, or the "
            "energy used so far. If it is the energy of each row, give --kind per-row",
            counter->column);
    else if (!mostly_rises && could_be_rows && !says_total)
        value->kind = JM_VALUE_ENERGY_PER_ROW;
    else
        return jm_refuse(&table->interpretation,
                         "\"%s\" may be a running total, which gives %.4g W, or the energy of each "
                         "row, which gives %.4g W. Give --kind total or --kind per-row",
                         counter->column, watts_as(JM_VALUE_RUNNING_TOTAL, &trend),
                         watts_as(JM_VALUE_ENERGY_PER_ROW, &trend));
    return 0;
}

double jm_count_without_sign(const struct jm_table *table, struct jm_log_channel *channel,
                             double count)
{
    const struct jm_log_options *options = table->interpretation.options;
    const struct jm_value *value = jm_value_of(table, channel);
    double range = options->wrap > 0 ? options->wrap : 0x1p32;
    /* Loggers write -1, or the lowest count of all, for a failed reading. */
    if (value->unit.dimension != JM_UNIT_ENERGY || value->kind == JM_VALUE_ENERGY_PER_ROW ||
        options->is_negated || count == -1 || count <= -range / 2)
        return count;
    double before =
        channel->samples.count > 0 ? JM_END(channel->samples)[-1].value / value->unit.scale : 0;
    /* It has run over if the way forward to this count is shorter than the way back. */
    channel->is_signed |= options->wrap > 0 || (before < range / 2 && before - count > range / 2);
    return channel->is_signed ? count + range : count;
}

const char *jm_signed_advice(const struct jm_value *value, double reading)
{
    return value->unit.dimension == JM_UNIT_ENERGY && reading < -1 && reading == floor(reading)
               ? ". If it is a signed counter, give its range, as with --wrap 4294967296 for 32 "
                 "bits"
               : "";
}

/*
 * Loggers write 0 for a failed reading. That looks like a restart, and its return like the energy
 * of one row. Returns how many of such rows it has taken out.
 */
static size_t drop_false_zeros(struct jm_log_channel *counter)
{
    enum { LEAST_LEAP = 10 };
    struct jm_sample *samples = counter->samples.at;
    size_t kept = 0, count = counter->samples.count;
    double most_watts = LEAST_LEAP * jm_log_high_watts(counter);
    for (size_t i = 0, end = 0; i < count; i++) {
        if (i >= end && samples[i].value == 0) {
            for (end = i + 1; end < count && samples[end].value == 0;)
                end++;
            /* A counter may also begin at 0, so there the leap must be beyond any one device. */
            bool is_false =
                end < count && most_watts > 0 &&
                (kept == 0 || samples[end].value >= samples[kept - 1].value) &&
                samples[end].value > jm_max(most_watts, kept > 0 ? 0 : JM_MOST_UNSTATED_WATTS) *
                                         (samples[end].time - samples[i].time);
            i = is_false ? end : i;
        }
        samples[kept++] = samples[i];
    }
    counter->samples.count = kept;
    return count - kept;
}

/*
 * A running total needs no row that lacks a reading, so none was kept while the kind was open. For
 * the energy of single rows, those were holes, which show as steps longer than one row's.
 */
static int mark_holes(struct jm_log_channel *channel)
{
    const double step = jm_log_spacing(channel, false), longest = 1.5 * step;
    size_t count = channel->samples.count, holes = 0;
    for (size_t i = 1; i < count && count < channel->rows; i++)
        holes += channel->samples.at[i].time - channel->samples.at[i - 1].time > longest;
    if (holes > 0 && JM_EXTEND(channel->samples, count + holes) != 0)
        return -ENOMEM;
    struct jm_sample *samples = channel->samples.at;
    for (size_t i = count - 1; holes > 0; i--) {
        struct jm_sample row = samples[i];
        samples[i + holes] = row;
        if (row.time - samples[i - 1].time > longest)
            samples[i + --holes] = (struct jm_sample){row.time - step, NAN};
    }
    return 0;
}

/* The channel of a value that shows most of how it behaves. */
static const struct jm_log_channel *liveliest(const struct jm_log *log, size_t value)
{
    const struct jm_log_channel *best = NULL;
    size_t most = 0;
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        if (channel->value != value || channel->is_dropped)
            continue;
        struct trend trend = trend_of(channel, INFINITY);
        if (!best || trend.rises + trend.falls > most) {
            best = channel;
            most = trend.rises + trend.falls;
        }
    }
    return best;
}

/* Wraps that come every few rows must be known before the rises and falls can say anything. */
static int settle_frequent_wraps(struct jm_table *table, size_t place)
{
    struct jm_value *value = &table->interpretation.values.at[place];
    const struct jm_log_channel *doubtful = NULL;
    if (value->kind == JM_VALUE_UNDECIDED && says_per_row(value))
        return 0;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        if (channel->value != place || channel->is_dropped)
            continue;
        struct jm_frequent_wrap wrap = jm_find_frequent_wrap(table, channel);
        channel->wrap = wrap.joules;
        doubtful = wrap.joules > 0 ? channel : doubtful;
        if (wrap.is_certain || (wrap.joules > 0 && table->interpretation.options->wrap > 0))
            value->kind = JM_VALUE_RUNNING_TOTAL;
    }
    return doubtful && value->kind == JM_VALUE_UNDECIDED
               ? jm_refuse(&table->interpretation,
                           "\"%s\" may be a running total that wraps at %.6g J every few rows, or "
                           "the energy of each row. Give --kind total or --kind per-row",
                           doubtful->column, doubtful->wrap)
               : 0;
}

static int settle(struct jm_table *table, size_t place)
{
    struct jm_log *log = table->log;
    const struct jm_value *value = &table->interpretation.values.at[place];
    if (settle_frequent_wraps(table, place) != 0)
        return -EINVAL;
    const struct jm_log_channel *first = liveliest(log, place),
                                *power = first ? jm_power_beside(table, first) : NULL;
    bool was_open = value->kind == JM_VALUE_UNDECIDED;
    int status = power ? match(table, first, power) : 0;
    if (status == 0 && first && value->kind == JM_VALUE_UNDECIDED)
        status = decide_kind(table, first);
    for (struct jm_log_channel *counter = log->channels.at;
         counter < JM_END(log->channels) && status == 0; counter++) {
        if (counter->value != place || counter->is_dropped)
            continue;
        if (counter != first && (power = jm_power_beside(table, counter)))
            status = match(table, counter, power);
        if (status == 0 && was_open && value->kind == JM_VALUE_ENERGY_PER_ROW)
            status = mark_holes(counter);
        if (value->kind != JM_VALUE_RUNNING_TOTAL)
            continue;
        if (status == 0 && drop_false_zeros(counter) > 0)
            status = jm_log_warn(log,
                                 "\"%s\" has rows of 0 from which it leaps to its count. They are "
                                 "taken as failed readings, and left out.",
                                 counter->column);
        if (counter->wrap == 0)
            counter->wrap = jm_find_wrap(table, counter);
    }
    return status;
}

int jm_settle_counters(struct jm_table *table)
{
    int status = 0;
    for (size_t place = 0; place < table->interpretation.values.count && status == 0; place++)
        status = table->interpretation.values.at[place].reading == JM_ENERGY_COUNTER
                     ? settle(table, place)
                     : 0;
    return status;
}
