#include "cli/logs/wraps.h"

#include "base/number.h"

#include <math.h>

/* What Linux gives as max_energy_range_uj, for units of 2^-14 J, 2^-16 J and 15.3 µJ. */
#define WIDE_RAPL 262143.328850
#define NARROW_RAPL 65532.610987
#define DRAM_RAPL 65712.999613

enum { RANGES = 6 };

/* What a processor or its memory may draw while nobody looks. The first is as in a live run. */
static const double LIKELY_MOST_WATTS = 400, LIKELY_MOST_DRAM_WATTS = 100;

/* Any device may draw so many times the most that its rows show. */
static const double UNSEEN_EXCESS = 1.5;

/* Counters wrap at a power of two, of their own unit or of RAPL's, which is one of joules. */
static double usual_range(const struct jm_table *table, const struct jm_log_channel *counter,
                          size_t place)
{
    double scale = jm_value_of(table, counter)->unit.scale,
           given = table->interpretation.options->wrap * scale;
    const double ranges[RANGES] = {WIDE_RAPL,      NARROW_RAPL, DRAM_RAPL,
                                   0x1p32 * scale, 0x1p18,      0x1p16};
    return given > 0 ? given : ranges[place];
}

/* Linux gives RAPL's counters so, and little else is logged in that unit. */
static bool is_in_microjoules(const struct jm_table *table, const struct jm_log_channel *counter)
{
    return jm_value_of(table, counter)->unit.scale == 1e-6;
}

static bool is_rapl_range(double joules)
{
    return fabs(joules / WIDE_RAPL - 1) < 0.01 || fabs(joules / NARROW_RAPL - 1) < 0.01;
}

/* Whether a wrap at so many joules makes the fall to row `i` a step like those around it. */
static bool explains_fall(const struct jm_log_channel *counter, size_t i, double wrap, double watts)
{
    const struct jm_sample *sample = &counter->samples.at[i];
    return sample[-1].value <= wrap &&
           wrap - sample[-1].value + sample->value <=
               3 * watts * (sample->time - sample[-1].time + jm_log_spacing(counter, true));
}

double jm_find_wrap(const struct jm_table *table, const struct jm_log_channel *counter)
{
    if (table->interpretation.options->wrap > 0)
        return usual_range(table, counter, 0);
    double highest = 0, watts = jm_log_high_watts(counter);
    size_t fall = 0;
    for (size_t i = 1; i < counter->samples.count; i++) {
        double before = counter->samples.at[i - 1].value;
        if (counter->samples.at[i].value < before / 2 && before > highest) {
            highest = before;
            fall = i;
        }
    }
    for (size_t i = 0; i < RANGES && fall > 0; i++) {
        if (explains_fall(counter, fall, usual_range(table, counter, i), watts))
            return usual_range(table, counter, i);
    }
    return 0;
}

/*
 * The mean change of the power from row to row, as a part of that power, if each fall is a wrap.
 * It is about 0.7 for numbers drawn at random. Infinite if no one device could draw that power.
 */
static double unsteadiness(const struct jm_log_channel *channel, double wrap)
{
    double sum = 0, changes = 0, before = NAN;
    for (const struct jm_sample *row = channel->samples.at + 1; row < JM_END(channel->samples);
         row++) {
        double joules = row->value - row[-1].value + (row->value < row[-1].value ? wrap : 0),
               seconds = fabs(row->time - row[-1].time);
        if (!(joules < JM_MOST_UNSTATED_WATTS * seconds))
            return INFINITY;
        changes += isnan(before) ? 0 : fabs(joules / seconds - before);
        sum += before = joules / seconds;
    }
    return changes / jm_max(sum, 1e-9);
}

struct jm_frequent_wrap jm_find_frequent_wrap(const struct jm_table *table,
                                              const struct jm_log_channel *channel)
{
    enum { MOST_ROWS_PER_WRAP = 8, FEWEST_FALLS_TO_BE_CERTAIN = 3 };
    static const double STEADY = 0.2;
    const struct jm_sample *rows = channel->samples.at;
    size_t count = channel->samples.count, falls = 0;
    double least = INFINITY, most = 0;
    if (channel->reading != JM_ENERGY_COUNTER ||
        jm_value_of(table, channel)->kind == JM_VALUE_ENERGY_PER_ROW)
        return (struct jm_frequent_wrap){0};
    for (size_t i = 0; i < count; i++) {
        if (isnan(rows[i].value))
            return (struct jm_frequent_wrap){0};
        falls += i > 0 && rows[i].value < rows[i - 1].value;
        least = jm_min(least, rows[i].value);
        most = jm_max(most, rows[i].value);
    }
    /* What a battery has left only falls. */
    bool falls_often = MOST_ROWS_PER_WRAP * falls > count && falls + 1 < count;
    for (size_t i = 0; i < RANGES && falls_often; i++) {
        double wrap = usual_range(table, channel, i);
        if (most > wrap || most - least < 0.4 * wrap)
            continue;
        double changes = unsteadiness(channel, wrap);
        bool is_certain = changes < STEADY && falls >= FEWEST_FALLS_TO_BE_CERTAIN,
             is_like_rapl = is_in_microjoules(table, channel) && is_rapl_range(wrap);
        if (is_certain || (isfinite(changes) && (is_like_rapl || most - least > 0.85 * wrap)))
            return (struct jm_frequent_wrap){wrap, is_certain};
    }
    return (struct jm_frequent_wrap){0};
}

/* RAPL's counters wrap even if no row shows it. One that begins at 0 is a program's own sum. */
static double suspected_wrap(const struct jm_table *table, const struct jm_log_channel *counter)
{
    bool is_processors = counter->kind == JM_KIND_CPU || counter->kind == JM_KIND_DRAM;
    if (table->interpretation.format->begins_at_zero || counter->samples.at->value == 0 ||
        !(is_processors || (is_in_microjoules(table, counter) && counter->kind != JM_KIND_GPU)))
        return 0;
    double most = 0;
    for (size_t i = 0; i < counter->samples.count; i++)
        most = jm_max(most, counter->samples.at[i].value);
    return most <= NARROW_RAPL ? NARROW_RAPL : most <= WIDE_RAPL ? WIDE_RAPL : 0;
}

static double most_unseen_watts(const struct jm_table *table, const struct jm_log_channel *counter,
                                double wrap)
{
    double likely = counter->kind == JM_KIND_DRAM ? LIKELY_MOST_DRAM_WATTS : LIKELY_MOST_WATTS;
    /* A counter that has stayed below the narrow range is as likely to have the wide one. */
    if (counter->wrap == 0)
        likely *= is_in_microjoules(table, counter) ? wrap / WIDE_RAPL : 0;
    return jm_max(UNSEEN_EXCESS * jm_log_high_watts(counter), is_rapl_range(wrap) ? likely : 0);
}

/* With both options, the user vouches that it wraps at most once between two rows. */
static int doubt_slow_rows(const struct jm_table *table, const struct jm_log_channel *counter,
                           double wrap, double spacing)
{
    const struct jm_log_options *options = table->interpretation.options;
    if (options->wrap > 0 && options->kind == JM_VALUE_RUNNING_TOTAL)
        return jm_log_warn(table->log,
                           "%s: its rows are so far apart that whole wraps of its counter are "
                           "lost if it drew more than %.3g W.",
                           counter->name, wrap / spacing);
    return jm_refuse(&table->interpretation,
                     "\"%s\" looks like a counter that wraps at %.6g J, and its rows are %.6g s "
                     "apart, so whole wraps may be missing. Record it more often. If the device "
                     "always drew less than %.3g W, give --kind total --wrap %.15g",
                     counter->column, wrap, spacing, wrap / spacing,
                     wrap / jm_value_of(table, counter)->unit.scale);
}

int jm_check_hidden_wraps(const struct jm_table *table, struct jm_log_channel *counter)
{
    struct jm_sample *rows = counter->samples.at;
    size_t count = counter->samples.count, kept = 1, holes = 0;
    double wrap = count < 2           ? 0
                  : counter->wrap > 0 ? counter->wrap
                                      : suspected_wrap(table, counter);
    if (wrap == 0)
        return 0;
    double watts = most_unseen_watts(table, counter, wrap),
           spacing = jm_log_spacing(counter, false);
    double offset = 0; /* a gap shows as a restart, so the counts after one begin at 0 */
    bool is_slow = false;
    struct jm_sample before = rows[0];
    for (size_t i = 1; i < count; i++) {
        struct jm_sample row = rows[i];
        double rise = row.value - before.value, seconds = row.time - before.time;
        bool may_hide = rise >= 0 && rise + wrap <= watts * seconds,
             is_hole = seconds > 1.5 * spacing;
        is_slow |= may_hide && !is_hole;
        if (may_hide && is_hole) {
            holes++;
            offset = row.value;
            /* A restart shows as a fall, so there must be something to fall from. */
            while (kept > 1 && rows[kept - 1].value <= 0)
                kept--;
            rows[0].value += rows[kept - 1].value <= 0;
        }
        offset = rise < 0 ? 0 : offset;
        rows[kept++] = (struct jm_sample){row.time, row.value - offset};
        before = row;
    }
    counter->samples.count = kept;
    counter->may_wrap &= holes == 0;
    int status = is_slow ? doubt_slow_rows(table, counter, wrap, spacing) : 0;
    return status != 0 || holes == 0
               ? status
               : jm_log_warn(table->log,
                             "%s: its counter was not read for so long that it may have wrapped "
                             "unseen, at %.6g J. What it rose by in that time is not used.",
                             counter->name, wrap);
}
