/* Takes the lanes that the processes of a run share into the run's own profile. */
#ifndef JM_CLI_RUN_RECEIVER_H
#define JM_CLI_RUN_RECEIVER_H

#include "attribute/processes.h"
#include "base/ticker.h"
#include "cli/common/environment.h"
#include "cli/run/answerers.h"
#include "cli/run/collector.h"

struct cli_receiver {
    char *directory; /* NULL if none could be made */
    struct jm_inbox inbox;
    struct jm_profile *profile;
    struct cli_answerers answerers;
    struct jm_ticker ticker; /* drains the profile where no sampler does */

    /* The profile's paths lock guards these. */
    uint32_t seen;     /* of the segments that were announced */
    char failure[256]; /* why one could not be read, or "" */
};

/*
 * Before the child is made: names the inbox and the collector in its environment. Without an inbox,
 * processes hand over results to the collector, so this fails only for lack of memory.
 */
int cli_receiver_open(struct cli_receiver *receiver, const struct cli_options *options,
                      const struct cli_collector *collector, cli_environment *environment);

/* Before the child starts. */
void cli_receiver_start(struct cli_receiver *receiver, struct jm_profile *profile);

/* Soon after it has started. Where no sampler drains the lanes, this starts a thread for that. */
int cli_receiver_keep_draining(struct cli_receiver *receiver);

/* Of the processes whose lanes were read. */
struct jm_lifetimes cli_receiver_lifetimes(const struct cli_receiver *receiver);

/* Once the run's result is collected: warns in it of whatever is lost. */
int cli_receiver_conclude(struct cli_receiver *receiver, struct jm_result *result);

/* Before the profile is freed. */
void cli_receiver_close(struct cli_receiver *receiver);

#endif
