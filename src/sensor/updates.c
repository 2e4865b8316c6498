#include "sensor/updates.h"

#include "base/number.h"

#include <math.h>

/* A period that is 4 % off has moved the grid by an eighth of itself after this many. */
static const double EXTRAPOLATED_UPDATES = 3;

/* Whether the polls on either side of a change are too far apart to say anything of its time. */
static bool is_loose(const struct jm_plateau *plateau, const struct jm_grid *grid)
{
    return plateau->seen - plateau->since > grid->period;
}

/* A slow call that began before one update and ended after it may have seen either of two. */
static bool is_ambiguous(const struct jm_plateau *plateau, const struct jm_grid *grid)
{
    double earliest = fmax(plateau->since, plateau->first - grid->period) + grid->jitter;
    return grid->kind == JM_GRID_REGULAR && plateau->seen - plateau->first > 0.05 * grid->period &&
           floor((plateau->seen - grid->anchor) / grid->period) >
               ceil((earliest - grid->anchor) / grid->period);
}

/* The last poll cannot be left out for that, if the one before it was long ago. */
static bool is_alone_and_ambiguous(const struct jm_plateau *plateau, const struct jm_plateau *end,
                                   const struct jm_grid *grid)
{
    return plateau + 1 == end && plateau->first - plateau->since > 2 * grid->period &&
           is_ambiguous(plateau, grid);
}

struct jm_update jm_plateau_first_update(const struct jm_plateau *plateau,
                                         const struct jm_plateau *end, const struct jm_grid *grid,
                                         double previous)
{
    double earliest =
        grid->is_on_demand ? plateau->first : fmax(plateau->since, plateau->first - grid->period);
    struct jm_update update = {(earliest + plateau->seen) / 2, (plateau->seen - earliest) / 2,
                               plateau->value, false};
    /* Polls a period apart agree with any grid, so it holds only near changes that were pinned
     * down. */
    double reach = EXTRAPOLATED_UPDATES * grid->period;
    bool is_far =
        plateau->first > grid->anchor + reach || plateau->seen < grid->first_pinned - reach;
    if (grid->kind != JM_GRID_REGULAR ||
        (is_loose(plateau, grid) && (is_far || is_alone_and_ambiguous(plateau, end, grid))))
        return update;
    double near = fmax((plateau->since + plateau->seen) / 2, plateau->seen - grid->period / 2);
    double on_grid = grid->anchor + round((near - grid->anchor) / grid->period) * grid->period;
    /* After a pause, a poll just before an update saw the one before. The next change shows it. */
    if (plateau->since < on_grid - grid->period && plateau + 1 < end &&
        plateau[1].seen < on_grid + grid->period / 2)
        on_grid -= grid->period;
    /* Polls a whole period apart have an update at each end, and the first is taken. */
    on_grid += on_grid < previous + grid->period / 2 ? grid->period : 0;
    double miss = fabs(on_grid - jm_clamp(on_grid, earliest, plateau->seen));
    if (miss > JM_GRID_TOLERANCE * grid->period)
        return update;
    return (struct jm_update){on_grid, jm_max(grid->jitter, miss), plateau->value, false};
}

/* How many later updates repeated a plateau's value, and how far apart they were. */
static double count_repeats(const struct jm_plateau *plateau, const struct jm_grid *grid,
                            double first, double next, double *step)
{
    double length = plateau->last - plateau->first;
    *step = grid->period;
    if (grid->kind == JM_GRID_HIDDEN) {
        double repeats = jm_min((double)(plateau->polls - 1), floor(length / grid->period));
        *step = repeats > 0 ? length / repeats : grid->period;
        return repeats;
    }
    /* An update that no poll followed is unknown, and so no repeat. */
    return jm_min((double)(plateau->polls - 1),
                  floor((jm_min(plateau->last, next - grid->period / 2) - first) / grid->period));
}

/* How much longer a counter that later moved must have stood, to have really counted nothing. */
enum { LONGER_STALL = 8 };

struct listing {
    jm_updates *updates;
    const struct jm_plateau *end; /* of all the plateaus */
    bool counter;
    double from;
    size_t limit;
    double first; /* the time of the latest plateau's first update */
};

static void list_plateau(struct listing *listing, const struct jm_plateau *plateau,
                         const struct jm_grid *grid)
{
    jm_updates *updates = listing->updates;
    struct jm_update update = jm_plateau_first_update(plateau, listing->end, grid, listing->first);
    double first = listing->first = update.time, step;
    double next = plateau + 1 < listing->end
                      ? jm_plateau_first_update(plateau + 1, listing->end, grid, first).time
                      : INFINITY;
    double repeats = count_repeats(plateau, grid, first, next, &step);
    /* A logger that polls about once per update may log a cached value, so its time is less sure.
     */
    if (listing->counter && grid->kind == JM_GRID_HIDDEN && grid->period > 0.01 &&
        grid->spacing < 1.5 * grid->period)
        update.jitter *= M_SQRT2;
    /* A counter that skips updates catches up later, so a short plateau does not mean no energy. */
    double stall = grid->stall * (isinf(next) ? 1 : LONGER_STALL);
    if (repeats < 0 || (listing->counter && plateau->last - first < stall))
        repeats = 0;
    int64_t skipped = (int64_t)jm_clamp(ceil((listing->from - first) / step),
                                        is_ambiguous(plateau, grid) &&
                                            !is_alone_and_ambiguous(plateau, listing->end, grid),
                                        repeats + 1);
    for (int64_t n = skipped; n <= (int64_t)repeats && updates->count < listing->limit; n++) {
        update.time = first + (double)n * step;
        update.repeated = n > 0 && !isnan(plateau->since);
        /* Of two updates at one instant, the later reading stands. */
        if (updates->count > 0 &&
            update.time < updates->at[updates->count - 1].time + 0.01 * grid->period)
            updates->at[updates->count - 1].value = update.value;
        else
            updates->at[updates->count++] = update;
    }
}

static struct jm_grid find_grid(const struct jm_plateau *plateaus, size_t count,
                                struct jm_filter model, double period)
{
    struct jm_grid grid = jm_grid_find(plateaus, count, &model);
    if (grid.changes >= JM_CONVINCING_CHANGES || period == 0)
        return grid;
    model.period = period;
    model.guessed = false;
    return jm_grid_find(plateaus, count, &model);
}

/*
 * A noisy sensor repeats a value only when it is stale. One that repeats most of its values is
 * coarse or steady, and there a reading that stays for long is a power that stays.
 */
static void believe_steady_readings(jm_updates *updates)
{
    enum { MOST_SKIPPED_IN_A_ROW = 3 };
    size_t repeats = 0;
    for (size_t i = 0; i < updates->count; i++)
        repeats += i > 0 && updates->at[i].value == updates->at[i - 1].value;
    for (size_t first = 0, end; first < updates->count && 2 * repeats > updates->count;
         first = end + 1) {
        for (end = first; end < updates->count && updates->at[end].repeated;)
            end++;
        for (size_t i = first; i < end && end - first > MOST_SKIPPED_IN_A_ROW; i++)
            updates->at[i].repeated = false;
    }
}

int jm_updates_list(struct jm_update_list *list, const jm_plateaus *plateaus,
                    const struct jm_filter *model, double period, double from, size_t limit)
{
    *list = (struct jm_update_list){.period = period, .spacing = model->period};
    if (JM_RESERVE(list->updates, limit) != 0)
        return -ENOMEM;
    struct listing listing = {&list->updates, JM_END(*plateaus), model->counter, from,
                              limit,          -INFINITY};
    const struct jm_plateau *plateau = plateaus->at;
    while (plateau != listing.end && plateau + 1 != listing.end && plateau[1].seen <= from)
        plateau++;
    /* A sensor's clock wanders, so each few hundred changes get a grid of their own. */
    while (plateau != listing.end && list->updates.count < limit) {
        size_t left = (size_t)(listing.end - plateau), before = list->updates.count;
        size_t count = left / ((left + JM_GRID_MAX_PLATEAUS - 1) / JM_GRID_MAX_PLATEAUS);
        struct jm_grid grid = find_grid(plateau, count, *model, list->period);
        for (; count > 0; count--)
            list_plateau(&listing, plateau++, &grid);
        if (grid.changes >= JM_CONVINCING_CHANGES)
            list->period = grid.period;
        double part = before > 0 ? 1 - (double)before / (double)list->updates.count : 1;
        list->spacing += part * (grid.spacing - list->spacing);
        list->phase_sigma += part * (grid.phase_sigma - list->phase_sigma);
    }
    believe_steady_readings(&list->updates);
    return 0;
}
