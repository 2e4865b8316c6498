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

#endif
