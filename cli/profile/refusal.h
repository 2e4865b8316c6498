/* Why the kernel would not sample, and what this user can do about it. */
#ifndef CLI_PROFILE_REFUSAL_H
#define CLI_PROFILE_REFUSAL_H

#include <stdbool.h>

struct cli_refusal {
    int error;    /* the errno, as cli_rings_open() gave it */
    int paranoid; /* kernel.perf_event_paranoid; 2 if it cannot be read */
    bool has_seccomp, is_attaching;
};

/* Looks up the circumstances. */
struct cli_refusal cli_refusal_examine(int error, bool is_attaching);

/* The cause and the remedy, for free(). NULL without memory. */
char *cli_refusal_explain(struct cli_refusal refusal);

#endif
