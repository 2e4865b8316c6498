#include "bench.h"

#include "joulemark.h"

#include <stdarg.h>
#include <stdlib.h>

double bench_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double bench_now(void)
{
    return bench_clock(CLOCK_MONOTONIC);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

void bench_report(const char *what, bool met, const char *target, const char *format, ...)
{
    va_list args;
    printf("%-44s %-6s %-16s ", what, !*target ? "" : met ? "met" : "MISSED", target);
    va_start(args, format);
    vprintf(format, args); /* NOLINT(clang-analyzer-valist.Uninitialized): it was just started */
    va_end(args);
    putchar('\n');
    fflush(stdout);
}

void bench_require(int status)
{
    if (status == 0)
        return;
    fprintf(stderr, "benchmark failed: %s\n", jm_last_error());
    exit(1);
}
