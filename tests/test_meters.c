/* Meters of every kind, and their statistics. */
#include "check.h"

#include <sys/mman.h>

static jm_meter *meter, *other;

static jm_stats stats_of(jm_meter *which)
{
    jm_stats stats;
    assert_ok(jm_meter_stats(which, &stats));
    return stats;
}

static struct jm_quantity last_of(jm_meter *which)
{
    jm_reading reading;
    assert_ok(jm_meter_read(which, &reading));
    return quantity_of(reading);
}

static void close_both(void)
{
    jm_meter_close(meter);
    jm_meter_close(other);
    meter = other = NULL;
}

TEST(statistics_hold_far_from_zero_and_after_a_merge)
{
    static const double offsets[] = {4, 7, 13, 16};
    assert_ok(jm_meter_open(&meter, "time"));
    assert_ok(jm_meter_open(&other, "cpu-time"));
    assert_true(isnan(stats_of(meter).mean));
    for (int i = 0; i < 4; i++)
        assert_ok(jm_meter_add(i < 2 ? meter : other, 1e9 + offsets[i]));
    assert_ok(jm_meter_merge(meter, other));
    jm_stats stats = stats_of(meter);
    assert_int_equal(stats.count, 4);
    assert_near(stats.mean, 1e9 + 10, 0);
    assert_near(stats.sum_square_deviation, 90, 1e-6);
    assert_near(stats.stddev, sqrt(22.5), 1e-6);
    assert_near(stats.min, 1e9 + 4, 0);
    assert_near(stats.max, 1e9 + 16, 0);
    assert_int_equal(stats_of(other).count, 2);
    assert_near(last_of(meter).value, 1e9 + 7, 0);
    close_both();
}

TEST(negative_values_and_a_mean_of_zero)
{
    assert_ok(jm_meter_open(&meter, "rss"));
    assert_ok(jm_meter_add(meter, -6));
    assert_ok(jm_meter_add(meter, -2));
    assert_near(stats_of(meter).max, -2, 0);
    assert_near(stats_of(meter).relative_deviation, 50, 1e-9);
    assert_ok(jm_meter_add(meter, 8));
    assert_true(isinf(stats_of(meter).relative_deviation));
    close_both();
}

TEST(misuse_is_refused_and_damages_nothing)
{
    jm_reading reading;
    world_create();
    world_start();
    assert_ok(jm_clock_meter_open(&meter, world.session.clock, false));
    assert_fails(jm_meter_read(meter, &reading), ENODATA, "not finished a cycle");
    assert_true(isnan(reading.value));
    assert_fails(jm_meter_stop(meter), EINVAL, "not running");
    assert_ok(jm_meter_start(meter));
    world_pass(1);
    assert_fails(jm_meter_start(meter), EALREADY, "running already");
    assert_int_equal(jm_meter_status(meter), -EALREADY);
    assert_true(jm_meter_is_active(meter));
    world_pass(1);
    assert_ok(jm_meter_stop(meter));
    assert_near(last_of(meter).value, 2, 1e-9);
    assert_fails(jm_meter_add(meter, NAN), EINVAL, "finite");
    assert_ok(jm_meter_open(&other, "heap"));
    assert_fails(jm_meter_merge(meter, other), EINVAL, "units differ");
    assert_int_equal(stats_of(meter).count, 1);
    assert_ok(jm_meter_reset(meter));
    assert_int_equal(jm_meter_status(meter), 0);
    assert_int_equal(stats_of(meter).count, 0);
    close_both();
    assert_fails(jm_meter_open(&meter, "tiem"), EINVAL, "\"tiem\"");
    assert_null(meter);
    assert_fails(jm_meter_start(NULL), EINVAL, "NULL");
}

static double read_level(void *level)
{
    return *(double *)level;
}

TEST(a_custom_gauge_prints_with_its_unit)
{
    double level = 5, overhead;
    char *text;
    size_t size;
    assert_ok(jm_meter_open_custom(&meter, "cells", "cells", read_level, &level));
    for (int cycle = 1; cycle <= 2; cycle++) {
        assert_ok(jm_meter_start(meter));
        level += 10 * cycle;
        assert_ok(jm_meter_stop(meter));
    }
    assert_ok(jm_meter_overhead(meter, &overhead));
    assert_true(overhead > 0);
    level = NAN;
    assert_fails(jm_meter_start(meter), EIO, "no number");
    FILE *out = open_memstream(&text, &size);
    assert_ok(jm_meter_print(meter, out));
    fclose(out);
    assert_string_equal(
        text,
        "cells: 30 cells in 2 cycles; mean 15 cells, min 10 cells, max 20 cells, stddev 5 cells\n");
    free(text);
    close_both();
}

TEST(rss_sees_touched_memory_come_and_go)
{
    const size_t size = 32 << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ok(jm_meter_open(&meter, "rss"));
    assert_ok(jm_meter_start(meter));
    memset(memory, 1, size);
    assert_ok(jm_meter_stop(meter));
    assert_true(last_of(meter).value > 0.9 * (double)size);
    assert_ok(jm_meter_start(meter));
    munmap(memory, size);
    assert_ok(jm_meter_stop(meter));
    assert_true(last_of(meter).value < -0.9 * (double)size);
    close_both();
}

TEST(heap_sees_an_allocation)
{
    skip_if_sanitized("it has a heap of its own");
    assert_ok(jm_meter_open(&meter, "heap"));
    assert_ok(jm_meter_start(meter));
    void *volatile block = malloc(5000000);
    assert_ok(jm_meter_stop(meter));
    free(block);
    assert_within_percent(last_of(meter).value, 5000000, 1);
    close_both();
}

static void cycle(jm_meter *which, double seconds, struct sim_trace *device, double watts,
                  double rest)
{
    sim_machine_write_zones(world.machine);
    assert_ok(jm_meter_start(which));
    world_work(NULL, seconds, device, watts);
    sim_machine_write_zones(world.machine);
    double stopped = world.machine->now;
    assert_ok(jm_meter_stop(which));
    assert_near(world.machine->now, stopped, 0);
    world_work(NULL, rest, device, device->knots[0].watts);
}

static struct sim_trace *open_on_gpu(const char *card)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), card);
    world_start();
    assert_ok(jm_energy_meter_open(&meter, &world.session, "gpu"));
    return &gpu->trace;
}

TEST(a_kernel_right_after_opening)
{
    static const char *const cards[] = {"h100", "a100", "k20", "k40", "rtx4090"};
    for (size_t i = 0; i < JM_COUNT_OF(cards); i++) {
        struct sim_trace *gpu = open_on_gpu(cards[i]);
        cycle(meter, 0.25, gpu, 200, 0);
        assert_holds(last_of(meter), 50, 8);
        close_both();
    }
}

TEST(each_cycle_has_its_own_energy)
{
    struct sim_trace *gpu = open_on_gpu("h100");
    for (int i = 0; i < 12; i++) {
        cycle(meter, 0.4, gpu, 200 + 40 * i, 0.33);
        if (i % 5 == 0)
            assert_holds(last_of(meter), 0.4 * (200 + 40 * i), 5);
    }
    assert_holds(last_of(meter), 256, 5);
    assert_ok(jm_meter_start(meter));
    world_work(NULL, 20, gpu, 700);
    jm_stats stats = stats_of(meter);
    assert_int_equal(stats.count, 12);
    assert_holds(((struct jm_quantity){stats.total, stats.total_uncertainty, 0}), 12 * 168, 3);
    assert_within_percent(stats.min, 80, 3);
    assert_within_percent(stats.max, 256, 3);
    assert_within_percent(stats.stddev, 16 * sqrt(143.0 / 12), 3);
    assert_holds(last_of(meter), 256, 5);
    assert_ok(jm_meter_stop(meter));
    world_work(NULL, 30, gpu, 75);
    assert_within_percent(last_of(meter).value, 700 * 20, 2);
    close_both();
}

TEST(one_short_cycle_is_below_resolution_and_many_are_not)
{
    uint64_t random = 2;
    struct sim_trace *gpu = open_on_gpu("a100");
    world_pass(0.5);
    cycle(meter, 0.005, gpu, 300, 0);
    assert_true(last_of(meter).flags & JM_BELOW_RESOLUTION);
    assert_holds(last_of(meter), 1.5, 1000);
    assert_ok(jm_meter_reset(meter));
    for (int i = 0; i < 500; i++)
        cycle(meter, 0.005, gpu, 300, 0.01 * sim_uniform(&random));
    assert_within_percent(stats_of(meter).mean, 1.5, 3);
    assert_int_equal(stats_of(meter).flags, 0);
    close_both();
}

TEST(a_million_short_cycles_add_up)
{
    struct sim_trace *gpu = open_on_gpu("v100");
    world_work(NULL, 0.1, gpu, 200);
    for (int i = 0; i < 1000000; i++) {
        assert_ok(jm_meter_start(meter));
        world_pass(4e-6);
        assert_ok(jm_meter_stop(meter));
    }
    assert_int_equal(stats_of(meter).count, 1000000);
    assert_holds(
        ((struct jm_quantity){stats_of(meter).total, stats_of(meter).total_uncertainty, 0}), 800,
        1);
    close_both();
}

TEST(meters_overlap_freely_and_leave_pauses_out)
{
    struct sim_trace *package =
        &sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 20)->trace;
    sim_machine_add_zone(world.machine, "intel-rapl:0:0", "core", 5);
    world_start();
    assert_ok(jm_energy_meter_open(&meter, &world.session, "cpu+cores"));
    assert_ok(jm_energy_meter_open(&other, &world.session, "total"));
    assert_ok(jm_meter_start(meter));
    world_pass(0.1);
    cycle(other, 0.1, package, 30, 0.2);
    sim_machine_write_zones(world.machine);
    assert_ok(jm_meter_stop(meter));
    world_work(NULL, 1, package, 100);
    cycle(meter, 0.1, package, 10, 0);
    assert_holds(last_of(other), 3, 3);
    assert_holds(last_of(meter), 1, 15);
    assert_within_percent(stats_of(meter).total, 10, 1.5);
    assert_string_equal(jm_meter_unit(meter), "J");
    close_both();
}

TEST(a_sum_that_lacks_a_channel_is_partial_and_nothing_is_no_zero)
{
    jm_reading reading;
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), "h100");
    sim_machine_add_gpu(world.machine, "h100")->lookup_error = 15;
    world_start();
    assert_fails(jm_energy_meter_open(&other, &world.session, "gpu:1"), ENODEV, "GPU is lost");
    assert_fails(jm_energy_meter_open(&other, &world.session, "gpu+cpu"), ENODEV,
                 "cannot measure cpu");
    assert_ok(jm_energy_meter_open(&meter, &world.session, "total"));
    cycle(meter, 1, &gpu->trace, 300, 1);
    assert_int_equal(last_of(meter).flags, JM_PARTIAL);
    gpu->read_error = 15;
    world_pass(1);
    cycle(meter, 1, &gpu->trace, 300, 0);
    assert_fails(jm_meter_read(meter, &reading), ENODATA, "lost");
    assert_true(isnan(reading.value));
    close_both();
}

RUN_TESTS(CASE(statistics_hold_far_from_zero_and_after_a_merge),
          CASE(negative_values_and_a_mean_of_zero), CASE(misuse_is_refused_and_damages_nothing),
          CASE(a_custom_gauge_prints_with_its_unit), CASE(rss_sees_touched_memory_come_and_go),
          CASE(heap_sees_an_allocation), CASE(a_kernel_right_after_opening),
          CASE(each_cycle_has_its_own_energy),
          CASE(one_short_cycle_is_below_resolution_and_many_are_not),
          CASE(a_million_short_cycles_add_up), CASE(meters_overlap_freely_and_leave_pauses_out),
          CASE(a_sum_that_lacks_a_channel_is_partial_and_nothing_is_no_zero))
