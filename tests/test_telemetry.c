/* Power-management counters, on a simulated perf layer and simulated time. */
#include "xeon.h"

#include <string.h>
#include <sys/resource.h>

#define ALL ((struct jm_counters_request){.list = "all", .band_hertz = JM_DEFAULT_BANDS})
#define ONLY(groups)                                                                               \
    ((struct jm_counters_request){.list = (groups), .band_hertz = JM_DEFAULT_BANDS})

enum { IVB = 0x3E, BDX = 0x4F, SKX = 0x55, ICX = 0x6A, SPR = 0x8F, GNR = 0xAD };

static void assert_missing(const char *part, const char *name, enum jm_counter_state state,
                           const char *reason)
{
    const struct jm_result_counter *counter = counter_at("cpu:0", part, name);
    assert_true(isnan(counter->value));
    assert_int_equal(counter->state, state);
    assert_contains(counter->reason, reason);
}

static void add_memory(uint64_t rank_event, int ranks)
{
    xeon_add_uncore("uncore_imc_0");
    xeon_add_uncore("uncore_imc_10");
    xeon_add_uncore("uncore_imc_4");
    xeon_add_uncore("uncore_imc_free_running_0");
    xeon_rate("uncore_imc", 0xFF, 1e9);
    xeon_rate("uncore_imc_10", 0xFF, 0);
    for (int rank = 0; rank < ranks; rank++) {
        xeon_rate("uncore_imc", rank_event | 0x100U << rank, rank == 3 ? 0 : 0.8e9);
        xeon_rate("uncore_imc", rank_event | 0x100U << rank | 0x1040000,
                  rank == 3 ? 0 : 1e5 * (rank + 1));
    }
    xeon_rate("uncore_imc", 0x43, 5e6);
    xeon_rate("uncore_imc", 0x1040043, 300);
    xeon_rate("uncore_imc", 0x85, 7e6);
}

TEST(all_ranks_are_counted_at_once_by_taking_turns)
{
    xeon_create(SKX);
    add_memory(0x83, 8);
    xeon_count(ONLY("memory"), 2);
    assert_int_equal(sim_perf_take_tally().unknown, 0);
    assert_near(figure_at("cpu:1", "channel 1", "dram_frequency"), 1e9, 10);
    assert_near(figure_at("cpu:1", "channel 1", "self_refresh_cycles"), 1e7, 5);
    assert_near(figure_at("cpu:1", "channel 1", "self_refresh_transitions"), 600, 5);
    assert_near(figure_at("cpu:0", "channel 0", "ppd_cycles"), 1.4e7, 5);
    assert_near(figure_at("cpu:0", "channel 1 rank 7", "cke_off_residency"), 20, 1e-6);
    assert_near(figure_at("cpu:0", "channel 1 rank 7", "cke_off_average_cycles"), 250, 0);
    assert_near(figure_at("cpu:0", "channel 1 rank 7", "cycles_per_transition"), 1250, 0);
    assert_near(counter_at("cpu:0", "channel 0", "ppd_cycles")->counted, 0.2, 1e-6);
    assert_missing("channel 0 rank 3", "cke_off_residency", JM_COUNTER_OPEN, "not installed");
    assert_missing("channel 2", "dram_clocks", JM_COUNTER_OPEN, "absent");
    assert_null(
        jm_result_counters_find(&world.result.counters, "cpu:0", "channel 3", "dram_clocks"));
    assert_contains(rendered_table(NULL),
                    "cpu:1  channel 0 rank 0            20.00 %                    2000");
    assert_contains(rendered_table(NULL), "absent or was asleep: cpu:0 channel 2,");
    assert_contains(rendered_table(NULL), "only 20 % of the time");
}

TEST(later_memory_controllers_count_otherwise)
{
    xeon_create(ICX);
    add_memory(0x47, 4);
    xeon_count(ONLY("memory"), 1);
    assert_int_equal(sim_perf_take_tally().unknown, 0);
    assert_near(figure_at("cpu:0", "channel 0", "dram_frequency"), 2e9, 10);
    assert_near(figure_at("cpu:0", "channel 0 rank 0", "cke_off_residency"), 60, 1e-6);
    assert_null(jm_result_counters_find(&world.result.counters, "cpu:0", "channel 0 rank 4",
                                        "cke_off_residency"));

    xeon_create(GNR);
    add_memory(0x47, 8);
    xeon_count(ONLY("memory"), 1);
    assert_near(figure_at("cpu:0", "channel 0 rank 0", "cke_off_residency"), 80, 1e-6);
    assert_near(figure_at("cpu:0", "channel 0 rank 3", "cke_off_residency"), 0, 0);
    assert_missing("channel 0 rank 3", "cycles_per_transition", JM_COUNTER_OPEN, "no transition");
}

TEST(the_relatives_of_sierra_forest_count_as_it_does)
{
    static const int models[] = {0xAF, 0xB6, 0xDD};
    for (size_t i = 0; i < JM_COUNT_OF(models); i++) {
        xeon_create(models[i]);
        add_memory(0x47, 8);
        xeon_count(ONLY("memory"), 1);
        assert_near(figure_at("cpu:0", "channel 0 rank 4", "cke_off_residency"), 80, 1e-6);
    }
}

TEST(states_that_the_kernel_lists_but_skylake_lacks_are_not_zero)
{
    static const char *const figures[] = {"cores_in_c3", "cores_in_c7", "pc7_residency"};
    static const char *const events[] = {"cstate_core/events/c3", "cstate_core/events/c7",
                                         "cstate_pkg/events/c7"};
    for (int model = BDX; model <= SKX; model += SKX - BDX) {
        xeon_create(model);
        for (size_t i = 0; i < JM_COUNT_OF(events); i++)
            sim_write(sim_path(world.machine->root, "sys/bus/event_source/devices/%s-residency",
                               events[i]),
                      "event=0x%02x\n", i == 0 ? 1 : 3);
        xeon_rate("cstate_core", 1, 0);
        xeon_rate("cstate_core", 3, 0);
        xeon_rate("cstate_pkg", 3, 0);
        xeon_count(ONLY("cstates"), 1);
        for (size_t i = 0; i < JM_COUNT_OF(figures); i++) {
            if (model == SKX)
                assert_missing("", figures[i], JM_COUNTER_UNSUPPORTED, "does not count");
            else
                assert_near(figure_at("cpu:0", "", figures[i]), 0, 0);
        }
    }
}

TEST(bands_take_their_thresholds_only_where_they_exist)
{
    struct jm_counters_request request = {.list = "bands", .band_hertz = {NAN, 2.5e9, 3e9}};
    for (int model = IVB; model <= BDX; model += BDX - IVB) {
        xeon_create(model);
        xeon_add_uncore("uncore_pcu");
        xeon_rate("uncore_pcu", 0, 8e8);
        sim_perf_set_rate(world.machine->root, "uncore_pcu", SIM_ANY_CPU, 0x0B, 12, 8e8);
        sim_perf_set_rate(world.machine->root, "uncore_pcu", SIM_ANY_CPU, 0x0C, 25 << 8, 4e8);
        sim_perf_set_rate(world.machine->root, "uncore_pcu", SIM_ANY_CPU, 0x0D, 30 << 16, 2e8);
        xeon_count(request, 1);
        if (model == BDX)
            break;
        assert_near(figure_at("cpu:1", "", "band_0"), 100, 1e-6);
        assert_near(figure_at("cpu:1", "", "band_1"), 50, 1e-6);
        assert_near(figure_at("cpu:1", "", "band_2"), 25, 1e-6);
    }
    assert_missing("", "band_0", JM_COUNTER_UNSUPPORTED, "does not count");
    assert_int_equal(sim_perf_take_tally().opened, 0);
    request.band_hertz[0] = 1.25e9;
    assert_fails(jm_counters_check("bands", request.band_hertz), EINVAL, "1250 MHz");
    assert_fails(jm_counters_check("bands,", ALL.band_hertz), EINVAL, "no group");
}

TEST(several_control_units_make_one_socket)
{
    xeon_create(GNR);
    xeon_add_uncore("uncore_pcu_0");
    xeon_add_uncore("uncore_pcu_1");
    xeon_rate("uncore_pcu", 0x01, 1e9);
    xeon_rate("uncore_pcu", 0x35, 3e9);
    xeon_rate("uncore_pcu_0", 0x05, 4e8);
    xeon_rate("uncore_pcu_1", 0x05, 2e8);
    xeon_rate("uncore_pcu", 0x40074, 50);
    xeon_count(ALL, 2);
    assert_near(figure_at("cpu:0", "", "pcu_clocks"), 2e9, 10);
    assert_near(figure_at("cpu:0", "", "pcu_cores_in_c0"), 6, 1e-6);
    assert_near(figure_at("cpu:0", "", "power_limit"), 30, 1e-6);
    assert_near(figure_at("cpu:0", "", "frequency_transitions"), 200, 4);
    assert_missing("", "os_limit", JM_COUNTER_UNSUPPORTED, "");
    assert_missing("", "pc3_residency", JM_COUNTER_UNSUPPORTED, "");
    assert_missing("", "link_clocks", JM_COUNTER_UNAVAILABLE, "no uncore_upi");
}

TEST(cores_are_added_up_for_each_socket)
{
    xeon_create(SKX);
    const char *root = world.machine->root;
    sim_perf_add_unit(root, "cpu", NULL);
    xeon_rate("cpu", 0x0728, 6e8);
    xeon_rate("cpu", 0x1828, 3e8);
    xeon_rate("cpu", 0x2028, 1e8);
    sim_perf_set_rate(root, "cpu", 3, 0x2028, 0, 21e8);
    sim_perf_set_rate(root, "msr", 3, 1, 0, 0.2 * XEON_TSC);
    xeon_count(ALL, 1);
    assert_near(figure_at("cpu:0", "", "core_frequency"), 3e9, 10);
    assert_near(figure_at("cpu:1", "", "core_frequency"), 2e9, 10);
    assert_near(figure_at("cpu:0", "", "busy"), 40, 1e-6);
    assert_near(figure_at("cpu:0", "", "licence_1"), 30, 1e-6);
    assert_near(figure_at("cpu:1", "", "licence_2"), 55, 1e-6);
    assert_near(figure_at("cpu:1", "", "pc6_residency"), 6, 1e-6);
    assert_near(figure_at("cpu:1", "", "cores_in_c6"), 0.5, 1e-6);
    assert_missing("", "pc8_residency", JM_COUNTER_UNSUPPORTED, "");
}

TEST(a_link_that_one_socket_lacks_is_left_out)
{
    xeon_create(SPR);
    xeon_add_uncore("uncore_upi_0");
    xeon_add_uncore("uncore_upi_1");
    xeon_rate("uncore_upi", 0x01, 2e9);
    xeon_rate("uncore_upi", 0x27, 2e8);
    xeon_rate("uncore_upi", 0x21, 1e8);
    sim_perf_set_rate(world.machine->root, "uncore_upi_1", 2, 0x01, 0, -1);
    xeon_count(ONLY("links"), 1);
    assert_near(figure_at("cpu:0", "link 1", "l0p_tx_residency"), 10, 1e-6);
    assert_near(figure_at("cpu:1", "link 0", "l1_residency"), 5, 1e-6);
    assert_null(jm_result_counters_find(&world.result.counters, "cpu:1", "link 1", "link_clocks"));
}

static void write_statistics(int step)
{
    const char *root = world.machine->root;
    for (int cpu = 0; cpu < 4; cpu++) {
        char directory[256];
        jm_format_into(directory, sizeof directory, "%s/sys/devices/system/cpu", root);
        sim_write(sim_path(directory, "cpu%d/cpuidle/state0/name", cpu), "C1E\n");
        sim_write(sim_path(directory, "cpu%d/cpuidle/state0/time", cpu), "%d\n",
                  77 + step * 200000 * cpu);
        sim_write(sim_path(directory, "cpu%d/thermal_throttle/package_throttle_count", cpu), "%d\n",
                  3 * step);
        sim_write(sim_path(directory, "cpufreq/policy%d/scaling_cur_freq", cpu), "%d\n",
                  1000000 * (cpu + step));
        sim_write(sim_path(directory, "cpufreq/policy%d/stats/total_trans", cpu), "%d\n",
                  9 + 5 * step);
        sim_write(sim_path(directory, "cpufreq/policy%d/stats/time_in_state", cpu),
                  "2400000 %d\n1500000 %d\n", 1000 + 25 * step, 75 * step);
    }
    machine_file("sys/class/hwmon/hwmon3/name", "coretemp\n");
    machine_file("sys/class/hwmon/hwmon3/temp1_label", "Package id 1\n");
    machine_file("sys/class/hwmon/hwmon3/temp1_input", "%d\n", 50000 + 13000 * step);
    machine_file("sys/class/hwmon/hwmon3/temp1_crit", "100000\n");
}

static int find_idle(const jm_counter_info *info, void *percent)
{
    if (strcmp(info->name, "os_idle_c1e") != 0 || strcmp(info->device, "cpu:1") != 0)
        return 0;
    *(double *)percent = info->value;
    return 7;
}

TEST(without_permission_the_kernels_statistics_remain)
{
    jm_counters *counters;
    jm_snapshot *before, *after;
    double percent = NAN;
    xeon_create(SKX);
    xeon_add_uncore("uncore_pcu");
    machine_file("proc/sys/kernel/perf_event_paranoid", "2\n");
    write_statistics(0);
    world_start();
    assert_ok(jm_session_open_counters(&world.session, ALL, &counters));
    assert_ok(jm_snapshot_take(counters, &before));
    world_pass(1);
    write_statistics(1);
    assert_ok(jm_snapshot_take(counters, &after));
    assert_ok(jm_snapshot_subtract(before, after, &world.result.counters));
    assert_missing("", "power_limit", JM_COUNTER_UNAVAILABLE, "perf_event_paranoid=0");
    assert_missing("", "dram_clocks", JM_COUNTER_UNAVAILABLE, "no uncore_imc");
    assert_missing("", "thermal_headroom", JM_COUNTER_UNAVAILABLE, "coretemp");
    assert_near(figure_at("cpu:1", "", "thermal_headroom"), 37, 0);
    assert_near(figure_at("cpu:1", "", "os_frequency"), 3.5e9, 1);
    assert_near(figure_at("cpu:1", "", "os_frequency_transitions"), 10, 0);
    assert_near(figure_at("cpu:1", "", "os_package_throttlings"), 3, 0);
    assert_near(figure_at("cpu:1", "", "os_band_0"), 100, 1e-9);
    assert_near(figure_at("cpu:1", "", "os_band_1"), 25, 1e-9);
    assert_within_percent(figure_at("cpu:1", "", "dram_watts"), 25, 0.2);
    assert_int_equal(jm_snapshot_compare(before, after, find_idle, &percent), 7);
    assert_near(percent, 50, 1e-6);
    assert_fails(jm_snapshot_compare(after, before, find_idle, &percent), EINVAL,
                 "earlier one must come first");
    jm_snapshot_free(before);
    jm_snapshot_free(after);
    jm_counters_close(counters);
}

TEST(too_few_descriptors_are_named_and_given_back)
{
    struct rlimit usual;
    xeon_create(SKX);
    add_memory(0x83, 8);
    world_start();
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, usual.rlim_max});
    xeon_count(ONLY("memory,frequency"), 1);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_missing("", "dram_clocks", JM_COUNTER_UNAVAILABLE, "ulimit -n");
    assert_near(figure_at("cpu:0", "", "busy"), 40, 1e-6);
}

TEST(gpus_tell_their_clocks_and_what_holds_them_back)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), "h100");
    jm_counters *counters;
    jm_snapshot *before, *after;
    machine_file("sys/class/drm/card0/device/hwmon/hwmon0/name", "amdgpu\n");
    machine_file("sys/class/drm/card0/device/hwmon/hwmon0/power1_average", "90000000\n");
    machine_file("sys/class/drm/card0/device/hwmon/hwmon0/power1_cap", "300000000\n");
    machine_file("sys/class/drm/card0/device/hwmon/hwmon0/freq1_input", "1700000000\n");
    world_start();
    assert_ok(jm_session_open_counters(&world.session, ONLY("gpu"), &counters));
    assert_ok(jm_snapshot_take(counters, &before));
    for (int sample = 0; sample < 3; sample++)
        jm_counters_sample(counters);
    gpu->clock_reasons = 0x4 | 0x40;
    world_pass(1);
    assert_ok(jm_snapshot_take(counters, &after));
    assert_ok(jm_snapshot_subtract(before, after, &world.result.counters));
    assert_near(figure_at("gpu:0", "", "gpu_clock"), (3 * 1980e6 + 1200e6) / 4, 1);
    assert_near(figure_at("gpu:0", "", "gpu_power_limit"), 700, 0);
    assert_near(figure_at("gpu:0", "", "slowed_by_power_cap"), 25, 0);
    assert_near(figure_at("gpu:0", "", "slowed_by_heat"), 25, 0);
    assert_near(figure_at("gpu:0", "", "slowed_by_power_brake"), 0, 0);
    assert_near(figure_at("gpu:1", "", "gpu_clock"), 1.7e9, 0);
    assert_near(figure_at("gpu:1", "", "gpu_power_limit"), 300, 1e-9);
    assert_int_equal(counter_at("gpu:1", "", "slowed_by_heat")->state, JM_COUNTER_UNSUPPORTED);
    jm_snapshot_free(before);
    jm_snapshot_free(after);
    jm_counters_close(counters);
}

TEST(the_public_calls_check_their_options)
{
    jm_counters *counters;
    jm_snapshot *snapshot;
    xeon_create(SKX);
    assert_fails(jm_counters_open(&counters,
                                  &(jm_counters_options){sizeof(jm_counters_options), "heat", {0}}),
                 EINVAL, "\"heat\"");
    assert_null(counters);
    assert_fails(jm_counters_open(&counters, &(jm_counters_options){0}), EINVAL,
                 "sizeof(jm_counters_options)");
    assert_fails(jm_snapshot_take(NULL, &snapshot), EINVAL, "NULL");
    assert_ok(jm_counters_open(&counters, NULL));
    assert_ok(jm_snapshot_take(counters, &snapshot));
    jm_snapshot_free(snapshot);
    jm_counters_close(counters);
    assert_ok(jm_finalize());
}

RUN_TESTS(CASE(the_relatives_of_sierra_forest_count_as_it_does),
          CASE(states_that_the_kernel_lists_but_skylake_lacks_are_not_zero),
          CASE(all_ranks_are_counted_at_once_by_taking_turns),
          CASE(later_memory_controllers_count_otherwise),
          CASE(bands_take_their_thresholds_only_where_they_exist),
          CASE(several_control_units_make_one_socket), CASE(cores_are_added_up_for_each_socket),
          CASE(a_link_that_one_socket_lacks_is_left_out),
          CASE(without_permission_the_kernels_statistics_remain),
          CASE(too_few_descriptors_are_named_and_given_back),
          CASE(gpus_tell_their_clocks_and_what_holds_them_back),
          CASE(the_public_calls_check_their_options))
