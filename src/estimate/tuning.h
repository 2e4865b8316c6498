/* Every value that tunes the fit, with its reason. docs/estimator.md has the equations. */
#ifndef JM_ESTIMATE_TUNING_H
#define JM_ESTIMATE_TUNING_H

/* A term is a kind of variation. Each has one variance, which is learned from the readings. */
enum jm_term {
    /* Errors of the readings. */
    JM_NOISE,
    JM_AVERAGED_NOISE,
    JM_SECOND_NOISE,
    JM_TIMING,
    JM_KNOWN_ERROR,
    /* Effects: power that is local in time. */
    JM_CALL,
    JM_WANDER,
    JM_OUTLIER,
    JM_ROUGHNESS,
    JM_FAST_LOAD,
    JM_SLOW_LOAD,
    JM_FAST_GAIN,
    JM_SLOW_GAIN,
    /* Columns that last for one epoch. */
    JM_DRIFT_LOAD,
    JM_DRIFT_GAIN,
    JM_PHASE,
    JM_DRIFT_KEY,
    /* Columns that last for the run. */
    JM_COMMON,
    JM_SHORT_PAUSE,
    JM_FAMILY,
    JM_KEY,
    JM_PATH,
    JM_EDGE,
    JM_LENGTH,
    JM_SIZE,
    JM_STEP,
    JM_CORRECTION,
    JM_TERMS
};

/* Standard deviations, in the unit that each term's comment gives. */
struct jm_prior {
    double usual;
    double weight; /* how many observations `usual` counts for; 0 if the term is not learned */
    double least, most;
    double start; /* high, since learning lowers a variance more surely than it raises one */
};

extern const struct jm_prior jm_priors[JM_TERMS];

enum {
    /* Updates that are fitted together. */
    JM_EPOCH_UPDATES = 2048,
    /* The first epoch must be long enough to show the filter, and short enough to search well. */
    JM_FIRST_EPOCH_UPDATES = 704,
    /* The search is repeated when the readings move this many times as much as they did in it. */
    JM_VARIATION_WORTH_A_SEARCH = 5,
    /* An epoch also ends at this many intervals, which take 40 bytes each. */
    JM_EPOCH_INTERVALS = 1 << 20,
    /* Updates borrowed on each side of an epoch, beyond those that the filter remembers. */
    JM_MARGIN_UPDATES = 12,
    JM_MOST_MARGIN_UPDATES = 128,
    /* Fewer updates without an edge are not worth ending an epoch for. */
    JM_LEAST_QUIET_UPDATES = 96,
    /*
     * A part-time reading sees about a quarter of the time, so cells tell the seen from the unseen.
     */
    JM_CELLS_PER_UPDATE = 4,
    /* Half-widths of the hats, in cells. Longer ones would widen the band, and are columns. */
    JM_FAST_HAT = 4,
    JM_SLOW_HAT = 16,
    /* For the same reason, a long call's effect starts afresh after this many cells. */
    JM_CALL_CELLS = 32,
    /* Edges in this many updates in a row are a loop, and none in this many a rest from it. */
    JM_LOOP_UPDATES = 8,
    JM_REST_UPDATES = 4,
    /* A device raises its clocks in a loop's first updates, and lowers them after its last. */
    JM_TRANSITION_UPDATES = 3,
    JM_UPDATES_PER_KNOT = 48,
    JM_MOST_KNOTS = 12,
    /* The largest keys of an epoch, whose power may drift on its own. */
    JM_DRIFTING_KEYS = 8,
    /* Solving costs the cube of the columns: 0.1 s for this many. */
    JM_MOST_COLUMNS = 1100,
    /* While they are this few, even a key that is called once gets a column. */
    JM_CHEAP_COLUMNS = 300,
    JM_CALLS_WORTH_A_COLUMN = 3,
    /* The keys of an epoch whose calls' starts and ends get levels, and how many on each side. */
    JM_SHAPED_KEYS = 12,
    JM_EDGE_SCALES = 5,
    /*
     * A large step inside a call would pull the delay until it lay on a zone's boundary. So
     * the zones of a few such keys are each split into this many.
     */
    JM_REFINEMENT = 4,
    JM_REFINED_KEYS = 6,
    JM_CALLS_WORTH_A_SHAPE = 8,
    /* Accounts that later readings can still correct. Each takes 8 bytes for each column. */
    JM_MOST_TRACKED = 2048,
    JM_MOST_HYPOTHESES = 4,
    /* Random probes of the columns' covariance while learning (learn.c). This many err by 9 %. */
    JM_PROBES = 64,
    JM_MOST_PASSES = 24,
};

struct jm_tuning {
    double finest_slice;
    double seconds_per_lane;
    double extrapolated_updates;
    double board_lag, board_lag_sigma;
    double second_gain_sigma;
    double outlier_threshold, untimed_outlier_price;
    double far_from_edges, whole_update, in_transition;
    double past_freedom;
    double settled_nats;
    double least_log_weight, hopeless_nats;
    double most_unmarked, other_form_nats;
    double pass_budget;
    double drifting_part, knots_per_phase;
    double sized_part;
    double large_step, large_step_extra, most_overrun;
    double reading_noise;
    double fitted_filter_error, guessed_filter_error;
    double misfit_error;
    double unmarked_error, unusual_unmarked, unmarked_bias;
    double locked_error, locked_from;
    double linearised;
    double few_updates;
    double long_tails, long_tails_from;
};

extern const struct jm_tuning jm_tuning;

#endif
