/* The back ends other than powercap and NVML, each on files laid out as its driver does. */
#include "trees.h"

#include "base/perf.h"

#include <sys/stat.h>
#include <unistd.h>

static void put_cpu(int cpu, int package, int die)
{
    const char *directory =
        sim_path(world.machine->root, "sys/devices/system/cpu/cpu%d/topology", cpu);
    sim_write(sim_path(directory, "physical_package_id"), "%d\n", package);
    sim_write(sim_path(directory, "die_id"), "%d\n", die);
}

#define POWER_UNIT "sys/bus/event_source/devices/power/"

/* The software unit's cpu-clock counts nanoseconds, which this scale turns into 50 W. */
static void make_power_unit(void)
{
    machine_file(POWER_UNIT "type", "1\n");
    machine_file(POWER_UNIT "cpumask", "0\n");
    machine_file(POWER_UNIT "format/event", "config:0-7\n");
    machine_file(POWER_UNIT "events/energy-pkg", "event=0x00\n");
    machine_file(POWER_UNIT "events/energy-pkg.scale", "5e-8\n");
    machine_file(POWER_UNIT "events/energy-ram", "event=0x00\n");
    machine_file(POWER_UNIT "events/energy-ram.scale", "1e-8\n");
}

static int open_or_skip(const struct jm_perf_event *event)
{
    int fd = jm_perf_open(event, 0);
    if (fd == -EACCES || fd == -EPERM || fd == -ENOSYS) {
        print_message("skipped, because perf events are not allowed here: %s\n", strerror(-fd));
        skip();
    }
    assert_true(fd >= 0);
    return fd;
}

TEST(perf_terms_fill_their_bit_ranges)
{
    struct jm_perf_event event;
    const char *unit = sim_directory();
    sim_write(sim_path(unit, "type"), "23\n");
    sim_write(sim_path(unit, "format/event"), "config:0-7,21\n");
    sim_write(sim_path(unit, "format/edge"), "config:18\n");
    sim_write(sim_path(unit, "format/band"), "config1:8-15\n");
    assert_ok(jm_perf_encode(unit, "event=0x1a5,edge,band=12", &event));
    assert_int_equal(event.type, 23);
    assert_int_equal(event.config[0], 0xa5 | 1 << 21 | 1 << 18);
    assert_int_equal(event.config[1], 12 << 8);
    assert_fails(jm_perf_encode(unit, "event=0x200", &event), ERANGE, "does not fit");
    assert_fails(jm_perf_encode(unit, "umask=1", &event), ENOENT, "umask");
    assert_fails(jm_perf_encode(unit, "event=?", &event), EINVAL, "event=?");
}

/* Between two pairs of bracketing reads, so that no timing can fail it. */
TEST(perf_counts_the_real_time_stamp_counter)
{
    struct jm_perf_event event;
    if (!jm_clock_has_counter() ||
        jm_perf_find("/sys/bus/event_source/devices/msr", "tsc", &event) != 0) {
        print_message("skipped, because this machine has no msr unit\n");
        skip();
    }
    int fd = open_or_skip(&event);
    uint64_t counts[2], ticks[4];
    for (size_t i = 0; i < 2; i++) {
        jm_sleep_until(jm_now() + 0.01);
        ticks[2 * i] = jm_clock_ticks();
        assert_ok(jm_perf_read(fd, &counts[i]));
        ticks[2 * i + 1] = jm_clock_ticks();
    }
    close(fd);
    assert_in_range(counts[1] - counts[0], ticks[2] - ticks[1], ticks[3] - ticks[0]);
}

TEST(perf_gives_what_powercap_does_not)
{
    close(open_or_skip(&(struct jm_perf_event){.type = 1}));
    world_create();
    make_power_unit();
    sim_machine_add_zone(world.machine, "intel-rapl:0", "package-0", 40);
    double before = jm_now();
    world_start();
    double least = -jm_now();
    jm_sleep_until(jm_now() + 0.05);
    world_stall(1);
    least += jm_now();
    world_collect();
    assert_string_equal(channel_called("cpu:0")->source, "powercap");
    assert_string_equal(channel_called("dram:0")->source, "perf");
    assert_in_range((uint64_t)(1e6 * energy_of(NULL, "dram:0").value), 0.99e7 * least,
                    1.01e7 * (jm_now() - before));
}

TEST(perf_that_is_denied_says_so)
{
    char paranoid[16];
    jm_sysfs_text("/proc/sys/kernel", "perf_event_paranoid", paranoid, sizeof paranoid);
    world_create();
    make_power_unit();
    uid_t user = geteuid();
    if (paranoid[0] == '-' || paranoid[0] == '0' || !paranoid[0] ||
        (user == 0 && seteuid(65534) != 0)) {
        print_message("skipped, because perf events cannot be denied here\n");
        skip();
    }
    world_start();
    assert_int_equal(seteuid(user), 0);
    world_collect();
    assert_string_equal(channel_summary(), "cpu:0*! dram:0*!");
    assert_contains(channel_called("cpu:0")->remedy, "perf_event_paranoid");
}

static void set_register(int cpu, uint32_t address, uint64_t value)
{
    /* Real registers are a byte apart. Those used here overlap only in bytes that are not used. */
    sim_write_at(sim_path(world.machine->root, "dev/cpu/%d/msr", cpu), address, &value,
                 address == 0xC0010299 ? 2 : 8);
}

static void intel_registers(double seconds)
{
    for (int cpu = 0; cpu < 3; cpu++) {
        set_register(cpu, 0x606, 0xA0E03);
        set_register(cpu, 0x611,
                     0xDEAD00000000 |
                         (uint32_t)(0xFFFF0000 + (uint64_t)(seconds * 16384 * 100 * (cpu + 1))));
        set_register(cpu, 0x619, 7 + (uint64_t)(seconds * 16384));
    }
}

TEST(msr_units_follow_the_model)
{
    static const struct {
        int model;
        double dram_joules;
    } cases[] = {{0x8F, 1}, {0x55, 0.25}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        world_create();
        machine_file("proc/cpuinfo",
                     "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: %d\nmodel name\t: x\n",
                     cases[i].model);
        put_cpu(0, 0, 0);
        put_cpu(1, 1, 0);
        put_cpu(2, 0, 0);
        measure(intel_registers, 1);
        assert_string_equal(channel_summary(), "cpu:0* cpu:1* dram:0* dram:1*");
        assert_near(energy_of(NULL, "cpu:0").value, 100, 1e-3);
        assert_near(energy_of(NULL, "cpu:1").value, 200, 1e-3);
        assert_near(energy_of(NULL, "dram:0").value, cases[i].dram_joules, 1e-3);
    }
}

static void amd_registers(double seconds)
{
    for (int cpu = 0; cpu < 2; cpu++) {
        set_register(cpu, 0xC0010299, 0x1000);
        set_register(cpu, 0xC001029B, 5 + (uint64_t)(seconds * 65536 * 68));
    }
}

TEST(msr_on_amd_counts_a_package_once)
{
    world_create();
    machine_file("proc/cpuinfo", "vendor_id\t: AuthenticAMD\n");
    put_cpu(0, 0, 0);
    put_cpu(1, 0, 1);
    measure(amd_registers, 1);
    assert_string_equal(channel_summary(), "cpu:0*");
    assert_near(energy_of(NULL, "total").value, 68, 1e-3);
}

TEST(msr_stands_in_for_denied_powercap_only)
{
    for (int denied = 0; denied < 2; denied++) {
        world_create();
        make_zone("intel-rapl:0", "package-0", PACKAGE_RANGE, 1);
        intel_registers(0);
        if (denied)
            deny(zone_file("intel-rapl:0", "energy_uj"));
        world_start();
        assert_string_equal(world.session.machine.channels.at[0].source->name,
                            denied ? "msr" : "powercap");
        assert_string_equal(channel_summary(), denied ? "cpu:0* dram:0*" : "cpu:0*");
    }
}

static void amd_cards(double seconds)
{
    set_metrics(0, 1, 3, 24, 100 * seconds);
    set_metrics(1, 1, 5, 88, 200 * seconds);
    set_metrics(2, 1, 6, 16, 300 * seconds);
    set_metrics(3, 1, 9, 24, 9999 * seconds);
    set_metrics(10, 1, 3, 24, 0);
}

TEST(amd_counters_by_revision_and_power_for_the_rest)
{
    static const int numbers[] = {0, 1, 2, 3, 10};
    world_create();
    for (int i = 0; i < 5; i++)
        make_amd_card(numbers[i], "0x740f", 100 * (i + 1));
    measure(amd_cards, 3);
    for (int i = 0; i < 5; i++) {
        char name[16];
        jm_format_into(name, sizeof name, "gpu:%d", i);
        assert_within_percent(energy_of(NULL, name).value, 300 * (i + 1), 1);
        assert_int_equal(energy_of(NULL, name).flags, i < 3 ? 0 : JM_INTEGRATED);
    }
    assert_contains(all_warnings(), "gpu:4: its energy counter is stuck");
}

TEST(amd_cards_follow_nvidias_and_their_own_variables)
{
    sim_machine_add_gpu(world_create(), "h100");
    for (int card = 0; card < 3; card++)
        make_amd_card(card, "0x740f", 100);
    world.options.rocm_devices = "2,0";
    world.options.hip_devices = "0";
    world_start();
    assert_string_equal(channel_summary(), "gpu:0* gpu:3*");
}

TEST(an_mi250_counts_both_dies_once)
{
    world_create();
    make_amd_card(0, "0x7408", 500);
    make_amd_card(1, "0x7408", 0);
    measure(constant, 1);
    assert_string_equal(channel_summary(), "gpu:0* gpu:1!<gpu:0");
    assert_holds(energy_of(NULL, "total"), 500, 5);
    assert_false(energy_of(NULL, "total").flags & JM_PARTIAL);
}

TEST(an_apu_is_not_added_to_its_package)
{
    for (int has_rapl = 0; has_rapl < 2; has_rapl++) {
        world_create();
        make_amd_card(0, "0x15bf", 25);
        set_metrics(0, 2, 1, 24, 0);
        if (has_rapl)
            sim_machine_add_zone(world.machine, "intel-rapl:0", "package-0", 24);
        world_start();
        assert_string_equal(channel_summary(), has_rapl ? "cpu:0*<module:0 module:0" : "module:0*");
    }
}

TEST(a_sleeping_amd_card_is_not_read)
{
    world_create();
    make_amd_card(0, "0x740f", 100);
    sim_write(card_file(0, "power/runtime_status"), "suspended\n");
    measure(constant, 0.1);
    assert_contains(channel_called("gpu:0")->reason, "asleep");
}

static void intel_cards(double seconds)
{
    sim_write(card_file(0, "hwmon/hwmon1/energy1_input"), "%.0f\n", 120e6 * seconds);
    sim_write(card_file(0, "hwmon/hwmon2/energy1_input"), "%.0f\n", 50e6 * seconds);
    sim_write(card_file(1, "hwmon/hwmon4/energy1_input"), "%.0f\n", 80e6 * seconds);
    sim_write(card_file(1, "hwmon/hwmon4/energy2_input"), "%.0f\n", 60e6 * seconds);
    sim_write(card_file(2, "hwmon/hwmon5/energy2_input"), "%.0f\n", 30e6 * seconds);
}

TEST(intel_tiles_and_packages_lie_inside_their_card)
{
    world_create();
    sim_write(card_file(0, "hwmon/hwmon1/name"), "i915\n");
    sim_write(card_file(0, "hwmon/hwmon2/name"), "i915_gt0\n");
    sim_write(card_file(1, "hwmon/hwmon4/name"), "xe\n");
    sim_write(card_file(1, "hwmon/hwmon4/energy1_label"), "card\n");
    sim_write(card_file(1, "hwmon/hwmon4/energy2_label"), "pkg\n");
    sim_write(card_file(2, "hwmon/hwmon5/name"), "xe\n");
    measure(intel_cards, 1);
    assert_string_equal(channel_summary(),
                        "gpu:0* gpu:1* gpu:2* hwmon:gpu0-gt0<gpu:0 hwmon:gpu1-pkg<gpu:1");
    assert_within_percent(energy_of(NULL, "total").value, 230, 1);
}

TEST(a_jetsons_rails_make_its_module)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), "p100");
    gpu->power_error = 3;
    make_rail("1-0040", 1, "VDD_IN", 2000);
    make_rail("1-0040", 2, "VDD_CPU_GPU_CV", 900);
    make_rail("1-0040", 3, "VDD_SOC", 300);
    measure(constant, 2);
    assert_string_equal(
        channel_summary(),
        "gpu:0!<module:0 module:0* hwmon:rail-vdd_cpu_gpu_cv<module:0 hwmon:rail-vdd_soc<module:0");
    assert_holds(energy_of(NULL, "total"), 20, 6);
    assert_int_equal(energy_of(NULL, "total").flags, JM_INTEGRATED);

    world_create();
    make_rail("1-0040", 1, "VDD_GPU_SOC", 2000);
    make_rail("1-0040", 2, "VDD_CPU_CV", 1000);
    make_rail("1-0040", 3, "VIN_SYS_5V0", 800);
    make_rail("1-0041", 2, "VDDQ_VDD2_1V8AO", 300);
    measure(constant, 2);
    assert_holds(energy_of(NULL, "total"), 38, 6);

    world_create();
    machine_file("sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0/rail_name_0", "POM_5V_IN\n");
    machine_file("sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0/in_power0_input", "4500\n");
    measure(constant, 2);
    assert_holds(energy_of(NULL, "total"), 9, 6);
}

static void make_acpi_meter(const char *directory)
{
    sim_write(sim_path(world.machine->root, "%s/name", directory), "power_meter\n");
    sim_write(sim_path(world.machine->root, "%s/power1_average", directory), "300000000\n");
}

TEST(the_whole_machine_is_the_total_only_without_a_processors_sensor)
{
    sim_machine_add_gpu(world_create(), "h100");
    make_acpi_meter("sys/class/hwmon/hwmon0/device");
    measure(constant, 10);
    assert_string_equal(channel_summary(), "gpu:0<node node*");
    assert_holds(energy_of(NULL, "total"), 3000, 6);
    assert_contains(all_warnings(), "whole machine");

    sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 40);
    make_acpi_meter("sys/class/hwmon/hwmon0");
    measure(constant, 1);
    assert_string_equal(channel_summary(), "cpu:0*<node node");
    assert_true(world.result.waited_seconds < 0.01);
}

static void other_chips(double seconds)
{
    machine_file("sys/class/hwmon/hwmon0/energy1_input", "%.0f\n", 5e6 * seconds);
    machine_file("sys/class/hwmon/hwmon0/energy2_input", "%.0f\n", 90e6 * seconds);
}

TEST(other_hwmon_sensors_are_shown_and_not_added)
{
    world_create();
    machine_file("sys/class/hwmon/hwmon0/name", "amd_energy\n");
    machine_file("sys/class/hwmon/hwmon0/energy1_label", "Ecore000\n");
    machine_file("sys/class/hwmon/hwmon0/energy2_label", "Esocket0\n");
    machine_file("sys/class/hwmon/hwmon1/name", "zenpower\n");
    machine_file("sys/class/hwmon/hwmon1/power1_label", "SVI2 P,Core\n");
    machine_file("sys/class/hwmon/hwmon1/power1_input", "60000000\n");
    machine_file("sys/class/hwmon/hwmon1/power1_average", "60000000\n");
    machine_file("sys/class/hwmon/hwmon1/power1_cap", "90000000\n");
    machine_file("sys/class/hwmon/hwmon2/name", "broken\n");
    machine_file("sys/class/hwmon/hwmon2/power1_input", "no\n");
    measure(other_chips, 3);
    assert_string_equal(channel_summary(), "cpu:0* hwmon:zenpower-svi2-p-core hwmon:broken-power1");
    assert_within_percent(energy_of(NULL, "total").value, 270, 0.1);
    assert_int_equal(energy_of(NULL, "total").flags, 0);
    assert_holds(energy_of(NULL, "hwmon:zenpower-svi2-p-core"), 180, 15);
    assert_contains(channel_called("hwmon:broken-power1")->reason, "does not hold a number");
}

static void cray_counters(double seconds)
{
    double scanned = floor(seconds * 10 + 1e-6) / 10;
    machine_file("sys/cray/pm_counters/energy", "%.0f J 1734094386309238 us\n",
                 1360621494 + 900 * scanned);
    machine_file("sys/cray/pm_counters/cpu_energy", "%.0f J\n", 139431088 + 100 * scanned);
    machine_file("sys/cray/pm_counters/memory_energy", "%.0f J\n", 70 * scanned);
    machine_file("sys/cray/pm_counters/accel0_energy", "%.0f J\n", 600 * scanned);
}

TEST(crays_counters_fill_in_for_what_is_not_measured)
{
    world_create();
    measure(cray_counters, 4);
    assert_string_equal(channel_summary(), "cpu:0*<node dram:0*<node gpu:0*<node node");
    assert_within_percent(energy_of(NULL, "total").value, 4 * 770, 2);
    assert_within_percent(energy_of(NULL, "node").value, 4 * 900, 2);

    sim_machine_add_gpu(world_create(), "a100");
    cray_counters(0);
    make_zone("intel-rapl:1", "package-1", PACKAGE_RANGE, 1);
    assert_int_equal(chmod(sim_path(world.machine->root, "state"), 0666), 0);
    deny(zone_file("intel-rapl:1", "energy_uj"));
    world_start();
    assert_string_equal(channel_summary(),
                        "cpu:0*<node dram:0*<node gpu:0*<node node hwmon:cray-accel0");
}

#define SUPPLY "sys/class/power_supply/"

static void make_batteries(const char *status)
{
    world_create();
    machine_file(SUPPLY "BAT0/type", "Battery\n");
    machine_file(SUPPLY "BAT0/status", "%s\n", status);
    machine_file(SUPPLY "BAT0/power_now", "-6000000\n");
    machine_file(SUPPLY "BAT1/type", "Battery\n");
    machine_file(SUPPLY "BAT1/status", "%s\n", status);
    machine_file(SUPPLY "BAT1/current_now", "400000\n");
    machine_file(SUPPLY "BAT1/voltage_now", "10000000\n");
    machine_file(SUPPLY "mouse/type", "Battery\n");
    machine_file(SUPPLY "mouse/scope", "Device\n");
    machine_file(SUPPLY "mouse/status", "Discharging\n");
    machine_file(SUPPLY "mouse/power_now", "9000000\n");
}

static void plug_in_later(double seconds)
{
    if (seconds == 20)
        machine_file(SUPPLY "BAT0/status", "Charging\n");
}

TEST(batteries_count_only_while_they_discharge)
{
    make_batteries("Discharging");
    measure(constant, 30);
    assert_string_equal(channel_summary(), "battery*");
    assert_holds(energy_of(NULL, "total"), 300, 6);

    make_batteries("Discharging");
    measure(plug_in_later, 40);
    assert_true(energy_of(NULL, "total").flags & JM_PARTIAL);
    assert_within_percent(energy_of(NULL, "total").value, 200, 15);

    make_batteries("Charging");
    measure(constant, 0.1);
    assert_true(jm_is_missing(energy_of(NULL, "total")));
    assert_contains(world.result.reason, "battery");
}

TEST(any_charger_that_is_online_shares_the_load_with_the_battery)
{
    static const struct {
        const char *type, *online, *scope;
        bool feeds;
    } supplies[] = {{"Mains", "1", NULL, true},    {"USB", "1", "System", true},
                    {"USB", "2", NULL, true},      {"USB_PD", "1", NULL, true},
                    {"Wireless", "1", NULL, true}, {"USB", "0", "System", false},
                    {"USB", "1", "Device", false}};
    for (size_t i = 0; i < JM_COUNT_OF(supplies); i++) {
        make_batteries("Discharging");
        machine_file(SUPPLY "port/type", "%s\n", supplies[i].type);
        machine_file(SUPPLY "port/online", "%s\n", supplies[i].online);
        if (supplies[i].scope)
            machine_file(SUPPLY "port/scope", "%s\n", supplies[i].scope);
        world_start();
        assert_string_equal(channel_summary(), supplies[i].feeds ? "" : "battery*");
    }
}

TEST(an_estimate_is_only_on_request_and_never_mixed_in)
{
    jm_meter *meter;
    world_create();
    world.options.watts_per_core = "12.5";
    measure(constant, 1);
    assert_string_equal(channel_summary(), "estimate*");
    assert_true(energy_of(NULL, "total").flags & JM_ESTIMATED);

    sim_machine_add_gpu(world_create(), "h100");
    world.options.watts_per_core = "12.5";
    measure(constant, 1);
    assert_string_equal(channel_summary(), "gpu:0* estimate");
    assert_int_equal(energy_of(NULL, "total").flags, 0);
    assert_true(energy_of(NULL, "estimate").flags & JM_ESTIMATED);
    assert_fails(jm_energy_meter_open(&meter, &world.session, "gpu+estimate"), EINVAL,
                 "cannot be added");

    struct jm_machine machine;
    assert_fails(
        jm_machine_open(&machine, &(struct jm_machine_options){.sysroot = world.machine->root,
                                                               .channels = "estimate",
                                                               .watts_per_core = "12,5"}),
        EINVAL, "12,5");
    jm_machine_close(&machine);
}

TEST(a_record_rebuilds_the_machine)
{
    struct jm_text record = {0};
    world_create();
    machine_file("proc/cpuinfo",
                 "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\nSerial\t: secret\n");
    put_cpu(1, 1, 0);
    intel_registers(0);
    make_amd_card(0, "0x740f", 100);
    set_metrics(0, 1, 3, 24, 5);
    sim_write(card_file(0, "serial_number"), "secret\n");
    make_acpi_meter("sys/class/hwmon/hwmon0/device");
    make_rail("1-0040", 2, "VDD_SOC", 300);
    world.options.record = &record;
    world_start();
    char *summary = strdup(channel_summary());
    assert_string_equal(
        summary,
        "cpu:0*<node cpu:1*<node dram:0*<node dram:1*<node gpu:0*<node node hwmon:rail-vdd_soc");
    assert_lacks(jm_text_string(&record), "secret");
    assert_lacks(jm_text_string(&record), world.machine->root);

    world_create();
    sim_rebuild(world.machine->root, jm_text_string(&record));
    world_start();
    assert_string_equal(channel_summary(), summary);
    free(summary);
    jm_text_free(&record);
}

RUN_TESTS(CASE(perf_terms_fill_their_bit_ranges), CASE(perf_counts_the_real_time_stamp_counter),
          CASE(perf_gives_what_powercap_does_not), CASE(perf_that_is_denied_says_so),
          CASE(msr_units_follow_the_model), CASE(msr_on_amd_counts_a_package_once),
          CASE(msr_stands_in_for_denied_powercap_only),
          CASE(amd_counters_by_revision_and_power_for_the_rest),
          CASE(amd_cards_follow_nvidias_and_their_own_variables),
          CASE(an_mi250_counts_both_dies_once), CASE(an_apu_is_not_added_to_its_package),
          CASE(a_sleeping_amd_card_is_not_read),
          CASE(intel_tiles_and_packages_lie_inside_their_card),
          CASE(a_jetsons_rails_make_its_module),
          CASE(the_whole_machine_is_the_total_only_without_a_processors_sensor),
          CASE(other_hwmon_sensors_are_shown_and_not_added),
          CASE(crays_counters_fill_in_for_what_is_not_measured),
          CASE(batteries_count_only_while_they_discharge),
          CASE(any_charger_that_is_online_shares_the_load_with_the_battery),
          CASE(an_estimate_is_only_on_request_and_never_mixed_in),
          CASE(a_record_rebuilds_the_machine))
