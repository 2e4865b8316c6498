/* What reports work out from a result: sums, figures per unit of work, carbon, and labels. */
#include "shell.h"

#include "format/wire.h"
#include "report/report.h"
#include "result/derived.h"
#include "result/merge.h"
#include "sim/results.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

static void save(const char *name)
{
    assert_ok(jm_report_write(&world.result, here(name), &(struct jm_report_options){0}));
}

static const char *report(const char *arguments)
{
    assert_shell(0, "joulemark report %s >table && tr -s ' ' <table", arguments);
    return shell_output.out;
}

static void start(struct jm_result *result, double seconds, double joules)
{
    jm_result_free(result);
    jm_result_init(result, JM_RESULT_PROFILE);
    result->seconds = seconds;
    assert_ok(jm_result_add_channel(
        result,
        &(struct jm_result_channel){"gpu:0", JM_KIND_GPU, .gain_error = NAN, .in_total = true,
                                    .energy = {joules, joules / 100, 0}}));
}

/* One call, with a ± of 2 %. */
static uint32_t add(struct jm_result *result, uint32_t parent, const char *name, double seconds,
                    double joules, double tokens)
{
    int index = jm_result_region(result, parent, name);
    struct jm_result_region *region = &result->regions.at[index];
    struct jm_quantity energy = {joules, joules / 50, 0};
    region->calls = region->threads = 1;
    region->seconds = region->exclusive_seconds = region->longest_thread_seconds = seconds;
    region->energy[0] = (struct jm_energies){{energy, energy, energy}};
    assert_ok(tokens > 0 ? jm_work_add(&region->work, "token", tokens) : 0);
    return (uint32_t)index;
}

static void make_server(struct jm_result *result, double tokens)
{
    start(result, 10, 1000);
    uint32_t serve = add(result, JM_TOP_LEVEL, "serve", 8, 900, 0);
    add(result, serve, "decode", 4, 600, tokens);
    add(result, serve, "prefill", 2, 200, 100);
}

TEST(work_counts_for_the_regions_around_it)
{
    shell_new_directory();
    make_server(&world.result, 400);
    save("a.json");
    assert_contains(report("a.json -o b.json -o b.csv"),
                    " total 500 tokens 2.000 ± 0.020 J/token 50 tokens/s\n"
                    " serve 500 tokens 1.800 ± 0.036 J/token 62.50 tokens/s\n"
                    " decode 400 tokens 1.500 ± 0.030 J/token 100 tokens/s\n");
    load_json("b.json");
    assert_near(number_at("regions/serve/regions/decode/work/token"), 400, 0);
    assert_near(number_at("regions/serve/per_unit/token/amount"), 500, 0);
    assert_near(number_at("per_unit/token/joules/uncertainty"), 0.02, 1e-12);
    assert_contains(contents_of("b.csv"), ",400,1.5,0.03,100,0\n");
    assert_lacks(report("a.json --depth 1"), "decode");
    assert_shell(2, "sed 's/\"token\": 400/\"token\": -4/' a.json | joulemark report -");
    assert_contains(shell_output.err, "negative");
}

TEST(work_that_is_only_launched_takes_the_time_of_the_gpu)
{
    start(&world.result, 10, 1000);
    add(&world.result, JM_TOP_LEVEL, "launch", 0.01, 900, 400);
    world.result.regions.at[0].gpu_seconds = 8;
    assert_near(jm_per_unit_of(&world.result, 0, 400).per_second.value, 50, 1e-9);
}

TEST(work_is_added_up_by_a_merge)
{
    struct jm_result other = {0};
    shell_new_directory();
    start(&world.result, 20, 2000);
    for (int i = 1; i <= 2; i++) {
        make_server(&other, 200 * i);
        assert_ok(jm_work_add(&other.work, "query", 3));
        assert_ok(jm_result_merge(&world.result, JM_TOP_LEVEL, &other, 0));
    }
    jm_result_free(&other);
    save("a.json");
    assert_contains(report("a.json"), " decode 600 tokens 2.000 ± 0.040 J/token 75 tokens/s\n");
    assert_contains(shell_output.out, " total 6 queries 333.3 ± 3.3 J/query 0.3000 queries/s\n");
    assert_contains(shell_output.out, " [outside regions] 4.000 s 20.0 % 4.000 s 200 ± 56 J");
}

/* Laps are first merged with each other, and together they are longer than any one of them. */
TEST(merged_laps_all_leave_the_time_outside)
{
    struct jm_result laps = {0}, lap = {0};
    start(&world.result, 40, 4000);
    make_server(&laps, 400);
    make_server(&lap, 400);
    for (int i = 0; i < 2; i++)
        assert_ok(jm_result_merge(&laps, JM_TOP_LEVEL, &lap, 0));
    assert_ok(jm_result_merge(&world.result, JM_TOP_LEVEL, &laps, 0));
    assert_near(jm_outside_seconds(&world.result).value, 40 - 3 * 8, 1e-9);
    jm_result_free(&laps);
    jm_result_free(&lap);
}

static void *work_beside(void *unused)
{
    (void)unused;
    assert_ok(jm_profile_begin(world.profile, "serve"));
    world_pass(1);
    assert_ok(jm_profile_end(world.profile, "serve"));
    return NULL;
}

/* A second thread is inside for 1 s alone, and then for 1 s beside the first, which stays 2 s. */
TEST(time_that_threads_share_counts_once)
{
    pthread_t thread;
    sim_machine_add_gpu(world_create(), "h100");
    world_start();
    world_pass(0.5);
    for (int i = 0; i < 2; i++) {
        assert_ok(i == 1 ? jm_profile_begin(world.profile, "serve") : 0);
        assert_ok(pthread_create(&thread, NULL, work_beside, NULL));
        pthread_join(thread, NULL);
    }
    world_pass(1);
    assert_ok(jm_profile_end(world.profile, "serve"));
    world_pass(0.25);
    const struct jm_result *result = world_collect();
    assert_near(jm_outside_seconds(result).value, 0.75, 0.01);
    assert_near(jm_per_unit_of(result, 0, 300).per_second.value, 100, 0.5);
    assert_near(jm_per_unit_of(result, 0, 300).per_second.uncertainty, 0, 0);
}

/* Four threads alternate between two regions for 2 s, in which the card draws 300 W. */
TEST(a_group_gives_no_power_from_the_summed_time_of_threads)
{
    shell_new_directory();
    start(&world.result, 2, 600);
    uint32_t members[] = {add(&world.result, JM_TOP_LEVEL, "pack", 1, 300, 0),
                          add(&world.result, JM_TOP_LEVEL, "send", 1, 300, 0)};
    struct jm_result_group *group = jm_result_add_group(&world.result, members, 2);
    group->sum.energy[0].of[JM_INCLUSIVE] = (struct jm_quantity){600, 6, 0};
    save("one.json");
    assert_contains(report("one.json"), "pack + send 2.000 s 600.0 ± 6.0 J 300.0 ± 3.0 W\n");
    for (size_t i = 0; i < JM_COUNT_OF(members); i++) {
        world.result.regions.at[members[i]].threads = 4;
        world.result.regions.at[members[i]].seconds = 4;
    }
    save("four.json");
    assert_contains(report("four.json"), "pack + send 8.000 s 600.0 ± 6.0 J\n");
}

TEST(a_region_whose_energy_is_noise_gets_a_bound_and_no_power)
{
    shell_new_directory();
    start(&world.result, 2, 600);
    uint32_t brief = add(&world.result, JM_TOP_LEVEL, "brief", 0.001, 0.073, 0);
    world.result.regions.at[brief].energy[0].of[JM_INCLUSIVE].uncertainty = 0.073;
    save("a.json");
    assert_contains(report("a.json --columns energy,gpu:0,power"), " brief < 146 mJ < 146 mJ\n");
}

TEST(a_comparison_gives_the_change_per_unit)
{
    shell_new_directory();
    make_server(&world.result, 400);
    save("a.json");
    make_server(&world.result, 800);
    save("b.json");
    assert_contains(
        report("a.json b.json -o c.json -o c.csv"),
        " serve/decode 100 tokens/s 200 tokens/s +100.00 % faster 1.500 ± 0.030 J/token "
        "750 ± 15 mJ/token -50.0 ± 1.4 % less\n");
    assert_contains(shell_output.out, "different amounts of work (500 and 900 of \"token\")");
    assert_contains(contents_of("c.csv"), ",work,,token,400,800\n");
    assert_shell(0, "joulemark report -q c.json -o d.json && cmp c.json d.json");
}

TEST(a_change_that_is_noise_is_not_given_as_a_figure)
{
    shell_new_directory();
    make_server(&world.result, 400);
    save("b.json");
    world.result.regions.at[1].energy[0].of[JM_INCLUSIVE] = (struct jm_quantity){0.03, 0.4, 0};
    save("a.json");
    assert_contains(report("a.json b.json"), " 600 ± 12 J not resolved\n");
}

TEST(sums_by_name_count_recursion_once_and_add_their_uncertainties)
{
    shell_new_directory();
    start(&world.result, 10, 1000);
    uint32_t first =
        add(&world.result, add(&world.result, JM_TOP_LEVEL, "a", 4, 400, 0), "copy", 2, 100, 0);
    add(&world.result, first, "copy", 1, 50, 0);
    add(&world.result, JM_TOP_LEVEL, "copy", 3, 200, 0);
    save("a.json");
    assert_contains(report("a.json"), " copy 3 3 5.000 s 300.0 ± 6.0 J\n");
    load_json("a.json");
    assert_int_equal(json_array_size(json_at("sums_by_name")), 1);
    /* Without the fit's own figure, it has the ± of the whole and of both regions. */
    assert_near(number_at("outside_regions/energy/total/value"), 400, 1e-9);
    assert_near(number_at("outside_regions/energy/total/uncertainty"), 10 + 8 + 4, 1e-9);
}

TEST(the_time_outside_regions_and_the_energy_above_idle_hold_the_truth)
{
    struct sim_trace *gpu = &sim_machine_add_gpu(world_create(), "h100")->trace;
    shell_new_directory();
    world_start();
    for (int i = 0; i < 4; i++) {
        world_work("idle", 1.03, gpu, 80);
        world_work("train", 2.01, gpu, 500);
        world_work(NULL, 0.77, gpu, 200);
    }
    world_collect();
    save("a.json");
    load_json("a.json");
    assert_near(number_at("outside_regions/seconds/value"), 4 * 0.77, 0.01);
    assert_holds(quantity_at("outside_regions/energy/total"), 4 * 0.77 * 200, 6);
    assert_holds(quantity_at("idle/gpu:0/watts"), 80, 10);
    assert_holds(quantity_at("regions/train/energy_above_idle/total"), 4 * 2.01 * 420, 4);
    assert_near(number_at("regions/train/wall_seconds"), 4 * 2.01, 0.01);
    assert_contains(report("a.json"), "above-idle");
    assert_contains(shell_output.out, "on gpu:0 (in the region \"idle\").");
}

TEST(a_low_power_is_not_taken_for_idle)
{
    shell_new_directory();
    make_server(&world.result, 400);
    save("a.json");
    assert_lacks(contents_of("a.json"), "idle");
}

TEST(warnings_name_a_region_by_its_path)
{
    world_create();
    world_start();
    assert_ok(jm_profile_begin(world.profile, "step"));
    assert_ok(jm_profile_begin(world.profile, "forward"));
    world_pass(0.1);
    world_collect();
    assert_contains(all_warnings(), "\"step/forward\" was still open");
    uint32_t region = JM_TOP_LEVEL;
    for (int i = 0; i < 40; i++)
        region = (uint32_t)jm_result_region(&world.result, region, "日本");
    struct jm_short_path path = jm_result_short_path(&world.result, region);
    assert_true(jm_starts_with(path.text, "…日本/日本/") &&
                jm_ends_with_any_case(path.text, "/日本"));
}

TEST(carbon_comes_from_the_users_figures)
{
    shell_new_directory();
    start(&world.result, 259199, 180e6);
    save("a.json");
    assert_contains(report("a.json --carbon 400 --pue 1.2 -o b.json -o b.csv"),
                    " time 72.00 h\n energy × PUE 60.00 ± 0.60 kWh\n CO2e 24.00 ± 0.24 kg\n");
    load_json("b.json");
    assert_near(number_at("carbon_grams/value"), 24000, 1e-6);
    assert_near(number_at("carbon_grams_per_kwh") * number_at("pue"), 480, 1e-9);
    assert_contains(contents_of("b.csv"), ",24000,240\n");
    assert_contains(report("b.json --carbon 100"), " CO2e 6.000 ± 0.060 kg\n");
    assert_shell(0, "JOULEMARK_CARBON=5 joulemark report a.json");
    assert_lacks(shell_output.out, "CO2e");
}

TEST(a_comparison_has_the_carbon_of_both_sides)
{
    shell_new_directory();
    start(&world.result, 10, 3.6e6);
    save("a.json");
    start(&world.result, 10, 7.2e6);
    save("b.json");
    assert_contains(report("a.json b.json --carbon 100 --pue 1.5 -o c.json -o c.csv"),
                    " CO2e before after\n total 150.0 ± 1.5 g 300.0 ± 3.0 g\n");
    load_json("c.json");
    assert_near(number_at("changes/0/carbon_grams_before/value"), 150, 1e-9);
    assert_near(number_at("changes/0/carbon_grams_after/value"), 300, 1e-9);
    assert_contains(contents_of("c.csv"), ",carbon_grams_after_uncertainty\n");
    assert_contains(contents_of("c.csv"), ",150,1.5,300,3\n");
    assert_contains(report("c.json"), " total 150.0 ± 1.5 g 300.0 ± 3.0 g\n");
}

/* Three ranks, whose shell has their number in $r. */
static void run_ranks(const char *options)
{
    assert_shell(0,
                 "for r in 0 1 2; do PMI_RANK=$r PMI_SIZE=3 joulemark run -q --channels estimate "
                 "--watts-per-core 9 %s -o %%r.json -o job.json true & done; wait",
                 options);
}

TEST(no_rank_replaces_the_labels_of_another)
{
    shell_new_directory();
    run_ranks("--carbon 1$r --pue 1.5 --tag all=x --tag half=$((r % 2))");
    report("--merge ?.json -o merged.json");
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "job.json" : "merged.json";
        assert_lacks(contents_of(name), "carbon_grams");
        assert_contains(contents_of(name), "different figures for --carbon,");
        load_json(name);
        assert_near(number_at("pue"), 1.5, 0);
        assert_string_equal(string_at("tags/all"), "x");
        assert_string_equal(string_at("tags/half"), "0|1");
    }

    run_ranks("--carbon 100 --pue 1.$r");
    report("--merge ?.json -o merged.json");
    assert_lacks(contents_of("merged.json"), "carbon_grams");
    assert_lacks(contents_of("merged.json"), "facility_joules");
    assert_lacks(report("--merge ?.json --pue 2 -o merged.json"), "different figures");
    load_json("merged.json");
    assert_within_percent(number_at("carbon_grams/value"),
                          200 * number_at("energy/total/value") / 3.6e6, 1e-6);
}

TEST(every_new_result_takes_labels_and_a_date)
{
    static const char *const commands[] = {
        "joulemark run --tag 'a=1, 2=3' -o r.json true",
        "joulemark bench --runs 2 --tag 'a=1, 2=3' -o r.json true",
        "JOULEMARK_OUTPUT=r.json guest tree"};
    char before[32];
    struct tm parts;
    strftime(before, sizeof before, "%FT%TZ", gmtime_r(&(time_t){time(NULL) - 5}, &parts));
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(commands); i++) {
        assert_shell(0,
                     "rm -f r.json; JOULEMARK_TAGS='a=0, b=x' JOULEMARK_CARBON=300 "
                     "JOULEMARK_CHANNELS=none %s",
                     commands[i]);
        load_json("r.json");
        assert_string_equal(string_at("tags/a"), i < 2 ? "1, 2=3" : "0");
        assert_string_equal(string_at("tags/b"), "x");
        assert_true(strcmp(string_at("date"), before) >= 0);
        assert_true(json_is_null(
            json_at(i == 1 ? "benchmarks/0/carbon_grams/value" : "carbon_grams/value")));
    }
}

TEST(wrong_labels_are_refused_before_anything_runs)
{
    static const char *const cases[][2] = {
        {"joulemark run --tag model", "KEY=VALUE"},
        {"joulemark run --carbon -1", "grams of CO2e"},
        {"joulemark run --pue 0.2", "from 1 to 10"},
        {"joulemark run --depth 0", "above 0"},
        {"JOULEMARK_PUE=1,2 joulemark run", "JOULEMARK_PUE=1,2"}};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(125, "%s touch ran", cases[i][0]);
        assert_contains(shell_output.err, cases[i][1]);
    }
    assert_shell(1, "test -e ran");
}

TEST(kernels_work_and_labels_cross_processes_whole_or_not_at_all)
{
    shell_new_directory();
    for (uint64_t seed = 0; seed < 12; seed += 3) {
        struct jm_text bytes = {0};
        jm_result_free(&world.result);
        sim_result_invent(&world.result, seed);
        sim_result_invent_kernels(&world.result, seed);
        jm_strings_free(&world.result.subject);
        save("a.json");
        jm_wire_write(&world.result, &bytes);
        for (size_t length = bytes.length % 97; length <= bytes.length; length += 97) {
            const char *cursor = bytes.bytes;
            jm_result_free(&world.result);
            assert_int_equal(jm_wire_read(&world.result, &cursor, bytes.bytes + length),
                             length < bytes.length ? -EBADMSG : 0);
        }
        save("b.json");
        assert_shell(0, "diff a.json b.json");
        jm_text_free(&bytes);
    }
}

RUN_TESTS(CASE(work_that_is_only_launched_takes_the_time_of_the_gpu),
          CASE(merged_laps_all_leave_the_time_outside), CASE(time_that_threads_share_counts_once),
          CASE(work_counts_for_the_regions_around_it), CASE(work_is_added_up_by_a_merge),
          CASE(a_group_gives_no_power_from_the_summed_time_of_threads),
          CASE(a_region_whose_energy_is_noise_gets_a_bound_and_no_power),
          CASE(a_comparison_gives_the_change_per_unit),
          CASE(a_change_that_is_noise_is_not_given_as_a_figure),
          CASE(sums_by_name_count_recursion_once_and_add_their_uncertainties),
          CASE(the_time_outside_regions_and_the_energy_above_idle_hold_the_truth),
          CASE(a_low_power_is_not_taken_for_idle), CASE(warnings_name_a_region_by_its_path),
          CASE(carbon_comes_from_the_users_figures),
          CASE(a_comparison_has_the_carbon_of_both_sides),
          CASE(no_rank_replaces_the_labels_of_another),
          CASE(every_new_result_takes_labels_and_a_date),
          CASE(wrong_labels_are_refused_before_anything_runs),
          CASE(kernels_work_and_labels_cross_processes_whole_or_not_at_all))
