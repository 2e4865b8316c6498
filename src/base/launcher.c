#include "base/launcher.h"

#include "base/number.h"

#include <stdlib.h>

/* Slurm writes "4(x2),3" for several nodes, of which the first has the most. */
static uint64_t first_number(const char *const *variables)
{
    uint64_t number;
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value && jm_scan_u64(value, &number))
            return number;
    }
    return 0;
}

uint64_t jm_launcher_rank(void)
{
    return first_number((const char *[]){"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                         "MV2_COMM_WORLD_RANK", "PALS_RANKID", "RANK",
                                         "SLURM_PROCID", NULL});
}

unsigned jm_launcher_neighbours(void)
{
    uint64_t ranks = first_number((const char *[]){
        "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE",
        "PALS_LOCAL_SIZE", "LOCAL_WORLD_SIZE", "SLURM_STEP_TASKS_PER_NODE", NULL});
    return ranks < UINT16_MAX ? (unsigned)ranks : UINT16_MAX;
}
