/*
 * Which regions were open when. Regions are the nodes of a tree: node 0 is the whole measured
 * span, and a parent's number is below its children's. A lane is one thread.
 */
#ifndef JM_ESTIMATE_TIMELINE_H
#define JM_ESTIMATE_TIMELINE_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* A lane had `node` as its innermost region for `fraction` of [begin, end]. */
struct jm_stay {
    double begin, end;
    double fraction; /* below 1 when the exact edges are not known */
    uint32_t node, lane;
};

/* The lane of a presence that stands for lanes which did not move during the slice. */
#define JM_STEADY_LANES UINT32_MAX

struct jm_presence {
    uint32_t node, lane;
    float threads; /* the mean number, over the slice */
};

/* Time in which some region was open. The presences of one lane are adjacent. */
struct jm_slice {
    double begin, end;
    size_t first;
    uint32_t count;
    bool steady;     /* no edge lies inside */
    bool concurrent; /* more than one lane was in a region */
};

struct jm_timeline {
    JM_ARRAY(uint32_t) parents;
    JM_ARRAY(struct jm_slice) slices;
    JM_ARRAY(struct jm_presence) presences;
    double begin, end;    /* of node 0 */
    double known_until;   /* stays have been added up to here */
    double forgotten_end; /* of the last slice that was forgotten */
};

/* Edges closer together than this are merged, which bounds the estimator's work. */
#define JM_FINEST_SLICE 250e-6

int jm_timeline_init(struct jm_timeline *timeline, double begin);
int jm_timeline_copy(struct jm_timeline *copy, const struct jm_timeline *timeline);
void jm_timeline_free(struct jm_timeline *timeline);

/* Adds the stays of [known_until, until]: those of one lane adjacent, in order of their begins. */
int jm_timeline_add(struct jm_timeline *timeline, const struct jm_stay *stays, size_t count,
                    double until);

/* The index of the first slice that ends after `time`. */
size_t jm_timeline_search(const struct jm_timeline *timeline, double time);

void jm_timeline_forget(struct jm_timeline *timeline, double before);

#endif
