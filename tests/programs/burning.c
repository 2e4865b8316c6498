/* Uses known amounts of CPU time in regions, in a meter and in a benchmark, for the estimate. */
#include "joulemark.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static void burn(void *seconds)
{
    for (double end = cpu_seconds() + *(double *)seconds; cpu_seconds() < end;)
        continue;
}

static void *burn_on_thread(void *seconds)
{
    burn(seconds);
    return NULL;
}

static void mark_regions(double seconds)
{
    pthread_t thread;
    jm_begin("own");
    burn(&seconds);
    jm_work("token", 100);
    jm_end("own");

    jm_begin("thread");
    if (pthread_create(&thread, NULL, burn_on_thread, &seconds) == 0)
        pthread_join(thread, NULL);
    jm_end("thread");

    /* It is waited for only later, so its time must be seen while it lives. */
    int ends[2];
    char byte;
    jm_begin("child");
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        burn(&seconds);
        _exit(0);
    }
    if (child < 0 || close(ends[1]) != 0 || read(ends[0], &byte, 1) != 0)
        abort();
    usleep(100000);
    jm_end("child");

    jm_begin("sleep");
    usleep(100000);
    waitpid(child, NULL, 0);
    usleep(100000);
    jm_end("sleep");
}

static void print(const char *name, double value, double uncertainty, uint32_t flags)
{
    printf("\"%s\": {\"value\": %g, \"uncertainty\": %g, \"flags\": %u},\n", name, value,
           uncertainty, flags);
}

static int name_the_estimate(double seconds)
{
    jm_meter *meter, *total;
    jm_reading last;
    jm_stats all;
    jm_bench_result bench;
    jm_bench_options options = {.size = sizeof options, .meter = "estimate", .max_seconds = 0.5};
    int of_total = jm_meter_open(&total, "total");
    if (jm_meter_open(&meter, "estimate") != 0)
        return 1;
    for (int cycle = 0; cycle < 2; cycle++) {
        jm_meter_start(meter);
        burn(&seconds);
        jm_meter_stop(meter);
    }
    seconds /= 10;
    if (jm_meter_read(meter, &last) != 0 || jm_meter_stats(meter, &all) != 0)
        return 1;
    jm_meter_close(meter);
    jm_meter_close(total);
    if (jm_bench(burn, &seconds, &options, &bench) != 0)
        return 1;
    printf("{");
    print("last", last.value, last.uncertainty, last.flags);
    print("all", all.total, all.total_uncertainty, all.flags);
    print("call", bench.joules.value, bench.joules.uncertainty, bench.joules.flags);
    printf("\"total\": %d}\n", of_total);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    double seconds = strtod(argv[2], NULL);
    if (strcmp(argv[1], "meter") == 0)
        return name_the_estimate(seconds);
    if (strcmp(argv[1], "regions") == 0)
        mark_regions(seconds);
    else
        burn(&seconds);
    return 0;
}
