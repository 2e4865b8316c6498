/* What a result keeps of the course of time: thinned curves, and single calls if asked for. */
#ifndef JM_RESULT_HISTORY_H
#define JM_RESULT_HISTORY_H

#include "result/curve.h"

/* At 24 bytes a call, these take 2.4 MB and 240 MB. */
enum { JM_USUAL_CALLS = 100000, JM_MOST_CALLS = 10000000 };

/* More rows than anybody reads in a timeline, and each would be left with too few spans. */
enum { JM_MOST_REGION_CURVES = 192 };

struct jm_call {
    double begin, end;
    uint32_t region, thread;
};

/* All zero is an empty one. */
struct jm_history {
    JM_ARRAY(struct jm_curve) curves;
    size_t region_curves;
    bool lacks_regions; /* there were too many to follow */
    bool lacks_memory;

    size_t most_calls; /* 0 if calls are not recorded */
    JM_ARRAY(struct jm_call) calls;
    uint64_t dropped_calls;
    uint32_t threads;
};

void jm_history_free(struct jm_history *history);
/* Finds the curve, or adds it. NULL without memory. Valid until the next is added. */
struct jm_curve *jm_history_curve(struct jm_history *history, enum jm_curve_kind kind,
                                  uint32_t subject);
/* Counts the call as dropped if there is no room for it. */
void jm_history_add_call(struct jm_history *history, struct jm_call call);

/* Adds the curves of the regions, from the calls. */
void jm_history_draw_calls(struct jm_history *history);

/* How one history's subjects and times become another's. */
struct jm_history_mapping {
    const uint32_t
        *regions; /* UINT32_MAX for one that is left out; NULL to take the channel's curves */
    size_t region_count;
    uint32_t channel;
    double shift, until; /* what comes after `until` is left out */
    bool new_threads;    /* its threads are not those of the other */
};

void jm_history_merge(struct jm_history *into, const struct jm_history *from,
                      const struct jm_history_mapping *mapping);
/* Puts a better curve of power, moved by `shift`, in place of that time of a channel's. */
void jm_history_splice(struct jm_history *into, uint32_t channel, size_t room,
                       const struct jm_curve *better, double shift);
/* The spans that each curve of a channel, or of a region, may have. */
size_t jm_history_room(size_t channels);
size_t jm_history_region_room(const struct jm_history *history);

#endif
