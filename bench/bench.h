/* What the benchmarks share. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

double bench_clock(clockid_t clock);
double bench_now(void);

/* Sorts the values. */
double bench_median(double *values, size_t count);

/* Prints one figure beside its target. A target that is missed is reported, and is no failure. */
void bench_report(const char *what, bool met, const char *target, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Prints a figure that has no target. */
#define bench_note(what, ...) bench_report(what, true, "", __VA_ARGS__)

/* Ends the program, with the library's message, unless `status` is 0. */
void bench_require(int status);

#endif
