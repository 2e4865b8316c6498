/* What a caller tells a fit: its options, where to send what it finds, and what to estimate. */
#ifndef JM_ESTIMATE_OPTIONS_H
#define JM_ESTIMATE_OPTIONS_H

#include "sensor/updates.h"
#include "stats/quantity.h"

/* A stretch of the reconstructed power. */
struct jm_piece {
    double begin, end;
    double watts, uncertainty;
    double region_watts; /* while a region was open */
};

/* Receives what the fit finds, in order of time. Any function may be NULL. */
struct jm_fit_sink {
    void (*piece)(void *arg, const struct jm_piece *piece);
    void (*update)(void *arg, int readout, const struct jm_update *update);
    void *arg;
    bool (*wants_uncertainty)(void *arg, const struct jm_piece *piece);
};

struct jm_fit_options {
    struct jm_model model;
    struct jm_fit_sink sink;
    uint64_t channel_bit; /* the intervals that leave this out are ignored */
    /* 0 for the default. Each estimate refits the unsettled epoch, so frequent ones want fewer. */
    size_t epoch_updates;
    size_t bins; /* paths 1 to this are successive parts of one call, and so draw similar power */
    bool is_warmed_up; /* the device is at full speed, so a loop has no slow start */
    /*
     * For paths without children, such as functions or kernels. Where lanes overlap, a path's
     * energy is then its own power and an equal part of the base, so that the paths add up.
     */
    bool divides_power;
    bool is_sampled;          /* its intervals are not calls, so they get no shape */
    double least_key_spread;  /* raises the floor of JM_KEY, for keys that are known to differ */
    double least_path_spread; /* the same for JM_PATH */
};

/* A request for the energies up to some time. */
struct jm_question {
    double until;
    const struct jm_fit_sink *sink; /* for what is not yet settled; may be NULL */
    /* The energy of path 0, where a fast counter was read at both its ends, with the ± that steady
     * power would give. May be NULL. */
    const struct jm_quantity *counted;
    double least_step; /* watts by which one bin may differ from the next, whatever was learned */
    /*
     * For each path, the ± of the seconds that coarse marks put on the wrong side of its edges.
     * That of path 0 is for the time outside the others. May be NULL.
     */
    const double *doubtful_seconds;
};

#endif
