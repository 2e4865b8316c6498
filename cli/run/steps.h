/*
 * Nests the steps of a script, each of which is a process of its own.
 *
 * A region is inside another only if one lane has both. So the outermost step has the lane, and
 * listens on a socket beside the segments. An inner step connects, has its region begun there, and
 * ends it by hanging up, even if it is killed. If a sibling is still open, the inner step is told
 * the names around it instead, and opens them all on a lane of its own, as a second thread would.
 */
#ifndef JM_CLI_RUN_STEPS_H
#define JM_CLI_RUN_STEPS_H

#include "cli/common/environment.h"
#include "profile/edges.h"

#include <sys/un.h>

enum { CLI_STEP_NAME_SIZE = 1024 };

struct cli_steps {
    int outer;                  /* the connection to the step whose lane has our region, or -1 */
    int listener;               /* or -1 */
    struct sockaddr_un address; /* of the listener */
    jm_strings names;           /* that our lane begins with: ours is the last */
    struct jm_lane *lane;
    JM_ARRAY(struct cli_open_step {
        char *name;
        uint32_t serial; /* by which inner steps name it; 0 for those around ours */
        int connection;  /* or -1 */
    })
    open;
    uint32_t last_serial;
};

#define CLI_NO_STEPS                                                                               \
    {                                                                                              \
        .outer = -1, .listener = -1                                                                \
    }

/* Asks the outer step, if there is one, and tells the inner ones whom to ask. */
int cli_steps_open(struct cli_steps *steps, const char *directory, const char *name,
                   cli_environment *environment);

/* False if the region has begun on the outer step's lane. */
bool cli_steps_need_lane(const struct cli_steps *steps);
int cli_steps_begin(struct cli_steps *steps, struct jm_lane *lane);

/* Marks inner steps until that descriptor can be read or has hung up. */
void cli_steps_serve(struct cli_steps *steps, int stop);
void cli_steps_stop_listening(struct cli_steps *steps);

/* Ends the region, and any that are open inside it. */
void cli_steps_close(struct cli_steps *steps);

#endif
