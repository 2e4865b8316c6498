/*
 * One timeline of regions, played against the polls of some channels. It joins the sampler to the
 * attribution. Its owner does the locking.
 */
#ifndef JM_SESSION_MEASUREMENT_H
#define JM_SESSION_MEASUREMENT_H

#include "attribute/attribution.h"
#include "session/session.h"

struct jm_measurement;

/* Enough of the past to know the sensor's rhythm, and the power that it still remembers. */
#define JM_LEAD_IN 1.5

struct jm_measurement_options {
    jm_channel_set channels;

    double hindsight;   /* the last seconds stay unsettled, so that the span may end in them */
    bool is_experiment; /* it warms the device up first, and the past is kept out of it */
    bool keeps_history;
    size_t epoch_updates;         /* see struct jm_fit_options */
    struct jm_recorder *recorder; /* may be NULL */
    struct jm_fit_sink sink;      /* for the settled pieces of every channel, without those two */
};

/* The measurement begins now, and takes in the polls of the last JM_LEAD_IN seconds. */
int jm_measurement_new(struct jm_measurement **measurement, struct jm_session *session,
                       const struct jm_measurement_options *options);
void jm_measurement_free(struct jm_measurement *measurement);

const struct jm_timeline *jm_measurement_timeline(const struct jm_measurement *measurement);

/* See jm_timeline_add_path(). */
int jm_measurement_add_path(struct jm_measurement *measurement, uint32_t parent, uint64_t name);

/* Takes the intervals up to `until`, then the polls. A failure shows when a figure is asked for. */
void jm_measurement_advance(struct jm_measurement *measurement, const jm_intervals *intervals,
                            double until);

/* See jm_fit_follow(). */
void jm_measurement_follow(struct jm_measurement *measurement, int place, double begin, double end);

/* The time before this is settled on every channel that is still there. */
double jm_measurement_position(const struct jm_measurement *measurement);

/* Reads the fast counters, for a span that is about to end. */
void jm_measurement_mark_end(struct jm_measurement *measurement);

/* Ends the measured span at `end` for the time being. An infinite end lets it go on. */
void jm_measurement_hold(struct jm_measurement *measurement, double end);

/* Waits for these of its channels to show the time up to `end`. This alone needs no lock. */
void jm_measurement_wait(const struct jm_measurement *measurement, jm_channel_set channels,
                         double end);

/* Fills in the energies of a result that jm_session_describe() began. Sets the question's
 * functions. */
int jm_measurement_conclude(struct jm_measurement *measurement,
                            struct jm_attribution_question question, struct jm_result *result);

#endif
