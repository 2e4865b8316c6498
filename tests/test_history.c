/* What a result keeps of the course of time, and the trace that is made from it. */
#include "shell.h"

#include "attribute/occupancy.h"
#include "report/report.h"

#include <sys/stat.h>

static const struct jm_curve *curve_of(enum jm_curve_kind kind, const char *name)
{
    const struct jm_result *result = &world.result;
    size_t subject = kind == JM_CURVE_REGION ? (size_t)(region_at(name) - result->regions.at)
                                             : (size_t)(channel_called(name) - result->channels.at);
    const struct jm_curve *curve = jm_history_curve(&world.result.history, kind, (uint32_t)subject);
    assert_true(curve->spans.count > 0);
    return curve;
}

static double integral_of(const struct jm_curve *curve)
{
    double sum = 0;
    for (const struct jm_span *span = curve->spans.at; span < JM_END(curve->spans); span++)
        sum +=
            curve->kind == JM_CURVE_REGION ? span->weight : span->mean * (span->end - span->begin);
    return sum;
}

static const struct jm_span *highest_of(const struct jm_curve *curve)
{
    const struct jm_span *highest = curve->spans.at;
    for (size_t i = 0; i < curve->spans.count; i++)
        highest = curve->spans.at[i].most > highest->most ? &curve->spans.at[i] : highest;
    return highest;
}

static void save(const char *name)
{
    assert_ok(jm_report_write(&world.result, here(name), &(struct jm_report_options){0}));
}

TEST(curves_agree_with_the_figures)
{
    struct sim_trace *gpu = &sim_machine_add_gpu(world_create(), "h100")->trace;
    uint64_t random = 1;
    world_start();
    assert_ok(jm_profile_begin(world.profile, "outer"));
    for (int call = 0; call < 5000; call++) {
        world_work("hot", 0.01 * sim_uniform(&random), gpu, 400);
        world_work(NULL, 0.01 * sim_uniform(&random), gpu, 100);
    }
    assert_ok(jm_profile_end(world.profile, "outer"));
    /* A report on the way must leave nothing counted twice. */
    world_collect();
    world_work("last", 1, gpu, 200);
    world_collect();
    assert_within_percent(integral_of(curve_of(JM_CURVE_POWER, "gpu:0")),
                          energy_of(NULL, "gpu:0").value, 1);
    assert_within_percent(integral_of(curve_of(JM_CURVE_COUNTER, "gpu:0")),
                          energy_of(NULL, "gpu:0").value, 1);
    assert_within_percent(integral_of(curve_of(JM_CURVE_REGION, "outer/hot")),
                          region_at("outer/hot")->seconds, 0.1);
    assert_within_percent(integral_of(curve_of(JM_CURVE_REGION, "outer")),
                          region_at("outer")->seconds, 0.1);
    assert_true(curve_of(JM_CURVE_REGION, "outer/hot")->spans.count <= 2000);
    assert_int_equal(curve_of(JM_CURVE_REGION, "last")->spans.count, 1);
    assert_true(curve_of(JM_CURVE_POWER, "gpu:0")->spans.at[100].uncertainty > 0);
}

TEST(a_day_stays_small_and_keeps_its_peak)
{
    skip_if_sanitized("that would take minutes");
    struct sim_trace *gpu = &sim_machine_add_gpu(world_create(), "rtx3090")->trace;
    struct stat page;
    world_start();
    for (int minute = 0; minute < 24 * 60; minute += 10) {
        world_work("steady", 600, gpu, 200);
        if (minute == 700)
            world_work("spike", 0.5, gpu, 345);
    }
    world_collect();
    for (enum jm_curve_kind kind = JM_CURVE_POWER; kind <= JM_CURVE_COUNTER; kind++) {
        const struct jm_span *peak = highest_of(curve_of(kind, "gpu:0"));
        assert_within_percent(peak->most, 345, 10);
        assert_true(peak->mean < 205 && peak->begin < 710 * 60 + 1 && peak->end > 710 * 60);
    }
    shell_new_directory();
    save("day.html");
    assert_int_equal(stat(here("day.html"), &page), 0);
    assert_true(page.st_size < 300000);
}

/* Every curve is full, with as many digits as it can have. */
TEST(the_page_of_a_large_machine_stays_under_five_megabytes)
{
    struct jm_result *result = &world.result;
    struct jm_occupancy occupancy = {0};
    static uint32_t parents[1001], regions[1001] = {JM_TOP_LEVEL};
    uint64_t random = 1;
    struct stat page;
    jm_result_init(result, JM_RESULT_PROFILE);
    result->seconds = 86400;
    for (uint32_t c = 0; c < 40; c++) {
        assert_ok(jm_result_add_channel(
            result, &(struct jm_result_channel){.name = (char *)sim_path("gpu", "%u", c),
                                                .in_total = true,
                                                .energy = {1e7, 1e4, 0}}));
        for (int i = 0; i < 3 * 20000; i++) {
            float watts = (float)(100 + 600 * sim_uniform(&random));
            assert_ok(
                jm_curve_add(jm_history_curve(&result->history, (enum jm_curve_kind)(i % 3), c),
                             (struct jm_span){1.4399997 * i, 1.4399997 * (i + 3), 1, watts, watts,
                                              watts, watts / 7, 0},
                             jm_history_room(40)));
        }
    }
    struct jm_timeline timeline;
    assert_ok(jm_timeline_init(&timeline, 0));
    for (uint32_t node = 1; node <= 1000; node++) {
        parents[node] = node <= 100 ? 0 : node - 100;
        assert_ok(jm_timeline_add_path(&timeline, parents[node], 0));
        regions[node] = (uint32_t)jm_result_region(
            result, regions[parents[node]], sim_path("a region with a long name", "%u", node));
    }
    for (uint32_t i = 0; i < 864000; i++)
        jm_occupancy_add(&occupancy, &timeline,
                         (struct jm_interval){0.1 * i, 0.1 * i + 0.07 * sim_uniform(&random), 1,
                                              1 + i % 1000, .lane = 0});
    jm_timeline_free(&timeline);
    jm_history_merge(&result->history, &occupancy.history,
                     &(struct jm_history_mapping){regions, 1001, .until = 86400});
    jm_occupancy_free(&occupancy);
    assert_true(result->history.lacks_regions);
    shell_new_directory();
    save("day.html");
    assert_int_equal(stat(here("day.html"), &page), 0);
    assert_in_range(page.st_size, 1000000, 5000000);
}

static size_t count_events(const char *phase, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(json_at("traceEvents")); i++) {
        const json_t *event = json_array_get(json_at("traceEvents"), i);
        count += strcmp(json_string_value(json_object_get(event, "ph")), phase) == 0 &&
                 strcmp(json_string_value(json_object_get(event, "name")), name) == 0;
    }
    return count;
}

TEST(a_trace_keeps_the_outer_calls_and_says_what_it_dropped)
{
    struct sim_trace *gpu = &sim_machine_add_gpu(world_create(), "a100")->trace;
    world_start();
    world_work("before", 0.5, gpu, 100);
    assert_ok(jm_profile_log_calls(world.profile, 4));
    assert_fails(jm_profile_log_calls(world.profile, 5), EALREADY, "up to 4");
    assert_ok(jm_profile_begin(world.profile, "outer"));
    for (int call = 0; call < 10; call++)
        world_work("inner", 0.25, gpu, 300);
    world_collect();
    assert_contains(all_warnings(), "the first 4 calls, and 7 more were dropped");
    shell_new_directory();
    save("t.trace.json");
    load_json("t.trace.json");
    assert_near(number_at("otherData/dropped_calls"), 7, 0);
    assert_near(number_at("traceEvents/outer/ts"), 500000, 1);
    assert_near(number_at("traceEvents/outer/dur"), 2500000, 1);
    assert_near(number_at("traceEvents/inner/dur"), 250000, 1);
    /* Three calls, and the merged slice that stands for all ten. */
    assert_int_equal(count_events("X", "inner"), 4);
    assert_true(count_events("C", "gpu:0") > 20);

    assert_ok(jm_profile_end(world.profile, "outer"));
    assert_ok(jm_profile_clear(world.profile, world.profile->session));
    world_work("again", 0.25, gpu, 300);
    assert_int_equal(world_collect()->history.calls.count, 1);
    assert_int_equal(world.result.history.dropped_calls, 0);
}

TEST(calls_are_recorded_only_on_request_also_under_run)
{
    shell_new_directory();
    assert_shell(
        0, "JOULEMARK_OUTPUT=r.json guest tree && joulemark report -q r.json -o r.trace.json");
    load_json("r.trace.json");
    assert_contains(string_at("otherData/note"), "JOULEMARK_TRACE");
    assert_near(number_at("traceEvents/inner/args/calls"), 750, 0);
    assert_shell(0, "joulemark run -q -o r.trace.json -- sh -c 'guest tree; guest tree'");
    load_json("r.trace.json");
    assert_int_equal(count_events("X", "inner"), 1500);
    assert_shell(0, "JOULEMARK_TRACE=10 JOULEMARK_OUTPUT=r.trace.json guest tree");
    load_json("r.trace.json");
    assert_near(number_at("otherData/dropped_calls"), 991, 0);
    assert_shell(125, "JOULEMARK_TRACE=lots joulemark run true");
    assert_contains(shell_output.err, "JOULEMARK_TRACE=lots");
}

TEST(a_killed_job_leaves_an_interim_report)
{
    static const char *const ways[][2] = {
        {"AWAITED=asked.json guest killed", "asked.json"},
        {"AWAITED=r.json JOULEMARK_OUTPUT=r.json JOULEMARK_EVERY=20ms joulemark-sim --sockets 1 -- "
         "guest killed",
         "r.json"}};
    for (size_t i = 0; i < JM_COUNT_OF(ways); i++) {
        shell_new_directory();
        assert_shell(137, "%s", ways[i][0]);
        load_json(ways[i][1]);
        assert_true(json_is_false(json_at("finished")));
        assert_near(number_at("regions/outer/regions/inner/calls"), 750, 0);
        assert_near(number_at("regions/endless/open_calls"), 1, 0);
    }
    assert_shell(
        137, "AWAITED=run.json TMPDIR=$PWD joulemark run --every 20ms -o run.json -- guest killed");
    load_json("run.json");
    assert_near(number_at("regions/outer/regions/inner/calls"), 750, 0);
    /* A process that estimates its energy hands over results, so only its last interim one is kept.
     */
    assert_shell(137, "AWAITED=estimate.json TMPDIR=$PWD joulemark run --watts-per-core 5 --every "
                      "20ms -o estimate.json -- guest killed");
    assert_contains(shell_output.err, "ended without a last report");
    load_json("estimate.json");
    assert_near(number_at("regions/outer/regions/inner/calls"), 750, 0);
    assert_shell(0, "guest report && grep -q inner rewritten.md && ! ls -d joulemark-*");
}

RUN_TESTS(CASE(curves_agree_with_the_figures), CASE(a_day_stays_small_and_keeps_its_peak),
          CASE(the_page_of_a_large_machine_stays_under_five_megabytes),
          CASE(a_trace_keeps_the_outer_calls_and_says_what_it_dropped),
          CASE(calls_are_recorded_only_on_request_also_under_run),
          CASE(a_killed_job_leaves_an_interim_report))
