/*
 * Launchers nest, and a process inherits the variables of them all. The innermost made the process,
 * so it counts. Slurm is outside the others. torchrun is usually inside MPI's launcher, but a
 * worker of torchrun's can run mpirun too, which the environments of the process's ancestors tell.
 */
#include "base/launcher.h"

#include "base/index.h"
#include "base/number.h"
#include "base/proc_stat.h"
#include "base/sysfs.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MPI_RANKS                                                                                  \
    "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID"
#define MPI_NEIGHBOURS                                                                             \
    "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE"

#define MPI_SIZES "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"

/* Slurm's numbers for a batch script and an interactive shell lie above those of real steps. */
static const uint64_t FIRST_SPECIAL_STEP = 0xFFFFFFF0U;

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

/* 0 if it is unknown. */
static uint64_t stat_field(pid_t process, enum jm_stat_field field)
{
    char path[48], text[512];
    jm_format_into(path, sizeof path, "/proc/%ld/stat", (long)process);
    return jm_sysfs_text(path, NULL, text, sizeof text) == 0 ? jm_stat_number(text, field) : 0;
}

static pid_t parent_of(pid_t process)
{
    return (pid_t)stat_field(process, JM_STAT_PARENT);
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

static uint64_t outer_size(void)
{
    return first_number(NAMES(MPI_SIZES, "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NNODES"));
}

/* Where each task of an outer launcher runs a torchrun of its own, each of those counts from 0. */
static bool is_one_of_many_torchruns(void)
{
    uint64_t rank = first_number(NAMES("RANK")), size = first_number(NAMES("WORLD_SIZE"));
    uint64_t outer_rank = first_number(NAMES(MPI_RANKS, "SLURM_PROCID"));
    bool is_alone = size > 0 && size == first_number(NAMES("LOCAL_WORLD_SIZE"));
    /* Scripts also copy the outer launcher's numbers into torchrun's variables. */
    bool is_copy = !getenv("TORCHELASTIC_RUN_ID") && rank == outer_rank &&
                   size == first_number(NAMES(MPI_NEIGHBOURS, "SLURM_STEP_TASKS_PER_NODE"));
    /* Cray's launcher does not tell its size. */
    bool has_peers = outer_size() > 1 || getenv("PALS_RANKID");
    return is_alone && has_peers && !is_copy;
}

static uint64_t torchrun_rank(void)
{
    uint64_t before =
        is_one_of_many_torchruns() ? first_number(NAMES(MPI_RANKS, "SLURM_PROCID")) : 0;
    return before * first_number(NAMES("WORLD_SIZE")) + first_number(NAMES("RANK"));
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

static uint64_t hash_of(const char *const *variables)
{
    uint64_t hash = 0;
    for (; *variables; variables++)
        hash = jm_hash_more(hash, getenv(*variables));
    return hash;
}

/*
 * A batch script has SLURM_PROCID=0 and the whole job's SLURM_NTASKS, but no step. `srun --pty`
 * gives a shell to its first task only.
 */
static uint64_t step_size(void)
{
    uint64_t step, tasks = first_number(NAMES("SLURM_STEP_NUM_TASKS"));
    bool has_step = first_set(NAMES("SLURM_STEP_ID", "SLURM_STEPID"), &step);
    if (step >= FIRST_SPECIAL_STEP || getenv("SLURM_PTY_PORT"))
        return 0;
    return tasks == 0 && has_step ? first_number(NAMES("SLURM_NTASKS")) : tasks;
}

/*
 * In an allocation, mpirun starts its daemons on the other nodes with srun. So only some of its
 * ranks have a step, which must not go into the id. MPICH's launcher names no job at all.
 */
static struct jm_launcher_job outer_job(void)
{
    static const char *const ids[] = {"OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE",
                                      "OMPI_MCA_ess_base_jobid", "PALS_APID", "PMI_JOBID"};
    struct jm_launcher_job job = {.ranks = first_number(NAMES(MPI_SIZES))};
    job.variable = first_set(NAMES(MPI_RANKS), &job.rank);
    job.ranks = job.ranks > 0 && job.variable ? job.ranks : step_size();
    if (!job.variable) {
        job.variable = job.ranks > 0 ? first_set(NAMES("SLURM_PROCID"), &job.rank) : NULL;
        job.id = hash_of(NAMES("SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"));
        job.is_unique = getenv("SLURM_JOB_ID") && getenv("SLURM_STEP_ID");
        return job;
    }
    size_t i = 0;
    while (i < JM_COUNT_OF(ids) && !getenv(ids[i]))
        i++;
    job.is_unique = i < JM_COUNT_OF(ids);
    job.id = hash_of(NAMES(job.is_unique ? ids[i] : "SLURM_JOB_ID"));
    return job;
}

/* The run's id is whatever the user chose, or "none". Each node counts its own restarts. */
static struct jm_launcher_job torchrun_job(void)
{
    struct jm_launcher_job outer = outer_job();
    struct jm_launcher_job job = {
        .rank = torchrun_rank(),
        .ranks = first_number(NAMES("WORLD_SIZE")),
        .id = hash_of(NAMES("TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT")),
        .variable = "RANK"};
    if (outer.variable && outer.ranks != 1 && is_one_of_many_torchruns()) {
        job.ranks *= outer.ranks;
        job.id = outer.id;
    }
    return job;
}

struct jm_launcher_job jm_launcher_job(void)
{
    struct jm_launcher_job job = is_torchrun_innermost() ? torchrun_job() : outer_job();
    char size[24];
    if (!job.variable || job.rank >= INT32_MAX || job.ranks > INT32_MAX)
        return (struct jm_launcher_job){0};
    job.is_rank = true;
    job.ranks = job.rank < job.ranks ? job.ranks : 0;
    jm_format_into(size, sizeof size, "%lu", (unsigned long)job.ranks);
    job.id = jm_hash_more(job.id, size);
    return job;
}

/* The launcher is the nearest ancestor that is not itself this rank. */
double jm_launcher_age(const struct jm_launcher_job *job)
{
    struct timespec now;
    pid_t process = getppid();
    for (int i = 0; i < MOST_ANCESTORS && process > 0 && has_inherited(process, job->variable); i++)
        process = parent_of(process);
    uint64_t start = process > 0 ? stat_field(process, JM_STAT_STARTED_AT) : 0;
    if (start == 0 || clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return INFINITY;
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec -
           (double)start / (double)sysconf(_SC_CLK_TCK);
}
