/* Discovery and a poll, on a machine whose variables and files are the lines of the input. */
#include "fuzz.h"

#include "sim/world.h"

#include <string.h>

#define POWERCAP "sys/class/powercap/intel-rapl:0"
#define PERF "sys/bus/event_source/devices/power/"
#define CARD "sys/class/drm/card0/device/"
#define HWMON "sys/class/hwmon/hwmon0/"
#define BATTERY "sys/class/power_supply/BAT0/"

static const char *const files[] = {POWERCAP "/name",
                                    POWERCAP "/energy_uj",
                                    POWERCAP "/max_energy_range_uj",
                                    POWERCAP ":0/name",
                                    POWERCAP ":0/energy_uj",
                                    PERF "type",
                                    PERF "cpumask",
                                    PERF "format/event",
                                    PERF "events/energy-gpu",
                                    PERF "events/energy-gpu.scale",
                                    CARD "uevent",
                                    CARD "device",
                                    CARD "gpu_metrics",
                                    CARD "hwmon/hwmon1/power1_input",
                                    HWMON "name",
                                    HWMON "power1_label",
                                    HWMON "power1_average",
                                    HWMON "power1_average_interval",
                                    BATTERY "type",
                                    BATTERY "status",
                                    BATTERY "power_now",
                                    "sys/cray/pm_counters/energy",
                                    "sys/cray/pm_counters/raw_scan_hz",
                                    "proc/cpuinfo",
                                    CARD "hwmon/hwmon1/name",
                                    CARD "drm/renderD128",
                                    "dev/dri/renderD128",
                                    "sys/class/kfd/kfd/topology/nodes/1/properties",
                                    HWMON "power1_oem_info"};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *copy = calloc(length + 1, 1), *rest = copy;
    if (!copy)
        abort();
    memcpy(copy, bytes, length);
    sim_machine_add_gpu(world_create(), "v100");
    world.options.channels = strsep(&rest, "\n");
    world.options.visible_devices = world.options.rocm_devices = strsep(&rest, "\n");
    world.options.watts_per_core = strsep(&rest, "\n");
    const char *line = rest, *end = copy + length;
    for (size_t i = 0; i < JM_COUNT_OF(files) && line && line < end; i++) {
        const char *stop = memchr(line, '\n', (size_t)(end - line));
        stop = stop ? stop : end;
        if (stop > line)
            sim_write_at(sim_path(world.machine->root, "%s", files[i]), 0, line,
                         (size_t)(stop - line));
        line = stop + 1;
    }
    if (world_try_start() == 0 && jm_session_describe(&world.session, &world.result) == 0)
        fuzz_render(&world.result);
    world_destroy();
    free(copy);
    return 0;
}
