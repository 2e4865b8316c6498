/*
 * A feed is one channel's recent polls and its present state. One writer publishes to it, and any
 * number of readers take the polls, each at its own cursor. Readers do not know who the writer is:
 * it is a poller (poller.h), of this process or of another rank. Any thread may call these
 * functions.
 */
#ifndef JM_SAMPLER_FEED_H
#define JM_SAMPLER_FEED_H

#include "sampler/audit.h"
#include "sensor/judge.h"
#include "sensor/updates.h"
#include "sources/source.h"

#include <pthread.h>

struct jm_record {
    struct jm_poll poll;
    int readout;
};

struct jm_feed_state {
    int primary;             /* the first readout that is trusted */
    double period;           /* of that readout */
    double polled_at;        /* the start of its last good poll; -infinity before the first */
    double tried_at;         /* the start of its last poll, good or not */
    double call_began;       /* of a call to the sensor that has not returned; else infinite */
    double joules;           /* a counter's total, at the last good poll */
    uint32_t breaks;         /* how often the primary readout has resumed after a gap */
    uint32_t possible_wraps; /* how often its counter went unread for long enough to wrap */
    bool gone;               /* the device will not answer again */
    bool is_holding;         /* its counter has leapt, and what that means is not yet known */
    bool has_drawn;          /* the primary readout has shown some energy */
    struct jm_judgement judgements[JM_MAX_READOUTS];
    struct jm_audit_finding audit;

    /* Of the budget. */
    double wait;            /* the longest lately between two reads of the primary readout; or 0 */
    double thinned_seconds; /* between its reads, summed over those that were put off */
    uint64_t thinned_reads;
    double call_seconds;   /* of such a read */
    double driver_seconds; /* in the driver so far, for any channel */
    char failure[256];     /* of the last poll, or "" */
};

struct jm_feed;

enum { JM_FEED_HISTORY = 4096 };

/* What a feed keeps. It has no pointers, so that processes can share it. Only feed.c looks inside.
 */
struct jm_feed_store {
    _Atomic double detailed_until;

    pthread_mutex_t lock; /* guards the rest; never held across a call to the sensor */
    struct jm_feed_state state;
    uint64_t recorded; /* ever; a cursor is a number up to this */
    struct jm_record history[JM_FEED_HISTORY];
};

/* For readers. */

const struct jm_channel *jm_feed_channel(const struct jm_feed *feed);
struct jm_feed_state jm_feed_state(struct jm_feed *feed);

/* A cursor at the last poll before `time`, as far as the history goes. */
uint64_t jm_feed_seek(struct jm_feed *feed, double time);

/*
 * Copies polls that ended by `until`, moves the cursor past them, and returns how many. A reader
 * that has fallen behind the history goes on from its oldest polls, which are marked `resumed`.
 */
size_t jm_feed_take(struct jm_feed *feed, uint64_t *cursor, double until, struct jm_record *records,
                    size_t room);

/* After a region begins or ends, more are likely, so polls stay dense for this long. */
#define JM_DETAIL_SECONDS 2.0

/* Asks for denser polls until that time, because regions are beginning and ending. */
void jm_feed_request_detail(struct jm_feed *feed, double until);

/* Whether its counter updates so often that one read gives the energy up to that moment. */
bool jm_feed_is_fast(const struct jm_feed *feed);

/* The time by which polls have shown all that there is to see of work that ended at `end`. */
double jm_feed_settles_at(const struct jm_feed *feed, const struct jm_feed_state *state,
                          double end);

/* For the writer. */

/* For zeroed memory that processes share. */
void jm_feed_store_init(struct jm_feed_store *store, const struct jm_channel *channel);

/* The channel must outlive the feed, and so must `shared` unless it is NULL. NULL without memory.
 */
struct jm_feed *jm_feed_new(const struct jm_channel *channel, struct jm_feed_store *shared);
void jm_feed_free(struct jm_feed *feed);

/* Sets `call_began` until the next publication, so that readers can tell a sensor that hangs. */
void jm_feed_begin_call(struct jm_feed *feed, double now);

/* Appends the records and replaces the state, in one step. */
void jm_feed_publish(struct jm_feed *feed, const struct jm_record *records, size_t count,
                     const struct jm_feed_state *state);

bool jm_feed_wants_detail(const struct jm_feed *feed, double now);

#endif
