/*
 * The mesh is an epoch's time, cut up for the fit.
 *
 * An activity is something that can be going on: a path that occurs in the epoch, or a kind of time
 * outside every region. An edge is a moment at which the activity changes. A level is a power that
 * the columns add up to, and each activity has one.
 *
 * A cell is a quarter of the time between two updates. An element is all the time in one cell
 * during which the same activities ran, and has one power; those activities are its members. Slices
 * say when that was: they tile the epoch, and each has one or more parts that belong to elements. A
 * portion is the part of an element's time that an account gets.
 */
#ifndef JM_ESTIMATE_MESH_H
#define JM_ESTIMATE_MESH_H

#include "base/arena.h"
#include "estimate/epoch.h"

/* The first activities are not paths. JM_IDLE also holds the accounts of path 0, the whole span. */
enum {
    JM_IDLE,   /* in no region, for longer than an update */
    JM_PAUSE,  /* the same for less, so that the device has no time to settle */
    JM_BEFORE, /* before the measured span */
    JM_AFTER,
    JM_EXTRA_LANES, /* each lane beyond the first, since powers do not simply add */
    JM_SPECIAL_ACTIVITIES
};

/* A knot has a column for each term from JM_DRIFT_LOAD on, and of the last, one for each key. */
enum {
    JM_FIRST_KEY_DRIFT = JM_DRIFT_KEY - JM_DRIFT_LOAD,
    JM_KNOT_COLUMNS = JM_FIRST_KEY_DRIFT + JM_DRIFTING_KEYS
};

/* A path that occurs in the epoch, or above one that does. Parents come first. */
struct jm_mesh_activity {
    uint32_t path, parent;
    uint32_t key; /* the activity of its key */
    uint32_t calls, long_calls, children;
    bool waits;                       /* it is charged for idle time */
    double seconds;                   /* its own */
    double key_seconds, long_seconds; /* of a key, over all its paths */
    double size_squares;  /* of a key: the sum of its calls' seconds times their squared size */
    uint32_t size_column; /* of its key, or 0 */
    struct jm_zones zones;
    uint32_t length_column; /* if it has zones */
    uint32_t drift;         /* which of a knot's columns is its key's drift; 0 for none */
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
    bool charged;   /* it is in the measured span, and not in a margin */
    bool near_edge; /* an edge lies within a cell's length */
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
    uint32_t owner; /* the activity that is charged: another only where a lane waits */
    float weight;   /* the part of the element's time */
    float others;   /* see struct jm_interval */
    float size;     /* its calls' mean (sizes.h); 0 if its key has no column for that */
};

/* What an account gets of an element, as parts of its time. */
struct jm_portion {
    uint32_t element;
    float parts[2]; /* by enum jm_account_kind */
    float others;   /* of the time in which any of its lanes ran, what falls to other lanes */
};

struct jm_mesh {
    const struct jm_epoch *epoch;
    struct jm_arena arena;
    JM_ARRAY(struct jm_mesh_activity) activities;
    size_t first_interval, end_interval; /* of the timeline: those that may touch the mesh */
    float *sizes;                        /* of those intervals; NULL if they are not calls */

    JM_ARRAY(struct jm_level) levels;
    JM_ARRAY(uint32_t) used_columns;
    size_t knots; /* evenly spaced times, between which slow drift is linear */
    size_t drifting_keys;
    uint32_t drift_columns[JM_MOST_KNOTS][JM_KNOT_COLUMNS];

    /* The cells and the slices end with one that only marks the end. */
    JM_ARRAY(struct jm_cell) cells;
    JM_ARRAY(struct jm_slice) slices;
    JM_ARRAY(struct jm_part) parts;
    JM_ARRAY(struct jm_element) elements;
    JM_ARRAY(struct jm_member) members;
    bool *near_edge;          /* for each update: whether any of its cells is */
    bool *in_transition;      /* for each update: whether a loop starts or stops in it */
    JM_ARRAY(uint32_t) calls; /* the first element of each */

    /* For each activity and then each followed call, its portions in order of time. */
    struct jm_portion *portions;
    size_t *first_portion;
};

static inline size_t jm_mesh_cells(const struct jm_mesh *mesh)
{
    return mesh->cells.count - 1;
}

/* The number of the update, counted from the start of the mesh, in whose time a cell lies. */
static inline uint32_t jm_cell_update(const struct jm_cell *cell)
{
    return cell->step / JM_CELLS_PER_UPDATE;
}

static inline uint32_t jm_element_update(const struct jm_mesh *mesh, size_t element)
{
    return jm_cell_update(&mesh->cells.at[mesh->elements.at[element].cell]);
}

static inline const struct jm_member *jm_element_members(const struct jm_mesh *mesh, size_t element)
{
    return &mesh->members.at[mesh->elements.at[element].first_member];
}

/* The activity of its first member, which is its only one unless lanes overlap. */
static inline uint32_t jm_element_activity(const struct jm_mesh *mesh, size_t element)
{
    return jm_element_members(mesh, element)->activity;
}

/* Whether an interval is on a path, is charged to this channel, and has not ended before the mesh.
 */
static inline uint32_t jm_size_column(const struct jm_mesh *mesh, const struct jm_member *member)
{
    return mesh->activities.at[member->activity].size_column;
}

static inline bool jm_mesh_includes(const struct jm_mesh *mesh, const struct jm_interval *interval)
{
    return interval->path > 0 && interval->end > mesh->cells.at[0].begin &&
           !(interval->left_out & mesh->epoch->options->channel_bit);
}

#endif
