/*
 * What a job's launcher tells its processes. This works before MPI has started and after it has
 * ended.
 */
#ifndef JM_BASE_LAUNCHER_H
#define JM_BASE_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a launcher of MPI has started this process or one of its ancestors. */
bool jm_launcher_is_mpi(void);

/* Both are 0 if it does not say. */
uint64_t jm_launcher_rank(void);
unsigned jm_launcher_neighbours(void); /* the ranks on this node */

struct jm_launcher_job {
    bool is_rank;         /* not so for a batch script, or a shell in an allocation */
    uint64_t rank, ranks; /* `ranks` is 0 if the launcher does not say */
    uint64_t id;          /* the same for all ranks, on all nodes */
    bool is_unique;       /* otherwise an earlier job may have had that id */
    const char *variable; /* that gave the rank */
};

/* All zero unless this process is a rank. */
struct jm_launcher_job jm_launcher_job(void);

/* For how many seconds the job's launcher has run on this node. Infinite if that is unknown. */
double jm_launcher_age(const struct jm_launcher_job *job);

#endif
