/* The one way in: intervals that overlap and come late, behind a watermark. */
#include "check.h"

#include "attribute/attribution.h"
#include "sim/sensor.h"

static struct jm_timeline timeline;

static int add(double begin, double end, uint32_t path, uint32_t lane)
{
    return jm_timeline_add(&timeline, (struct jm_interval){begin, end, 1, path, .lane = lane});
}

TEST(intervals_come_in_any_order_and_a_running_call_stays_one)
{
    assert_ok(jm_timeline_init(&timeline, 0));
    for (uint64_t name = 1; name <= 3; name++)
        assert_ok(jm_timeline_add_path(&timeline, name == 3, 7 + name % 2));
    assert_int_equal(timeline.paths.at[3].key, 1);
    assert_int_equal(timeline.paths.at[2].key, 2);
    assert_ok(add(5, 6, 2, 0));
    assert_ok(add(0.5, 1, 1, 1));
    assert_ok(add(0.2, 1, 2, 0));
    assert_ok(jm_timeline_advance(&timeline, 1));
    assert_int_equal(timeline.intervals.count, 2);
    assert_ok(add(1, 2, 1, 1));
    assert_ok(add(1, 1.5, 3, 0));
    assert_ok(jm_timeline_advance(&timeline, 2));
    jm_timeline_forget(&timeline, 1.2);
    assert_ok(add(2, 3, 1, 1));
    assert_ok(jm_timeline_advance(&timeline, 9));
    static const double expected[][2] = {{0.5, 3}, {1, 1.5}, {5, 6}};
    assert_int_equal(timeline.intervals.count, JM_COUNT_OF(expected));
    for (size_t i = 0; i < JM_COUNT_OF(expected); i++) {
        assert_near(timeline.intervals.at[i].begin, expected[i][0], 0);
        assert_near(timeline.intervals.at[i].end, expected[i][1], 0);
    }
    jm_timeline_free(&timeline);
}

enum { CALLS = 400, HOT = 1, COOL };

struct late_run {
    struct sim_trace trace;
    struct jm_interval calls[CALLS];
    double truth[COOL + 1];
    struct jm_result result;
};

static struct late_run run;

static void work(void)
{
    uint64_t random = 3;
    double now = 1;
    run = (struct late_run){0};
    sim_trace_set(&run.trace, 0, 75);
    for (uint32_t i = 0; i < CALLS; i++) {
        double length = 0.01 + 0.06 * sim_uniform(&random), watts = i % 2 ? 150 : 500;
        run.calls[i] = (struct jm_interval){now, now + length, 1, HOT + i % 2, .lane = 0};
        run.truth[HOT + i % 2] += watts * length;
        sim_trace_set(&run.trace, now, watts);
        sim_trace_set(&run.trace, now += length, 75);
    }
}

/* Each second's calls are handed over together and backwards. `withheld` comes last of all. */
static int attribute(size_t withheld)
{
    static const uint32_t regions[] = {JM_TOP_LEVEL, 0, 1};
    struct jm_model model = {
        1, {jm_sensor_filter(jm_sensor_find("h100"), JM_ENERGY_COUNTER)}, 700, 700};
    struct jm_attribution *attribution;
    struct sim_sensor sensor = {0};
    jm_result_init(&run.result, JM_RESULT_PROFILE);
    run.result.seconds = 19;
    assert_ok(jm_result_add_channel(
        &run.result, &(struct jm_result_channel){.name = "gpu:0", .in_total = true}));
    assert_ok(jm_attribution_new(
        &attribution, &(struct jm_attribution_options){.channels = 1, .epoch_updates = 50}));
    assert_ok(jm_attribution_add_channel(attribution, "gpu:0", &model, 1));
    for (uint32_t path = HOT; path <= COOL; path++) {
        assert_ok(jm_timeline_add_path(&attribution->timeline, 0, 0));
        assert_int_equal(jm_result_region(&run.result, JM_TOP_LEVEL, path == HOT ? "hot" : "cool"),
                         path - 1);
    }
    for (int second = 1; second <= 20; second++) {
        struct jm_interval batch[CALLS];
        size_t count = 0;
        for (size_t i = CALLS; i-- > 0;) {
            if (i != withheld && (int)run.calls[i].begin == second - 1)
                batch[count++] = run.calls[i];
        }
        assert_ok(jm_attribution_advance(attribution, batch, count, second));
        for (int poll = 0; poll < 143; poll++) {
            double time = second - 1 + poll / 143.0;
            sim_sensor_advance(&sensor, sim_card_find("h100"), &run.trace, time);
            jm_attribution_poll(attribution, 0, 0,
                                &(struct jm_poll){time, time, sensor.joules, false});
        }
        jm_attribution_settle(attribution, 0, 19);
    }
    int status =
        jm_attribution_advance(attribution, &run.calls[withheld % CALLS], withheld < CALLS, 21);
    assert_ok(jm_attribution_conclude(
        attribution, &(struct jm_attribution_question){19, regions, .paths = 3}, &run.result));
    jm_attribution_free(attribution);
    return status;
}

static struct jm_quantity energy_of_path(uint32_t path)
{
    return jm_result_total(&run.result, &run.result.regions.at[path - 1], JM_INCLUSIVE);
}

TEST(calls_that_come_a_second_late_are_as_good)
{
    work();
    assert_ok(attribute(CALLS));
    assert_holds(energy_of_path(HOT), run.truth[HOT], 1.5);
    assert_holds(energy_of_path(COOL), run.truth[COOL], 4);
    assert_int_equal(energy_of_path(HOT).flags, 0);
    assert_int_equal(run.result.warnings.count, 0);
    jm_result_free(&run.result);
}

TEST(a_call_behind_the_watermark_is_never_dropped_in_silence)
{
    work();
    assert_fails(attribute(10), ETIME, "is lost");
    assert_true(energy_of_path(HOT).flags & JM_GAP);
    assert_false(energy_of_path(COOL).flags & JM_GAP);
    assert_contains(run.result.warnings.at[0], "was reported too late");
    jm_result_free(&run.result);
}

RUN_TESTS(CASE(intervals_come_in_any_order_and_a_running_call_stays_one),
          CASE(calls_that_come_a_second_late_are_as_good),
          CASE(a_call_behind_the_watermark_is_never_dropped_in_silence))
