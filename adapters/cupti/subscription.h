/* Claims CUPTI for this process: its records, its clock, and its callbacks at the launches. */
#ifndef JM_CUPTI_SUBSCRIPTION_H
#define JM_CUPTI_SUBSCRIPTION_H

#include <stdbool.h>
#include <stdint.h>

#define JM_IMPORT_ADVICE                                                                           \
    "Its trace gives the kernels' energy with a power log of the same run: `joulemark analyze "    \
    "LOG --marks TRACE`"

struct jm_subscription {
    bool follows_launches;
    bool has_our_clock; /* the records' stamps are on CLOCK_MONOTONIC */
};

/* `origin` is called at each launch. Fails with a clause, and with -EBUSY beside another client. */
int jm_subscription_open(struct jm_subscription *subscription, uint32_t (*origin)(void));

/* Leaves CUPTI to another client. The kinds of record stay on, since that one now needs them. */
void jm_subscription_close(void);

/* Ignores all that comes from now on, without calling CUPTI. A forked child may call it. */
void jm_subscription_ignore(void);

#endif
