/*
 * What cpuidle and cpufreq tell anyone, on any processor. These are what the kernel asked for, and
 * not what the hardware did, so their names begin with "os".
 */
#include "telemetry/providers.h"

#include "base/number.h"
#include "telemetry/file_probe.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IDLE_STATES = 10 }; /* the kernel's CPUIDLE_STATE_MAX */

#define CPUS "%s/sys/devices/system/cpu"

/* Adds a file of each of a socket's CPUs. Those of cpufreq are one to a policy. */
static int add_per_cpu(const struct jm_counters *counters, int socket, const char *folder,
                       const char *file, struct jm_probe *probe)
{
    const struct jm_topology *topology = &counters->topology;
    int status = 0;
    for (size_t i = 0; i < topology->cpus.count && status == 0; i++) {
        if (topology->cpu_sockets.at[i] == socket)
            status = jm_probe_add_file(probe, CPUS "/%s%d/%s", counters->request.machine->root,
                                       folder, topology->cpus.at[i], file);
    }
    if (status != 0)
        jm_strings_free(&probe->paths);
    return status;
}

static int add_idle_states(struct jm_counters *counters, int socket)
{
    int status = 0;
    for (int state = 0; state < MOST_IDLE_STATES && status == 0; state++) {
        char file[48], path[PATH_MAX], name[48], state_name[24];
        struct jm_probe probe = {JM_PROBE_RATE, .scale = 100e-6};
        struct jm_label label = {"cstates", "os_idle", "%", "cpu", socket, NULL};
        jm_format_into(file, sizeof file, "cpuidle/state%d/time", state);
        if (add_per_cpu(counters, socket, "cpu", file, &probe) != 0)
            return -ENOMEM;
        if (probe.paths.count == 0)
            return state > 0
                       ? 0
                       : jm_counters_add_files(counters, label, probe, true, "cpuidle states");
        jm_format_into(path, sizeof path, "%.*sname",
                       (int)(strlen(probe.paths.at[0]) - strlen("time")), probe.paths.at[0]);
        if (jm_sysfs_text(path, NULL, state_name, sizeof state_name) != 0)
            jm_format_into(state_name, sizeof state_name, "%d", state);
        jm_format_into(name, sizeof name, "os_idle_%s", state_name);
        for (char *letter = name; *letter; letter++) {
            *letter = jm_lower(*letter);
            if (!jm_is_digit(*letter) && (*letter < 'a' || *letter > 'z'))
                *letter = '_';
        }
        label.name = name;
        status = jm_counters_add_files(counters, label, probe, true, "");
    }
    return status;
}

/* Each line is a frequency in kHz, and the time spent at it. */
static struct jm_sums read_band(const struct jm_probe *probe, const struct jm_counters *counters)
{
    (void)counters;
    struct jm_sums time = {0};
    for (size_t i = 0; i < probe->paths.count; i++) {
        char text[4096];
        uint64_t kilohertz, ticks;
        if (jm_sysfs_text(probe->paths.at[i], NULL, text, sizeof text) != 0)
            return (struct jm_sums){NAN, NAN};
        for (const char *rest = text; (rest = jm_scan_u64(jm_skip_space(rest), &kilohertz)) &&
                                      (rest = jm_scan_u64(jm_skip_space(rest), &ticks));) {
            time.amount += 1e3 * (double)kilohertz >= probe->parameter ? (double)ticks : 0;
            time.base += (double)ticks;
        }
    }
    return time;
}

static int add_cpufreq(struct jm_counters *counters, int socket)
{
    static const struct {
        const char *group, *name, *unit, *file;
        enum jm_probe_kind kind;
        double scale;
        int band;
    } figures[] = {
        {"frequency", "os_frequency", "Hz", "scaling_cur_freq", JM_PROBE_LEVEL, 1e3, 0},
        {"transitions", "os_frequency_transitions", "", "stats/total_trans", JM_PROBE_CHANGE, 1, 0},
        {"bands", "os_band_0", "%", "stats/time_in_state", JM_PROBE_RATIO, 100, 0},
        {"bands", "os_band_1", "%", "stats/time_in_state", JM_PROBE_RATIO, 100, 1},
        {"bands", "os_band_2", "%", "stats/time_in_state", JM_PROBE_RATIO, 100, 2},
    };
    int status = 0;
    for (size_t i = 0; i < JM_COUNT_OF(figures) && status == 0; i++) {
        struct jm_label label = {
            figures[i].group, figures[i].name, figures[i].unit, "cpu", socket, NULL};
        bool is_level = figures[i].kind == JM_PROBE_LEVEL;
        struct jm_probe probe = {
            figures[i].kind, figures[i].kind == JM_PROBE_RATIO ? read_band : NULL, figures[i].scale,
            .parameter = jm_band_hertz(counters->request.band_hertz, figures[i].band)};
        if (jm_counters_want(counters, label.group, label.name) &&
            (status = add_per_cpu(counters, socket, "cpufreq/policy", figures[i].file, &probe)) ==
                0)
            status = jm_counters_add_files(counters, label, probe, is_level,
                                           is_level ? "cpufreq policies" : "cpufreq statistics");
    }
    return status;
}

/* A folder is "package_00_die_01", or "uncore03" with files that say where it is. */
static int add_uncore_domain(struct jm_counters *counters, const char *folder)
{
    const char *name = strrchr(folder, '/') + 1, *rest = NULL;
    uint64_t package, domain;
    char part[32];
    if (jm_starts_with(name, "package_"))
        rest = jm_scan_u64(name + strlen("package_"), &package);
    if (rest ? !jm_starts_with(rest, "_die_") || !jm_parse_u64(rest + strlen("_die_"), &domain)
             : jm_sysfs_u64(folder, "package_id", &package) != 0 ||
                   jm_sysfs_u64(folder, "domain_id", &domain) != 0)
        return 0;
    struct jm_probe probe = {JM_PROBE_LEVEL, .scale = 1e3};
    int status = jm_probe_add_file(&probe, "%s/current_freq_khz", folder);
    jm_format_into(part, sizeof part, "domain %d", (int)domain);
    if (probe.paths.count == 0)
        return status;
    return jm_counters_add_files(
        counters,
        (struct jm_label){"frequency", "os_uncore_frequency", "Hz", "cpu", (int)package, part},
        probe, true, "");
}

static int add_uncore_domains(struct jm_counters *counters)
{
    char directory[PATH_MAX];
    jm_strings folders = {0};
    jm_format_into(directory, sizeof directory, CPUS "/intel_uncore_frequency",
                   counters->request.machine->root);
    int status = jm_sysfs_list(directory, "", &folders) == -ENOMEM ? -ENOMEM : 0;
    for (size_t i = 0; i < folders.count && status == 0; i++)
        status = add_uncore_domain(counters, folders.at[i]);
    jm_strings_free(&folders);
    return status;
}

/* A core's count repeats on its threads, and the package's on all of them. */
static int add_throttling(struct jm_counters *counters, int socket)
{
    static const struct {
        const char *name, *unit, *file;
        double scale;
    } figures[] = {
        {"os_package_throttlings", "", "thermal_throttle/package_throttle_count", 1},
        {"os_package_throttled", "s", "thermal_throttle/package_throttle_total_time_ms", 1e-3},
        {"os_thread_throttlings", "", "thermal_throttle/core_throttle_count", 1}};
    int status = 0;
    for (size_t i = 0; i < JM_COUNT_OF(figures) && status == 0; i++) {
        struct jm_probe probe = {JM_PROBE_CHANGE, .scale = figures[i].scale};
        if (add_per_cpu(counters, socket, "cpu", figures[i].file, &probe) != 0)
            return -ENOMEM;
        while (strstr(figures[i].name, "package") && probe.paths.count > 1)
            free(probe.paths.at[--probe.paths.count]);
        status = jm_counters_add_files(
            counters,
            (struct jm_label){"limits", figures[i].name, figures[i].unit, "cpu", socket, NULL},
            probe, false, "thermal_throttle counts");
    }
    return status;
}

int jm_plan_kernel_statistics(struct jm_counters *counters)
{
    for (size_t s = 0; s < counters->topology.sockets.count; s++) {
        int socket = counters->topology.sockets.at[s];
        if ((jm_counters_want(counters, "cstates", "") && add_idle_states(counters, socket) != 0) ||
            (jm_counters_want(counters, "limits", "") && add_throttling(counters, socket) != 0) ||
            add_cpufreq(counters, socket) != 0)
            return -ENOMEM;
    }
    return add_uncore_domains(counters);
}
