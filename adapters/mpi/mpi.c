/*
 * Carries the merging of a job over MPI.
 *
 * It has its own copy of the guard, for what MPI does on our behalf. The library's copy knows
 * nothing of that one, so it does not take these calls for interruptions.
 */
#include "joulemark_mpi.h"

#include "api/private.h"
#include "base/guard.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int check(int code)
{
    char text[MPI_MAX_ERROR_STRING] = "", message[sizeof text + 16];
    int length;
    if (code == MPI_SUCCESS)
        return 0;
    MPI_Error_string(code, text, &length);
    snprintf(message, sizeof message, "MPI failed: %s", text);
    return jm_private_fail(EIO, message);
}

static int send_bytes(void *comm, int to, const void *bytes, size_t length)
{
    return check(MPI_Send(bytes, (int)length, MPI_BYTE, to, 0, *(MPI_Comm *)comm));
}

static int receive_bytes(void *comm, int from, void *bytes, size_t length)
{
    return check(
        MPI_Recv(bytes, (int)length, MPI_BYTE, from, 0, *(MPI_Comm *)comm, MPI_STATUS_IGNORE));
}

static int check_running(void)
{
    int initialised = 0, finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    if (finalised)
        return jm_private_fail(
            ESHUTDOWN,
            "MPI_Finalize has been called: report before it, or ask for jm_mpi_report_at_finalize");
    return initialised ? 0 : jm_private_fail(ESHUTDOWN, "MPI_Init has not been called");
}

/* A communicator of our own keeps our messages from the program's, and errors from aborting it. */
static int duplicate(MPI_Comm comm, MPI_Comm *own)
{
    int status = check_running(), is_between = 0;
    if (status != 0)
        return status;
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &is_between) != MPI_SUCCESS ||
        is_between)
        return jm_private_fail(EINVAL, "the communicator is null, or an intercommunicator");
    if ((status = check(MPI_Comm_dup(comm, own))) == 0)
        MPI_Comm_set_errhandler(*own, MPI_ERRORS_RETURN);
    return status;
}

static struct jm_transport transport_over(MPI_Comm *comm)
{
    struct jm_transport transport = {.arg = comm, .send = send_bytes, .receive = receive_bytes};
    MPI_Comm_rank(*comm, &transport.rank);
    MPI_Comm_size(*comm, &transport.ranks);
    return transport;
}

/* Frees the communicator. The barrier ends all spans together, so the longest is the job's. */
static int report_over(MPI_Comm *own, jm_profile *profile, const char *path)
{
    struct jm_transport transport = transport_over(own);
    int status = check(MPI_Barrier(*own));
    if (status == 0)
        status = jm_private_job_report(&transport, profile, path);
    MPI_Comm_free(own);
    return status;
}

int jm_mpi_profile_report(MPI_Comm comm, jm_profile *profile, const char *path)
{
    JM_GUARD;
    MPI_Comm own = MPI_COMM_NULL;
    int status = duplicate(comm, &own);
    return status == 0 ? report_over(&own, profile, path) : status;
}

int jm_mpi_report(MPI_Comm comm, const char *path)
{
    return jm_mpi_profile_report(comm, NULL, path);
}

int jm_mpi_meter_stats(MPI_Comm comm, jm_meter *meter, jm_job_stats *all)
{
    JM_GUARD;
    MPI_Comm own = MPI_COMM_NULL;
    int status = duplicate(comm, &own);
    if (status != 0)
        return status;
    struct jm_transport transport = transport_over(&own);
    status = jm_private_job_meter(&transport, meter, all);
    MPI_Comm_free(&own);
    return status;
}

struct final_report {
    MPI_Comm comm;
    char path[2 * PATH_MAX]; /* "" for stderr */
};

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, whichever language calls it. */
static int report_finally(MPI_Comm self, int key, void *value, void *state)
{
    JM_GUARD;
    struct final_report *report = value;
    (void)self, (void)key, (void)state;
    int is_first = transport_over(&report->comm).rank == 0;
    if (report_over(&report->comm, NULL, *report->path ? report->path : NULL) != 0 && is_first)
        fprintf(stderr, "joulemark: %s\n", jm_last_error());
    free(report);
    return MPI_SUCCESS;
}

/* The program may change directory before the end. */
static void keep_path(struct final_report *report, const char *path)
{
    char directory[PATH_MAX];
    int is_relative =
        path && *path != '/' && strcmp(path, "-") != 0 && getcwd(directory, sizeof directory);
    snprintf(report->path, sizeof report->path, "%s%s%s", is_relative ? directory : "",
             is_relative ? "/" : "", path ? path : "");
}

int jm_mpi_report_at_finalize(MPI_Comm comm, const char *path)
{
    JM_GUARD;
    MPI_Comm own = MPI_COMM_NULL;
    int status = duplicate(comm, &own), key;
    if (status != 0)
        return status;
    struct final_report *report = malloc(sizeof *report);
    int is_ready = report != NULL, all_ready = 0;
    if ((status = check(MPI_Allreduce(&is_ready, &all_ready, 1, MPI_INT, MPI_LAND, own))) != 0 ||
        !report || !all_ready) {
        free(report);
        MPI_Comm_free(&own);
        return status != 0 ? status : jm_private_fail(ENOMEM, "a rank is out of memory");
    }
    report->comm = own;
    keep_path(report, path);
    /* The span of a rank that has no regions begins here. */
    jm_init();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, report_finally, &key, NULL);
    status = check(MPI_Comm_set_attr(MPI_COMM_SELF, key, report));
    MPI_Comm_free_keyval(&key);
    return status;
}

/* For the Fortran module. A communicator of `mpi_f08` is a struct around the integer of `mpi`. */

JM_API int jm_private_fortran_report(const MPI_Fint *comm, const char *path, int at_finalize);
JM_API int jm_private_fortran_meter_stats(const MPI_Fint *comm, jm_meter *meter, jm_job_stats *all);

int jm_private_fortran_report(const MPI_Fint *comm, const char *path, int at_finalize)
{
    JM_GUARD;
    int status = check_running();
    return status != 0 ? status
                       : (at_finalize ? jm_mpi_report_at_finalize
                                      : jm_mpi_report)(MPI_Comm_f2c(*comm), *path ? path : NULL);
}

int jm_private_fortran_meter_stats(const MPI_Fint *comm, jm_meter *meter, jm_job_stats *all)
{
    JM_GUARD;
    int status = check_running();
    return status != 0 ? status : jm_mpi_meter_stats(MPI_Comm_f2c(*comm), meter, all);
}
