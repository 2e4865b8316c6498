/*
 * joulemark analyze on long logs of nvidia-smi: an A100 at 100 rows a second, under a changing
 * load.
 */
#include "bench.h"

#include "sim/files.h"
#include "sim/sensor.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_log(const char *path, long rows)
{
    FILE *log = fopen(path, "we");
    uint64_t random = 1;
    double watts = 0;
    if (!log)
        sim_die(path);
    fputs("timestamp, index, name, power.draw [W]\n", log);
    for (long row = 0; row < rows; row++) {
        long second = row / 100;
        watts = row % 10 == 0 ? 60 + 240 * sim_uniform(&random) : watts;
        fprintf(log, "2026/03/%02ld %02ld:%02ld:%02ld.%03ld, 0, NVIDIA A100-PCIE-40GB, %.2f W\n",
                1 + second / 86400, second / 3600 % 24, second / 60 % 60, second % 60,
                row % 100 * 10, watts);
    }
    if (fclose(log) != 0)
        sim_die(path);
}

/* Marks of about a millisecond, back to back, and the log of an H100's counter beside them. */
static void write_marked_log(const char *log_path, const char *marks_path, long marks, long names)
{
    FILE *log = fopen(log_path, "we"), *list = fopen(marks_path, "we");
    struct sim_trace *trace = calloc(1, sizeof *trace);
    struct sim_card card = *sim_card_find("h100");
    struct sim_sensor sensor = {0};
    uint64_t random = 1;
    long row = 0;
    double now = 1;
    if (!log || !list || !trace)
        sim_die(log_path);
    card.counter_noise = 0.003;
    fputs("time,energy [J]\n", log);
    fputs("name,start,end\n", list);
    sim_trace_set(trace, 0, card.idle_watts);
    for (long mark = 0; mark <= marks; mark++) {
        long name = names < marks ? (long)((double)names * sim_uniform(&random)) : mark;
        double end = now + (mark < marks ? 0.0005 + 0.001 * sim_uniform(&random) : 1);
        sim_trace_set(trace, now, mark < marks ? 150 + (double)(name * 37 % 400) : card.idle_watts);
        if (mark < marks)
            fprintf(list, "kernel %ld,%.6f,%.6f\n", name, now, end);
        for (now = end; 0.0097 * (double)row < now; row++) {
            sim_sensor_advance(&sensor, &card, trace, 0.0097 * (double)row);
            fprintf(log, "%.6f,%.3f\n", 0.0097 * (double)row, sensor.joules);
        }
    }
    if (fclose(log) != 0 || fclose(list) != 0)
        sim_die(log_path);
    free(trace);
}

static double time_command(char *const *argv, double *megabytes)
{
    struct rusage usage;
    pid_t child;
    int status;
    double began = bench_now();
    bench_require(posix_spawn(&child, argv[0], NULL, NULL, argv, environ));
    bench_require(wait4(child, &status, 0, &usage) == child ? status : -1);
    double seconds = bench_now() - began;
    *megabytes = 1.024e-3 * (double)usage.ru_maxrss;
    unlink(argv[3]);
    return seconds;
}

static double analyse(long rows, double *megabytes)
{
    char *const argv[] = {JOULEMARK_COMMAND, "analyze", "-q",
                          (char *)sim_path(sim_directory(), "log.csv"), NULL};
    write_log(argv[3], rows);
    return time_command(argv, megabytes);
}

static double analyse_marks(long marks, long names, double *megabytes)
{
    const char *directory = sim_directory();
    char *const argv[] = {JOULEMARK_COMMAND,
                          "analyze",
                          "-q",
                          (char *)sim_path(directory, "log.csv"),
                          "--marks",
                          (char *)sim_path(directory, "marks.csv"),
                          "--sensor",
                          "h100",
                          NULL};
    write_marked_log(argv[3], argv[5], marks, names);
    double seconds = time_command(argv, megabytes);
    unlink(argv[5]);
    return seconds;
}

static void measure_marks(const char *what, bool all_differ)
{
    double megabytes, fewer = analyse_marks(100000, all_differ ? 100000 : 100, &megabytes),
                      more = analyse_marks(1000000, all_differ ? 1000000 : 100, &megabytes);
    bench_report(what, more < 2, "< 2 s", "%.1f s, %.0f MB", more, megabytes);
    bench_report("the same, over a tenth as many", more / fewer < 12, "at most about 10 x",
                 "%.1f x", more / fewer);
}

int main(void)
{
    double megabytes, shorter = analyse(1000000, &megabytes),
                      longer = analyse(10000000, &megabytes);
    bench_report("analyze, 10 million rows", longer < 10 && megabytes < 200, "< 10 s, 200 MB",
                 "%.1f s, %.0f MB", longer, megabytes);
    bench_report("the same, over 1 million", longer / shorter < 12, "about 10 x", "%.1f x",
                 longer / shorter);
    measure_marks("analyze, a million marks of 100 names", false);
    measure_marks("analyze, a million marks whose names all differ", true);
    return 0;
}
