#include "estimate/updates.h"

#include "base/number.h"

#include <math.h>

int jm_runs_add(jm_runs *runs, const struct jm_poll *poll)
{
    struct jm_run *latest = runs->count > 0 ? &runs->at[runs->count - 1] : NULL;
    if (latest && latest->value == poll->value) {
        latest->last = poll->before;
        latest->polls++;
        return 0;
    }
    struct jm_run run = {
        latest ? latest->last : NAN, poll->before, poll->after, poll->before, poll->value, 1};
    return JM_APPEND(*runs, run);
}

struct jm_update jm_run_first_update(const struct jm_run *run, const struct jm_grid *grid,
                                     double previous)
{
    double earliest = fmax(run->since, run->first - grid->period);
    struct jm_update update = {(earliest + run->seen) / 2, (run->seen - earliest) / 2, run->value};
    if (grid->kind != JM_GRID_REGULAR)
        return update;
    double near = fmax((run->since + run->seen) / 2, run->seen - grid->period / 2);
    double on_grid = grid->anchor + round((near - grid->anchor) / grid->period) * grid->period;
    /* Polls a whole period apart have an update at each end, and the first is taken. */
    on_grid += on_grid < previous + grid->period / 2 ? grid->period : 0;
    double miss = fabs(on_grid - jm_clamp(on_grid, earliest, run->seen));
    if (miss > 0.12 * grid->period)
        return update;
    return (struct jm_update){on_grid, jm_max(grid->jitter, miss), run->value};
}

/* How many later updates repeated a run's value, and how far apart they were. */
static double count_repeats(const struct jm_run *run, const struct jm_grid *grid, double first,
                            double next, double *step)
{
    double length = run->last - run->first;
    *step = grid->period;
    if (grid->kind == JM_GRID_HIDDEN) {
        double repeats = jm_min((double)(run->polls - 1), floor(length / grid->period));
        *step = repeats > 0 ? length / repeats : grid->period;
        return repeats;
    }
    return floor((jm_min(run->last, next - grid->period / 2) - first) / grid->period);
}

int jm_updates_list(const struct jm_run *runs, size_t count, const struct jm_grid *grid,
                    bool counter, double from, size_t limit, jm_updates *updates)
{
    updates->count = 0;
    if (JM_RESERVE(*updates, limit) != 0)
        return -ENOMEM;
    double first = -INFINITY;
    for (size_t i = 0; i < count && updates->count < limit; i++) {
        struct jm_update update = jm_run_first_update(&runs[i], grid, first);
        first = update.time;
        double next =
            i + 1 < count ? jm_run_first_update(&runs[i + 1], grid, first).time : INFINITY;
        double step;
        double repeats = count_repeats(&runs[i], grid, first, next, &step);
        /* A counter that skips an update or two makes up for them at the next. */
        if (repeats < 0 || (counter && runs[i].last - first < grid->stall))
            repeats = 0;
        int64_t skipped = (int64_t)jm_clamp(ceil((from - first) / step), 0, repeats + 1);
        for (int64_t n = skipped; n <= (int64_t)repeats && updates->count < limit; n++) {
            update.time = first + (double)n * step;
            /* Of two updates at one instant, the later reading stands. */
            if (updates->count > 0 &&
                update.time < updates->at[updates->count - 1].time + 0.01 * grid->period)
                updates->at[updates->count - 1].value = update.value;
            else
                updates->at[updates->count++] = update;
        }
    }
    return 0;
}
