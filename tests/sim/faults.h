/* Runs in which the device, the sensor or the polling misbehaves as real ones have been seen to. */
#ifndef SIM_FAULTS_H
#define SIM_FAULTS_H

#include "sim/programs.h"

struct sim_fault {
    const char *name;
    void (*prepare)(struct sim_trial *trial, uint64_t seed); /* begins a trial, and does its work */
};

enum { SIM_FAULTS = 22 };
extern const struct sim_fault sim_faults[SIM_FAULTS];

const struct sim_fault *sim_fault_called(const char *name);

/* Scores the regions of so many runs, and counts how many of their totals are wrong. */
struct sim_score sim_fault_score(const struct sim_fault *fault, uint64_t runs,
                                 size_t *wrong_totals);

#endif
