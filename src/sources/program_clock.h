/* The CPU time of a process, with all its threads and the processes that it has started. */
#ifndef JM_SOURCES_PROGRAM_CLOCK_H
#define JM_SOURCES_PROGRAM_CLOCK_H

#include "base/array.h"

#include <stdint.h>
#include <sys/types.h>

typedef JM_ARRAY(pid_t) jm_pids;

/* All zero but for `process` at first. One thread at a time may read it. */
struct jm_program_clock {
    pid_t process; /* 0 for this one */
    uint64_t own_ns, descendants_ns;
    uint64_t next_walk_ns;
    jm_pids threads; /* of this process, as of the last walk */
};

/* It never goes back, and stands still once the process has gone. */
uint64_t jm_program_clock_ns(struct jm_program_clock *clock);

void jm_program_clock_free(struct jm_program_clock *clock);

#endif
