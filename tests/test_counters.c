/* Counter arithmetic and time: wraps, restarts, bad reads and suspends. */
#include "zones.h"

static const char Z0[] = "intel-rapl:0", DRAM[] = "intel-rapl:0:0";

static void start_with(uint64_t range, uint64_t microjoules)
{
    world_create();
    make_zone(Z0, "package-0", range, microjoules);
    world_start();
}

static void reach(uint64_t microjoules, double seconds)
{
    world_pass(seconds / 2);
    set_zone(Z0, microjoules);
    world_pass(seconds / 2);
}

TEST(one_wrap)
{
    start_with(PACKAGE_RANGE, 262143000000);
    reach(671150, 1);
    world_collect();
    assert_near(energy_of(NULL, "total").value, 1, 61e-6);
    assert_int_equal(energy_of(NULL, "total").flags, 0);
}

TEST(several_wraps_in_a_region)
{
    struct sim_zone *zone = sim_machine_add_zone(world_create(), Z0, "package-0", 100);
    zone->range = 100000000;
    sim_write(zone_file(Z0, "max_energy_range_uj"), "100000000\n");
    world_start();
    world_work("long", 2.5, &zone->trace, 100);
    world_collect();
    assert_holds(energy_of(NULL, "total"), 250, 0.1);
    assert_holds(energy_of("long", "total"), 250, 0.5);
}

TEST(a_stall_longer_than_a_wrap_is_flagged)
{
    start_with(PACKAGE_RANGE, 1000000);
    reach(101000000, 1);
    world_stall(900);
    reach(9000000000, 1);
    world_collect();
    assert_true(energy_of(NULL, "total").flags & JM_GAP);
    assert_contains(all_warnings(), "may have wrapped around");
}

TEST(each_domain_wraps_at_its_own_range)
{
    world_create();
    make_zone(Z0, "package-0", PACKAGE_RANGE, 5000000);
    make_zone(DRAM, "dram", DRAM_RANGE, 65712000000);
    world_start();
    reach(15000000, 0.5);
    set_zone(DRAM, 1000387);
    world_pass(0.5);
    world_collect();
    assert_near(energy_of(NULL, "total").value, 12, 1e-4);
}

TEST(a_fall_without_a_range_is_a_gap)
{
    start_with(0, 4000000000);
    reach(10000, 1);
    reach(1010000, 1);
    world_collect();
    assert_within_percent(energy_of(NULL, "total").value, 1, 1);
    assert_true(energy_of(NULL, "total").flags & JM_GAP);
}

TEST(a_restart_in_a_suspend_is_not_consumption)
{
    start_with(PACKAGE_RANGE, 100000000000);
    world_pass(0.5);
    world.machine->suspended_seconds = 600;
    set_zone(Z0, 5000000);
    world_pass(0.5);
    reach(15000000, 1);
    world_collect();
    assert_within_percent(energy_of(NULL, "total").value, 10, 1);
    assert_true(energy_of(NULL, "total").flags & JM_GAP);
    assert_contains(all_warnings(), "suspend");
}

TEST(a_reloaded_gpu_driver_is_not_consumption)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), "h100");
    world_start();
    world_pass(3);
    gpu->counter_offset = -220;
    world_pass(3);
    world_collect();
    assert_in_range((int)energy_of(NULL, "total").value, 75 * 5.6, 75 * 6 + 1);
    assert_true(energy_of(NULL, "total").flags & JM_GAP);
}

TEST(a_failed_read_is_not_a_baseline)
{
    static const char *const rubbish[] = {"",     "garbage\n", "12 monkeys\n",
                                          "-5\n", "0\n",       "99999999999999999999999\n"};
    for (size_t i = 0; i < JM_COUNT_OF(rubbish); i++) {
        start_with(PACKAGE_RANGE, 50000000000);
        world_pass(0.5);
        sim_write(zone_file(Z0, "energy_uj"), "%s", rubbish[i]);
        world_pass(1);
        reach(50020000000, 0);
        world_pass(0.5);
        world_collect();
        assert_near(energy_of(NULL, "total").value, 20, 1e-6);
    }
}

TEST(a_counter_that_cannot_be_read_for_a_while_loses_nothing)
{
    start_with(PACKAGE_RANGE, 50000000000);
    world_pass(0.5);
    sim_remove(zone_file(Z0, "energy_uj"));
    sim_write(zone_file(Z0, "energy_uj/now-a-directory"), "so that a read fails");
    world_pass(1);
    sim_remove(zone_file(Z0, "energy_uj"));
    reach(50020000000, 0);
    world_pass(0.5);
    world_collect();
    assert_near(energy_of(NULL, "total").value, 20, 1e-6);
}

TEST(power_is_over_monotonic_time_and_missing_over_none)
{
    start_with(PACKAGE_RANGE, 1000000);
    world_collect();
    assert_lacks(rendered_table(NULL), "inf");
    assert_true(jm_is_missing(energy_of(NULL, "total")));
    start_with(PACKAGE_RANGE, 1000000);
    reach(31000000, 2);
    world_collect();
    assert_near(world.result.seconds, 2, 1e-9);
    assert_contains(rendered_table(NULL), "15.00");
}

TEST(the_whole_interval_is_counted)
{
    struct sim_zone *zone = sim_machine_add_zone(world_create(), Z0, "package-0", 100);
    world_start();
    world_pass(9);
    world_work(NULL, 1, &zone->trace, 10);
    world_collect();
    assert_holds(energy_of(NULL, "total"), 910, 0.1);
}

TEST(an_hour_with_wraps_is_exact_in_flat_memory)
{
    struct sim_zone *zone = sim_machine_add_zone(world_create(), Z0, "package-0", 350);
    world_start();
    world_work("job", 1800, &zone->trace, 350);
    world_work("job", 1800, &zone->trace, 350);
    world_collect();
    assert_int_equal(jm_measurement_timeline(world.profile->measurement)->intervals.count, 1);
    assert_holds(energy_of(NULL, "total"), 350 * 3600.0, 0.001);
    assert_holds(energy_of("job", "total"), 350 * 3600.0, 0.01);
}

RUN_TESTS(CASE(one_wrap), CASE(several_wraps_in_a_region),
          CASE(a_stall_longer_than_a_wrap_is_flagged), CASE(each_domain_wraps_at_its_own_range),
          CASE(a_fall_without_a_range_is_a_gap), CASE(a_restart_in_a_suspend_is_not_consumption),
          CASE(a_reloaded_gpu_driver_is_not_consumption), CASE(a_failed_read_is_not_a_baseline),
          CASE(a_counter_that_cannot_be_read_for_a_while_loses_nothing),
          CASE(power_is_over_monotonic_time_and_missing_over_none),
          CASE(the_whole_interval_is_counted), CASE(an_hour_with_wraps_is_exact_in_flat_memory))
