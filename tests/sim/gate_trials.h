/* Two commands on machines with the noise of real ones, before the gate. */
#ifndef SIM_GATE_TRIALS_H
#define SIM_GATE_TRIALS_H

#include "stats/gate.h"

#include <stdint.h>

/* Each adds to a scatter of 1 %. */
enum sim_noise {
    SIM_DRIFT,          /* up to 5 % over the benchmark */
    SIM_HEAVY_TAIL,     /* one run in ten takes longer, by 50 % on average */
    SIM_AUTOCORRELATED, /* 4 %, with a correlation of 0.9 from run to run */
    SIM_TWO_SPEEDS,     /* the machine is 60 % slower for some 30 runs at a time, under load */
    SIM_NOISES
};

extern const char *const sim_noise_names[SIM_NOISES];

struct sim_gate_trial {
    enum sim_noise noise;
    enum jm_run_order order;
    size_t runs;
    size_t regions;    /* of equal size, each with a scatter and a tail of its own */
    double regression; /* of the first region, or of the whole if there is none */
    double threshold;
};

/* How many of so many seeded trials end in each way. */
struct sim_gate_outcomes {
    double fail, pass; /* in percent */
};

struct sim_gate_outcomes sim_gate_trials(struct sim_gate_trial trial, size_t count);

#endif
