/* From the counts of two snapshots to a figure. */
#include "telemetry/state.h"

#include "base/number.h"

/* Over some boxes. Counts are scaled up to the whole time, where groups took turns. */
struct sums {
    double clocks, first, second;
    double boxes, seconds; /* the latter is summed too */
    double counted;
    const char *trouble;
};

static void add_box(struct sums *sums, const struct jm_unit *unit, const struct jm_wiring *wiring,
                    const struct jm_perf_reading *before, const struct jm_perf_reading *after)
{
    if (before->count == 0 || after->count != before->count) {
        sums->trouble = "perf could not read it";
        return;
    }
    double enabled = (double)(after->enabled_ns - before->enabled_ns);
    double running = (double)(after->running_ns - before->running_ns),
           counts[JM_PERF_GROUP_MOST] = {0};
    if (enabled == 0) /* its CPU has gone offline */
        return;
    if (running == 0) {
        sums->trouble = "no counter was free: choose a longer interval, or fewer groups";
        return;
    }
    for (size_t i = 0; i < after->count; i++) {
        counts[i] = (double)(after->values[i] - before->values[i]) * (enabled / running);
        sums->clocks += i == 0 || unit->clock == JM_CLOCK_SUM ? counts[i] : 0;
    }
    sums->first += counts[wiring->members[0]];
    sums->second += counts[wiring->members[1]];
    sums->boxes++;
    sums->seconds += 1e-9 * enabled;
    sums->counted = jm_min(sums->counted, running / enabled);
}

static struct sums add_up(enum jm_unit_kind kind, const struct jm_wiring *wiring,
                          const struct jm_snapshot *before, const struct jm_snapshot *after)
{
    const struct jm_bank *bank = &after->counters->banks[kind];
    struct sums sums = {.counted = 1};
    size_t first = bank->unit->part ? wiring->box : 0;
    size_t end = jm_bank_readings(bank) == 0 ? 0 : bank->unit->part ? first + 1 : bank->boxes.count;
    for (size_t b = first; b < end; b++) {
        size_t at = after->counters->first_reading[kind] + b * bank->groups.count + wiring->group;
        if (bank->boxes.at[b].socket == wiring->socket && !bank->boxes.at[b].error)
            add_box(&sums, bank->unit, wiring, &before->readings[at], &after->readings[at]);
    }
    if (!sums.trouble && sums.boxes == 0)
        sums.trouble = "this socket has no such unit";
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
        sums->trouble = "the rank never woke, and is probably not installed";
    else if (of_rank && sums->second == 0 && formula != JM_OFF_PERCENT)
        sums->trouble = "there was no transition";
    else if (formula == JM_ACTIVE_RATE && sums->second == 0)
        sums->trouble = "no core was active";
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

void jm_formula_apply(const struct jm_wiring *wiring, const struct jm_snapshot *before,
                      const struct jm_snapshot *after, struct jm_result_counter *figure)
{
    const struct jm_counters *counters = after->counters;
    enum jm_unit_kind kind = wiring->recipe->counted_by;
    struct sums sums = add_up(kind, wiring, before, after);
    if (counters->banks[kind].unit->clock == JM_CLOCK_TSC && !sums.trouble) {
        struct sums tsc =
            add_up(JM_UNIT_MSR, &(struct jm_wiring){.socket = wiring->socket}, before, after);
        sums.clocks = tsc.clocks / tsc.seconds * sums.seconds;
        sums.trouble =
            tsc.trouble ? "perf's msr unit gives no time-stamp counter to compare it with" : NULL;
    }
    if (kind == JM_UNIT_MEMORY)
        sums.clocks *= counters->generation->dram_clock_factor;
    figure->had_no_clock = !sums.trouble && sums.clocks == 0;
    if (figure->had_no_clock)
        sums.trouble = "it counted no clocks, so it is absent or was asleep";
    double value =
        sums.trouble ? NAN : evaluate(wiring->recipe->formula, &sums, counters->generation);
    if (sums.trouble) {
        jm_format_into(figure->reason, sizeof figure->reason, "%s", sums.trouble);
    } else {
        figure->value = value;
        figure->counted = sums.counted;
    }
}
