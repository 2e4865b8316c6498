/* An MPI program for the tests. Its argument says what to do; 0 means that all held. */
#include "expect.h"
#include "joulemark_mpi.h"
#include "sim/machine.h"

#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int rank, ranks;

/* On a busy machine ranks leave a barrier far apart, and the truth below has no time before the
 * load. */
static void start_together(void)
{
    struct timespec start;
    MPI_Barrier(MPI_COMM_WORLD);
    clock_gettime(CLOCK_MONOTONIC, &start);
    start.tv_sec++;
    MPI_Bcast(&start, sizeof start, MPI_BYTE, 0, MPI_COMM_WORLD);
    EXPECT(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL) == 0 &&
           jm_profile_reset(NULL) == 0);
}

/* Even and odd ranks are on two nodes. On each, half of the ranks have the first GPU. */
static void load(void)
{
    struct sim_machine *machine = sim_machine_attach();
    jm_meter *meter;
    jm_job_stats stats;
    EXPECT(machine && jm_meter_open(&meter, "total") == 0);
    struct sim_gpu *gpu = &machine->gpus[rank / 2 % 2];
    /* The job's span takes in the report's barrier too, so the load is steady from before it. */
    if (rank < 4)
        sim_machine_draw(machine, &gpu->trace, 200 + 50 * rank);
    start_together();
    jm_begin("load");
    jm_meter_start(meter);
    double began = sim_machine_now(machine), truth = 0;
    sim_machine_sleep_until(machine, began + 4);
    jm_meter_stop(meter);
    jm_end("load");
    if (rank < 4)
        truth = sim_trace_joules(&gpu->trace, began, began + 4) + (rank < 2 ? 4 * (40 + 8) : 0);
    EXPECT(jm_mpi_report(MPI_COMM_WORLD, "job.json") == 0);
    MPI_Allreduce(MPI_IN_PLACE, &truth, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT(jm_mpi_meter_stats(MPI_COMM_WORLD, meter, &stats) == 0);
    EXPECT(fabs(stats.total.value / truth - 1) < 0.03 && stats.max_rank % 4 == 3 &&
           stats.min_rank % 4 == 0);
    if (rank == 0)
        printf("%f\n", truth);
    jm_meter_close(meter);
}

static void meters(void)
{
    jm_meter *meter, *other;
    jm_job_stats stats;
    EXPECT(jm_meter_open(&meter, "time") == 0 &&
           jm_meter_open(&other, rank == 1 ? "rss" : "time") == 0);
    for (int cycle = 0; cycle < rank; cycle++)
        jm_meter_add(meter, 1e9 + rank);
    EXPECT(jm_mpi_meter_stats(MPI_COMM_WORLD, meter, &stats) == 0);
    EXPECT(stats.cycles.count == 3 && fabs(stats.cycles.sum_square_deviation - 2.0 / 3) < 1e-6);
    EXPECT(stats.total.value == 3e9 + 5 && stats.ranks == 2 && stats.min_rank == 1 &&
           stats.max == 2e9 + 4);
    EXPECT(jm_mpi_meter_stats(MPI_COMM_WORLD, other, &stats) == -EINVAL &&
           strstr(jm_last_error(), "units"));
    EXPECT(jm_mpi_meter_stats(MPI_COMM_WORLD, rank == 2 ? NULL : meter, &stats) == -EINVAL);
    EXPECT(strstr(jm_last_error(), "rank 2") && isnan(stats.total.value));
    jm_meter_close(meter);
    jm_meter_close(other);
}

/* MPI's own needs are a part of the stack that is measured. Prints the bytes. */
static void manners(void)
{
    enum { PAINTED_BYTES = 1 << 17, PAINT = 0xA5 };
    jm_meter *meter;
    jm_job_stats stats;
    EXPECT(jm_meter_open(&meter, "total") == 0 && jm_meter_start(meter) == 0 &&
           jm_begin("work") == 0);
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    EXPECT(jm_end("work") == 0 && jm_meter_stop(meter) == 0);
    volatile unsigned char *frame = __builtin_frame_address(0), *at;
    for (at = frame - 2048; at >= frame - PAINTED_BYTES; at--)
        *at = PAINT;
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    EXPECT(jm_mpi_report(MPI_COMM_WORLD, "job.html") == 0 &&
           jm_mpi_meter_stats(MPI_COMM_WORLD, meter, &stats) == 0 &&
           jm_mpi_report_at_finalize(MPI_COMM_WORLD, "final.json") == 0);
    EXPECT(fetestexcept(FE_ALL_EXCEPT) == 0 && errno == EDOM);
    fedisableexcept(FE_ALL_EXCEPT);
    for (at = frame - PAINTED_BYTES; *at == PAINT;)
        at++;
    printf("%td\n", frame - at);
    jm_meter_close(meter);
}

static void misuse(void)
{
    MPI_Comm half;
    MPI_Request pending;
    int word = 0, arrived;
    MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);
    jm_begin(rank == 0 ? "first" : "others");
    int status = jm_mpi_report(MPI_COMM_WORLD, "no/such/place.json");
    MPI_Test(&pending, &arrived, MPI_STATUS_IGNORE);
    if (!arrived)
        MPI_Cancel(&pending);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    EXPECT(status == -ENOENT && !arrived);
    EXPECT(jm_mpi_report(MPI_COMM_NULL, NULL) == -EINVAL);
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &half);
    EXPECT(jm_mpi_report_at_finalize(half, rank > 0 ? "others.json" : "first.json") == 0);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2 && jm_mpi_report(MPI_COMM_WORLD, NULL) == -ESHUTDOWN);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    (strcmp(argv[1], "load") == 0      ? load
     : strcmp(argv[1], "meters") == 0  ? meters
     : strcmp(argv[1], "manners") == 0 ? manners
                                       : misuse)();
    MPI_Finalize();
    EXPECT(jm_mpi_report(MPI_COMM_WORLD, NULL) == -ESHUTDOWN &&
           strstr(jm_last_error(), "MPI_Finalize"));
    return 0;
}
