/*
 * Launchers nest, and a process inherits the variables of them all. The innermost made the process,
 * so it counts. Slurm is outside the others. torchrun is usually inside MPI's launcher, but a
 * worker of torchrun's can run mpirun too, which the environments of the process's ancestors tell.
 */
#include "base/launcher.h"

#include "base/number.h"
#include "base/sysfs.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MPI_RANKS                                                                                  \
    "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID"
#define MPI_NEIGHBOURS                                                                             \
    "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE"

/* Wrappers between a launcher and its process are a few shells at most. */
enum { MOST_ANCESTORS = 16 };

/* Slurm writes "4(x2),3" for several nodes, of which the first has the most. */
static const char *first_set(const char *const *variables, uint64_t *number)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value && jm_scan_u64(value, number))
            return *variables;
    }
    *number = 0;
    return NULL;
}

static uint64_t first_number(const char *const *variables)
{
    uint64_t number;
    first_set(variables, &number);
    return number;
}

/* Whether that process began with the value that this one has. */
static bool has_inherited(pid_t process, const char *variable)
{
    char path[48], *entry = NULL;
    size_t size = 0, length = strlen(variable);
    const char *value = getenv(variable);
    bool found = false;
    jm_format_into(path, sizeof path, "/proc/%ld/environ", (long)process);
    FILE *file = value ? fopen(path, "re") : NULL;
    while (file && !found && getdelim(&entry, &size, '\0', file) > 0)
        found = jm_starts_with(entry, variable) && entry[length] == '=' &&
                strcmp(&entry[length + 1], value) == 0;
    free(entry);
    if (file)
        fclose(file);
    return found;
}

/* The file begins "pid (name) state parent", and the name may hold anything. */
static pid_t parent_of(pid_t process)
{
    char path[48], text[128];
    uint64_t parent;
    jm_format_into(path, sizeof path, "/proc/%ld/stat", (long)process);
    const char *end = jm_sysfs_text(path, NULL, text, sizeof text) == 0 ? strrchr(text, ')') : NULL;
    return end && strlen(end) > 4 && jm_scan_u64(end + 4, &parent) ? (pid_t)parent : 0;
}

/* Whether some ancestor had the outer variable already, and not yet the inner one. */
static bool is_set_later(const char *inner, const char *outer)
{
    pid_t process = getppid();
    for (int i = 0; i < MOST_ANCESTORS && process > 0 && has_inherited(process, outer); i++) {
        if (!has_inherited(process, inner))
            return true;
        process = parent_of(process);
    }
    return false;
}

/* RANK alone is no sign of torchrun: Kubernetes operators set it for a whole pod. */
static bool is_torchrun_innermost(void)
{
    uint64_t number;
    if (!first_set(NAMES("RANK"), &number) ||
        !(getenv("LOCAL_RANK") || getenv("LOCAL_WORLD_SIZE") || getenv("TORCHELASTIC_RUN_ID")))
        return false;
    const char *mpi = first_set(NAMES(MPI_RANKS), &number);
    return !mpi || !is_set_later(mpi, "RANK");
}

/* Where each task of an outer launcher runs a torchrun of its own, each of those counts from 0. */
static uint64_t torchrun_rank(void)
{
    uint64_t rank = first_number(NAMES("RANK")), size = first_number(NAMES("WORLD_SIZE"));
    uint64_t outer_rank = first_number(NAMES(MPI_RANKS, "SLURM_PROCID"));
    uint64_t outer_size =
        first_number(NAMES("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                           "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NNODES"));
    bool is_alone = size > 0 && size == first_number(NAMES("LOCAL_WORLD_SIZE"));
    /* Scripts also copy the outer launcher's numbers into torchrun's variables. */
    bool is_copy = !getenv("TORCHELASTIC_RUN_ID") && rank == outer_rank &&
                   size == first_number(NAMES(MPI_NEIGHBOURS, "SLURM_STEP_TASKS_PER_NODE"));
    /* Cray's launcher does not tell its size. */
    bool has_peers = outer_size > 1 || getenv("PALS_RANKID");
    return is_alone && has_peers && !is_copy ? outer_rank * size + rank : rank;
}

bool jm_launcher_is_mpi(void)
{
    uint64_t rank;
    return first_set(NAMES(MPI_RANKS), &rank) != NULL;
}

uint64_t jm_launcher_rank(void)
{
    return is_torchrun_innermost() ? torchrun_rank()
                                   : first_number(NAMES(MPI_RANKS, "RANK", "SLURM_PROCID"));
}

unsigned jm_launcher_neighbours(void)
{
    uint64_t ranks = is_torchrun_innermost() ? first_number(NAMES("LOCAL_WORLD_SIZE")) : 0;
    if (ranks == 0)
        ranks =
            first_number(NAMES(MPI_NEIGHBOURS, "LOCAL_WORLD_SIZE", "SLURM_STEP_TASKS_PER_NODE"));
    return ranks < UINT16_MAX ? (unsigned)ranks : UINT16_MAX;
}
