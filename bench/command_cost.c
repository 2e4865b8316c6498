/* What `joulemark run` adds to a program that does nothing, without sensors, beside hyperfine. */
#include "bench.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNS = 301 };

/* NaN if the program is not installed. */
static double time_run(char *const *argv)
{
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status = 0;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_WRONLY, 0);
    double began = bench_now();
    bool has_run = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ) == 0;
    bench_require(!has_run || waitpid(child, &status, 0) == child ? status : -1);
    posix_spawn_file_actions_destroy(&actions);
    return has_run ? bench_now() - began : NAN;
}

int main(void)
{
    char *const measured[] = {JOULEMARK_COMMAND, "run", "--", "true", NULL};
    char *const rival[] = {"hyperfine", "--shell=none", "--runs=1", "true", NULL};
    double bare[RUNS], added[RUNS], added_by_rival[RUNS];
    for (int i = 0; i < RUNS; i++) {
        bare[i] = time_run(&measured[3]);
        added[i] = time_run(measured) - bare[i];
        added_by_rival[i] = time_run(rival) - bare[i];
    }
    double ours = bench_median(added, RUNS);
    bench_note("run -- true, no sensors", "%.2f ms added to %.2f ms", 1e3 * ours,
               1e3 * bench_median(bare, RUNS));
    if (isnan(added_by_rival[0])) {
        bench_note("  beside hyperfine", "skipped: hyperfine is not installed");
        return 0;
    }
    double theirs = bench_median(added_by_rival, RUNS);
    bench_report("  beside hyperfine", ours <= theirs, "<= 1", "%.2f times its %.2f ms",
                 ours / theirs, 1e3 * theirs);
    return 0;
}
