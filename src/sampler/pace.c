#include "sampler/pace.h"

#include "base/number.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

/* Fast sensors are sampled more densely at first, for the sake of short programs. */
static const double FIRST_INTERVAL = 0.004, PART_OF_AGE = 0.016;

/*
 * Later the interval depends on whether regions are beginning and ending. Once they have stopped it
 * grows, since each wake-up costs some 50 us and the next edge is ever less likely to come soon.
 */
static const double DETAILED_INTERVAL = 0.016, QUIET_INTERVAL = 0.032, QUIETEST_INTERVAL = 0.096;
static const double PART_OF_QUIET = 0.05;

/* The limit, however many processes share a sensor. Power that goes unread for three times as long
 * is a gap. */
static const double SPARSEST_INTERVAL = 0.5;

/* The search for a grid polls ten times a period. This many times fewer still find it. */
static const double SPARSEST_SEARCH = 2.5;

/* A grid that was found in this first time may still be a false one. */
static const double SETTLING_SECONDS = 2;

void jm_pace_init(struct jm_pace *pace, const struct jm_model *model, double now)
{
    *pace = (struct jm_pace){.model = *model, .started = now, .detailed_at = now, .sparseness = 1};
    memcpy(&pace->random, &now, sizeof now);
}

void jm_pace_share(struct jm_pace *pace, double readers)
{
    double period = jm_max(pace->model.readouts[0].period, DETAILED_INTERVAL);
    pace->sparseness = jm_max(1, floor(jm_min(readers / 2, SPARSEST_INTERVAL / period) + 1e-9));
}

void jm_pace_observe(struct jm_pace *pace, int readout, const struct jm_poll *poll)
{
    struct jm_pace_readout *s = &pace->readouts[readout];
    if (poll->resumed)
        s->count = 0;
    bool is_new = jm_plateaus_keep_latest(s->plateaus, &s->count, JM_PACE_PLATEAUS, poll);
    bool fast = pace->model.readouts[readout].period < JM_FAST_PERIOD;
    if (!is_new || (fast && s->count > 1 && s->plateaus[s->count - 2].polls == 1))
        return;
    s->grid = jm_grid_find(s->plateaus, s->count, &pace->model.readouts[readout]);
    s->reach = (0.5 + 1.5 * jm_random(&pace->random)) * (2 * s->grid.phase_sigma + s->grid.jitter);
}

bool jm_pace_has_pinned(const struct jm_pace *pace, int readout)
{
    const struct jm_pace_readout *s = &pace->readouts[readout];
    const struct jm_plateau *latest = &s->plateaus[s->count > 0 ? s->count - 1 : 0];
    return latest->polls == 1 &&
           latest->seen - latest->since < 0.4 * pace->model.readouts[readout].period;
}

bool jm_pace_is_searching(const struct jm_pace *pace, int readout, double now)
{
    return now - pace->started <=
           1.5 * JM_CONVINCING_CHANGES * pace->model.readouts[readout].period;
}

double jm_pace_between_updates(const struct jm_pace *pace, int readout, double earliest)
{
    const struct jm_grid *grid = &pace->readouts[readout].grid;
    if (grid->kind != JM_GRID_REGULAR)
        return earliest;
    return grid->anchor +
           (ceil((earliest - grid->anchor) / grid->period - 0.5) + 0.5) * grid->period;
}

double jm_pace_period(const struct jm_pace *pace, int readout)
{
    const struct jm_grid *grid = &pace->readouts[readout].grid;
    return grid->changes >= JM_CONVINCING_CHANGES ? grid->period
                                                  : pace->model.readouts[readout].period;
}

/* Infinite unless the readout's grid is known well enough to aim at. */
static double aim_at_update(const struct jm_pace_readout *s, double now)
{
    const struct jm_grid *grid = &s->grid;
    double reach = jm_max(s->reach, 3e-4) + 0.002 * (now - grid->anchor);
    if (grid->kind != JM_GRID_REGULAR || grid->changes < 3 || reach > grid->period / 4)
        return INFINITY;
    double steps = jm_max(1, ceil((now - grid->anchor) / grid->period - 0.25));
    double update = grid->anchor + steps * grid->period;
    if (now < update - 1.5 * reach)
        return update - reach;
    return now < update + reach / 2 ? update + reach : now + 2 * (now - update);
}

/* Only a counter makes up for the time between its polls. */
static double quiet_interval(const struct jm_pace *pace, double now)
{
    bool may_grow =
        pace->model.readouts[0].counter && pace->model.readout_count == 1 && pace->sparseness == 1;
    return may_grow ? jm_min(QUIET_INTERVAL + PART_OF_QUIET * (now - pace->detailed_at),
                             QUIETEST_INTERVAL)
                    : QUIET_INTERVAL;
}

double jm_pace_next(struct jm_pace *pace, double now, bool detailed)
{
    double period = pace->model.readouts[0].period;
    double dither = 0.7 + 0.6 * jm_random(&pace->random);
    pace->detailed_at = detailed ? now : pace->detailed_at;
    if (period < JM_FAST_PERIOD)
        return now + dither * pace->sparseness *
                         jm_clamp(PART_OF_AGE * (now - pace->started), FIRST_INTERVAL,
                                  detailed ? DETAILED_INTERVAL : quiet_interval(pace, now));
    double next = INFINITY;
    /* A third readout is only a reserve, and not worth polls of its own. */
    for (int readout = pace->first_readout;
         readout < pace->model.readout_count && (readout < 2 || readout == pace->first_readout);
         readout++)
        next = jm_min(next, aim_at_update(&pace->readouts[readout], now));
    if (isinf(next))
        return now + dither *
                         (pace->is_thrifty ? SPARSEST_SEARCH
                                           : jm_min(pace->sparseness, SPARSEST_SEARCH)) *
                         jm_max(period / 10, 0.003);
    /* Whole updates are left out, and those that are kept are still pinned down. */
    if (pace->sparseness > 1 && next - now > period / 2)
        return next + (pace->sparseness - 1) * jm_pace_period(pace, pace->first_readout);
    /* A poll in between, now and then, notices a sensor that has become faster than its grid. */
    bool between = next - now > 0.8 * period && period > 0.05 &&
                   (now - pace->started < SETTLING_SECONDS ||
                    jm_random(&pace->random) < (detailed ? 0.25 : 0.05));
    return between ? now + 0.45 * dither * period : next;
}
