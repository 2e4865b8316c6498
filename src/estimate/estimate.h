/* The answer of one channel's fit. */
#ifndef JM_ESTIMATE_ESTIMATE_H
#define JM_ESTIMATE_ESTIMATE_H

#include "base/array.h"
#include "sensor/model.h"
#include "stats/quantity.h"

struct jm_path_energy {
    struct jm_quantity inclusive; /* while any lane was inside */
    struct jm_quantity exclusive;
    struct jm_quantity share; /* inclusive, with concurrent time divided among the lanes */
    double seconds;           /* of `inclusive`, as the timeline had them */
    uint32_t loading;         /* of `inclusive`: its row in the estimate's loadings, plus 1; or 0 */
    float own_variance;       /* the rest of its variance */
};

/* The parts of a variance. */
enum jm_cause {
    JM_FEW_READINGS,   /* what happened between the readings, and their noise */
    JM_SIMILAR_TIMING, /* levels that the readings hardly tell apart */
    JM_SENSOR_TIMING,  /* the sensor's delay and filter */
    JM_MODEL_FORM,     /* what the model leaves out */
    JM_CAUSES
};

/* Why the widest interval that is below resolution is so wide, and what would help. */
struct jm_outlook {
    uint32_t path; /* 0 if there is none */
    enum jm_cause cause;
    double run_factor; /* a run this many times as long */
    double width;      /* would leave this ±, relative to the energy */
};

struct jm_estimate {
    JM_ARRAY(struct jm_path_energy) paths; /* missing for a path that no reading covers */
    struct jm_quantity followed[2];
    /* Rows of `loading_size`, whose dot products are the covariances of the paths' errors. */
    JM_ARRAY(float) loadings;
    size_t loading_size;
    struct jm_outlook outlook;

    int primary;             /* the readout that set the scale */
    struct jm_filter fitted; /* of that readout */
    double spacing;          /* between the updates that were seen */
    bool period_contradicted, variant_contradicted;
};

void jm_estimate_free(struct jm_estimate *estimate);

/* The sum of these paths' inclusive energies, in which errors that offset each other cancel. */
struct jm_quantity jm_estimate_sum(const struct jm_estimate *estimate, const uint32_t *paths,
                                   size_t count);

enum { JM_MOST_GROUPS = 8, JM_MOST_GROUP_MEMBERS = 32 };

/* Paths under one parent whose sum is known far better than they are. */
struct jm_path_group {
    uint32_t paths[JM_MOST_GROUP_MEMBERS]; /* in ascending order */
    size_t count;
};

struct jm_timeline;

/* Returns how many it found, the widest members' first, or -ENOMEM. */
int jm_estimate_find_groups(const struct jm_estimate *estimate, const struct jm_timeline *timeline,
                            struct jm_path_group groups[JM_MOST_GROUPS]);

#endif
