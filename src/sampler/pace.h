/* When to poll next: densely until a sensor's grid is known, then just around each update. */
#ifndef JM_SAMPLER_PACE_H
#define JM_SAMPLER_PACE_H

#include "sensor/updates.h"

enum { JM_PACE_PLATEAUS = 24 };

struct jm_pace_readout {
    struct jm_plateau plateaus[JM_PACE_PLATEAUS];
    size_t count;
    struct jm_grid grid;
    double reach; /* how far before and after an update to poll; random, to narrow its phase */
};

struct jm_pace {
    struct jm_model model;
    struct jm_pace_readout readouts[JM_MAX_READOUTS];
    int first_readout; /* those before it are no longer read */
    double started, detailed_at;
    double sparseness; /* 1, or more where many processes poll the sensor */
    bool is_thrifty;   /* polls are dear, so the search for a grid is coarser */
    uint64_t random;
};

void jm_pace_init(struct jm_pace *pace, const struct jm_model *model, double now);

/* Polls less often, so that this many processes together poll about as often as two would. */
void jm_pace_share(struct jm_pace *pace, double readers);
void jm_pace_observe(struct jm_pace *pace, int readout, const struct jm_poll *poll);
double jm_pace_next(struct jm_pace *pace, double now, bool detailed);

/* Whether the last two polls of a readout lay close together, with an update between them. */
bool jm_pace_has_pinned(const struct jm_pace *pace, int readout);

/* Whether it is still too early for the polls to have shown a readout's grid. */
bool jm_pace_is_searching(const struct jm_pace *pace, int readout, double now);

/* The first time from `earliest` on at which a lone poll leaves no doubt which update it saw. */
double jm_pace_between_updates(const struct jm_pace *pace, int readout, double earliest);

/* The measured update period, or else the model's. */
double jm_pace_period(const struct jm_pace *pace, int readout);

#endif
