/* A meter's cycles whose figures are known, until its user takes them. */
#ifndef JM_METER_KEPT_H
#define JM_METER_KEPT_H

#include "base/array.h"
#include "stats/quantity.h"

struct jm_kept_cycle {
    uint64_t number;
    double seconds;
    struct jm_quantity value;
};

struct jm_kept_cycles {
    bool is_on;
    void (*take)(const jm_cycle *cycle, void *arg); /* NULL if they are polled for */
    void *arg;
    JM_ARRAY(struct jm_kept_cycle) known;
    size_t taken; /* how many of those are no longer needed */
    uint64_t next_number;
};

/* A cycle for which there is no room still has its number, so that the user sees the loss. */
void jm_kept_add(struct jm_kept_cycles *kept, double seconds, struct jm_quantity value);

/* Takes the oldest. False if there is none. */
bool jm_kept_next(struct jm_kept_cycles *kept, jm_cycle *cycle);

void jm_kept_clear(struct jm_kept_cycles *kept);

#endif
