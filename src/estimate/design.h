/*
 * The linear model of one epoch, under one candidate's parameters:
 *
 *     observed = X columns + Z effects,     effects ~ N(0, D),     covariance C = Z D Z'.
 *
 * There is a row for each update. The columns are the unknowns that the ledger keeps. The effects
 * are random effects that are local in time, and the readings' own errors are among them. Each
 * touches only a few rows, so the covariance is banded.
 *
 * An effect's variance is a sum of components, each of one term (tuning.h). A group is the
 * components that share one excess (ledger.h): a column, the calls of one key, or the outliers of
 * one update.
 */
#ifndef JM_ESTIMATE_DESIGN_H
#define JM_ESTIMATE_DESIGN_H

#include "estimate/hats.h"
#include "estimate/mesh.h"

/* A candidate is a hypothesis while an epoch is revising it. */
struct jm_candidate {
    const struct jm_hypothesis *past;
    struct jm_parameters parameters;
    double *mean;   /* of the columns */
    double *excess; /* of each group's variance over its term's: the columns', then the updates' */
    bool *rising;   /* for each update: whether its outlier is more power, or less */
    struct jm_squares squares[JM_TERMS];
    double penalty;  /* -2 log prior of the updates' excesses */
    double evidence; /* the log marginal likelihood of all the epochs so far */
};

/* A column of Z, which is zero outside [first, first + count). */
struct jm_effect {
    uint32_t first, count;
    size_t start; /* of its values */
    double variance;
};

/* One term's part of an effect's variance. */
struct jm_component {
    uint32_t effect, group;
    enum jm_term term;
    float variance;
};

struct jm_entry {
    uint32_t column;
    double value;
};

/* What is known of each row under the present filters. */
struct jm_design_row {
    struct jm_observation observation; /* with the jitter that was learned */
    size_t first_slice, last_slice;    /* of the time that it sees */
    uint32_t first_cell, end_cell;
    uint32_t previous, next; /* in its readout; itself if there is none */
    double kept;             /* see jm_response_kept() */
    double unknown;          /* variance, from the time before the mesh */
    double predicted;        /* from the levels alone, less the offset */
    double timing;           /* variance, for each squared second of error in its time */
    double slopes[JM_CORRECTIONS];
    size_t first_entry;
};

/* A sum of elements, as weights on the columns. */
struct jm_column_sum {
    double *of_level, *of_column;
    uint32_t *levels, *columns;
    bool *has_level, *has_column;
    size_t level_count, column_count;
};

struct jm_design {
    const struct jm_mesh *mesh;
    const struct jm_epoch *epoch;
    const struct jm_ledger *ledger;
    struct jm_arena arena;
    size_t rows, columns, updates, groups;

    struct jm_filter filters[2];
    double *level_watts, *element_watts, *slice_watts; /* less the offset, and without drift */
    double least_watts, most_watts;
    bool *rising;              /* as the candidate had it */
    struct jm_design_row *row; /* and one more, to end the entries */
    double *observed;
    JM_ARRAY(struct jm_entry) entries; /* of X: row by row, in the order of the columns */
    struct jm_column_sum sum;

    /* The elements', then the calls', the hats' of each term, and the rows'. */
    struct jm_effect *effects;
    size_t first_call, first_hat[JM_HAT_TERMS], first_error, effect_count;
    struct jm_effect *cell_rows; /* the rows that see each cell */
    JM_ARRAY(double) values;
    JM_ARRAY(struct jm_component) components;
    double *group_size;   /* about how many rows see each group */
    uint32_t *group_seen; /* scratch */
    uint32_t *first_in_band;
    double *scratch;
    struct jm_matrix covariance; /* its Cholesky factor */
    double log_determinant;
};

/* Free it also when this fails. */
int jm_design_init(struct jm_design *design, const struct jm_mesh *mesh);
void jm_design_free(struct jm_design *design);

/*
 * Works out each row's response to the elements, which gives X and the elements' effects. Without
 * `wants_slopes`, the corrections' columns of X are 0.
 */
int jm_design_set_responses(struct jm_design *design, const struct jm_candidate *candidate,
                            bool wants_slopes);

/*
 * X has each row's derivatives by the corrections for the levels alone. This finds what the effects
 * add to them, given each element's whole `watts`. `slopes` must be all zero. It overwrites
 * `slice_watts`.
 */
void jm_design_find_effects_slopes(struct jm_design *design, const struct jm_candidate *candidate,
                                   const double *watts, double (*slopes)[JM_SECOND_GAIN]);

/* Adds `weight` times an element's power to the design's `sum`. */
void jm_column_sum_add(struct jm_design *design, size_t element, double weight);
/*
 * Adds the joules by which an activity's lanes in an element exceed the mean of all its lanes. With
 * an equal part of the element's power, that makes their own power and an equal part of the base,
 * whatever the base is. It sums to zero over the activities.
 */
void jm_column_sum_add_contrast(struct jm_design *design, size_t element, uint32_t activity);
/*
 * Turns the sum's levels into weights on its listed columns. The caller must then zero those
 * weights, and `column_count`.
 */
void jm_column_sum_finish(struct jm_design *design);

/* The watts of each level, for these values of the columns. */
void jm_design_levels(const struct jm_design *design, const double *columns, double *levels);

/* An element's watts above the offset, with drift. `levels` are from jm_design_levels(). */
double jm_design_element(const struct jm_design *design, size_t element, const double *columns,
                         const double *levels);

/* Each of two knots has the load, the gain and the keys, and the call's length is one more. */
enum { JM_MOST_DRIFTS = 2 * (2 + JM_DRIFTING_KEYS) + 1 };

/*
 * Lists the columns that add to an element's watts besides its levels: those of drift, and of its
 * call's length. Returns how many.
 */
size_t jm_design_drifts(const struct jm_design *design, size_t element,
                        struct jm_entry drifts[JM_MOST_DRIFTS]);

static inline const double *jm_effect_values(const struct jm_design *design, size_t effect)
{
    return &design->values.at[design->effects[effect].start];
}

/* An element's power by its level, within what the device has been seen to draw. */
static inline double jm_design_watts(const struct jm_design *design, size_t element)
{
    double watts = design->ledger->offset + design->element_watts[element];
    return watts < design->least_watts  ? design->least_watts
           : watts > design->most_watts ? design->most_watts
                                        : watts;
}

#endif
