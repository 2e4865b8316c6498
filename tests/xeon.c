#include "xeon.h"

#include <string.h>

void xeon_rate(const char *unit, uint64_t config, double per_second)
{
    sim_perf_set_rate(world.machine->root, unit, SIM_ANY_CPU, config, 0, per_second);
}

void xeon_add_cpu(int cpu, int package, int die)
{
    const char *root = world.machine->root;
    sim_write(sim_path(root, "sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu),
              "%d\n", package);
    sim_write(sim_path(root, "sys/devices/system/cpu/cpu%d/topology/die_id", cpu), "%d\n", die);
}

static void add_named(const char *unit, const char *name, unsigned code, double per_second)
{
    const char *root = world.machine->root;
    sim_perf_add_file(root, unit, "format/event", "config:0-63");
    sim_write(sim_path(root, "sys/bus/event_source/devices/%s/events/%s", unit, name),
              "event=0x%02x\n", code);
    xeon_rate(unit, code, per_second);
}

void xeon_add_core_units(const char *packages, const char *cores, const char *package_unit)
{
    sim_perf_add_unit(world.machine->root, "msr", NULL);
    add_named("msr", "tsc", 0, XEON_TSC);
    add_named("msr", "aperf", 1, 0.6 * XEON_TSC);
    add_named("msr", "mperf", 2, 0.4 * XEON_TSC);
    if (!package_unit)
        return;
    sim_perf_add_unit(world.machine->root, package_unit, packages);
    add_named(package_unit, "c2-residency", 0, 0.02 * XEON_TSC);
    add_named(package_unit, "c3-residency", 1, 0.03 * XEON_TSC);
    add_named(package_unit, "c6-residency", 2, 0.06 * XEON_TSC);
    sim_perf_add_unit(world.machine->root, "cstate_core", cores);
    add_named("cstate_core", "c6-residency", 2, 0.25 * XEON_TSC);
}

void xeon_create(int model)
{
    struct sim_machine *machine = world_create();
    sim_machine_add_zone(machine, "intel-rapl:0", "package-0", 60);
    sim_machine_add_zone(machine, "intel-rapl:0:0", "dram", 20);
    sim_machine_add_zone(machine, "intel-rapl:1", "package-1", 70);
    sim_machine_add_zone(machine, "intel-rapl:1:0", "dram", 25);
    machine_file("proc/cpuinfo", "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: %d\n",
                 model);
    machine_file("sys/devices/system/cpu/online", "0-3\n");
    for (int cpu = 0; cpu < 4; cpu++)
        xeon_add_cpu(cpu, cpu / 2, 0);
    xeon_add_core_units("0,2", "0-3", "cstate_pkg");
    sim_perf_take_tally();
}

void xeon_add_uncore(const char *unit)
{
    const char *root = world.machine->root;
    sim_perf_add_unit(root, unit, "0,2");
    sim_perf_add_file(root, unit, "format/event", "config:0-7");
    sim_perf_add_file(root, unit, "format/umask", "config:8-15");
    sim_perf_add_file(root, unit, "format/edge", "config:18");
    sim_perf_add_file(root, unit, "format/thresh", "config:24-31");
}

void xeon_count(struct jm_counters_request request, double seconds)
{
    jm_counters *counters;
    jm_snapshot *before, *after;
    if (!world.profile)
        world_start();
    assert_ok(jm_session_open_counters(&world.session, request, &counters));
    world_pass(0.5);
    assert_ok(jm_snapshot_take(counters, &before));
    world_pass(seconds);
    assert_ok(jm_snapshot_take(counters, &after));
    assert_ok(jm_snapshot_subtract(before, after, &world.result.counters));
    jm_snapshot_free(before);
    jm_snapshot_free(after);
    jm_counters_close(counters);
    assert_int_equal(sim_perf_open_count(), 0);
}

const struct jm_result_counter *counter_at(const char *device, const char *part, const char *name)
{
    const struct jm_result_counter *counter =
        jm_result_counters_find(&world.result.counters, device, part, name);
    if (!counter) {
        fail_msg("there is no counter %s for %s %s", name, device, part);
        abort();
    }
    return counter;
}

double figure_at(const char *device, const char *part, const char *name)
{
    return counter_at(device, part, name)->value;
}
