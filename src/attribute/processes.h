/* Adds the profiles that the processes of a run have handed in to the result of that run. */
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

/* `deducted_wait` is the part of their waiting that has already been left out of the run. */
int jm_processes_merge(const jm_processes *processes, double deducted_wait,
                       struct jm_result *result);

/* Leaves it empty, for further use. */
void jm_processes_free(jm_processes *processes);

#endif
