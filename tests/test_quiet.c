/* The sampler saves wake-ups while no region begins or ends. What follows stays honest. */
#include "check.h"

static void start(void)
{
    sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 40);
    sim_machine_add_gpu(world.machine, "h100");
    world_start();
}

static void work(const char *region, double seconds, double watts)
{
    sim_machine_draw(world.machine, &world.machine->gpus[0].trace, 2 * watts);
    world_work(region, seconds, &world.machine->zones[0].trace, watts);
}

TEST(the_first_regions_after_a_quiet_time_are_measured)
{
    skip_if_sanitized("it takes too long");
    static const double lengths[] = {0.03, 0.1, 0.3, 1};
    static const double widest[][2] = {{0.2, 0.5}, {0.01, 0.012}, {0.003, 0.006}, {0.001, 0.003}};
    static const char *const channels[] = {"cpu:0", "gpu:0"};
    enum { RUNS = 40 };
    for (size_t i = 0; i < JM_COUNT_OF(lengths); i++) {
        double errors[2] = {0}, widths[2] = {0};
        int held[2] = {0};
        for (uint64_t seed = 0, random = 1; seed < RUNS; seed++) {
            start();
            work(NULL, 7 + sim_uniform(&random), 40);
            work("first", lengths[i], 200);
            work("second", lengths[i], 120);
            work(NULL, 0.3, 40);
            world_collect();
            for (int c = 0; c < 2; c++) {
                struct jm_quantity energy = energy_of("first", channels[c]);
                double truth = 200 * (c + 1) * lengths[i];
                errors[c] += fabs(energy.value / truth - 1) / RUNS;
                widths[c] += energy.uncertainty / truth / RUNS;
                held[c] += fabs(energy.value - truth) <= energy.uncertainty;
            }
        }
        for (int c = 0; c < 2; c++) {
            print_message("%s, %g s: off by %.2f %%, ± %.1f %%, %d of %d held\n", channels[c],
                          lengths[i], 100 * errors[c], 100 * widths[c], held[c], RUNS);
            assert_true(held[c] >= 0.95 * RUNS);
            assert_true(widths[c] < widest[i][c]);
        }
    }
}

static int rapl_polls_in(double seconds)
{
    struct jm_feed *feed = jm_sampler_feed(world.session.sampler, 0);
    uint64_t before = jm_feed_seek(feed, INFINITY);
    world_pass(seconds);
    return (int)(jm_feed_seek(feed, INFINITY) - before);
}

TEST(polls_thin_out_in_a_quiet_time_and_return_at_an_edge)
{
    start();
    world_pass(7);
    assert_in_range(rapl_polls_in(10), 95, 115);
    work("edge", 0.13, 200);
    assert_in_range(rapl_polls_in(1), 55, 70);
}

RUN_TESTS(CASE(the_first_regions_after_a_quiet_time_are_measured),
          CASE(polls_thin_out_in_a_quiet_time_and_return_at_an_edge))
