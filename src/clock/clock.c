#include "clock/clock.h"

#include "base/error.h"
#include "base/guard.h"
#include "base/sysfs.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

/* Over this long, two bracketed readings give the rate within a few ppm. */
static const double TRUSTED_WINDOW = 0.01;

/* NTP slews by at most 500 ppm. More than that is a suspend or a migration. */
static const double LARGEST_RATE_CHANGE = 1e-3;

static pthread_once_t setup_once = PTHREAD_ONCE_INIT;
static bool use_counter;
static pthread_mutex_t calibration_lock = PTHREAD_MUTEX_INITIALIZER;
static struct jm_calibration process_calibration;

static uint64_t read_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static uint64_t nanoseconds_now(void)
{
    return read_nanoseconds(CLOCK_MONOTONIC);
}

double jm_now(void)
{
    return (double)nanoseconds_now() * 1e-9;
}

/* How long the machine has spent suspended. */
static double suspended_seconds(void)
{
    return (double)read_nanoseconds(CLOCK_BOOTTIME) * 1e-9 - jm_now();
}

struct timespec jm_timespec(double seconds)
{
    double whole = floor(seconds);
    return (struct timespec){.tv_sec = (time_t)whole, .tv_nsec = (long)((seconds - whole) * 1e9)};
}

static void sleep_until(struct timespec deadline)
{
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
        continue;
}

void jm_sleep_until(double time)
{
    sleep_until(jm_timespec(time));
}

void jm_sleep_as_host_until(double time)
{
    /* Volatile, so that no compiler moves its arithmetic past the next line. */
    volatile struct timespec deadline = jm_timespec(time);
    JM_AS_HOST;
    sleep_until(deadline);
}

bool jm_counter_is_safe(const char *clocksource)
{
#if defined(__x86_64__)
    enum { POWER_MANAGEMENT_LEAF = 7, INVARIANT_TSC = 1 << 8 };
    unsigned eax, ebx, ecx, edx;
    int mode = PR_TSC_ENABLE;
    prctl(PR_GET_TSC, &mode);
    return strcmp(clocksource, "tsc") == 0 && mode == PR_TSC_ENABLE &&
           __get_cpuid(0x80000000U + POWER_MANAGEMENT_LEAF, &eax, &ebx, &ecx, &edx) &&
           (edx & INVARIANT_TSC);
#elif defined(__aarch64__)
    /* The architecture guarantees a fixed rate, and the kernel traps reads on faulty cores. */
    (void)clocksource;
    return true;
#else
    (void)clocksource;
    return false;
#endif
}

/* Keeps the tightest of a few brackets, in case one is interrupted. */
static struct jm_instant read_both_clocks(void)
{
    if (!use_counter) {
        uint64_t nanoseconds = read_nanoseconds(CLOCK_MONOTONIC);
        return (struct jm_instant){nanoseconds, (double)nanoseconds * 1e-9, 1e-9};
    }
    struct jm_instant best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = jm_counter_read();
        double time = jm_now();
        uint64_t width = jm_counter_read() - before;
        if (width < tightest) {
            tightest = width;
            best = (struct jm_instant){before + width / 2, time, 1e-9};
        }
    }
    return best;
}

static void lock_calibration(void)
{
    pthread_mutex_lock(&calibration_lock);
}

static void unlock_calibration(void)
{
    pthread_mutex_unlock(&calibration_lock);
}

/* It is not taken for the fork, since it must come after every other lock. */
static void free_lock_in_child(void)
{
    pthread_mutex_init(&calibration_lock, NULL);
}

static void set_up(void)
{
    JM_GUARD; /* reading the ticks has none, and may be the first call of all */
    char clocksource[64];
    jm_sysfs_text("/sys/devices/system/clocksource/clocksource0", "current_clocksource",
                  clocksource, sizeof clocksource);
    use_counter = jm_counter_is_safe(clocksource);
    process_calibration.origin = read_both_clocks();
    pthread_atfork(NULL, NULL, free_lock_in_child);
}

static int has_counter(void)
{
    pthread_once(&setup_once, set_up);
    return use_counter;
}

static uint64_t read_ticks(void)
{
    return has_counter() ? jm_counter_read() : read_nanoseconds(CLOCK_MONOTONIC);
}

double jm_calibration_update(struct jm_calibration *calibration, uint64_t ticks, double time)
{
    struct jm_instant *origin = &calibration->origin;
    double window = time - origin->time;
    if (ticks == origin->ticks || window <= calibration->window)
        return origin->seconds_per_tick;
    double rate = window / (double)(int64_t)(ticks - origin->ticks);
    bool jumped = calibration->window >= TRUSTED_WINDOW &&
                  fabs(rate / origin->seconds_per_tick - 1) > LARGEST_RATE_CHANGE;
    if (jumped || rate <= 0) {
        origin->ticks = ticks;
        origin->time = time;
    } else {
        origin->seconds_per_tick = rate;
        calibration->window = window;
    }
    return origin->seconds_per_tick;
}

static struct jm_instant calibrated_instant(double *window)
{
    *window = INFINITY;
    if (!has_counter())
        return read_both_clocks();
    lock_calibration();
    struct jm_instant now = read_both_clocks();
    now.seconds_per_tick = jm_calibration_update(&process_calibration, now.ticks, now.time);
    *window = process_calibration.window;
    unlock_calibration();
    return now;
}

struct jm_instant jm_instant_now(void)
{
    double window;
    return calibrated_instant(&window);
}

double jm_trusted_seconds_per_tick(void)
{
    double window;
    struct jm_instant now = calibrated_instant(&window);
    return window >= TRUSTED_WINDOW ? now.seconds_per_tick : -1.0;
}

const struct jm_time_source jm_real_time = {.now = jm_now,
                                            .suspended_seconds = suspended_seconds,
                                            .sleep_until = jm_sleep_as_host_until,
                                            .idle_until = jm_sleep_until,
                                            .ticks = read_ticks,
                                            .instant = jm_instant_now,
                                            .has_counter = has_counter,
                                            .nanoseconds = nanoseconds_now};
