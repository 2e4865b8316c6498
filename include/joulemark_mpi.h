/*
 * joulemark for MPI programs. Regions and meters need no communication: only these calls do.
 *
 * They are collective over an intracommunicator, and give every rank the same status. Before
 * MPI_Init() and after MPI_Finalize() they fail with -ESHUTDOWN, and never abort.
 */
#ifndef JOULEMARK_MPI_H
#define JOULEMARK_MPI_H

#include "joulemark.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Merges the ranks' global profiles, with each device counted once. Rank 0 writes the report as
 * jm_report() does, and only its path counts. If that cannot be written, the table goes to stderr.
 */
JM_API int jm_mpi_report(MPI_Comm comm, const char *path);

/* The same for any profile. */
JM_API int jm_mpi_profile_report(MPI_Comm comm, jm_profile *profile, const char *path);

/* Has MPI_Finalize() call jm_mpi_report(). `path` is copied, and `comm` may be freed. */
JM_API int jm_mpi_report_at_finalize(MPI_Comm comm, const char *path);

/* Merges one meter of each rank. Every rank gets the figures. `all` may be NULL. */
JM_API int jm_mpi_meter_stats(MPI_Comm comm, jm_meter *meter, jm_job_stats *all);

#ifdef JOULEMARK_DISABLE
JM_API int jm_mpi_profile_report(MPI_Comm comm, jm_profile *profile, const char *path)
{
    (void)comm, (void)profile, (void)path;
    return 0;
}

JM_API int jm_mpi_report(MPI_Comm comm, const char *path)
{
    return jm_mpi_profile_report(comm, NULL, path);
}

JM_API int jm_mpi_report_at_finalize(MPI_Comm comm, const char *path)
{
    return jm_mpi_report(comm, path);
}

JM_API int jm_mpi_meter_stats(MPI_Comm comm, jm_meter *meter, jm_job_stats *all)
{
    (void)comm;
    if (!all)
        return 0;
    memset(all, 0, sizeof *all);
    all->min = all->mean = all->max = all->imbalance = NAN;
    all->min_rank = all->max_rank = -1;
    jm_meter_stats(meter, &all->cycles);
    return jm_meter_read(meter, &all->total);
}
#endif

#ifdef __cplusplus
}
#endif

#endif
