/*
 * Counts primes on several ranks: an ordinary MPI program, with nothing of joulemark's in it.
 * Usage: mpirun -np 2 primes [balanced]
 *
 * Large numbers take longer to test. Each rank gets one long block of them, so the first ranks
 * finish early and wait. With `balanced`, short blocks are dealt out to the ranks in turn.
 */
#include <mpi.h>

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifndef NUMBERS
#define NUMBERS 150000
#endif
enum { SHORT_BLOCK = 100 };

/* The slow way, so that there is work to measure. */
static bool is_prime(int number)
{
    for (int divisor = 2; divisor < number; divisor++)
        if (number % divisor == 0)
            return false;
    return number >= 2;
}

int main(int argc, char **argv)
{
    int rank, ranks, found = 0, all;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int block = argc > 1 && strcmp(argv[1], "balanced") == 0 ? SHORT_BLOCK : NUMBERS / ranks + 1;

    for (int number = 0; number < NUMBERS; number++)
        if (number / block % ranks == rank)
            found += is_prime(number);
    MPI_Allreduce(&found, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    if (rank == 0)
        printf("%d primes below %d\n", all, NUMBERS);
    MPI_Finalize();
    return 0;
}
