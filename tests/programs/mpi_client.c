/* Rank 1 waits for rank 0. It knows nothing of joulemark. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, sum = 0, other = -1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        usleep(500000);
    /* It has twelve arguments, so some are passed on the stack. */
    MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, 7, &other, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Finalize();
    return sum == 1 && other == 1 - rank ? 0 : 1;
}
