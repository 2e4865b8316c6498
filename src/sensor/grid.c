/*
 * Finds the regular grid on which a sensor updates. The median gap between changes will not do:
 * the polling step biases it, and so do updates that repeat a value.
 */
#include "sensor/grid.h"

#include "base/number.h"

#include <math.h>

/* Of the period: no sensor's updates are taken to be more regular than this. */
static const double LEAST_JITTER = 0.002;

/* A change of the reading, known to lie within `reach` of `time`. */
struct change {
    double time, reach;
};

/* The plateaus that began with one. Places, not copies, since this runs on the host's stack too. */
struct changes {
    const struct jm_plateau *plateaus;
    uint16_t places[JM_GRID_MAX_PLATEAUS];
};

static struct change change_at(const struct changes *changes, size_t i)
{
    const struct jm_plateau *plateau = &changes->plateaus[changes->places[i]];
    double reach = (plateau->seen - plateau->since) / 2;
    return (struct change){plateau->since + reach, reach};
}

/* A Kalman filter over the time of the latest update and the period. */
struct tracker {
    double time, period, first_time;
    double time_variance, covariance, period_variance;
    size_t changes, misses, single_steps;
    uint64_t common_step;
};

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static double change_variance(struct change change, double period)
{
    return jm_square(change.reach) / 3 + jm_square(LEAST_JITTER * period);
}

static void track(struct tracker *t, struct change change)
{
    double steps = round((change.time - t->time) / t->period);
    double error = change.time - t->time - steps * t->period;
    double covariance = t->covariance + steps * t->period_variance;
    double variance = t->time_variance + steps * (t->covariance + covariance);
    t->changes++;
    if (steps < 1 ||
        fabs(error) > change.reach + JM_GRID_TOLERANCE * t->period + 2 * sqrt(variance)) {
        t->misses++;
        return;
    }
    double total = variance + change_variance(change, t->period);
    t->time += steps * t->period + error * variance / total;
    t->period += error * covariance / total;
    t->period_variance -= covariance * covariance / total;
    t->covariance = covariance * (1 - variance / total);
    t->time_variance = variance * (1 - variance / total);
    t->common_step = greatest_common_divisor(t->common_step, (uint64_t)steps);
    t->single_steps += steps == 1;
}

/*
 * Each change lies between two polls, which limits the grid's phase. This centres the phase in the
 * range that satisfies them all. When polls keep step with the sensor their errors do not average
 * out, so the phase's error is taken from that range and not only from the Kalman filter.
 */
static bool centre_grid(const struct changes *changes, size_t count, const struct tracker *t,
                        struct jm_grid *grid)
{
    double earliest = -t->period / 2, latest = t->period / 2, squared_misses = 0;
    size_t outliers = 0;
    for (size_t i = 0; i < count; i++) {
        double offset = remainder(change_at(changes, i).time - t->time, t->period);
        double miss = jm_max(0, fabs(offset) - change_at(changes, i).reach);
        if (miss > JM_GRID_TOLERANCE * t->period) {
            outliers++;
        } else if (change_at(changes, i).reach < 0.3 * t->period) {
            earliest = jm_max(earliest, offset - change_at(changes, i).reach);
            latest = jm_min(latest, offset + change_at(changes, i).reach);
            squared_misses += miss * miss;
        }
    }
    if (outliers * 7 > count)
        return false;
    double room = jm_max(0, latest - earliest);
    grid->kind = JM_GRID_REGULAR;
    grid->changes = t->changes;
    grid->first_pinned = t->first_time;
    grid->period = grid->spacing = t->period;
    grid->anchor = t->time + (room > 0 ? (earliest + latest) / 2 : 0);
    grid->phase_sigma = sqrt(jm_max(jm_square(room) / 12, t->time_variance / 2));
    grid->jitter = LEAST_JITTER * t->period + 3 * sqrt(squared_misses / (double)count);
    return true;
}

static bool try_period(const struct changes *changes, size_t count, double period,
                       double relative_sigma, struct tracker *t, struct jm_grid *grid)
{
    *t = (struct tracker){.period = period, .period_variance = jm_square(relative_sigma * period)};
    for (size_t i = 0; i < count; i++) {
        if (change_at(changes, i).reach > JM_PINNED_REACH * period)
            continue;
        if (t->changes > 0) {
            track(t, change_at(changes, i));
        } else {
            t->time = change_at(changes, i).time;
            t->time_variance = change_variance(change_at(changes, i), period);
            t->first_time = t->time;
            t->changes = 1;
        }
    }
    return t->changes > 0 && t->changes * 3 >= count && t->misses * 10 <= t->changes &&
           centre_grid(changes, count, t, grid);
}

/* The mean of the gaps that span one update, as far as that can be told without a grid. */
static double typical_gap(const struct changes *changes, size_t count, double reach)
{
    double gaps[JM_GRID_MAX_PLATEAUS];
    for (size_t i = 1; i < count; i++)
        gaps[i - 1] = change_at(changes, i).time - change_at(changes, i - 1).time;
    double quartile = jm_quantile(gaps, count - 1, 0.25);
    double sum = 0;
    size_t used = 0;
    while (used < count - 1 && gaps[used] <= jm_max(1.4 * quartile, quartile + 2.5 * reach))
        sum += gaps[used++];
    return sum / (double)used;
}

/* The same where the gaps vary widely, and so the shortest are no guide. */
static double mean_gap(const struct changes *changes, size_t count)
{
    double gaps[JM_GRID_MAX_PLATEAUS], sum = 0;
    for (size_t i = 1; i < count; i++)
        gaps[i - 1] = change_at(changes, i).time - change_at(changes, i - 1).time;
    double median = jm_quantile(gaps, count - 1, 0.5);
    size_t used = 0;
    while (used < count - 1 && gaps[used] <= 1.6 * median)
        sum += gaps[used++];
    return sum / (double)used;
}

/*
 * Polls that pin down only every second update suggest twice the period. The changes between those
 * give them away, since there cannot be more changes than updates.
 */
static bool has_room_for(const struct changes *changes, size_t count, double period)
{
    struct change first = change_at(changes, 0), last = change_at(changes, count - 1);
    double span = last.time + last.reach - (first.time - first.reach);
    return (double)(count - 1) * period <= 1.2 * span;
}

static bool try_model(const struct changes *changes, size_t count, double period,
                      bool may_be_slower, struct jm_grid *grid)
{
    struct tracker t;
    if (!try_period(changes, count, period, 0.01, &t, grid))
        return false;
    if (may_be_slower && t.common_step > 1 && t.changes >= JM_CONVINCING_CHANGES &&
        has_room_for(changes, count, t.period * (double)t.common_step))
        try_period(changes, count, t.period * (double)t.common_step, 0.01, &t, grid);
    return true;
}

static bool try_gap(const struct changes *changes, size_t count, double gap, struct jm_grid *grid)
{
    struct tracker t;
    struct jm_grid found = *grid;
    if (!try_period(changes, count, gap, 0.05, &t, &found) || t.single_steps * 3 < t.changes ||
        !has_room_for(changes, count, t.period))
        return false;
    *grid = found;
    return true;
}

struct jm_grid jm_grid_find(const struct jm_plateau *plateaus, size_t count,
                            const struct jm_filter *model)
{
    struct changes found = {.plateaus = plateaus}, *changes = &found;
    struct jm_levels_seen levels = {0};
    size_t change_count = 0;
    double polls = 0, narrowness = 0, pauses = 0;
    count = count < JM_GRID_MAX_PLATEAUS ? count : JM_GRID_MAX_PLATEAUS;
    for (size_t i = 0; i < count; i++) {
        polls += (double)plateaus[i].polls;
        jm_levels_seen_add(&levels, plateaus[i].value);
        if (isnan(plateaus[i].since))
            continue;
        changes->places[change_count] = (uint16_t)i;
        double reach = change_at(changes, change_count++).reach;
        narrowness += reach < JM_PINNED_REACH * model->period;
        pauses += reach > 0.6 * model->period;
    }
    double step = polls > 1 ? (plateaus[count - 1].last - plateaus[0].first) / (polls - 1) : 0;
    bool repeats = polls > 1.25 * (double)count;
    double gap = change_count >= 3 ? typical_gap(changes, change_count, step / 2) : 0;
    bool shows_updates = !repeats || model->counter || !jm_levels_follow_load(&levels);
    bool convincing = shows_updates && change_count >= JM_CONVINCING_CHANGES;

    /* A reading that changes at every poll updates at least that often. */
    bool faster = convincing && !repeats && step > 0 && step < 0.8 * model->period;
    struct jm_grid grid = {.kind = JM_GRID_HIDDEN, .period = faster ? step : model->period};
    grid.changes = faster ? change_count : 0;
    grid.spacing = jm_max(grid.period, step);
    grid.phase_sigma = grid.period / 4;

    bool visible = !faster && narrowness > 0 && narrowness * 3 >= (double)change_count;
    bool may_overrule =
        shows_updates && repeats && gap > 0 && (convincing || visible || model->guessed);
    bool distrust_model = model->guessed && convincing && may_overrule;
    if (!(distrust_model && try_gap(changes, change_count, gap, &grid)) &&
        !(visible && try_model(changes, change_count, model->period, shows_updates, &grid)) &&
        !(may_overrule && try_gap(changes, change_count, gap, &grid)) &&
        (visible || (may_overrule && convincing && gap > 1.5 * step))) {
        grid.kind = JM_GRID_IRREGULAR;
        /* Where dense polls alternate with pauses, the gaps between changes are the pauses'. */
        convincing &= !visible || pauses * 4 < (double)change_count;
        grid.changes = convincing ? change_count : 0;
        grid.period =
            convincing ? jm_min(mean_gap(changes, change_count), 1.25 * gap) : model->period;
        grid.spacing = jm_max(grid.period, step);
        grid.phase_sigma = step / 4;
    }
    grid.is_on_demand = model->is_on_demand && grid.kind == JM_GRID_HIDDEN;
    grid.stall = jm_max(0.05, 2.5 * grid.period);
    return grid;
}
