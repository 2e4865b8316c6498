#include "telemetry/formula.h"

#include "base/number.h"

/* Counts added up over boxes, and scaled up to the whole time where perf multiplexed the groups. */
struct sums {
    double clocks, first, second;
    double boxes, seconds; /* the latter is summed too */
    double counted;        /* the least part of the time for which any box was counting */
    const char *failure;
};

static void add_box(struct sums *sums, const struct jm_unit *unit,
                    const struct jm_placement *placement, const struct jm_perf_reading *before,
                    const struct jm_perf_reading *after)
{
    if (before->count == 0 || after->count != before->count) {
        sums->failure = "perf could not read it";
        return;
    }
    double enabled = (double)(after->enabled_ns - before->enabled_ns);
    double running = (double)(after->running_ns - before->running_ns),
           counts[JM_PERF_GROUP_MOST] = {0};
    if (enabled == 0) /* its CPU has gone offline */
        return;
    if (running == 0) {
        sums->failure = "no hardware counter was free: choose a longer interval, or fewer groups";
        return;
    }
    for (size_t i = 0; i < after->count; i++) {
        counts[i] = (double)(after->values[i] - before->values[i]) * (enabled / running);
        sums->clocks += i == 0 || unit->clock == JM_CLOCK_SUM ? counts[i] : 0;
    }
    sums->first += counts[placement->members[0]];
    sums->second += counts[placement->members[1]];
    sums->boxes++;
    sums->seconds += 1e-9 * enabled;
    sums->counted = jm_min(sums->counted, running / enabled);
}

static struct sums add_up(const struct jm_counters *counters, enum jm_unit_kind kind,
                          const struct jm_placement *placement,
                          const struct jm_perf_reading *before, const struct jm_perf_reading *after)
{
    const struct jm_pmu_set *pmu_set = &counters->pmu_sets[kind];
    struct sums sums = {.counted = 1};
    size_t first = pmu_set->unit->part ? placement->box : 0;
    size_t end = jm_pmu_set_readings(pmu_set) == 0 ? 0
                 : pmu_set->unit->part             ? first + 1
                                                   : pmu_set->boxes.count;
    for (size_t b = first; b < end; b++) {
        size_t at = counters->first_reading[kind] + b * pmu_set->groups.count + placement->group;
        if (pmu_set->boxes.at[b].socket == placement->socket && !pmu_set->boxes.at[b].error)
            add_box(&sums, pmu_set->unit, placement, &before[at], &after[at]);
    }
    if (!sums.failure && sums.boxes == 0)
        sums.failure = "this socket has no such unit";
    return sums;
}

static double off_cycles(const struct sums *sums, const struct jm_generation *generation)
{
    return jm_clamp(generation->counts_cke_off ? sums->first : sums->clocks - sums->first, 0,
                    sums->clocks);
}

static double evaluate(enum jm_formula formula, struct sums *sums,
                       const struct jm_generation *generation)
{
    double off = off_cycles(sums, generation), rate = sums->clocks / sums->seconds;
    bool of_rank =
        formula == JM_OFF_PERCENT || formula == JM_OFF_AVERAGE || formula == JM_PER_TRANSITION;
    if (of_rank && sums->second == 0 && off > 0.9999 * sums->clocks)
        sums->failure = "the rank of memory never woke, and is probably not installed";
    else if (of_rank && sums->second == 0 && formula != JM_OFF_PERCENT)
        sums->failure = "there was no transition";
    else if (formula == JM_ACTIVE_RATE && sums->second == 0)
        sums->failure = "no core was active";
    switch (formula) {
    case JM_CLOCKS:
        return round(sums->clocks / sums->boxes);
    case JM_CLOCK_RATE:
        return rate;
    case JM_COUNT:
        return round(sums->first);
    case JM_PERCENT:
        return 100 * sums->first / sums->clocks;
    case JM_OCCUPANCY:
        return sums->first / (sums->clocks / sums->boxes);
    case JM_ACTIVE_RATE:
        return rate * sums->first / sums->second;
    case JM_OFF_PERCENT:
        return 100 * off / sums->clocks;
    default:
        /* Scaling must not push a whole quotient just below itself. */
        return floor((formula == JM_OFF_AVERAGE ? off : sums->clocks) / sums->second * (1 + 1e-12));
    }
}

void jm_formula_apply(const struct jm_counters *counters, const struct jm_placement *placement,
                      const struct jm_perf_reading *before, const struct jm_perf_reading *after,
                      struct jm_result_counter *figure)
{
    enum jm_unit_kind kind = placement->metric->counted_by;
    struct sums sums = add_up(counters, kind, placement, before, after);
    if (counters->pmu_sets[kind].unit->clock == JM_CLOCK_TSC && !sums.failure) {
        struct sums tsc =
            add_up(counters, JM_UNIT_MSR, &(struct jm_placement){.socket = placement->socket},
                   before, after);
        sums.clocks = tsc.clocks / tsc.seconds * sums.seconds;
        sums.failure =
            tsc.failure ? "perf's msr unit gives no time-stamp counter to compare it with" : NULL;
    }
    if (kind == JM_UNIT_MEMORY)
        sums.clocks *= counters->generation->dram_clock_factor;
    figure->had_no_clock = !sums.failure && sums.clocks == 0;
    if (figure->had_no_clock)
        sums.failure = "it counted no clocks, so it is absent or was asleep";
    double value =
        sums.failure ? NAN : evaluate(placement->metric->formula, &sums, counters->generation);
    if (sums.failure) {
        jm_format_into(figure->reason, sizeof figure->reason, "%s", sums.failure);
    } else {
        figure->value = value;
        figure->counted = sums.counted;
    }
}
