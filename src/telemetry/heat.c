/* Temperatures, from hwmon. */
#include "telemetry/providers.h"

#include "base/number.h"
#include "telemetry/file_probe.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* coretemp numbers its sensors by core, and the package's comes first. */
enum { MOST_SENSORS = 8 };

static double degrees(const char *sensor, const char *suffix)
{
    char path[PATH_MAX], text[32];
    double value;
    jm_format_into(path, sizeof path, "%.*s%s", (int)(strlen(sensor) - strlen("input")), sensor,
                   suffix);
    return jm_sysfs_text(path, NULL, text, sizeof text) == 0 && jm_parse_double(text, &value)
               ? value / 1000
               : NAN;
}

static struct jm_sums read_hottest(const struct jm_probe *probe, const struct jm_counters *counters)
{
    (void)counters;
    double hottest = NAN;
    for (size_t i = 0; i < probe->paths.count; i++)
        hottest = fmax(hottest, degrees(probe->paths.at[i], "input"));
    return (struct jm_sums){hottest, 0};
}

static struct jm_sums read_headroom(const struct jm_probe *probe,
                                    const struct jm_counters *counters)
{
    (void)counters;
    double least = NAN;
    for (size_t i = 0; i < probe->paths.count; i++)
        least =
            fmin(least, degrees(probe->paths.at[i], "crit") - degrees(probe->paths.at[i], "input"));
    return (struct jm_sums){least, 0};
}

/* The number in a label is the kernel's for the die, which need not be the socket's. */
static int add_coretemp(const struct jm_topology *topology, const char *chip, int socket,
                        struct jm_probe *probe)
{
    for (int sensor = 1; sensor <= MOST_SENSORS; sensor++) {
        char file[32], label[48];
        uint64_t die;
        jm_format_into(file, sizeof file, "temp%d_label", sensor);
        jm_sysfs_text(chip, file, label, sizeof label);
        if ((!jm_starts_with(label, "Package id ") && !jm_starts_with(label, "Physical id ")) ||
            !jm_parse_u64(strrchr(label, ' '), &die))
            continue;
        if ((die < topology->dies.count ? topology->dies.at[die].socket : (int)die) == socket)
            return jm_probe_add_file(probe, "%s/temp%d_input", chip, sensor);
    }
    return 0;
}

static int by_real_path(const void *left, const void *right)
{
    char a[PATH_MAX], b[PATH_MAX];
    const char *first = *(char *const *)left, *second = *(char *const *)right;
    return strverscmp(realpath(first, a) ? a : first, realpath(second, b) ? b : second);
}

static bool is_called(const char *chip, const char *wanted)
{
    char name[16];
    return jm_sysfs_text(chip, "name", name, sizeof name) == 0 && strcmp(name, wanted) == 0;
}

/* k10temp has a chip for each die, and their PCI addresses follow the sockets. */
static int add_sensors(const struct jm_topology *topology, const jm_strings *chips, size_t place,
                       struct jm_probe *probe)
{
    size_t dies = 0;
    int status = 0;
    for (size_t i = 0; i < chips->count; i++)
        dies += is_called(chips->at[i], "k10temp");
    for (size_t i = 0, die = 0; i < chips->count && status == 0; i++) {
        if (is_called(chips->at[i], "coretemp"))
            status = add_coretemp(topology, chips->at[i], topology->sockets.at[place], probe);
        else if (dies > 0 && is_called(chips->at[i], "k10temp") &&
                 die++ * topology->sockets.count / dies == place)
            status = jm_probe_add_file(probe, "%s/temp1_input", chips->at[i]);
    }
    if (status != 0)
        jm_strings_free(&probe->paths);
    return status;
}

static int add_figure(struct jm_counters *counters, const jm_strings *chips, size_t place,
                      bool headroom)
{
    struct jm_label label = {"thermal", headroom ? "thermal_headroom" : "temperature", "°C",
                             "cpu",     counters->topology.sockets.at[place],          NULL};
    struct jm_probe probe = {JM_PROBE_LEVEL, headroom ? read_headroom : read_hottest, .scale = 1};
    if (add_sensors(&counters->topology, chips, place, &probe) != 0)
        return -ENOMEM;
    if (!headroom || probe.paths.count == 0 || !isnan(degrees(probe.paths.at[0], "crit")))
        return jm_counters_add_files(counters, label, probe, false, "coretemp or k10temp sensor");
    jm_strings_free(&probe.paths);
    return jm_counters_refuse(
        counters, label, JM_COUNTER_UNSUPPORTED,
        "this processor does not report the highest temperature that it allows");
}

int jm_plan_heat(struct jm_counters *counters)
{
    char directory[PATH_MAX];
    jm_strings chips = {0};
    jm_format_into(directory, sizeof directory, "%s/sys/class/hwmon",
                   counters->request.machine->root);
    int status = jm_sysfs_list(directory, "hwmon", &chips) == -ENOMEM ? -ENOMEM : 0;
    if (chips.count > 1)
        qsort(chips.at, chips.count, sizeof *chips.at, by_real_path);
    for (size_t i = 0; i < 2 * counters->topology.sockets.count && status == 0; i++)
        status = add_figure(counters, &chips, i / 2, i % 2);
    jm_strings_free(&chips);
    return status;
}
