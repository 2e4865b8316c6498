/*
 * Which of a node's ranks polls a channel that they share (node.h), and when.
 *
 * One poller is on duty. The others only look now and then, and the first to find a poll overdue
 * takes the duty over. So a rank that dies, hangs or is stopped is replaced alike. No lock is held
 * across a call to the sensor: a poller copies out what the last one knew, polls, and hands
 * the outcome in, which is refused if another has handed one in meanwhile.
 */
#ifndef JM_SAMPLER_DUTY_H
#define JM_SAMPLER_DUTY_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The most that one poller passes to the next: its judges, its plan and its audit. */
enum { JM_DUTY_BYTES = 8192 };

/* In shared memory. */
struct jm_duty {
    pthread_mutex_t lock;
    uint64_t members; /* ever; they are numbered from 1 */
    uint64_t holder;  /* 0 if nobody is on duty */
    double due;       /* of the next poll; during one, when it should be over */
    bool is_polling;
    /* Their count picks the copy, so a poller that dies while it writes the other spoils nothing.
     */
    _Atomic uint64_t polls;
    char handover[2][JM_DUTY_BYTES];
};

/* One poller's side of it. */
struct jm_duty_member {
    struct jm_duty *duty; /* NULL if the channel is not shared */
    uint64_t number;
    uint64_t polls; /* that `handover` has seen */
    void *handover;
    size_t size;
};

enum jm_poll_reason {
    JM_POLL_ROUTINE,
    JM_POLL_AWAITED, /* a start or a report waits for it */
    JM_POLL_EDGE     /* this moment matters, whoever is on duty */
};

/* For zeroed memory. */
void jm_duty_init(struct jm_duty *duty);

struct jm_duty_member jm_duty_join(struct jm_duty *duty, void *handover, size_t size);

/*
 * Whether to poll now. If so, `handover` is brought up to date, and the poll should take no longer
 * than `seconds`. If not, `next` is when to ask again.
 */
bool jm_duty_begin(struct jm_duty_member *member, enum jm_poll_reason reason, double now,
                   double seconds, double *next);

/* Hands in `handover` and the time of the next poll, and calls `publish`. False if it is refused.
 */
bool jm_duty_end(struct jm_duty_member *member, enum jm_poll_reason reason, double next,
                 void (*publish)(void *arg), void *arg);

/* Lets another take over without waiting for a poll to be overdue. */
void jm_duty_resign(struct jm_duty_member *member);

#endif
