/* A driver whose calls are slow: the time spent in it, and what the figures are then worth. */
#include "check.h"

struct driver {
    const char *card;
    int cards;
    double call_seconds, counter_call_seconds, spread;
};

struct outcome {
    double part_in_driver;
    int figures, held;
    double hot_width; /* relative, on the first card */
};

static void tally(struct outcome *outcome, struct jm_quantity energy, double truth)
{
    assert_false(jm_is_missing(energy));
    outcome->figures++;
    outcome->held += fabs(energy.value - truth) <= energy.uncertainty;
}

static double work(const char *region, double seconds, double watts)
{
    double began = world.machine->now;
    for (int g = 1; g < world.machine->gpu_count; g++)
        sim_machine_draw(world.machine, &world.machine->gpus[g].trace, watts);
    world_work(region, seconds, &world.machine->gpus[0].trace, watts);
    return watts * (world.machine->now - began);
}

static void run(struct driver driver, double seconds, uint64_t random, struct outcome *outcome)
{
    double hot = 0, cold = 0, unsteadiness = random % 3 == 2 ? 0.02 : 0.15;
    world_create();
    world.options.channels = "gpu";
    for (int g = 0; g < driver.cards; g++) {
        struct sim_gpu *gpu = sim_machine_add_gpu(world.machine, driver.card);
        gpu->call_seconds = driver.call_seconds;
        gpu->counter_call_seconds = driver.counter_call_seconds;
        gpu->call_spread = driver.spread;
        gpu->card.period *= 0.95 + 0.15 * sim_uniform(&random);
    }
    world_start();
    double began = world.machine->now, spent = world.machine->nvml_seconds;
    double limit = world.machine->gpus[0].card.limit_watts;
    while (world.machine->now < began + seconds) {
        hot += work("hot", 1.5 * sim_uniform(&random),
                    (0.8 + unsteadiness * sim_uniform(&random)) * limit);
        cold += work("cold", 1.5 * sim_uniform(&random),
                     (0.25 + unsteadiness * sim_uniform(&random)) * limit);
    }
    outcome->part_in_driver = fmax(outcome->part_in_driver, (world.machine->nvml_seconds - spent) /
                                                                (world.machine->now - began));
    world_collect();
    for (size_t c = 0; c < world.result.channels.count; c++) {
        const char *name = world.result.channels.at[c].name;
        tally(outcome, energy_of("hot", name), hot);
        tally(outcome, energy_of("cold", name), cold);
        tally(outcome, energy_of(NULL, name), hot + cold);
    }
    outcome->hot_width = energy_of("hot", "gpu:0").uncertainty / hot;
}

TEST(slow_calls_keep_the_budget_and_the_truth)
{
    static const struct driver drivers[] = {
        {"h100", 8, 3e-4, 0, 0},       {"a100", 1, 0.002, 0, 0.5}, {"h100", 1, 0.005, 0, 0},
        {"h100", 1, 0.02, 0, 0},       {"h100", 1, 0.1, 0, 0},     {"h100", 1, 0.06, 0, 0.67},
        {"h100", 8, 0.02, 0, 0},       {"h100", 8, 0.1, 0, 0},     {"rtx4090", 1, 0.05, 0, 0},
        {"rtx4090", 8, 0.06, 0, 0.67}, {"h100", 1, 1e-4, 0.05, 0}, {"h100", 8, 1e-4, 0.05, 0.5},
        {"p100", 1, 0.02, 0, 0},       {"p100", 8, 0.02, 0, 0.5}};
    for (size_t i = 0; i < JM_COUNT_OF(drivers); i++) {
        struct outcome outcome = {0};
        for (uint64_t seed = 0; seed < (drivers[i].cards > 1 ? 12 : 40); seed++) {
            run(drivers[i], seed % 2 ? 60 : 10, seed, &outcome);
            assert_contains(all_warnings(), "5 % of the time in its driver");
            assert_lacks(all_warnings(), "its energy counter");
            assert_int_equal(energy_of(NULL, "total").flags & ~(uint32_t)JM_BELOW_RESOLUTION,
                             world.machine->gpus[0].card.has_counter ? 0 : JM_INTEGRATED);
            for (size_t c = 0; c < world.result.channels.count; c++)
                assert_within_percent(world.result.channels.at[c].period,
                                      world.machine->gpus[c].card.period, 15);
        }
        print_message(
            "%d %s, calls of %g ms: %.1f %% of the time, %d of %d held, ± %.1f %% after a minute\n",
            drivers[i].cards, drivers[i].card,
            1000 * (drivers[i].call_seconds + drivers[i].counter_call_seconds),
            100 * outcome.part_in_driver, outcome.held, outcome.figures, 100 * outcome.hot_width);
        assert_true(outcome.part_in_driver <= 0.05);
        assert_true(outcome.held >= 0.93 * outcome.figures);
        assert_true(drivers[i].cards > 1 || outcome.hot_width < 0.1);
    }
}

static struct sim_gpu *slow_gpu(double call_seconds)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), "h100");
    gpu->call_seconds = call_seconds;
    world.options.channels = "gpu";
    return gpu;
}

TEST(a_reader_that_fell_behind_learns_of_the_loss_with_its_next_poll)
{
    struct jm_channel channel = {.model.readout_count = 1};
    struct jm_feed *feed = jm_feed_new(&channel, NULL);
    struct jm_record record;
    uint64_t cursor = 0;
    for (int i = 0; i < JM_FEED_HISTORY + 10; i++)
        jm_feed_publish(feed, &(struct jm_record){{i, i, 100, false}, 0}, 1,
                        &(struct jm_feed_state){0});
    assert_int_equal(jm_feed_take(feed, &cursor, 5, &record, 1), 0);
    assert_int_equal(jm_feed_take(feed, &cursor, 20, &record, 1), 1);
    assert_near(record.poll.before, 10, 0);
    assert_true(record.poll.resumed);
    assert_int_equal(jm_feed_take(feed, &cursor, 20, &record, 1), 1);
    assert_false(record.poll.resumed);
    jm_feed_free(feed);
}

TEST(cheap_calls_are_made_first_and_more_often)
{
    struct jm_record records[64];
    int reads[JM_MAX_READOUTS] = {0};
    slow_gpu(1e-4)->counter_call_seconds = 0.05;
    world_start();
    world_pass(10);
    struct jm_feed *feed = jm_sampler_feed(world.session.sampler, 0);
    uint64_t cursor = jm_feed_seek(feed, 5);
    for (size_t count; (count = jm_feed_take(feed, &cursor, INFINITY, records, 64)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            reads[records[i].readout]++;
            assert_near(records[i].poll.after - records[i].poll.before,
                        records[i].readout == 0 ? 0.0501 : 1e-4, 1e-9);
        }
    }
    assert_in_range(reads[0], 2, 5);
    assert_true(reads[1] >= 50);
}

TEST(a_faulty_counter_is_caught_on_a_budget_too)
{
    for (int is_stuck = 0; is_stuck < 2; is_stuck++) {
        struct sim_gpu *gpu = slow_gpu(0.02);
        gpu->counter_stuck = is_stuck;
        gpu->counter_gain_error = 1;
        world_start();
        world_pass(60);
        world_collect();
        assert_holds(energy_of(NULL, "total"), 75 * world.result.seconds, is_stuck ? 5 : 110);
        assert_contains(all_warnings(), is_stuck ? "stuck" : "covers both");
    }
}

TEST(a_budget_that_cannot_be_kept_is_told)
{
    slow_gpu(0.1);
    world_start();
    world_pass(0.5);
    world_collect();
    assert_contains(all_warnings(), "could not keep");
    assert_holds(energy_of(NULL, "total"), 75 * world.result.seconds, 100);
}

TEST(two_readings_give_a_total)
{
    for (int calls = 20; calls <= 100; calls += 40) {
        slow_gpu(calls / 1000.0);
        while (world.machine->gpu_count < 8)
            sim_machine_add_gpu(world.machine, "h100")->call_seconds = calls / 1000.0;
        world_start();
        world_pass(10);
        world_collect();
        assert_holds(energy_of(NULL, "total"), 8 * 75 * world.result.seconds, 25);
        assert_within_percent(energy_of(NULL, "total").value, 8 * 75 * world.result.seconds, 1);
    }
}

TEST(one_call_that_hangs_costs_no_resolution)
{
    struct sim_gpu *gpu = slow_gpu(1e-5);
    world_start();
    world_pass(5);
    gpu->counter_call_seconds = 0.3;
    world_pass(0.1);
    gpu->counter_call_seconds = 0;
    world_work("load", 0.6, &gpu->trace, 500);
    world_work(NULL, 1, &gpu->trace, 75);
    world_collect();
    assert_holds(energy_of("load", "total"), 300, 6);
    assert_string_equal(all_warnings(), "");
}

RUN_TESTS(CASE(two_readings_give_a_total), CASE(slow_calls_keep_the_budget_and_the_truth),
          CASE(a_reader_that_fell_behind_learns_of_the_loss_with_its_next_poll),
          CASE(cheap_calls_are_made_first_and_more_often),
          CASE(a_faulty_counter_is_caught_on_a_budget_too),
          CASE(a_budget_that_cannot_be_kept_is_told), CASE(one_call_that_hangs_costs_no_resolution))
