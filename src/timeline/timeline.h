/*
 * What ran when. All work reaches the estimator as intervals on the paths of a tree.
 *
 * A path is a region together with the regions around it, such as "solve" inside "step". Paths of
 * one name share a key, and so share what is learned of their power. A lane is something that does
 * one thing at a time, such as a thread or a CUDA stream. The watermark is the time before which
 * all intervals have arrived. Intervals may overlap and come in any order, as long as none begins
 * before it.
 */
#ifndef JM_TIMELINE_TIMELINE_H
#define JM_TIMELINE_TIMELINE_H

#include "base/array.h"
#include "base/index.h"

/* A lane, such as a thread, had `path` as its innermost work for `fraction` of [begin, end]. */
struct jm_interval {
    double begin, end;
    double fraction; /* below 1 when the exact edges are not known */
    uint32_t path, lane;
    uint64_t left_out; /* a bit for each channel that is not charged for it */
    /*
     * How many more calls of the path were open meanwhile, on average. They get no lanes of their
     * own, since there may be thousands, and count only where lanes share out the energy.
     */
    float others;
};

typedef JM_ARRAY(struct jm_interval) jm_intervals;

/* Path 0 is the whole measured span, and a parent's number is below its children's. */
struct jm_path {
    uint32_t parent;
    uint32_t key; /* the first path of the same name, under whatever parent */
    uint64_t name;
    uint64_t left_out; /* by any interval on it or below it */
    bool has_namesake;
    /* It runs beside other work, and its level is only what it adds to that. Its key's is its own.
     */
    bool is_added;
    bool came_late; /* an interval on it or below it is lost, in whole or in part */
};

/*
 * A bit in the number of a lane, on a timeline that `has_waiting`. The lane only waits for the
 * device, which is idle meanwhile. So the interval's path is charged, but has no say in the power.
 */
#define JM_WAITING_LANE 0x80000000U

struct jm_timeline {
    JM_ARRAY(struct jm_path) paths;
    struct jm_index keys;
    jm_intervals intervals; /* those that begin before the watermark, in order of their begins */
    jm_intervals pending;
    JM_ARRAY(uint32_t) open; /* the intervals that end at the watermark */
    double begin, end;       /* of path 0 */
    double watermark;        /* every interval that begins before this has arrived */
    double forgotten;        /* intervals that end before this may be gone */
    bool has_waiting;
};

/* Free it also when these fail. */
int jm_timeline_init(struct jm_timeline *timeline, double begin);
int jm_timeline_copy(struct jm_timeline *copy, const struct jm_timeline *timeline);
void jm_timeline_free(struct jm_timeline *timeline);

static inline bool jm_timeline_is_waiting(const struct jm_timeline *timeline, uint32_t lane)
{
    return timeline->has_waiting && lane & JM_WAITING_LANE;
}

/* Adds the next path. Paths with the same `name`, unless that is 0, share a key. */
int jm_timeline_add_path(struct jm_timeline *timeline, uint32_t parent, uint64_t name);

/*
 * A call that is still running is given in pieces: one that ends at the watermark is continued by
 * one that begins there. What lies before the watermark is lost, which marks the path and gives
 * -ETIME.
 */
int jm_timeline_add(struct jm_timeline *timeline, struct jm_interval interval);

/* Marks a path, and those above it, as having lost some of an interval. */
void jm_timeline_note_late(struct jm_timeline *timeline, uint32_t path);

/* Promises that no more intervals will begin before `watermark`. */
int jm_timeline_advance(struct jm_timeline *timeline, double watermark);

/* How many of the intervals begin before `time`. */
size_t jm_timeline_count_before(const struct jm_timeline *timeline, double time);

void jm_timeline_forget(struct jm_timeline *timeline, double before);

#endif
