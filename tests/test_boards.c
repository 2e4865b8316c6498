/* Boards whose sensors overlap or have quirks, each laid out as its drivers do. */
#include "trees.h"

#include "sources/condition.h"

#include <pthread.h>
#include <stdatomic.h>

static const char *chip_file(int chip, const char *file)
{
    return sim_path(world.machine->root, "sys/class/hwmon/hwmon%d/%s", chip, file);
}

static void cray_superchips(double seconds)
{
    double scanned = floor(seconds * 10 + 1e-6) / 10;
    machine_file("sys/cray/pm_counters/energy", "%.0f J 1 us\n", 5000 + 2000 * scanned);
    machine_file("sys/cray/pm_counters/cpu_energy", "%.0f J 1 us\n", 5000 + 400 * scanned);
    machine_file("sys/cray/pm_counters/memory_energy", "%.0f J 1 us\n", 5000 + 50 * scanned);
}

TEST(crays_processors_are_not_added_to_the_modules_that_hold_them)
{
    world_create();
    for (int i = 0; i < 4; i++) {
        struct sim_gpu *gpu = sim_machine_add_gpu(world.machine, "gh200");
        sim_trace_set(&gpu->trace, -10, 350);
        gpu->module_watts = 100;
    }
    measure(cray_superchips, 3);
    assert_within_percent(energy_of(NULL, "total").value, 3 * 1800, 1);
    assert_within_percent(energy_of(NULL, "hwmon:cray-cpu").value, 3 * 400, 3);
}

static void make_thors_rails(void)
{
    world_create();
    make_rail("2-0040", 1, "VDD_GPU", 4000);
    make_rail("2-0040", 2, "VDD_CPU_SOC_MSS", 2000);
    make_rail("2-0040", 3, "VIN_SYS_5V0", 1000);
}

static void make_ina238(const char *directory, const char *label)
{
    sim_write(sim_path(world.machine->root, "%s/name", directory), "ina238\n");
    sim_write(sim_path(world.machine->root, "%s/power1_input", directory), "45000000\n");
    if (label)
        sim_write(sim_path(world.machine->root, "%s/label", directory), "%s\n", label);
}

TEST(thors_input_is_on_an_ina238)
{
    static const char summary[] = "module:0* hwmon:rail-vdd_gpu<module:0 "
                                  "hwmon:rail-vdd_cpu_soc_mss<module:0 "
                                  "hwmon:rail-vin_sys_5v0<module:0";
    for (int variant = 0; variant < 3; variant++) {
        make_thors_rails();
        make_ina238("sys/class/hwmon/hwmon5", variant == 1 ? NULL : "VIN");
        if (variant < 2)
            make_ina238("sys/bus/i2c/drivers/ina238/2-0044/hwmon/hwmon5", variant ? NULL : "VIN");
        measure(constant, 2);
        assert_string_equal(channel_summary(), summary);
        assert_holds(energy_of(NULL, "total"), 90, 6);
    }
    /* The INA238 is on the carrier board, which another maker may leave it off. */
    make_thors_rails();
    measure(constant, 2);
    assert_holds(energy_of(NULL, "total"), 70, 6);

    world_create();
    make_ina238("sys/class/hwmon/hwmon5", "VIN");
    world_start();
    assert_string_equal(channel_summary(), "hwmon:ina238-power1");
}

TEST(an_agx_xavier_is_the_sum_of_its_rails)
{
    static const char *const labels[] = {"GPU", "CPU", "SOC", "CV", "VDDRQ", "SYS5V"};
    for (int older = 0; older < 2; older++) {
        world_create();
        for (int i = 0; i < 6; i++) {
            const char *chip = sim_path(world.machine->root,
                                        "sys/bus/i2c/drivers/ina3221x/1-004%d/iio:device0", i / 3);
            if (older) {
                sim_write(sim_path(chip, "rail_name_%d", i % 3), "%s\n", labels[i]);
                sim_write(sim_path(chip, "in_power%d_input", i % 3), "%d\n", 1000 * (i + 1));
            } else {
                make_rail(i < 3 ? "1-0040" : "1-0041", 1 + i % 3, labels[i], 200 * (i + 1));
            }
        }
        measure(constant, 2);
        assert_holds(energy_of(NULL, "total"), 42, 6);
    }
}

TEST(a_channel_has_the_period_over_which_its_chip_averages)
{
    world_create();
    make_rail("1-0040", 1, "VDD_IN", 2000);
    machine_file("sys/bus/i2c/drivers/ina3221/1-0040/hwmon/hwmon1/update_interval", "430\n");
    sim_write(chip_file(0, "name"), "power_meter\n");
    sim_write(chip_file(0, "power1_average"), "300000000\n");
    sim_write(chip_file(0, "power1_average_interval"), "300000\n");
    world_start();
    assert_near(discovered(JM_KIND_MODULE, 0)->model.readouts[0].window, 0.43, 1e-9);
    assert_near(discovered(JM_KIND_NODE, 0)->model.readouts[0].window, 300, 1e-9);
}

static atomic_bool is_starting;

static void *count_up(void *path)
{
    for (unsigned count = 1; is_starting; count++) {
        char text[16];
        jm_format_into(text, sizeof text, "%09u\n", count);
        sim_write_at(path, 0, text, strlen(text));
        jm_sleep_until(jm_now() + 0.001);
    }
    return NULL;
}

/* Discovery runs in real time, in which this counter alone moves, by microjoules. */
static void start_while_moving(const char *counter)
{
    pthread_t thread;
    char *path = strdup(counter);
    is_starting = true;
    assert_int_equal(pthread_create(&thread, NULL, count_up, path), 0);
    int status = world_try_start();
    is_starting = false;
    pthread_join(thread, NULL);
    free(path);
    assert_ok(status);
}

static void make_socket_counter(int chip, const char *driver)
{
    sim_write(chip_file(chip, "name"), "%s\n", driver);
    sim_write(chip_file(chip, "energy1_label"), "Ecore000\n");
    sim_write(chip_file(chip, "energy1_input"), "5\n");
    sim_write(chip_file(chip, "energy2_label"), "Esocket0\n");
    sim_write(chip_file(chip, "energy2_input"), "0\n");
}

static void one_counter(double seconds)
{
    sim_write(chip_file(0, "energy2_input"), "%.0f\n", 90e6 * seconds);
}

static void two_counters(double seconds)
{
    one_counter(seconds);
    sim_write(chip_file(1, "energy2_input"), "%.0f\n", 90e6 * seconds);
}

static void make_hsmp(int chip, int watts)
{
    sim_write(chip_file(chip, "name"), "amd_hsmp_hwmon\n");
    sim_write(chip_file(chip, "power1_input"), "%d000000\n", watts);
    sim_write(chip_file(chip, "power1_cap"), "280000000\n");
    sim_write(chip_file(chip, "power1_cap_max"), "300000000\n");
}

TEST(zenergy_counts_a_socket_once_whatever_else_is_loaded)
{
    for (int others = 0; others < 2; others++) {
        world_create();
        make_socket_counter(0, "zenergy");
        if (others) {
            make_socket_counter(1, "amd_energy");
            make_hsmp(2, 80);
        }
        start_while_moving(chip_file(0, "energy2_input"));
        go_on_measuring(others ? two_counters : one_counter, 2);
        assert_string_equal(channel_summary(), "cpu:0*");
        assert_within_percent(energy_of(NULL, "total").value, 180, 0.1);
    }
}

/* Against side channels, some versions hold each value for a random 1 to 2 s. */
static void held_counter(double seconds)
{
    static const double renewals[] = {0, 1.3, 3.1, 4.2, 6.1, 7.6, 8.7, 10.6};
    size_t last = 0;
    while (last + 1 < JM_COUNT_OF(renewals) && renewals[last + 1] <= seconds)
        last++;
    one_counter(100 + renewals[last]);
}

TEST(a_zenergy_that_holds_its_values_has_a_wide_interval)
{
    world_create();
    make_socket_counter(0, "zenergy");
    measure(held_counter, 10);
    assert_holds(energy_of(NULL, "total"), 900, 40);
}

TEST(hsmp_gives_each_socket)
{
    for (int has_uid = 0; has_uid < 2; has_uid++) {
        world_create();
        make_hsmp(9, 100);
        make_hsmp(10, 200);
        for (int chip = 9; chip <= 10 && has_uid; chip++)
            sim_write(chip_file(chip, "device/firmware_node/uid"), "ID0%d\n", 10 - chip);
        measure(constant, 3);
        assert_string_equal(channel_summary(), "cpu:0* cpu:1*");
        assert_holds(energy_of(NULL, "cpu:0"), has_uid ? 600 : 300, 6);
        assert_holds(energy_of(NULL, "total"), 900, 6);
        assert_near(discovered(JM_KIND_CPU, 1)->limit_watts, 300, 1e-9);
    }
}

static void set_meter(int chip, const char *label, double value)
{
    sim_write(chip_file(chip, "name"), "power_meter\n");
    sim_write(chip_file(chip, "power1_oem_info"), "%s socket 0\n", label);
    sim_write(chip_file(chip, "power1_average"), "%.0f000\n", value * 1e3);
    sim_write(chip_file(chip, "power1_average_interval"), "50\n");
}

/* Its count of millijoules has 32 bits, and wraps after a second. */
static void cores_energy(double seconds)
{
    set_meter(9, "Total CPU Energy In uJ",
              fmod(0x1p32 / 1e3 + 70 * (floor(seconds * 20 + 1e-6) / 20 - 1), 0x1p32 / 1e3));
}

static void both_energies(double seconds)
{
    cores_energy(seconds);
    set_meter(8, "Total Energy In uJ", 77 + 150 * floor(seconds * 20 + 1e-6) / 20);
}

TEST(nvidias_meters_are_told_apart_by_their_labels)
{
    for (int has_total = 0; has_total < 2; has_total++) {
        world_create();
        set_meter(0, "CPU Rail Output Power in uW", 55);
        set_meter(1, "Total Input Power in uW", 150);
        set_meter(2, "CPU Rail Input Power in uW", 70);
        set_meter(3, "Chipthrot DDR Throttle (samples x1000)", 2);
        measure(has_total ? both_energies : cores_energy, 4);
        assert_string_equal(
            channel_summary(),
            "cpu:0* cores:0<cpu:0 hwmon:power_meter-cpu-rail-output-power-in-<cpu:0");
        assert_holds(energy_of(NULL, "total"), 600, 3);
        assert_int_equal(energy_of(NULL, "total").flags, has_total ? 0 : JM_INTEGRATED);
        assert_holds(energy_of(NULL, "cores:0"), 280, 3);
        assert_int_equal(energy_of(NULL, "cores:0").flags, 0);
    }
    world_create();
    measure(cores_energy, 4);
    assert_holds(energy_of(NULL, "total"), 280, 3);
    assert_int_equal(energy_of(NULL, "total").flags, JM_PARTIAL);
}

static void dead_card_counter(double seconds)
{
    sim_write(card_file(0, "hwmon/hwmon4/energy2_input"), "%.0f\n", 1e9 + 60e6 * seconds);
}

TEST(an_arcs_package_stands_in_for_a_dead_counter_of_the_card)
{
    world_create();
    sim_write(card_file(0, "hwmon/hwmon4/energy1_input"), "0\n");
    sim_write(card_file(0, "hwmon/hwmon4/name"), "xe\n");
    sim_write(card_file(0, "hwmon/hwmon4/energy1_label"), "card\n");
    sim_write(card_file(0, "hwmon/hwmon4/energy2_label"), "pkg\n");
    sim_write(card_file(0, "hwmon/hwmon4/power1_max"), "0\n");
    sim_write(card_file(0, "hwmon/hwmon4/power2_max"), "190000000\n");
    sim_write(card_file(0, "hwmon/hwmon4/power1_crit"), "300000000\n");
    sim_write(card_file(0, "hwmon/hwmon4/temp2_input"), "52000\n");
    measure(dead_card_counter, 2);
    assert_string_equal(channel_summary(), "gpu:0*");
    assert_within_percent(energy_of(NULL, "total").value, 120, 1);
    assert_contains(all_warnings(), "without the rest of its card");
    assert_near(discovered(JM_KIND_GPU, 0)->limit_watts, 300, 1e-9);
    struct jm_condition condition = jm_machine_condition(&world.session.machine, 1);
    assert_near(condition.celsius, 52, 1e-9);
    assert_near(condition.limit_watts, 190, 1e-9);
}

TEST(an_arcs_counter_that_stopped_above_zero_is_dead_too)
{
    for (int dead = 0; dead < 2; dead++) {
        world_create();
        sim_write(card_file(0, "hwmon/hwmon4/name"), "xe\n");
        sim_write(card_file(0, "hwmon/hwmon4/energy1_input"), "123456\n");
        sim_write(card_file(0, "hwmon/hwmon4/energy2_input"), "123456\n");
        start_while_moving(sim_path(card_file(0, "hwmon/hwmon4"), "energy%d_input", 1 + dead));
        assert_string_equal(channel_summary(), dead ? "gpu:0*" : "gpu:0* hwmon:gpu0-pkg<gpu:0");
    }
}

RUN_TESTS(CASE(an_arcs_counter_that_stopped_above_zero_is_dead_too),
          CASE(a_zenergy_that_holds_its_values_has_a_wide_interval),
          CASE(crays_processors_are_not_added_to_the_modules_that_hold_them),
          CASE(thors_input_is_on_an_ina238), CASE(an_agx_xavier_is_the_sum_of_its_rails),
          CASE(a_channel_has_the_period_over_which_its_chip_averages),
          CASE(zenergy_counts_a_socket_once_whatever_else_is_loaded), CASE(hsmp_gives_each_socket),
          CASE(nvidias_meters_are_told_apart_by_their_labels),
          CASE(an_arcs_package_stands_in_for_a_dead_counter_of_the_card))
