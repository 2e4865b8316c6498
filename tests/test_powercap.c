/* Which RAPL zones there are, what they add up to, and what is said when they cannot be read. */
#include "zones.h"

#include <sys/stat.h>
#include <unistd.h>

struct zone {
    const char *id, *name;
    uint64_t joules;
};

/* Each zone starts somewhere else, and then gains its joules. */
static void measure(const struct zone *zones, size_t count, const char *vendor)
{
    world_create();
    machine_file("proc/cpuinfo", "processor\t: 0\nvendor_id\t: %s\n", vendor);
    for (size_t i = 0; i < count; i++)
        make_zone(zones[i].id, zones[i].name, PACKAGE_RANGE, 1000000 + i * 9000000000);
    world_start();
    world_pass(0.5);
    for (size_t i = 0; i < count; i++)
        set_zone(zones[i].id, 1000000 + i * 9000000000 + zones[i].joules * 1000000);
    world_pass(0.5);
    world_collect();
}

#define MEASURE_ON(vendor, ...)                                                                    \
    measure((struct zone[]){__VA_ARGS__},                                                          \
            sizeof((struct zone[]){__VA_ARGS__}) / sizeof(struct zone), vendor)
#define MEASURE(...) MEASURE_ON("GenuineIntel", __VA_ARGS__)
#define assert_joules(channel, joules) assert_near(energy_of(NULL, channel).value, joules, 1e-6)

TEST(parts_and_the_platform_stay_beside_the_total)
{
    MEASURE({"intel-rapl:0", "package-0", 40}, {"intel-rapl:0:0", "core", 25},
            {"intel-rapl:0:1", "uncore", 5}, {"intel-rapl:0:2", "dram", 8},
            {"intel-rapl:1", "psys", 70});
    assert_string_equal(channel_summary(),
                        "cpu:0*<platform dram:0* cores:0<cpu:0 igpu:0<cpu:0 platform");
    assert_joules("total", 48);
    assert_joules("platform", 70);
}

TEST(mmio_is_an_alias)
{
    MEASURE({"intel-rapl:0", "package-0", 30}, {"intel-rapl-mmio:0", "package-0", 30});
    assert_joules("total", 30);
    MEASURE({"intel-rapl-mmio:0", "package-0", 30});
    assert_joules("total", 30);
}

TEST(dies_mirror_the_socket_on_amd_only)
{
    MEASURE_ON("AuthenticAMD", {"intel-rapl:0", "package-0-die-0", 68},
               {"intel-rapl:1", "package-0-die-1", 68});
    assert_joules("total", 68);
    MEASURE({"intel-rapl:0", "package-0-die-0", 60}, {"intel-rapl:1", "package-0-die-1", 50});
    assert_joules("cpu:0", 110);
}

TEST(amds_core_zone_is_one_core)
{
    MEASURE_ON("AuthenticAMD", {"intel-rapl:0", "package-0", 172}, {"intel-rapl:0:0", "core", 9});
    assert_string_equal(channel_summary(), "cpu:0* core:0<cpu:0");
}

TEST(dram_is_not_inside_the_package)
{
    MEASURE({"intel-rapl:0", "package-0", 50}, {"intel-rapl:0:0", "dram", 10});
    assert_joules("total", 60);
    MEASURE({"intel-rapl:0", "package-0", 50}, {"intel-rapl:1", "dram", 10});
    assert_joules("total", 60);
}

TEST(zones_are_known_by_name)
{
    MEASURE({"intel-rapl:0", "package-1", 7}, {"intel-rapl:1", "package-0", 3},
            {"intel-rapl:a", "package-10", 1}, {"intel-rapl:10", "package-16", 2});
    assert_joules("cpu:0", 3);
    assert_joules("cpu:1", 7);
    assert_joules("cpu:10", 1);
    assert_joules("cpu:16", 2);
}

TEST(subzones_of_one_name_are_kept_apart)
{
    MEASURE({"intel-rapl:0", "package-0", 1}, {"intel-rapl:0:0", "dram", 2},
            {"intel-rapl:1", "package-1", 1}, {"intel-rapl:1:0", "dram", 3});
    assert_string_equal(channel_summary(), "cpu:0* cpu:1* dram:0* dram:1*");
    assert_joules("dram:0", 2);
    assert_joules("dram:1", 3);
}

TEST(denied_zones_make_the_total_partial)
{
    sim_machine_add_gpu(world_create(), "h100");
    make_zone("intel-rapl:0", "package-0", PACKAGE_RANGE, 1);
    make_zone("intel-rapl:0:0", "dram", DRAM_RANGE, 1);
    assert_int_equal(chmod(zone_file("intel-rapl:0:0", "energy_uj"), 0), 0);
    assert_int_equal(chmod(sim_path(world.machine->root, "state"), 0666), 0);
    deny(zone_file("intel-rapl:0", "energy_uj"));
    world_start();
    world_pass(2);
    world_collect();
    assert_true(jm_is_missing(energy_of(NULL, "cpu:0")));
    assert_contains(channel_called("cpu:0")->reason, "permission denied: ");
    assert_contains(channel_called("cpu:0")->reason, "intel-rapl:0/energy_uj");
    assert_contains(channel_called("cpu:0")->remedy, "--udev-rule");
    assert_holds(energy_of(NULL, "total"), 150, 1);
    assert_int_equal(energy_of(NULL, "total").flags, JM_PARTIAL);
    assert_int_equal(world.result.warnings.count, 1);

    jm_meter *meter;
    assert_fails(jm_energy_meter_open(&meter, &world.session, "cpu"), ENODEV, "permission denied");
}

TEST(no_sensors_give_time_only)
{
    world_create();
    machine_file("sys/class/powercap/intel-rapl/enabled", "1\n");
    world_start();
    world_pass(1);
    world_collect();
    assert_null(world.session.sampler);
    assert_near(world.result.seconds, 1, 1e-9);
    assert_near(world.result.waited_seconds, 0, 0);
    assert_true(jm_is_missing(energy_of(NULL, "total")));
    assert_contains(world.result.reason, "no RAPL zones");
}

TEST(a_dangling_zone_points_to_the_container)
{
    world_create();
    machine_file("sys/class/powercap/.keep", "%s", "");
    assert_int_equal(symlink("../../devices/virtual/powercap/intel-rapl/intel-rapl:0",
                             sim_path(world.machine->root, "sys/class/powercap/intel-rapl:0")),
                     0);
    world_start();
    world_collect();
    assert_true(jm_is_missing(energy_of(NULL, "total")));
    assert_contains(channel_called("cpu:0")->remedy, "JOULEMARK_SYSROOT");
}

TEST(a_counter_that_never_moves_is_missing)
{
    MEASURE({"intel-rapl:0", "package-0", 20}, {"intel-rapl:0:0", "dram", 0});
    assert_true(jm_is_missing(energy_of(NULL, "dram:0")));
    assert_int_equal(energy_of(NULL, "total").flags, JM_PARTIAL);
}

TEST(chosen_channels_alone_are_measured)
{
    static const char *const cases[][2] = {{"cpu", "cpu:0* cpu:1*"},
                                           {"cpu:1,gpu", "cpu:1* gpu:0*"},
                                           {"total", "cpu:0* cpu:1* dram:0* gpu:0*"},
                                           {"cores", "cores:0<cpu:0"},
                                           {"none", ""}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        sim_machine_add_gpu(world_create(), "h100");
        make_zone("intel-rapl:0", "package-0", PACKAGE_RANGE, 1);
        make_zone("intel-rapl:0:0", "core", PACKAGE_RANGE, 1);
        make_zone("intel-rapl:0:1", "dram", DRAM_RANGE, 1);
        make_zone("intel-rapl:1", "package-1", PACKAGE_RANGE, 1);
        world.options.channels = cases[i][0];
        world_start();
        assert_string_equal(channel_summary(), cases[i][1]);
        assert_int_equal(world.machine->nvml_calls > 0, strstr(cases[i][1], "gpu") != NULL);
    }
    struct jm_machine machine;
    assert_fails(jm_machine_open(&machine, &(struct jm_machine_options){.channels = "cpu,gup"}),
                 EINVAL, "\"gup\"");
    jm_machine_close(&machine);
}

TEST(recorded_machines)
{
    static const char *const machines[][2] = {
        {"apple-silicon-battery", "battery*"},
        {"cray-ex",
         "cpu:0*<node dram:0*<node gpu:0*<node gpu:1*<node gpu:2*<node gpu:3*<node node"},
        {"kepler-mmio", "cpu:0* cpu:10* cores:0<cpu:0"},
        {"kvm-guest", ""},
        {"node-exporter", "cpu:0*<battery cores:0<cpu:0 battery"},
        {"procfs", "cpu:0* cpu:10* cores:0<cpu:0"},
        {"thinkpad-l480",
         "cpu:0*<platform dram:0*<battery cores:0<cpu:0 igpu:0<cpu:0 platform<battery battery"},
        {"thinkpad-t460s",
         "cpu:0*<platform dram:0*<battery cores:0<cpu:0 igpu:0<cpu:0 platform<battery battery"},
        {"two-socket-swapped", "cpu:0* cpu:1* cores:0<cpu:0 cores:1<cpu:1"},
    };
    for (size_t i = 0; i < JM_COUNT_OF(machines); i++) {
        world_create();
        world.options.sysroot = sim_path(shared_data("cpu/sysfs"), "%s", machines[i][0]);
        world_start();
        assert_string_equal(channel_summary(), machines[i][1]);
    }
    assert_contains(world.session.machine.channels.at[0].inputs[0][0].path,
                    "intel-rapl:1/energy_uj");
}

RUN_TESTS(CASE(parts_and_the_platform_stay_beside_the_total), CASE(mmio_is_an_alias),
          CASE(dies_mirror_the_socket_on_amd_only), CASE(amds_core_zone_is_one_core),
          CASE(dram_is_not_inside_the_package), CASE(zones_are_known_by_name),
          CASE(subzones_of_one_name_are_kept_apart), CASE(denied_zones_make_the_total_partial),
          CASE(no_sensors_give_time_only), CASE(a_dangling_zone_points_to_the_container),
          CASE(a_counter_that_never_moves_is_missing), CASE(chosen_channels_alone_are_measured),
          CASE(recorded_machines))
