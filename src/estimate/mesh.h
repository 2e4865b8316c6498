/*
 * An epoch's time, cut up for the fit.
 *
 * A cell is a quarter of the time between two updates. An element is all the time in one cell
 * during which the same things ran, and has one power. A slice says when that was: the slices
 * tile the epoch, and each has one or more parts that belong to elements.
 */
#ifndef JM_ESTIMATE_MESH_H
#define JM_ESTIMATE_MESH_H

#include "base/arena.h"
#include "estimate/epoch.h"

/* The first activities stand for time in no region. The first of them is also path 0. */
enum {
    JM_IDLE,   /* long stretches */
    JM_PAUSE,  /* short ones, in which a device has no time to settle */
    JM_BEFORE, /* the measured span */
    JM_AFTER,
    JM_CROWD, /* no time, but each lane beyond the first: powers do not simply add */
    JM_SPECIAL_ACTIVITIES
};

/* A path that occurs in the epoch, or above one that does. Parents come first. */
struct jm_mesh_activity {
    uint32_t path, parent;
    uint32_t key; /* the activity of its key */
    uint32_t calls, long_calls, children;
    double seconds;                   /* its own */
    double key_seconds, long_seconds; /* of a key, over all its paths */
    struct jm_zones zones;
    uint32_t length_column; /* if it has zones */
    uint32_t level;         /* followed by one for each zone */
    int32_t column;         /* of its key, or -1 */
};

/* A level's power is its parent's plus its column. Level 0 is the base. */
struct jm_level {
    uint32_t parent, column;
};

struct jm_cell {
    double begin, end;
    uint32_t step; /* its place among the cells, if none had been cut at a boundary */
    uint32_t first_slice, first_element;
    double reading; /* watts, as the next update has them */
    bool charged;
    bool near_edge; /* within a cell's length */
};

struct jm_slice {
    double begin;
    uint32_t first_part;
};

struct jm_part {
    uint32_t element;
    float fraction;
};

struct jm_element {
    uint32_t cell;
    uint32_t call; /* plus 1, if it lies in a call that is longer than a cell */
    uint32_t first_member, members;
    uint32_t last_part; /* plus 1 */
    float overrun;      /* by which that call is longer than its key's usual one, relative */
    double seconds;
    double call_squares; /* the sum over its short calls of (time here) x (length) */
};

/* Something that ran during an element. Those of one lane are adjacent. */
struct jm_member {
    uint32_t activity, level, lane;
    float weight; /* the part of the element's time */
};

/* What an account gets of an element, as parts of its time. */
struct jm_claim {
    uint32_t element;
    float parts[2]; /* by enum jm_account_kind */
    float others;   /* of the inclusive part, what falls to other lanes */
};

struct jm_mesh {
    const struct jm_epoch *epoch;
    struct jm_arena arena;
    JM_ARRAY(struct jm_mesh_activity) activities;
    size_t first_interval, end_interval; /* of the timeline: those that may touch the mesh */

    JM_ARRAY(struct jm_level) levels;
    JM_ARRAY(uint32_t) used_columns;
    size_t knots;
    uint32_t drift_columns[JM_MOST_KNOTS][3]; /* load, gain and phase */

    /* The cells and the slices end with one that only marks the end. */
    JM_ARRAY(struct jm_cell) cells;
    JM_ARRAY(struct jm_slice) slices;
    JM_ARRAY(struct jm_part) parts;
    JM_ARRAY(struct jm_element) elements;
    JM_ARRAY(struct jm_member) members;
    bool *in_transition;      /* for each update: whether it lies between a loop and a rest */
    JM_ARRAY(uint32_t) calls; /* the first element of each */

    /* For each activity and then each watch, its claims in order of time. */
    struct jm_claim *claims;
    size_t *first_claim;
};

/* Free it also when this fails. A quiet epoch gets one cell, and no levels. */
int jm_mesh_build(struct jm_mesh *mesh, const struct jm_epoch *epoch);
void jm_mesh_free(struct jm_mesh *mesh);

/* The steps of jm_mesh_build(), each in the file of that name. */
int jm_mesh_choose_levels(struct jm_mesh *mesh);
int jm_mesh_sweep(struct jm_mesh *mesh);
int jm_mesh_list_claims(struct jm_mesh *mesh);

/* Splits the zones in which these values of the columns show large steps. Says whether it did. */
bool jm_mesh_refine_zones(const struct jm_mesh *mesh, const double *mean);

static inline size_t jm_mesh_cells(const struct jm_mesh *mesh)
{
    return mesh->cells.count - 1;
}

/* The activity of an interval's path, or 0 if the interval is not part of this mesh. */
static inline uint32_t jm_mesh_activity_of(const struct jm_mesh *mesh,
                                           const struct jm_interval *interval)
{
    if (interval->end <= mesh->cells.at[0].begin ||
        interval->left_out & mesh->epoch->options->channel_bit)
        return 0;
    return mesh->epoch->ledger->paths.at[interval->path].activity;
}

#endif
