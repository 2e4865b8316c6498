/*
 * joulemark analyze on long logs of nvidia-smi: an A100 at 100 rows a second, under a changing
 * load.
 */
#include "bench.h"

#include "sim/files.h"
#include "sim/sensor.h"

#include <spawn.h>
#include <stdio.h>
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

static double analyse(long rows, double *megabytes)
{
    char *const argv[] = {JOULEMARK_COMMAND, "analyze", "-q",
                          (char *)sim_path(sim_directory(), "log.csv"), NULL};
    struct rusage usage;
    pid_t child;
    int status;
    write_log(argv[3], rows);
    double began = bench_now();
    bench_require(posix_spawn(&child, argv[0], NULL, NULL, argv, environ));
    bench_require(wait4(child, &status, 0, &usage) == child ? status : -1);
    double seconds = bench_now() - began;
    *megabytes = 1.024e-3 * (double)usage.ru_maxrss;
    unlink(argv[3]);
    return seconds;
}

int main(void)
{
    double megabytes, shorter = analyse(1000000, &megabytes),
                      longer = analyse(10000000, &megabytes);
    bench_report("analyze, 10 million rows", longer < 10 && megabytes < 200, "< 10 s, 200 MB",
                 "%.1f s, %.0f MB", longer, megabytes);
    bench_report("the same, over 1 million", longer / shorter < 12, "about 10 x", "%.1f x",
                 longer / shorter);
    return 0;
}
