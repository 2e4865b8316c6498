/* A run on simulated time: a workload of known power, a sensor, the real pacer and estimator. */
#ifndef SIM_TRIAL_H
#define SIM_TRIAL_H

#include "estimate/fit.h"
#include "estimate/groups.h"
#include "sim/sensor.h"
#include "stats/interval.h"

struct jm_attribution;

struct sim_trial {
    struct sim_card card;
    struct jm_model model;
    enum jm_reading_kind kinds[JM_MAX_READOUTS];
    double poll_jitter; /* mean lateness of a poll */
    double drain;       /* how often the timeline is brought up to date */
    bool snapshots;     /* tell the estimator only each region's time per drain, not its edges */
    bool marks_end;     /* tell it where the span ends, as a report does and a meter does not */
    size_t epoch_updates;
    uint64_t random;

    /* Faults of the polling. */
    double log_interval; /* polls come this often, as a logger's do, and not from the pacer */
    double call_seconds; /* a call takes from this long to twice as long, and reads at any moment */
    double stall_chance; /* of a call's taking 300 ms */
    double starved;      /* the mean time for which one poll in five is held up */
    double cache_period; /* a daemon reads the sensor about this often, and the polls read that */

    /* What the fit does not assume. Relative, unless stated. */
    double call_spread, ramp, drift, roughness;
    double warming;       /* what all power gains, with a time constant of 15 s */
    double cap_watts;     /* the device slows down when its mean over 50 ms passes this */
    double foreign_watts; /* another program, on and off about every second */

    /* For work that is more than intervals. Both may be NULL. The second replaces the results. */
    void (*before_feed)(struct sim_trial *trial, struct jm_attribution *attribution, double until);
    void (*conclude)(struct sim_trial *trial, struct jm_attribution *attribution);

    double now;
    struct sim_trace *trace;
    jm_intervals intervals;
    JM_ARRAY(uint32_t) parents;
    JM_ARRAY(uint64_t) names; /* of the first paths, where some share a key */
    double recent_watts, wander, foreign_until;
    bool foreign_on;

    /* Results, per path. The plain method subtracts or integrates the same polls. */
    struct jm_estimate estimate;
    double end; /* of the work */
    double *truth, *plain;
    struct jm_path_group groups[JM_MOST_GROUPS];
    size_t group_count;
    double fit_seconds, last_fit_seconds; /* of CPU time: on the way, and for the answer */
    size_t polls, most_intervals;
};

/* Reads the card as the library would, with `paths` regions under the root. */
void sim_trial_init(struct sim_trial *trial, const char *card, uint32_t paths, uint64_t seed);
void sim_trial_free(struct sim_trial *trial);

/* Gives the estimator this reading alone. */
void sim_trial_read_only(struct sim_trial *trial, enum jm_reading_kind kind);

/* Draws some of every nuisance, and makes the sensor differ from its model by up to 30 %. */
void sim_trial_disturb(struct sim_trial *trial);

/* The faults that real devices always have: those of the board, the chip and the sensor. */
void sim_trial_make_real(struct sim_trial *trial);

/* A call whose last `dip_seconds` draw `dip_watts`. */
void sim_trial_work_and_dip(struct sim_trial *trial, uint32_t path, double seconds, double watts,
                            double dip_seconds, double dip_watts);

/* Spends time in a region, or in none for path 0. */
void sim_trial_work(struct sim_trial *trial, uint32_t path, double seconds, double watts);

/* Regions 1 and 2 in turn, of exponentially distributed lengths. */
void sim_trial_alternate(struct sim_trial *trial, double seconds, double mean_length,
                         double first_watts, double second_watts);

/* Idles until the sensor has settled, and fills in the results. The last call is followed call 0.
 */
void sim_trial_run(struct sim_trial *trial);

/* (estimate - truth) / truth. */
double sim_trial_error(const struct sim_trial *trial, uint32_t path);
bool sim_trial_holds(const struct sim_trial *trial, uint32_t path);

#endif
