#include "session/gauge.h"

#include "base/array.h"
#include "base/guard.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "clock/clock.h"

#include <malloc.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double read_clock(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? (double)now.tv_sec + (double)now.tv_nsec * 1e-9 : NAN;
}

static double read_process_cpu(void *arg)
{
    (void)arg;
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static double read_thread_cpu(void *arg)
{
    (void)arg;
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static double read_cycles(void *arg)
{
    (void)arg;
    return (double)jm_real_time.ticks();
}

static double read_rss(void *arg)
{
    (void)arg;
    char text[128];
    uint64_t size, resident;
    /* /proc/self is the main thread's, and shows no memory once that has ended. */
    if (jm_sysfs_text("/proc/thread-self", "statm", text, sizeof text) != 0)
        return NAN;
    const char *rest = jm_scan_u64(text, &size);
    if (!rest || !jm_scan_u64(jm_skip_space(rest), &resident))
        return NAN;
    return (double)resident * (double)sysconf(_SC_PAGESIZE);
}

static double read_heap(void *arg)
{
    (void)arg;
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    struct mallinfo2 info = mallinfo2();
    return (double)info.uordblks + (double)info.hblkhd;
#elif defined(__GLIBC__)
    struct mallinfo info = mallinfo();
    return (double)(unsigned)info.uordblks + (double)(unsigned)info.hblkhd;
#else
    return NAN;
#endif
}

double jm_gauge_read(const struct jm_gauge *gauge)
{
    if (!gauge->is_hosts)
        return gauge->read(gauge->arg);
    JM_AS_HOST;
    return gauge->read(gauge->arg);
}

bool jm_gauge_find(const char *name, bool per_thread, struct jm_gauge *gauge)
{
    const struct jm_gauge gauges[] = {
        {"cycles", "ticks", read_cycles, NULL, false},
        {"cpu-time", "s", per_thread ? read_thread_cpu : read_process_cpu, NULL, false},
        {"rss", "B", read_rss, NULL, false},
        {"heap", "B", read_heap, NULL, false},
    };
    for (size_t i = 0; i < JM_COUNT_OF(gauges); i++) {
        if (strcmp(gauges[i].name, name) == 0) {
            *gauge = gauges[i];
            return true;
        }
    }
    return false;
}
