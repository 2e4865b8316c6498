/* From polled readings to the instants at which the sensor really updated. */
#ifndef JM_ESTIMATE_UPDATES_H
#define JM_ESTIMATE_UPDATES_H

#include "base/array.h"
#include "sensor/model.h"

#include <stdint.h>

/* One call to a sensor. A counter's value is in joules and already unwrapped. */
struct jm_poll {
    double before, after;
    double value;
    bool resumed; /* nothing is known of the time since the previous poll */
};

/* Successive polls that gave one value. The sensor changed to it between `since` and `seen`. */
struct jm_plateau {
    double since; /* start of the last poll of the previous value; NaN if there was none */
    double first; /* start of the first poll */
    double seen;  /* end of the first poll */
    double last;  /* start of the last poll */
    double value;
    uint64_t polls;
};

typedef JM_ARRAY(struct jm_plateau) jm_plateaus;

int jm_plateaus_add(jm_plateaus *plateaus, const struct jm_poll *poll);

enum jm_grid_kind {
    JM_GRID_HIDDEN,   /* polls are too rare to show it, or the reading never changes */
    JM_GRID_REGULAR,  /* updates come at anchor + n * period */
    JM_GRID_IRREGULAR /* changes are seen, but fit no grid */
};

struct jm_grid {
    enum jm_grid_kind kind;
    size_t changes;     /* that the grid rests on */
    double period;      /* measured, or else the model's */
    double spacing;     /* between the updates that were seen: the period, or the polling step */
    double anchor;      /* the last update that was seen to change the reading */
    double phase_sigma; /* error common to all updates */
    double jitter;      /* half-width of one update's own error */
    double stall;       /* a counter that stands for longer has really counted nothing */
};

enum { JM_GRID_MAX_PLATEAUS = 512 };

/* Changes needed to overrule the model. Fewer may be the work's rhythm, not the sensor's. */
enum { JM_CONVINCING_CHANGES = 8 };

/* Looks at the first JM_GRID_MAX_PLATEAUS plateaus. `count` must not be 0. */
struct jm_grid jm_grid_find(const struct jm_plateau *plateaus, size_t count,
                            const struct jm_filter *model);

struct jm_update {
    double time;
    double jitter; /* the true instant is uniform within this of `time` */
    double value;
    bool repeated; /* it left the reading as it was, or else it never came */
};

typedef JM_ARRAY(struct jm_update) jm_updates;

/*
 * The update that a plateau's first poll saw. `previous` is the time of the one before, or
 * -infinity.
 */
struct jm_update jm_plateau_first_update(const struct jm_plateau *plateau,
                                         const struct jm_grid *grid, double previous);

/* A readout's updates over some time, and what they show of its grid. */
struct jm_update_list {
    jm_updates updates;
    double period;      /* 0 if too few changes were seen to measure it */
    double spacing;     /* between the updates that were seen */
    double phase_sigma; /* error common to neighbouring updates */
};

/*
 * Lists at most `limit` updates from `from` on, those that repeat a value included. `period` is
 * one that was measured earlier, or 0. Free the list's array also when this fails.
 */
int jm_updates_list(struct jm_update_list *list, const jm_plateaus *plateaus,
                    const struct jm_filter *model, double period, double from, size_t limit);

#endif
