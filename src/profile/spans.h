/*
 * Spans: calls that belong to no thread.
 *
 * A *branch* is something that can have children on other lanes: an open span, or a thread's timer
 * that has been named as a place. It counts those that are open. A span without any is a *leaf*,
 * and only leaves are running, as only a thread's innermost region is. A span that ends before its
 * children keeps its branch until they have ended too.
 *
 * A *tally* has the spans of one path. It keeps their figures in a timer of a lane that is only for
 * that, and shows its leaves on a track (tracks.h). So readers find spans as they find threads, in
 * another process too, and what they do for each drain does not grow with the spans that are open.
 *
 * One lock guards all of this. It is taken before the paths' lock, and no reader needs it.
 */
#ifndef JM_PROFILE_SPANS_H
#define JM_PROFILE_SPANS_H

#include "profile/tracks.h"

struct jm_spans {
    uint64_t tag; /* of its places */
    pthread_mutex_t lock;
    struct jm_tracks tracks;             /* whose pool has the rest too */
    JM_ARRAY(struct jm_branch) branches; /* number 0 stands for none */
    uint32_t first_free;
    JM_ARRAY(struct jm_tally *) tallies;
    struct jm_index by_path;
    uint64_t last_edge;
    struct jm_lane *starters; /* a list: see teams.h */
    /* For recorded calls: a number that no lane has. */
    uint32_t (*take_row)(void *arg);
};

/* They must be all zero before. The caller then sets the callbacks. */
void jm_spans_init(struct jm_spans *spans, uint64_t profile_id);
void jm_spans_free(struct jm_spans *spans);

/* `lane` is the calling thread's. These need the guard, and JM_HERE already resolved. */
int jm_spans_begin(struct jm_lane *lane, jm_span *span, const struct jm_region *region,
                   jm_place parent);
int jm_spans_end(struct jm_lane *lane, jm_span span);
int jm_spans_pause(struct jm_lane *lane, jm_span span, bool pauses);

/* Begins a span that takes over the open call of one of the lane's timers, at `*now`. */
int jm_spans_continue(struct jm_lane *lane, jm_span *span, const struct jm_timer *timer,
                      jm_place parent, uint64_t *now);

/* Without memory the place has only the timer's path. */
jm_place jm_spans_place_of(struct jm_lane *lane, struct jm_timer *timer);

/*
 * A region under an attachment is a child of the place. And if the thread leaves an open region for
 * it that is not above the place, that goes on running as a leaf.
 */
void jm_spans_begin_detour(struct jm_lane *lane, struct jm_attachment *attachment, uint64_t now);
void jm_spans_end_detour(struct jm_spans *spans, struct jm_attachment *attachment, uint64_t now);

/* The rest need the lock. */

/* Lets go of a lane whose thread has exited. The paths must not be locked. */
void jm_spans_untie(struct jm_spans *spans, struct jm_lane *lane);

/* The name of a span that is open, or NULL. */
const char *jm_spans_any_open(const struct jm_spans *spans);

/* While none is open, and along with their lanes. */
void jm_spans_clear(struct jm_spans *spans);

#endif
