/* A readout's grid is the times at which the sensor updates it: a period and a phase. */
#ifndef JM_SENSOR_GRID_H
#define JM_SENSOR_GRID_H

#include "sensor/model.h"
#include "sensor/plateau.h"

enum jm_grid_kind {
    JM_GRID_HIDDEN,   /* polls are too rare to show it, or the reading never changes */
    JM_GRID_REGULAR,  /* updates come at anchor + n * period */
    JM_GRID_IRREGULAR /* changes are seen, but fit no grid */
};

struct jm_grid {
    enum jm_grid_kind kind;
    bool is_on_demand;   /* it is hidden because the polls are the updates */
    size_t changes;      /* that the grid rests on */
    double period;       /* measured, or else the model's */
    double spacing;      /* between the updates that were seen: the period, or the polling step */
    double anchor;       /* the last update that was seen to change the reading */
    double first_pinned; /* and the first */
    double phase_sigma;  /* error common to all updates */
    double jitter;       /* half-width of one update's own error */
    double stall;        /* a counter that stands for longer has really counted nothing */
};

/* A change that misses the grid by more than this part of its period does not belong to it. */
#define JM_GRID_TOLERANCE 0.12

/* A change is pinned down if the polls around it are within this part of a period on each side. */
#define JM_PINNED_REACH 0.4

enum { JM_GRID_MAX_PLATEAUS = 512 };

/* Changes needed to overrule the model. Fewer may be the work's rhythm, not the sensor's. */
enum { JM_CONVINCING_CHANGES = 8 };

/* Looks at the first JM_GRID_MAX_PLATEAUS plateaus. `count` must not be 0. */
struct jm_grid jm_grid_find(const struct jm_plateau *plateaus, size_t count,
                            const struct jm_filter *model);

#endif
