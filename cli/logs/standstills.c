#include "cli/logs/standstills.h"

#include "base/number.h"

/* A device at rest draws no less than this part of its working power. A laptop's CPU comes near. */
static const double LEAST_IDLE_PART = 1.0 / 200;

/* So many of its usual steps at once hold the energy of more than the last row. */
static const double CATCH_UP_STEPS = 3;

/* As for a hole in a power column, five missed changes are no accident. */
static const double LEAST_MISSED_CHANGES = 5;

enum outcome { CATCHES_UP, STOPS, MAY_BE_OFF, IS_AT_REST, OUTCOMES };

struct tally {
    size_t count;
    double first, seconds;
};

/* What it means if such a device counts nothing. A processor switches its parts off. */
static enum outcome outcome_for(enum jm_kind kind)
{
    const unsigned always_on = JM_KIND_BIT(JM_KIND_CPU) | JM_KIND_BIT(JM_KIND_GPU) |
                               JM_KIND_BIT(JM_KIND_MODULE) | JM_KIND_BIT(JM_KIND_NODE) |
                               JM_KIND_BIT(JM_KIND_PLATFORM),
                   parts = JM_KIND_BIT(JM_KIND_CORES) | JM_KIND_BIT(JM_KIND_CORE) |
                           JM_KIND_BIT(JM_KIND_IGPU);
    return JM_KIND_BIT(kind) & always_on ? STOPS
           : JM_KIND_BIT(kind) & parts   ? IS_AT_REST
                                         : MAY_BE_OFF;
}

static int warn(struct jm_log *log, const struct jm_log_channel *counter,
                const struct tally tallies[OUTCOMES])
{
    static const char *const endings[] = {
        [CATCHES_UP] = "It then catches up, so the total is right, but when that energy was used "
                       "is unknown.",
        [STOPS] = "Such a device always draws power, so its counter has stopped, or it was off.",
        [MAY_BE_OFF] = "That is counted as 0 J. If the device drew power then, its counter has "
                       "stopped and the energy is too low."};
    int status = 0;
    for (size_t i = 0; i < JM_COUNT_OF(endings) && status == 0; i++) {
        if (tallies[i].count > 0)
            status = jm_log_warn(log,
                                 "%s: its counter stands still for %.6g s%s %.6g s after the first "
                                 "row. %s",
                                 counter->name, tallies[i].seconds,
                                 tallies[i].count > 1 ? " in all, first from" : ", from",
                                 tallies[i].first, endings[i]);
    }
    return status;
}

int jm_mend_standstills(struct jm_log *log, struct jm_log_channel *counter)
{
    struct jm_sample *rows = counter->samples.at;
    size_t count = counter->samples.count, kept = 0;
    double usual = jm_log_spacing(counter, true), watts = jm_log_high_watts(counter);
    if (usual == 0 || watts == 0)
        return 0;
    /* At rest, a counter with few digits may take that long to move its last one. */
    double longest = jm_max(jm_max(LEAST_MISSED_CHANGES * usual, jm_log_longest_step(counter)),
                            counter->digit / (LEAST_IDLE_PART * watts));
    struct tally tallies[OUTCOMES] = {0};
    double offset = 0; /* a gap shows as a restart, so the counts after one begin at 0 */
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        struct jm_sample row = rows[first];
        while (last + 1 < count && rows[last + 1].value == row.value)
            last++;
        double seconds = rows[last].time - row.time,
               rise = last + 1 < count ? rows[last + 1].value - row.value : 0;
        enum outcome outcome = seconds <= longest || last - first < 2  ? IS_AT_REST
                               : rise > CATCH_UP_STEPS * watts * usual ? CATCHES_UP
                                                                       : outcome_for(counter->kind);
        struct tally *tally = &tallies[outcome];
        tally->first = tally->count++ == 0 ? row.time : tally->first;
        tally->seconds += seconds;
        if (outcome == STOPS) {
            if (row.value > offset)
                rows[kept++] = (struct jm_sample){row.time, row.value - offset};
            offset = row.value;
            first = last;
        }
        for (size_t i = first; i <= (outcome == CATCHES_UP ? first : last); i++)
            rows[kept++] = (struct jm_sample){rows[i].time, row.value - offset};
        offset = rise < 0 ? 0 : offset;
    }
    counter->samples.count = kept;
    counter->may_wrap &= tallies[STOPS].count == 0;
    return warn(log, counter, tallies);
}
