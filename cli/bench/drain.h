/* A pipe whose contents are thrown away, for programs that take a short cut on /dev/null. */
#ifndef JM_CLI_BENCH_DRAIN_H
#define JM_CLI_BENCH_DRAIN_H

#include <pthread.h>
#include <stdbool.h>

/* All zero is closed. */
struct cli_drain {
    bool is_open;
    int ends[2]; /* the second is for writing */
    pthread_t reader;
};

/* Does nothing if it is open. */
int cli_drain_open(struct cli_drain *drain);
void cli_drain_close(struct cli_drain *drain);

#endif
