/*
 * Bodies that attract each other: an ordinary program, with nothing of joulemark's in it.
 * Usage: nbody [STEPS [THREADS]]
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef BODIES
#define BODIES 7000
#endif
enum { MOST_THREADS = 64 };

/* A function that the compiler inlines has a row of its own only where libdw can find it. */
#define NOT_INLINED __attribute__((noinline))

static const double TIME_STEP = 1e-3;
static const double SOFTENING = 1e-4; /* keeps the force of a near miss finite */
static const double NEIGHBOURHOOD = 0.3;

static double x[BODIES], y[BODIES], speed_x[BODIES], speed_y[BODIES];

struct part {
    pthread_t thread;
    long first, end;
};

static void *apply_forces(void *argument)
{
    const struct part *part = argument;
    for (long i = part->first; i < part->end; i++) {
        double force_x = 0, force_y = 0;
        for (long j = 0; j < BODIES; j++) {
            double dx = x[j] - x[i], dy = y[j] - y[i], square = dx * dx + dy * dy + SOFTENING;
            double pull = 1 / (square * sqrt(square));
            force_x += pull * dx;
            force_y += pull * dy;
        }
        speed_x[i] += force_x * TIME_STEP / BODIES;
        speed_y[i] += force_y * TIME_STEP / BODIES;
    }
    return NULL;
}

static void move_bodies(long threads)
{
    struct part parts[MOST_THREADS];
    for (long t = 0; t < threads; t++) {
        parts[t] = (struct part){.first = BODIES * t / threads, .end = BODIES * (t + 1) / threads};
        if (pthread_create(&parts[t].thread, NULL, apply_forces, &parts[t]) != 0) {
            fputs("nbody: cannot start a thread\n", stderr);
            exit(1);
        }
    }
    for (long t = 0; t < threads; t++)
        pthread_join(parts[t].thread, NULL);
    for (long i = 0; i < BODIES; i++) {
        x[i] += speed_x[i] * TIME_STEP;
        y[i] += speed_y[i] * TIME_STEP;
    }
}

static NOT_INLINED double mean_distance(void)
{
    double sum = 0;
    for (long i = 0; i < BODIES; i++)
        for (long j = 0; j < BODIES; j++)
            sum += sqrt((x[j] - x[i]) * (x[j] - x[i]) + (y[j] - y[i]) * (y[j] - y[i]));
    return sum / BODIES / (BODIES - 1);
}

static NOT_INLINED long count_neighbours(void)
{
    long count = 0;
    for (long i = 0; i < BODIES; i++)
        for (long j = 0; j < BODIES; j++)
            count += fabs(x[j] - x[i]) + fabs(y[j] - y[i]) < NEIGHBOURHOOD;
    return (count - BODIES) / 2;
}

int main(int argc, char **argv)
{
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 8;
    long threads = argc > 2 ? strtol(argv[2], NULL, 10) : 2;
    if (steps < 1 || threads < 1 || threads > MOST_THREADS) {
        fprintf(stderr, "Usage: nbody [STEPS [THREADS]], with at most %d threads\n", MOST_THREADS);
        return 2;
    }
    for (long i = 0; i < BODIES; i++) {
        x[i] = drand48();
        y[i] = drand48();
    }

    double distances = 0;
    long neighbours = 0;
    for (long step = 0; step < steps; step++) {
        move_bodies(threads);
        distances += mean_distance();
        neighbours += count_neighbours();
    }
    printf("mean distance %.4f, with %ld pairs of neighbours\n", distances / (double)steps,
           neighbours / steps);
    return 0;
}
