/* What `joulemark run` adds to a program that does nothing, on a machine without sensors. */
#include "bench.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNS = 301 };

static double time_run(char *const *argv)
{
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    double began = bench_now();
    bench_require(posix_spawnp(&child, argv[0], &actions, NULL, argv, environ));
    bench_require(waitpid(child, &status, 0) == child ? status : -1);
    posix_spawn_file_actions_destroy(&actions);
    return bench_now() - began;
}

int main(void)
{
    char *const measured[] = {JOULEMARK_COMMAND, "run", "--", "true", NULL};
    double bare[RUNS], added[RUNS];
    for (int i = 0; i < RUNS; i++) {
        bare[i] = time_run(&measured[3]);
        added[i] = time_run(measured) - bare[i];
    }
    double median = bench_median(added, RUNS);
    bench_report("run -- true, no sensors", median < 0.003, "< 3 ms added",
                 "%.2f ms added to %.2f ms", 1e3 * median, 1e3 * bench_median(bare, RUNS));
    return 0;
}
