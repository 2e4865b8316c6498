/* One channel being polled, and its recent polls. It has no thread and no clock of its own. */
#ifndef JM_SAMPLER_FEED_H
#define JM_SAMPLER_FEED_H

#include "clock/clock.h"
#include "sampler/audit.h"
#include "sampler/pace.h"
#include "sampler/unwrap.h"

#include <pthread.h>

struct jm_record {
    struct jm_poll poll;
    int readout;
};

/* What a reader may know of a feed. */
struct jm_feed_state {
    int primary;      /* the first readout that is trusted */
    double period;    /* of that readout */
    double polled_at; /* the start of its last good poll; -infinity before the first */
    double tried_at;
    double call_began; /* of a call that has not returned; else infinite */
    double joules;     /* a counter's, at that poll */
    uint32_t breaks, possible_wraps;
    bool gone;
    enum jm_verdict verdict;
    double kept;
    char failure[256]; /* of the last poll, or "" */
};

enum { JM_FEED_HISTORY = 4096 };

struct jm_feed {
    struct jm_channel *channel;
    _Atomic double detailed_until; /* anyone may set this, while regions come and go */

    pthread_mutex_t polling; /* guards this group; held across calls to the sensor */
    struct jm_unwrap unwraps[JM_MAX_INPUTS];
    struct jm_pace pace;
    struct jm_audit audit;
    double read_at[JM_MAX_READOUTS], doubted_at, suspended_seconds;
    bool interrupted[JM_MAX_READOUTS];

    pthread_mutex_t lock; /* guards this group; held only briefly */
    struct jm_feed_state state;
    uint64_t recorded;
    struct jm_record history[JM_FEED_HISTORY];
};

void jm_feed_init(struct jm_feed *feed, struct jm_channel *channel, double now);
void jm_feed_destroy(struct jm_feed *feed);

/* Reads the sensor. Returns when to do so next, counting from `round`; infinite if never. */
double jm_feed_poll(struct jm_feed *feed, const struct jm_time_source *clock, double round);

/* The time until the next poll will be a gap. */
void jm_feed_interrupt(struct jm_feed *feed);

struct jm_feed_state jm_feed_state(struct jm_feed *feed);

/* A cursor at the last poll before `time`, as far as the history goes. */
uint64_t jm_feed_seek(struct jm_feed *feed, double time);

/* Copies polls that ended by `until`, and moves the cursor past them. Returns how many. */
size_t jm_feed_take(struct jm_feed *feed, uint64_t *cursor, double until, struct jm_record *records,
                    size_t room);

/* Whether its counter updates so often that reading it at an edge marks that edge. */
bool jm_feed_is_fast(const struct jm_feed *feed);

/* The time by which polls have shown all that there is to see of work that ended at `end`. */
double jm_feed_settles_at(const struct jm_feed *feed, const struct jm_feed_state *state,
                          double end);

#endif
