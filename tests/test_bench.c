/* jm_bench and the waveform, on simulated time. */
#include "check.h"

#include "bench/repeat.h"
#include "sim/cuda.h"
#include "sim/trial.h"

static struct {
    struct sim_trace *device;
    double idle_watts, seconds, watts, reset_seconds;
    double slowing; /* relative, per second */
    uint64_t calls, resets, calls_without_reset, random;
    bool is_reset;
} job;

static jm_bench_result result;
static struct jm_waveform waveform;

static void draw(double seconds, double watts)
{
    world_work(NULL, seconds, job.device, watts);
    world_work(NULL, 0, job.device, job.idle_watts);
}

static void work(void *arg)
{
    (void)arg;
    job.calls++;
    job.calls_without_reset += !job.is_reset;
    job.is_reset = false;
    draw(job.seconds * (1 + job.slowing * world.machine->now), job.watts);
}

static void reset(void *arg)
{
    (void)arg;
    job.resets++;
    job.is_reset = true;
    draw(job.reset_seconds, 500);
}

/* The last phase is of varying length. */
static void three_phases(void *arg)
{
    (void)arg;
    draw(0.02, 150);
    draw(0.02, 380);
    draw(0.02 + job.seconds * sim_uniform(&job.random), 230);
}

static struct sim_gpu *start_on(const char *card, double seconds, double watts)
{
    struct sim_gpu *gpu =
        card ? sim_machine_add_gpu(world_create(), card) : &world_create()->gpus[0];
    world_start();
    memset(&job, 0, sizeof job);
    job.device = &gpu->trace;
    job.idle_watts = gpu->card.idle_watts;
    job.seconds = seconds;
    job.watts = watts;
    return gpu;
}

/* Returns how long it took. */
static double bench(void (*function)(void *), jm_bench_options options)
{
    double began = world.machine->now;
    result = (jm_bench_result){0};
    assert_ok(jm_bench_repeat(&world.session, function, NULL, &options, &result,
                              options.waveform_path ? &waveform : NULL));
    return world.machine->now - began;
}

TEST(a_short_kernel_takes_under_three_seconds_and_does_not_leak_into_the_next)
{
    static const char *const cards[] = {"h100", "a100", "rtx4090", "k20"};
    for (size_t i = 0; i < JM_COUNT_OF(cards); i++) {
        start_on(cards[i], 0.0004, 0);
        for (int variant = 0; variant < 3; variant++) {
            job.watts = variant % 2 ? 110 : 220;
            assert_true(bench(work, (jm_bench_options){0}) <= 3);
            assert_within_percent(result.joules.value, 0.0004 * job.watts, 2);
            assert_holds(quantity_of(result.joules), 0.0004 * job.watts, 4);
            assert_within_percent(result.seconds.value, 0.0004, 1e-3);
            assert_holds(quantity_of(result.watts_above_idle), job.watts - job.idle_watts, 40);
            assert_int_equal(result.warnings, 0);
        }
        assert_true(result.converged || strcmp(cards[i], "k20") == 0);
    }
}

TEST(a_target_that_cannot_be_reached_ends_on_time)
{
    start_on("h100", 0.01, 300);
    assert_near(bench(work, (jm_bench_options){.target = 1e-5, .max_seconds = 6}), 5.9, 0.1);
    assert_false(result.converged);
    assert_holds(quantity_of(result.joules), 3, 1);
    job.seconds = 10;
    bench(work, (jm_bench_options){0});
    assert_int_equal(result.calls, 2);
    assert_holds(quantity_of(result.joules), 3000, 1);
}

TEST(a_reset_comes_before_each_call_and_is_not_counted)
{
    start_on("h100", 0.002, 200);
    job.reset_seconds = 0.003;
    bench(work, (jm_bench_options){.reset = reset});
    assert_int_equal(job.calls_without_reset, 0);
    assert_within_percent(result.seconds.value, 0.002, 1e-3);
    assert_holds(quantity_of(result.joules), 0.4, 8);

    start_on("h100", 0.002, 200);
    bench(work, (jm_bench_options){.reset = reset});
    assert_int_equal(job.resets, job.calls);
    assert_holds(quantity_of(result.joules), 0.4, 1);
}

TEST(without_a_sensor_there_is_still_time)
{
    start_on(NULL, 0.001, 0);
    assert_true(bench(work, (jm_bench_options){0}) < 0.5);
    assert_within_percent(result.seconds.value, 0.001, 1e-3);
    assert_true(result.converged && isnan(result.joules.value) &&
                isnan(result.watts_above_idle.value));
    assert_fails(jm_bench_repeat(&world.session, work, NULL, &(jm_bench_options){.meter = "gpu"},
                                 &result, NULL),
                 ENODEV, "cannot measure gpu");
}

static void launch(void *arg)
{
    (void)arg;
    sim_cuda_launch(0.005, 400);
}

TEST(cuda_work_is_waited_for)
{
    start_on("h100", 0, 0);
    sim_cuda_use_device(0);
    bench(launch, (jm_bench_options){.meter = "gpu:0"});
    sim_cuda_forget();
    assert_within_percent(result.seconds.value, 0.005, 1e-3);
    assert_holds(quantity_of(result.joules), 2, 1);
    assert_int_equal(result.joules.flags, 0);
}

TEST(heat_throttling_and_drift_are_reported)
{
    start_on("h100", 0.002, 300)->warming_seconds = 10;
    assert_in_range(bench(work, (jm_bench_options){.steady_seconds = 120}), 20, 45);
    assert_int_equal(result.warnings, 0);
    start_on("h100", 0.002, 300)->warming_seconds = 10;
    assert_in_range(bench(work, (jm_bench_options){.steady_seconds = 8}), 8, 11);
    assert_int_equal(result.warnings, JM_BENCH_NOT_STEADY);
    start_on("h100", 0.002, 300)->clock_reasons = 0x4;
    bench(work, (jm_bench_options){0});
    assert_int_equal(result.warnings, JM_BENCH_THROTTLED);
    start_on("h100", 0.002, 300);
    job.slowing = 0.1;
    bench(work, (jm_bench_options){0});
    assert_int_equal(result.warnings, JM_BENCH_DRIFTED);
}

static struct jm_quantity waveform_at(double seconds)
{
    size_t bin = (size_t)(seconds / waveform.bin_seconds);
    assert_true(bin < waveform.bins);
    return (struct jm_quantity){waveform.watts[bin], waveform.uncertainty[bin], 0};
}

TEST(the_waveform_shows_phases_shorter_than_an_update)
{
    static const char *const cards[] = {"h100", "a100", "rtx3090"};
    static const double levels[] = {150, 380, 230};
    double resolutions[JM_COUNT_OF(cards)];
    for (size_t i = 0; i < 2 * JM_COUNT_OF(cards); i++) {
        start_on(cards[i / 2], i % 2 ? 0 : 0.01, 0);
        assert_true(bench(three_phases, (jm_bench_options){.waveform_path = "wanted"}) <= 20);
        for (int phase = 0; phase < 3; phase++) {
            assert_within_percent(waveform_at(0.01 + 0.02 * phase).value, levels[phase], 10);
            assert_holds(waveform_at(0.01 + 0.02 * phase), levels[phase], 30);
        }
        assert_true(waveform.bin_seconds < 0.002);
        resolutions[i / 2] = result.waveform_resolution;
    }
    assert_true(resolutions[0] < 0.01 && resolutions[2] > 1.5 * resolutions[0]);
}

TEST(a_constant_reading_gives_a_flat_waveform)
{
    struct sim_gpu *gpu = start_on("p100", 0.05, 35);
    gpu->card.noise = 0;
    assert_true(bench(work, (jm_bench_options){.waveform_path = "wanted", .max_seconds = 5}) <= 5);
    assert_within_percent(waveform_at(0.001).value, 35, 1);
    assert_within_percent(waveform_at(0.049).value, 35, 1);
}

TEST(options_may_come_from_older_and_newer_programs)
{
    struct {
        jm_bench_options known;
        uint64_t unknown;
    } newer = {{.size = sizeof newer, .meter = "time", .max_seconds = 0.01}, 0};
    start_on(NULL, 0, 0);
    assert_ok(jm_bench(work, NULL, &newer.known, &result));
    assert_true(result.calls >= 2);
    newer.unknown = 1;
    assert_fails(jm_bench(work, NULL, &newer.known, &result), E2BIG, "does not have");
    assert_true(isnan(result.seconds.value));
    newer.known.size = offsetof(jm_bench_options, waveform_path);
    newer.known.target = -1;
    assert_ok(jm_bench(work, NULL, &newer.known, &result));
    newer.known.size = sizeof newer.known;
    assert_fails(jm_bench(work, NULL, &newer.known, &result), EINVAL, "-1");
    assert_fails(
        jm_bench(work, NULL,
                 &(jm_bench_options){.size = sizeof newer.known, .waveform_path = "/no/such/w.csv"},
                 &result),
        ENOENT, "w.csv");
    assert_fails(jm_bench(NULL, NULL, NULL, &result), EINVAL, "NULL");
}

TEST(students_t_matches_the_tables)
{
    assert_near(jm_student_95(4), 2.776, 1e-3);
    assert_near(jm_student_95(5), 2.571, 2e-3);
    assert_near(jm_student_95(9), 2.262, 1e-3);
    assert_near(jm_student_95(120), 1.980, 1e-3);
}

RUN_TESTS(CASE(a_short_kernel_takes_under_three_seconds_and_does_not_leak_into_the_next),
          CASE(a_target_that_cannot_be_reached_ends_on_time),
          CASE(a_reset_comes_before_each_call_and_is_not_counted),
          CASE(without_a_sensor_there_is_still_time), CASE(cuda_work_is_waited_for),
          CASE(heat_throttling_and_drift_are_reported),
          CASE(the_waveform_shows_phases_shorter_than_an_update),
          CASE(a_constant_reading_gives_a_flat_waveform),
          CASE(options_may_come_from_older_and_newer_programs), CASE(students_t_matches_the_tables))
