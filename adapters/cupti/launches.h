/*
 * The launches that the program has made, by CUPTI's correlation id. They tell which region a
 * record belongs to, which records are still to come, and which never came.
 */
#ifndef JM_CUPTI_LAUNCHES_H
#define JM_CUPTI_LAUNCHES_H

#include <stdbool.h>
#include <stdint.h>

/* What is expected of a launch. */
enum jm_launch_state {
    JM_AWAITS_NOTHING, /* it has had its record, has failed, or may have been captured */
    JM_AWAITS_KERNEL,  /* exactly one record */
    JM_AWAITS_GRAPH,   /* one for each node */
    JM_AWAITS_ANY,     /* perhaps some, as for a copy or the rest of a graph */
    JM_OVERDUE         /* a kernel that is no longer waited for */
};

/* On the thread that launches. A second note for one id changes only the state. */
void jm_launches_note(uint32_t id, uint32_t origin, enum jm_launch_state state);

/* The rest are for the tracer's thread. Times are in nanoseconds. */
int jm_launches_open(uint64_t now);

/* Takes in the notes so far, which were all made before `now`. Returns how many. */
uint64_t jm_launches_update(uint64_t now);

/* Ticks off a record, and returns its origin or JM_UNKNOWN_ORIGIN. */
uint32_t jm_launches_match(uint32_t id);

/*
 * A time before every launch that is still awaited, or `now`. CUPTI holds no buffer that it was
 * given before `oldest_buffer`.
 */
uint64_t jm_launches_watermark(uint64_t now, uint64_t oldest_buffer);

/* How many kernels have had no record for too long, or at all if this `is_last`. */
uint64_t jm_launches_count_missing(uint64_t now, bool is_last);

#endif
