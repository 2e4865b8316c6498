/*
 * How much `joulemark profile` slows a program, beside `perf record` at the same rate, and how long
 * its report takes. The program is this one. It counts the time that is taken from it in short
 * interruptions, which is far steadier than the time of a fixed task.
 */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 9 };

/* A longer pause is another program's turn on the CPU, and a shorter one the clock's own cost. */
static const double SHORTEST_PAUSE = 0.5e-6, LONGEST_PAUSE = 300e-6;

struct outcome {
    double taken; /* the part of its time */
    double ended;
};

static int spin(double seconds)
{
    double taken = 0, kept = 0, now = bench_now();
    for (double end = now + seconds; now < end;) {
        double pause = bench_now() - now;
        taken += pause > SHORTEST_PAUSE && pause < LONGEST_PAUSE ? pause : 0;
        kept += pause <= SHORTEST_PAUSE ? pause : 0;
        now += pause;
    }
    struct outcome outcome = {taken / kept, now};
    return write(STDOUT_FILENO, &outcome, sizeof outcome) != sizeof outcome;
}

/* False if the tool is not installed, or fails. */
static bool run_under(const char *tool, const char *self, double seconds, struct outcome *outcome)
{
    char command[1024];
    int ends[2], status;
    snprintf(command, sizeof command, "exec %s '%s' %g 2>/dev/null", tool, self, seconds);
    bench_require(pipe(ends));
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    close(ends[1]);
    bool has_answered = read(ends[0], outcome, sizeof *outcome) == sizeof *outcome;
    bool has_ended = waitpid(child, &status, 0) == child && status == 0;
    close(ends[0]);
    return has_answered && has_ended;
}

static void compare(const char *what, const char *self, const char *ours, const char *perfs)
{
    double added[2][ROUNDS], ratios[ROUNDS];
    bool has_perf = true;
    for (int round = 0; round < ROUNDS; round++) {
        struct outcome bare = {0}, profiled = {0}, recorded = {0};
        bench_require(!run_under("", self, 0.5, &bare) || !run_under(ours, self, 0.5, &profiled));
        has_perf = has_perf && run_under(perfs, self, 0.5, &recorded);
        added[0][round] = profiled.taken - bare.taken;
        added[1][round] = recorded.taken - bare.taken;
        ratios[round] = added[0][round] / added[1][round];
    }
    double slower = bench_median(added[0], ROUNDS), ratio = bench_median(ratios, ROUNDS);
    bench_report(what, slower < 0.02, "< 2 %", "%.2f %% slower", 100 * slower);
    if (has_perf)
        bench_report("  over perf record's", ratio <= 1, "<= 1 x", "%.2f x (perf: %.2f %%)", ratio,
                     100 * bench_median(added[1], ROUNDS));
}

int main(int argc, char **argv)
{
    char data[] = "/tmp/joulemark-perf-XXXXXX", flat[256], stacks[512], file[64];
    struct outcome minute = {0};
    if (argc > 1)
        return spin(strtod(argv[1], NULL));
    bench_require(!mkdtemp(data));
    snprintf(file, sizeof file, "%s/data", data);
    snprintf(flat, sizeof flat, "perf record -q -N -B -e cpu-clock:u -F 499 -o %s", file);
    snprintf(stacks, sizeof stacks, "%s --user-callchains --call-graph dwarf,16384", flat);
    compare("profile, by default", argv[0], JOULEMARK_COMMAND " profile --", stacks);
    compare("profile --no-stacks", argv[0], JOULEMARK_COMMAND " profile --no-stacks --", flat);
    unlink(file);
    snprintf(file, sizeof file, "%s/data.old", data);
    unlink(file);
    rmdir(data);
    bench_require(!run_under(JOULEMARK_COMMAND " profile --", argv[0], 60, &minute));
    double waited = bench_now() - minute.ended;
    bench_report("profile, the report of a minute", waited < 1, "< 1 s", "%.2f s", waited);
    return 0;
}
