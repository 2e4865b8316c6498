/* Takes the lanes that the processes of a run share into the run's own profile. */
#ifndef JM_CLI_RUN_RECEIVER_H
#define JM_CLI_RUN_RECEIVER_H

#include "attribute/processes.h"
#include "base/ticker.h"
#include "cli/run/answerers.h"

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
 * Before the child is made, which must get the inbox's directory in JM_INBOX_VARIABLE. Without one,
 * processes hand over results to the collector, so this cannot fail.
 */
void cli_receiver_open(struct cli_receiver *receiver, const struct jm_machine_options *options);

/* Before the child starts. */
int cli_receiver_start(struct cli_receiver *receiver, struct jm_profile *profile);

/* Of the processes whose lanes were read. */
struct jm_lifetimes cli_receiver_lifetimes(const struct cli_receiver *receiver);

/* Once the run's result is collected: warns in it of whatever is lost. */
int cli_receiver_conclude(struct cli_receiver *receiver, struct jm_result *result);

/* Before the profile is freed. */
void cli_receiver_close(struct cli_receiver *receiver);

#endif
