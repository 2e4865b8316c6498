/* The cycle counter, calibrated against CLOCK_MONOTONIC while the program runs. */
#ifndef JM_CLOCK_CLOCK_H
#define JM_CLOCK_CLOCK_H

#include "joulemark.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Unfenced. Only valid where jm_clock_has_counter() says so. */
static inline uint64_t jm_counter_read(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

/* Whether the counter can stand for time, given the kernel's current clock source. */
bool jm_counter_is_safe(const char *clocksource);

/* CLOCK_MONOTONIC, in seconds. */
double jm_now(void);

struct timespec jm_timespec(double seconds);
void jm_sleep_until(double time);
/* With the guard lifted meanwhile: see JM_AS_HOST. */
void jm_sleep_as_host_until(double time);

/* One instant on both clocks, and the best rate known at that instant. */
struct jm_instant {
    uint64_t ticks;
    double time;
    double seconds_per_tick;
};

struct jm_instant jm_instant_now(void);

/* The instant of an earlier tick. */
static inline struct jm_instant jm_instant_at(struct jm_instant now, uint64_t ticks)
{
    return (struct jm_instant){ticks, now.time - (double)(now.ticks - ticks) * now.seconds_per_tick,
                               now.seconds_per_tick};
}

/* -1 until the counter has been compared with the clock for long enough. */
double jm_trusted_seconds_per_tick(void);

/* Everything that measuring asks of time, so that it can also run on simulated time. */
struct jm_time_source {
    double (*now)(void);
    double (*suspended_seconds)(void);
    void (*sleep_until)(double time); /* as the host, while the sampler's threads go on */
    void (*idle_until)(double time);  /* for a sampler without threads, between its own polls */
    uint64_t (*ticks)(void);
    struct jm_instant (*instant)(void);
    int (*has_counter)(void);      /* whether ticks() is jm_counter_read() */
    uint64_t (*nanoseconds)(void); /* now(), without a floating-point operation */
};

extern const struct jm_time_source jm_real_time;

/* What is known of the counter's rate. */
struct jm_calibration {
    struct jm_instant origin;
    double window; /* the seconds that origin.seconds_per_tick was measured over */
};

/* Takes in a later instant and returns the seconds per tick. */
double jm_calibration_update(struct jm_calibration *calibration, uint64_t ticks, double time);

#endif
