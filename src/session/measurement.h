/*
 * A measurement is one span of time being measured on some of a session's channels: a program's
 * regions, a meter or a benchmark. It joins the sampler to an attribution, with a poll reader for
 * each channel. Its owner does the locking.
 */
#ifndef JM_SESSION_MEASUREMENT_H
#define JM_SESSION_MEASUREMENT_H

#include "attribute/attribution.h"
#include "session/session.h"

struct jm_measurement;

/* Seconds of earlier polls: enough to find the update grid, and to cover the sensor's averaging. */
#define JM_LEAD_IN 1.5

struct jm_measurement_options {
    jm_channel_set channels; /* the parts that may have to stand in for them are measured too */

    double begin;    /* 0 for now. An earlier time must be among the polls that the feeds keep */
    double holdback; /* this many seconds stay unsettled, so that the span can still end in them */
    bool is_experiment;  /* it warms the device up itself, so earlier polls are left out */
    bool polls_at_edges; /* its owner reads the fast counters itself, so they need no dense polls */
    bool keeps_history;
    bool divides_power; /* see struct jm_fit_options for these two */
    size_t epoch_updates;
    struct jm_recorder *recorder; /* may be NULL */
    struct jm_fit_sink sink;      /* gets the settled pieces, if there is no history or recorder */
};

/* It takes in the polls of the JM_LEAD_IN seconds before its begin. */
int jm_measurement_new(struct jm_measurement **measurement, struct jm_session *session,
                       const struct jm_measurement_options *options);
void jm_measurement_free(struct jm_measurement *measurement);

const struct jm_timeline *jm_measurement_timeline(const struct jm_measurement *measurement);

jm_channel_set jm_measurement_channels(const struct jm_measurement *measurement);

/* See jm_attribution.kernels. */
void jm_measurement_follow_kernels(struct jm_measurement *measurement, struct jm_kernels *kernels);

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

/* The time up to which all its channels have shown the work. */
double jm_measurement_shown_until(const struct jm_measurement *measurement);

/*
 * Ends the measurement of one of the machine's channels at `until`, and gives the fit's own answer,
 * for a caller that has the channel's diagnosis from elsewhere. -ENODEV if it is not measured.
 * Free the estimate also on failure.
 */
int jm_measurement_finish(struct jm_measurement *measurement, size_t channel, double until,
                          struct jm_estimate *estimate);

/*
 * Fills in the energies of a result that jm_session_describe() began. The question's `arg`, `count`
 * and `judge` are set here.
 */
int jm_measurement_conclude(struct jm_measurement *measurement,
                            struct jm_attribution_question question, struct jm_result *result);

#endif
