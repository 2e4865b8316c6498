/* The views of a sampled profile: its tables, CSV, folded stacks, pprof, and comparisons. */
#include "shell.h"

#include "report/names.h"
#include "report/report.h"
#include "result/functions.h"
#include "sim/results.h"

#include <string.h>

static void save(const char *name)
{
    assert_ok(jm_report_write(&world.result, here(name), &(struct jm_report_options){0}));
}

/* Runs of spaces become one, so that the tests do not depend on the widths of columns. */
static const char *report(const char *arguments)
{
    assert_shell(0, "joulemark report %s >table && tr -s ' ' <table", arguments);
    return shell_output.out;
}

static void start(bool has_sensor)
{
    shell_new_directory();
    sim_result_profile(&world.result, has_sensor);
}

TEST(functions_are_sorted_by_energy_and_the_rest_adds_up)
{
    start(true);
    save("a.json");
    assert_contains(report("a.json --top 1"),
                    " multiply solver 3.00 ± 0.10 s 600 ± 21 J 50.0 % 200.0 ± 6.9 W\n"
                    " [2 more] 7.00 ± 0.16 s 500 ± 16 J 41.7 % 71.4 ± 2.3 W\n"
                    " [kernel] 1.000 ± 0.060 s 60.0 ± 3.6 J 5.0 % 60.0 ± 3.6 W\n"
                    " [idle and other programs] 2.000 ± 0.085 s 40.0 ± 1.7 J 3.3 %\n");
    assert_true(strstr(report("a.json --top all"), " copy ") < strstr(shell_output.out, " spin "));
    assert_lacks(shell_output.out, " more]");
    assert_shell(2, "joulemark report a.json --top 0");
    assert_contains(shell_output.err, "above 0");
}

TEST(without_a_sensor_they_are_sorted_by_time)
{
    start(false);
    save("a.json");
    assert_contains(report("a.json --top 1"),
                    " spin solver 4.00 ± 0.12 s 36.4 %\n [2 more] 6.00 ± 0.15 s 54.5 %\n");
}

TEST(noise_gets_only_a_bound)
{
    start(true);
    sim_result_add_call(&world.result, 0, "rare", 0.001, 100);
    save("a.json");
    assert_contains(report("a.json"), " rare solver < 2.9 ms < 290 mJ\n");
    sim_result_add_call(&world.result, 0, "seldom", 0.001, 100);
    save("b.json");
    assert_contains(report("b.json"), " [2 more] < ");
    assert_lacks(shell_output.out, " rare ");
    assert_contains(report("b.json --top 20"), " seldom solver < 2.9 ms");
}

TEST(long_names_lose_what_says_least)
{
    static const char *const cases[][2] = {
        {"std::vector<int>::size() const", "std::vector<int>::size() const"},
        {"std::vector<std::pair<int, long> >::resize(int)", "std::vector<…>::resize(int)"},
        {"operator<<(std::ostream&, Matrix<double, 3> const&)", "operator<<(…)"},
        {"(anonymous namespace)::f(unsigned long, unsigned long)", "(anonymous namespace)::f(…)"},
        {"f<decltype (a->b), some::very::long::type>(int)", "f<…>(int)"},
        {"a_very_long_module_name::and_its_class::日本", "…odule_name::and_its_class::日本"},
        {"never_closed<<<<(((( and on and on", "…_closed<<<<(((( and on and on"}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        struct jm_text text = {0};
        jm_name_shorten(&text, cases[i][0], 30);
        assert_string_equal(jm_text_string(&text), cases[i][1]);
        jm_text_free(&text);
    }
}

TEST(a_deep_stack_does_not_nest_the_json)
{
    start(true);
    for (int i = 0; i < 5000; i++)
        sim_result_add_call(&world.result, (uint32_t)world.result.frames.count - 1, "deep", 0.001,
                            50);
    save("a.json");
    assert_shell(0, "joulemark report -q a.json -o b.json && cmp a.json b.json");
    load_json("b.json");
    assert_near(number_at("frames/5005/parent"), 5004, 0);
    assert_near(number_at("functions/multiply/energy/cpu:0/value"), 600, 0);
}

TEST(damaged_functions_and_frames_are_refused)
{
    static const char *const cases[][2] = {
        {"s/\"function\": 2,/\"function\": 99,/", "refers to a function"},
        {"s/\"parent\": 1,/\"parent\": 2,/", "refers to an earlier frame"},
        {"s/\"function\": 4,/\"function\": 1,/", "frame 4 repeats"},
        {"s/\"functions\": \\[2, 3/\"functions\": [2, -3/", "refers to a function"},
        {"s/\"total\": {\"value\": 600/\"total\": {\"value\": 700/", "total of multiply"}};
    start(true);
    assert_true(jm_result_add_function_group(&world.result, (uint32_t[]){2, 3}, 2) == 0);
    save("a.json");
    assert_contains(report("a.json"), " multiply + copy");
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(2, "sed '%s' a.json | joulemark report -", cases[i][0]);
        assert_contains(shell_output.err, cases[i][1]);
    }
}

TEST(every_row_of_the_csv_has_every_column)
{
    shell_new_directory();
    for (uint64_t seed = 0; seed < 6; seed++) {
        size_t rows = 0, commas = 0, of_heading = 0, wanted = 2;
        bool is_quoted = false;
        jm_result_free(&world.result);
        sim_result_invent(&world.result, seed);
        sim_result_invent_functions(&world.result, seed);
        if (seed > 2)
            sim_result_invent_kernels(&world.result, seed);
        save("a.csv");
        for (const char *at = contents_of("a.csv"); *at; at++) {
            is_quoted ^= *at == '"';
            commas += !is_quoted && *at == ',';
            if (is_quoted || *at != '\n')
                continue;
            of_heading = rows++ == 0 ? commas : of_heading;
            assert_int_equal(commas, of_heading);
            commas = 0;
        }
        for (size_t list = 0; list < JM_ROW_LISTS; list++)
            wanted += world.result.rows[list].count;
        for (size_t list = 0; list < JM_KERNEL_LISTS; list++)
            wanted += world.result.kernels.lists[list].count;
        assert_int_equal(rows, wanted + world.result.regions.count);
        assert_lacks(contents_of("a.csv"), "\n=1+1");
        assert_lacks(contents_of("a.csv"), ",=1+1");
    }
}

TEST(folded_stacks_are_in_microjoules_or_microseconds)
{
    start(true);
    sim_result_add_call(&world.result, JM_TOP_LEVEL, "#a;b\nstep 2", 1, 1);
    save("a.folded");
    assert_string_equal(contents_of("a.folded"),
                        "main;solve;multiply 600000000\nmain;solve;copy 100000000\n"
                        "main;spin 200000000\nmain;copy 200000000\n_a:b\\nstep_2 1000000\n[kernel] "
                        "60000000\n[idle and other programs] 40000000\n");
    jm_result_free(&world.result);
    start(false);
    save("a.folded");
    assert_contains(contents_of("a.folded"),
                    "main;spin 4000000\nmain;copy 2000000\n[kernel] 1000000\n");
    assert_lacks(contents_of("a.folded"), "idle");
}

struct bytes {
    const uint8_t *at, *end;
};

static uint64_t take_varint(struct bytes *bytes)
{
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        assert_true(bytes->at < bytes->end);
        number |= (uint64_t)(*bytes->at & 0x7F) << shift;
        if (*bytes->at++ < 0x80)
            return number;
    }
}

/* The next field of a protocol buffer that has this number and holds bytes. */
static bool find_field(struct bytes *message, uint64_t field, struct bytes *found)
{
    while (message->at < message->end) {
        uint64_t key = take_varint(message), number = take_varint(message);
        if ((key & 7) == 0)
            continue;
        assert_true((key & 7) == 2 && number <= (uint64_t)(message->end - message->at));
        *found = (struct bytes){message->at, message->at + number};
        message->at = found->end;
        if (key >> 3 == field)
            return true;
    }
    return false;
}

static void sum_pprof(const char *name, double *seconds, double *joules)
{
    static uint8_t buffer[1 << 20];
    assert_shell(0, "gzip -dc <%s >plain", name);
    FILE *file = fopen(here("plain"), "rb");
    assert_non_null(file);
    struct bytes profile = {buffer, buffer + fread(buffer, 1, sizeof buffer, file)}, sample,
                 values = profile;
    fclose(file);
    for (*seconds = *joules = 0; find_field(&profile, 2, &sample);) {
        assert_true(find_field(&sample, 2, &values));
        *seconds += 1e-9 * (double)take_varint(&values);
        *joules += 1e-6 * (double)take_varint(&values);
    }
}

TEST(pprof_has_the_whole_time_and_energy)
{
    double seconds, joules;
    start(true);
    /* Each is under half a µJ, and together they fill more than one block of the gzip file. */
    for (int i = 0; i < 3000; i++) {
        char name[32];
        jm_format_into(name, sizeof name, "tiny_%d", i);
        sim_result_add_call(&world.result, 0, name, 1e-8, 30);
    }
    save("a.pb.gz");
    sum_pprof("a.pb.gz", &seconds, &joules);
    assert_near(seconds, 11.00003, 1e-8);
    assert_near(joules, 1200.0009, 1e-6);
}

TEST(regions_make_stacks_too)
{
    double seconds, joules;
    shell_new_directory();
    assert_shell(0, "joulemark report -q '" JOULEMARK_SOURCE
                    "/tests/saved/1/run.json' -o a.json -o a.pprof -o a.folded");
    load_json("a.json");
    sum_pprof("a.pprof", &seconds, &joules);
    assert_within_percent(joules, number_at("energy/total/value"), 0.001);
    assert_contains(contents_of("a.folded"), "\nsolve;iterate;multiply ");
    assert_contains(contents_of("a.folded"), "\n[outside regions] ");
    assert_shell(2, "joulemark report a.json a.json -o c.folded");
    assert_contains(shell_output.err, "a comparison has no stacks");
}

static void add_process(const char *name, uint32_t pid, double seconds)
{
    int index = jm_result_add_row(&world.result, JM_PROCESSES, JM_ROW_CODE, name, NULL);
    assert_true(index >= 0);
    world.result.rows[JM_PROCESSES].at[index].pid = pid;
    world.result.rows[JM_PROCESSES].at[index].seconds = jm_exactly(seconds);
}

TEST(two_profiles_are_compared_by_function_and_process)
{
    start(true);
    sim_result_add_call(&world.result, 0, "old", 2, 150);
    sim_result_add_call(&world.result, 0, "rare", 0.001, 100);
    sim_result_add_call(&world.result, 0, "grown", 0.001, 100);
    add_process("cc", 10, 1);
    add_process("cc", 11, 1);
    save("a.json");
    jm_result_free(&world.result);
    sim_result_profile(&world.result, true);
    sim_result_add_call(&world.result, 0, "multiply", 1, 200);
    sim_result_add_call(&world.result, 0, "added", 1, 60);
    sim_result_add_call(&world.result, 0, "grown", 0.4, 100);
    add_process("cc", 20, 3);
    for (size_t i = 0; i < world.result.rows[JM_FUNCTIONS].count; i++) {
        if (world.result.rows[JM_FUNCTIONS].at[i].module)
            assert_ok(jm_result_set(&world.result.rows[JM_FUNCTIONS].at[i].module, "solver2"));
    }
    save("b.json");

    /* A function grew by a third, but a gate judges only the whole and the regions. */
    const char *table =
        report("a.json b.json --fail-above 3% --noise 0 -o c.json -o c.csv -o c.txt");
    assert_contains(table, " old solver 2.000 ± 0.085 s gone 300 ± 13 J gone\n"
                           " multiply solver2 3.00 ± 0.10 s 4.00 ± 0.12 s +33.3 ± 6.1 % slower 600 "
                           "± 21 J 800 ± 24 J +33.3 ± 6.1 % more\n"
                           " added solver2 1.000 ± 0.060 s new 60.0 ± 3.6 J new\n"
                           " grown solver2 < 2.9 ms 400 ± 38 ms slower < 290 mJ 40.0 ± 3.8 J more\n"
                           " rare solver < 2.9 ms < 290 mJ\n");
    assert_contains(table, " cc 2.000 s 3.000 s +50.00 % slower");
    assert_contains(table, "Gate: \"total\" passes");
    load_json("c.json");
    assert_int_equal(json_array_size(json_at("changes")), 1);
    assert_near(number_at("function_changes/multiply/energy_change/value"), 1.0 / 3, 1e-9);
    assert_contains(contents_of("c.csv"), ",functions,solver2\n");
    assert_shell(
        0, "joulemark report -q c.json -o d.json -o d.txt && cmp c.json d.json && cmp c.txt d.txt");
    assert_contains(report("a.json '" JOULEMARK_SOURCE "/tests/saved/1/run.json'"),
                    "only a.json has functions");
}

RUN_TESTS(CASE(functions_are_sorted_by_energy_and_the_rest_adds_up),
          CASE(without_a_sensor_they_are_sorted_by_time), CASE(noise_gets_only_a_bound),
          CASE(long_names_lose_what_says_least), CASE(a_deep_stack_does_not_nest_the_json),
          CASE(damaged_functions_and_frames_are_refused),
          CASE(every_row_of_the_csv_has_every_column),
          CASE(folded_stacks_are_in_microjoules_or_microseconds),
          CASE(pprof_has_the_whole_time_and_energy), CASE(regions_make_stacks_too),
          CASE(two_profiles_are_compared_by_function_and_process))
