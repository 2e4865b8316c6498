/*
 * A process that left the sampling to `run` may still call for a report of its own. So for each
 * that might, a thread here keeps a profile of that process alone, and answers from it.
 */
#ifndef JM_CLI_RUN_ANSWERERS_H
#define JM_CLI_RUN_ANSWERERS_H

#include "profile/profile.h"

struct cli_answerers {
    struct jm_session *session;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t running;
    bool must_stop;
};

void cli_answerers_init(struct cli_answerers *answerers, struct jm_session *session);

/* For the process of this segment. If that fails, the process learns that nobody answers. */
int cli_answerers_add(struct cli_answerers *answerers, const char *path);

/* Accepts one that is all zero. */
void cli_answerers_stop(struct cli_answerers *answerers);

#endif
