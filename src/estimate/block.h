/*
 * One block: a few dozen updates, and the regions that ran meanwhile.
 *
 * Power is a level for each slot, plus variation that is a sum of basis functions with Gaussian
 * coefficients. Readings are that power seen through the sensor's filter, plus noise. A block is
 * laid out, solved, and then charged to the ledger. docs/accuracy.md gives the reasons.
 */
#ifndef JM_ESTIMATE_BLOCK_H
#define JM_ESTIMATE_BLOCK_H

#include "estimate/fit.h"
#include "estimate/ledger.h"
#include "estimate/response.h"

/* Of one stream, margins included. */
enum { JM_MAX_BLOCK_UPDATES = 256 };

/* Relative, per update. A counter's own errors cannot be told from changes of power. */
#define JM_COUNTER_NOISE 0.003

/* A part of a slice, or of the idle time between slices, that lies within one bin. */
struct jm_cell {
    double begin, end;
    const struct jm_presence *presences;
    uint32_t count, bin;
    float busy; /* the fraction in which any lane was in a region */
    uint8_t idle_slot;
    bool steady, concurrent;
};

/* A stretch without edges that is long enough to have a power of its own. */
struct jm_visit {
    double begin, end;
    size_t slot;
    size_t first_bin, end_bin;
};

struct jm_block_node {
    uint32_t node, parent; /* the parent's index in the block */
    size_t slot;
    double seconds;                      /* innermost, in the whole block */
    double own_seconds, subtree_seconds; /* thread time in the part that is charged */
};

struct jm_basis {
    uint32_t group;
    uint32_t slot; /* JM_SLOTS, or the slot whose whole level this shifts */
    uint32_t first_bin, bins, first_row, rows;
    size_t shape_at, response_at; /* in block->values */
    uint8_t habit_slot, harmonic; /* of the shape that a slot's calls share; else 0 */
    bool never_stands_out;
    double weight; /* of the group's variance */
    double excess; /* above 1 for an outlier, such as a step of unmarked load */
    double variance;
};

/* The design has one more column than there are slots: the time before the block. */
enum { JM_COLUMN_EARLIER = JM_SLOTS, JM_COLUMNS };

struct jm_block {
    struct jm_ledger *ledger;
    const struct jm_timeline *timeline;
    const struct jm_fit_sink *sink;

    /* Given. */
    double from, until;                              /* the time to charge */
    double counter_from, counter_to, counter_joules; /* what a counter saw; NaN without one */
    double counter_value;                            /* at counter_to */
    double spacing, max_watts;
    bool shuffled;
    struct jm_filter filters[JM_MAX_STREAMS]; /* the model's, with the measured period */
    bool has_stream[JM_MAX_STREAMS];
    double phase_sigma[JM_MAX_STREAMS];
    struct jm_observation *observations;
    size_t rows, first_new_row, end_new_row; /* other rows are new in a neighbouring block */
    bool quiet; /* may be summed without a fit; cleared if the layout finds an edge */

    /* Laid out. */
    double begin, end;
    double scale; /* watts: the highest reading */
    JM_ARRAY(struct jm_block_node) nodes;
    JM_ARRAY(struct jm_cell) cells;
    JM_ARRAY(struct jm_visit) visits;
    JM_ARRAY(double) bin_edges;
    JM_ARRAY(struct jm_pulse) pulses;
    size_t bins;

    bool repeats;   /* there are edges enough for the work to have a rhythm */
    double blurred; /* the fraction of the time that is known only from snapshots */

    bool blind; /* its readings cannot say how the sensor differs from its model */

    struct jm_calls *calls; /* per slot */

    bool uses_slot[JM_SLOTS];

    /* Solved. Matrices over slots or bins hold one column of `rows` after another. */
    JM_ARRAY(struct jm_basis) bases;
    JM_ARRAY(double) values; /* the shapes of the bases, then their responses */
    size_t shape_values;
    struct jm_pulse *bin_pulses, *habit_pulses;
    double *bin_response, *habit_response;
    double group_variance[JM_GROUPS];
    struct jm_evidence evidence[JM_GROUPS];
    double *design, *readings; /* whitened in the end */
    double *factor;            /* Cholesky factor of the variation's and the noise's covariance */
    struct jm_posterior posterior;
    double *bin_watts;           /* the variation that was found */
    double slot_watts[JM_SLOTS]; /* the levels in this block */
    double *unseen_variance;     /* per bin and second, of what passes between glimpses; or NULL */
    double *duties[JM_SLOTS];    /* per bin, for each slot whose rhythm is in doubt */
    double seen_over_duty[JM_SLOTS];

    JM_ARRAY(void *) allocations;
};

/* gather.c */

/* A channel's polls that are still needed. */
struct jm_readings {
    struct jm_model model;
    jm_runs runs[JM_MAX_STREAMS];
    bool after_break; /* the time before the first run was missed */
};

enum jm_gathered { JM_NO_BLOCK, JM_FULL_BLOCK, JM_LAST_BLOCK };

/*
 * Fills in what a block is given, from the ledger's position on. With `finish` it takes all that
 * is left up to `limit`. Returns a jm_gathered or an error.
 */
int jm_block_gather(struct jm_block *block, const struct jm_readings *readings, double limit,
                    bool finish);

/* How far a block may reach on either side of the ledger's position. */
double jm_block_seconds(const struct jm_ledger *ledger, const struct jm_model *model);

/* layout.c */

int jm_block_lay_out(struct jm_block *block);

/* Zeroed memory that lasts until jm_block_free(). */
void *jm_block_allocate(struct jm_block *block, size_t count, size_t size);
void jm_block_free(struct jm_block *block);

static inline struct jm_block_node *jm_block_node(const struct jm_block *block, uint32_t node)
{
    return &block->nodes.at[block->ledger->nodes.at[node].index];
}

static inline bool jm_cell_within(const struct jm_cell *cell, double from, double until)
{
    return cell->begin >= from && cell->end <= until;
}

/* Where a row lies in the block, from -1 to 1. */
static inline double jm_block_across(const struct jm_block *block, size_t row)
{
    return 2 * (block->observations[row].end - block->begin) / (block->end - block->begin) - 1;
}

/* shapes.c */

#define JM_LEAST_STRETCH (-0.8)
#define JM_MOST_STRETCH 3.0

/* A variant of the model's filter, and the log of its prior odds. False if there is none. */
bool jm_filter_shape(const struct jm_filter *model, int shape, struct jm_filter *filter,
                     double *log_odds);
/* The likeliest variant that takes no mean of updates. */
int jm_filter_unaveraged(const struct jm_filter *model);
struct jm_filter jm_filter_shaped(const struct jm_filter *model, int shape);

/* How far a sensor may be from its model, before any reading is seen. */
double jm_filter_delay_sigma(const struct jm_filter *filter);
double jm_filter_stretch_sigma(const struct jm_filter *filter);

/* The filter with a measured period, which may be 0 for none. */
struct jm_filter jm_filter_with_period(struct jm_filter filter, double period);
struct jm_filter jm_filter_corrected(struct jm_filter filter, double delay, double stretch);

/* variation.c */

/* Lists the bases, and then, for each set of filters, what the sensor sees of them. */
int jm_variation_list(struct jm_block *block);
int jm_variation_respond(struct jm_block *block, const struct jm_filter *filters);

/* Returns the variances to their first guesses. */
void jm_variation_restart(struct jm_block *block);
void jm_variation_add_covariance(const struct jm_block *block, double *covariance);

/* One step towards the likeliest variances, given covariance^-1 and covariance^-1 residuals. */
void jm_variation_learn(struct jm_block *block, const double *inverse, const double *pull,
                        bool allow_outliers);

/* Widens the variances for how little is known of them, and hands the evidence to the ledger. */
void jm_variation_conclude(struct jm_block *block);

/* habit.c */

enum { JM_HABIT_PARTS = 12, JM_HABIT_HARMONICS = 4 };

bool jm_habit_is_possible(const struct jm_block *block, size_t slot);
/* Adds a harmonic's mean in each bin to `shape`. */
void jm_habit_draw(const struct jm_block *block, size_t slot, int harmonic, double *shape);
/* Works out what the sensor sees of each part of a slot's calls, for jm_habit_respond(). */
int jm_habit_see_parts(struct jm_block *block, const struct jm_filter *filters, size_t slot);
void jm_habit_respond(const struct jm_block *block, int harmonic, double *column);

/* solve.c */

int jm_block_solve(struct jm_block *block);

/* How far a slot's level may be from the base, before any reading is seen. */
double jm_block_level_sigma(const struct jm_block *block);

/* glimpses.c */

/* The part of the time that the primary stream does not see, or 0 if it sees most of it. */
double jm_block_unseen(const struct jm_block *block);

/* The middle of the time that a row saw last. */
double jm_block_glimpse_time(const struct jm_block *block, size_t row);

/* After the fit: sets `unseen_variance`. */
int jm_block_doubt_unseen(struct jm_block *block);

/* ambiguity.c */

/* Before the fit: finds the slots that keep a strict beat. */
int jm_block_find_rhythms(struct jm_block *block);

/* After it: `delay` is the correction that the fit has found. */
int jm_block_note_ambiguity(struct jm_block *block, double delay);

struct jm_target;

/* The joules of doubt that this leaves in a target. */
double jm_target_ambiguity(const struct jm_target *target, const struct jm_block *block);

/* target.c */

/* The time whose energy is wanted. */
struct jm_target {
    double *bin_seconds;
    double slot_seconds[JM_SLOTS]; /* [JM_SLOT_BASE] is its length */
    double doubt, others_share;    /* joules */
    double onset_watts;
};

/* Adds all that goes on in `seconds` of a cell. */
void jm_target_add_cell(struct jm_target *target, const struct jm_block *block,
                        const struct jm_cell *cell, double seconds);

/* The target's energy. `slopes` is room for the account's. `scratch` holds a column. */
struct jm_account jm_target_account(const struct jm_target *target, const struct jm_block *block,
                                    double *slopes, double *scratch);

double jm_cell_watts(const struct jm_block *block, const struct jm_cell *cell);

/* Sends the reconstructed power to the block's sink. */
int jm_block_reconstruct(struct jm_block *block);

/* charge.c and quiet.c */

int jm_block_charge(struct jm_block *block);
void jm_block_charge_quiet(struct jm_block *block);

#endif
