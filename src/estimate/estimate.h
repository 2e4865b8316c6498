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
    double exclusive_seconds; /* likewise */
    double divided_seconds;   /* for which it also ran, but which `divides_power` gave to others */
    double others_seconds;    /* of `seconds`: what `share` leaves to other lanes */
    double unbounded;         /* the value of `inclusive` before bounds.h moved it */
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

/*
 * Why the widest interval that is below resolution is so wide, and how long a run would narrow it.
 */
struct jm_forecast {
    uint32_t path; /* 0 if there is none */
    enum jm_cause cause;
    double run_factor; /* a run this many times as long */
    double width;      /* would leave this ±, relative to the energy */
};

/* See jm_fit_follow(). Enough for steps of 50 ms whose figures take three seconds to be known. */
enum { JM_FOLLOWED_CALLS = 64 };

struct jm_estimate {
    JM_ARRAY(struct jm_path_energy) paths; /* missing for a path that no reading covers */
    struct jm_quantity followed[JM_FOLLOWED_CALLS];
    /*
     * A factor of the covariance of the paths' errors: each path has a row of `loading_size`
     * loadings, and the dot product of two rows is their covariance.
     */
    JM_ARRAY(float) loadings;
    size_t loading_size;
    struct jm_forecast forecast;

    int primary;             /* the readout that set the scale */
    struct jm_filter fitted; /* of that readout */
    double capped_part;      /* of the energy: what was drawn at the power cap, or close to it */
    double size_watts;       /* by how much a call's size typically changes its power */
    bool period_contradicted, variant_contradicted;
};

void jm_estimate_free(struct jm_estimate *estimate);

/* Of two paths' inclusive energies. Where either has no loading, they are taken to err together. */
double jm_estimate_covariance(const struct jm_estimate *estimate, uint32_t first, uint32_t second);

/* The sum of these paths' inclusive energies, in which errors that offset each other cancel. */
struct jm_quantity jm_estimate_sum(const struct jm_estimate *estimate, const uint32_t *paths,
                                   size_t count);

/* Limits on the groups of groups.h, which a result holds too. */
enum { JM_MOST_GROUPS = 8, JM_MOST_GROUP_MEMBERS = 32 };

#endif
