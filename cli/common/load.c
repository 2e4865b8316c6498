#include "cli/common/load.h"

#include "base/number.h"
#include "cli/common/child.h"
#include "clock/clock.h"

#include <sys/resource.h>
#include <unistd.h>

/* Saved results are searched for these words, so they must not change. */
#define WARNING "background load:"

/* The kernel counts in ticks of 10 ms, which a short measurement must not be blamed for. */
static const double ROUNDING_SECONDS = 0.1, LEAST_CORES = 0.3;

/* Of all the processes of this machine; NaN if that is hidden. */
static double machine_cpu_seconds(void)
{
    char text[160];
    uint64_t ticks, sum = 0;
    const char *rest =
        jm_sysfs_text("/proc", "stat", text, sizeof text) == 0 && jm_starts_with(text, "cpu ")
            ? text + 4
            : NULL;
    /* User, nice and system. */
    for (int field = 0; field < 3 && rest && (rest = jm_scan_u64(jm_skip_space(rest), &ticks));
         field++)
        sum += ticks;
    return rest ? (double)sum / (double)sysconf(_SC_CLK_TCK) : NAN;
}

/* The file is like "0.52 0.40 0.33 2/711 4093", where the 2 includes its reader. */
static double others_runnable(void)
{
    char text[80];
    double field = 1;
    const char *rest = jm_sysfs_text("/proc", "loadavg", text, sizeof text) == 0 ? text : NULL;
    for (int i = 0; i < 4 && rest; i++)
        rest = jm_scan_double(jm_skip_space(rest), &field);
    return rest ? field - 1 : 0;
}

struct cli_load cli_load_now(double measured_seconds)
{
    struct rusage own;
    getrusage(RUSAGE_SELF, &own);
    return (struct cli_load){jm_now(),
                             machine_cpu_seconds() - measured_seconds -
                                 cli_timeval_seconds(own.ru_utime) -
                                 cli_timeval_seconds(own.ru_stime),
                             others_runnable()};
}

/* A sensor sees every program, and an estimate only ours. */
static bool counts_others(const struct jm_result *result)
{
    bool has_sensor = false;
    for (size_t c = 0; c < result->channels.count; c++)
        has_sensor |= !result->channels.at[c].reason;
    return has_sensor && !jm_result_is_estimated(result);
}

int cli_load_warn(struct cli_load begin, struct cli_load end, struct jm_result *result)
{
    double seconds = end.time - begin.time, others = end.others_seconds - begin.others_seconds,
           cores = (others - ROUNDING_SECONDS) / seconds;
    /* In a short run the ticks are believed if others were at work at both of its ends. */
    if (cores <= LEAST_CORES)
        cores = jm_min(others / seconds, jm_min(begin.others_runnable, end.others_runnable));
    return cores > LEAST_CORES
               ? jm_result_warn(
                     result,
                     WARNING " other programs kept %.1f cores busy, and %s. Stop them if you can.",
                     cores,
                     counts_others(result) ? "their energy is counted too"
                                           : "may have slowed this one")
               : 0;
}

bool cli_load_was_seen(const struct jm_result *result)
{
    return jm_result_has_warning(result, WARNING);
}
