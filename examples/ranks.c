/* One report for all the ranks of an MPI job: mpirun -n 4 ./ranks */
#include <joulemark_mpi.h>

#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 10; step++) {
        jm_begin("compute");
        usleep(10000 * (unsigned)(1 + rank % 4));
        jm_end("compute");
        jm_begin("wait");
        MPI_Barrier(MPI_COMM_WORLD);
        jm_end("wait");
    }
    int status = jm_mpi_report(MPI_COMM_WORLD, argc > 1 ? argv[1] : NULL);
    if (status != 0 && rank == 0)
        fprintf(stderr, "%s\n", jm_last_error());
    MPI_Finalize();
    return status != 0;
}
