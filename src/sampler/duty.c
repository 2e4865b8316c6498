#include "sampler/duty.h"

#include "base/number.h"
#include "base/shared_memory.h"

#include <string.h>

/* The holder wakes up this much early at most. Others allow for its being descheduled. */
static const double EARLY = 5e-4, GRACE = 0.03;

/* The others look no more often than this, since a wake-up costs more than a poll does. */
static const double LOOK_INTERVAL = 0.1;

/* A routine poll that comes this soon will do for those who wait, or each rank would add one. */
static const double SOON = 0.15;

/* What `handover` has seen once it has taken in a poll that may yet be refused. */
static const uint64_t UNKNOWN = UINT64_MAX;

void jm_duty_init(struct jm_duty *duty)
{
    jm_shared_lock_init(&duty->lock);
}

struct jm_duty_member jm_duty_join(struct jm_duty *duty, void *handover, size_t size)
{
    jm_shared_lock(&duty->lock);
    struct jm_duty_member member = {duty, ++duty->members, 0, handover, size};
    pthread_mutex_unlock(&duty->lock);
    return member;
}

static bool takes_turn(struct jm_duty_member *member, enum jm_poll_reason reason, double now,
                       double *next)
{
    struct jm_duty *duty = member->duty;
    bool is_urgent = reason == JM_POLL_AWAITED && !duty->is_polling && duty->due > now + SOON;
    if (duty->holder == 0 || now >= duty->due + GRACE || is_urgent)
        duty->holder = member->number;
    if (duty->holder == member->number) {
        *next = duty->due;
        return is_urgent || duty->due <= now + EARLY;
    }
    *next = jm_max(duty->due + GRACE, now + (reason == JM_POLL_AWAITED ? 0 : LOOK_INTERVAL));
    /* A call is most likely over long before it would be overdue. */
    if (duty->is_polling)
        *next = jm_min(*next, now + LOOK_INTERVAL);
    return false;
}

bool jm_duty_begin(struct jm_duty_member *member, enum jm_poll_reason reason, double now,
                   double seconds, double *next)
{
    struct jm_duty *duty = member->duty;
    jm_shared_lock(&duty->lock);
    bool polls = reason == JM_POLL_EDGE || takes_turn(member, reason, now, next);
    if (polls && reason != JM_POLL_EDGE) {
        duty->due = now + seconds;
        duty->is_polling = true;
    }
    if (polls && member->polls != duty->polls) {
        member->polls = duty->polls;
        memcpy(member->handover, duty->handover[member->polls % 2], member->size);
    }
    pthread_mutex_unlock(&duty->lock);
    return polls;
}

bool jm_duty_end(struct jm_duty_member *member, enum jm_poll_reason reason, double next,
                 void (*publish)(void *arg), void *arg)
{
    struct jm_duty *duty = member->duty;
    jm_shared_lock(&duty->lock);
    bool is_taken = member->polls == duty->polls;
    if (is_taken) {
        memcpy(duty->handover[(member->polls + 1) % 2], member->handover, member->size);
        duty->polls++;
        publish(arg);
    }
    member->polls = is_taken ? duty->polls : UNKNOWN;
    if (reason != JM_POLL_EDGE && duty->holder == member->number) {
        duty->due = next;
        duty->is_polling = false;
    }
    pthread_mutex_unlock(&duty->lock);
    return is_taken;
}

void jm_duty_resign(struct jm_duty_member *member)
{
    jm_shared_lock(&member->duty->lock);
    if (member->duty->holder == member->number)
        member->duty->holder = 0;
    pthread_mutex_unlock(&member->duty->lock);
}
