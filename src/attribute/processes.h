/*
 * Adds results that processes have handed over to the result of a run. These are the processes that
 * could not share their lanes with it, such as those linked with release 0.1. One that shared them,
 * but waited for figures of its own at its exit, hands over only that wait.
 */
#ifndef JM_ATTRIBUTE_PROCESSES_H
#define JM_ATTRIBUTE_PROCESSES_H

#include "result/result.h"

/* Seconds: more than a program spends on the sensors at its exit. A longer wait stays in the run.
 */
#define JM_LONGEST_FINAL_WAIT 5.0

/* One profile for each process. */
typedef JM_ARRAY(struct jm_result) jm_processes;

/* Puts them in the order in which they ended, which the next two functions expect. */
void jm_processes_sort(jm_processes *processes);

/*
 * How long the last process only waited for the sensors at its exit, if that exit is what ended the
 * run at `now`. Otherwise 0.
 */
double jm_processes_final_wait(const jm_processes *processes, double now);

/* The times at which any of some processes lived. With too many gaps, the latest are closed. */
struct jm_lifetimes {
    size_t count;
    struct {
        double from, until;
    } at[64];
};

/* Processes come roughly in the order in which they end. */
void jm_lifetimes_add(struct jm_lifetimes *all, double from, double until);

/*
 * `deducted_wait` is the part of their waiting that has already been left out of the run. `others`
 * are the processes whose regions the result has already.
 */
int jm_processes_merge(const jm_processes *processes, double deducted_wait,
                       struct jm_lifetimes others, struct jm_result *result);

/* Leaves it empty, for further use. */
void jm_processes_free(jm_processes *processes);

#endif
