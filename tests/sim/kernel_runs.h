/* A timeline of kernels on simulated time: launched ahead, reported late, and of known energy. */
#ifndef SIM_KERNEL_RUNS_H
#define SIM_KERNEL_RUNS_H

#include "attribute/kernels.h"
#include "result/result.h"
#include "sim/playlist.h"
#include "sim/programs.h"

struct sim_kernel_run {
    struct sim_trial trial; /* first, for its hooks */
    double ahead;           /* of the host. Its ranges are that much earlier than their kernels */
    double late;            /* from a kernel's end to its record */
    double vary;            /* each call is up to this part longer or shorter */
    double batch_seconds;   /* a new batch size is drawn this often, or with each pass if that is
                               longer */
    uint64_t drop_every;    /* one record in so many is lost, and counted */

    struct sim_playlist list; /* its tallies get the truth */
    double idle_joules;
    struct jm_result result;

    JM_ARRAY(struct sim_played) played;
    size_t reported;
    uint64_t seed;
    struct jm_kernels *kernels;
};

/* The file is one of sim-player's. If it has no ranges, each third of it becomes one. */
void sim_kernel_run_init(struct sim_kernel_run *run, const char *path, enum sim_reading reading,
                         uint64_t seed);
void sim_kernel_run_free(struct sim_kernel_run *run);

/* Caps the card's power, and tells the model of that limit, as a driver does. */
void sim_kernel_run_cap(struct sim_kernel_run *run, double watts);

/* Repeats the timeline for this long, and fills in the result. */
void sim_kernel_run_play(struct sim_kernel_run *run, double seconds);

struct sim_kernel_scores {
    struct sim_score kernels, kinds, groups, ranges;
};

/* Compares a result with the truth in a playlist's tallies. */
void sim_kernel_scores_add(struct sim_kernel_scores *scores, const struct jm_result *result,
                           const struct sim_playlist *list);

#endif
