/* joulemark report: saved results, their other formats, and comparisons. */
#include "shell.h"

#include "report/report.h"
#include "sim/results.h"

#include <glob.h>

static const char *const EXTENSIONS[] = {"json", "txt",        "md",    "csv",
                                         "html", "trace.json", "folded"};

static void save(const char *name)
{
    assert_ok(jm_report_write(&world.result, here(name), &(struct jm_report_options){0}));
}

TEST(a_saved_result_renders_the_same_after_loading)
{
    shell_new_directory();
    for (uint64_t seed = 1; seed <= 40; seed++) {
        jm_result_free(&world.result);
        sim_result_invent(&world.result, seed);
        if (seed % 4 < 2)
            sim_result_invent_functions(&world.result, seed);
        if (seed % 5 < 3)
            sim_result_invent_kernels(&world.result, seed);
        for (size_t e = 0; e < JM_COUNT_OF(EXTENSIONS); e++)
            save(sim_path(".", "a.%s", EXTENSIONS[e]));
        assert_shell(0, "joulemark report a.json -q -o b.json -o b.txt -o b.md -o b.csv -o b.html "
                        "-o b.trace.json -o b.folded || exit\n"
                        "for a in a.*; do diff $a b.${a#a.} || exit; done");
    }
}

/* Later releases may add keys. */
static void assert_holds_all_of(json_t *saved)
{
    JM_ARRAY(struct pair { json_t *values[2]; }) pending = {0};
    assert_ok(JM_APPEND(pending, (struct pair){{saved, json_at("")}}));
    while (pending.count > 0) {
        struct pair pair = pending.at[--pending.count];
        json_t *old = pair.values[0], *new = pair.values[1];
        assert_non_null(new);
        assert_int_equal(json_array_size(old), json_array_size(new));
        for (size_t i = 0; i < json_array_size(old); i++)
            assert_ok(JM_APPEND(pending,
                                (struct pair){{json_array_get(old, i), json_array_get(new, i)}}));
        for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at))
            assert_ok(JM_APPEND(pending,
                                (struct pair){{json_object_iter_value(at),
                                               json_object_get(new, json_object_iter_key(at))}}));
        assert_true(json_is_array(old) || json_is_object(old) || json_equal(old, new));
    }
    free(pending.at);
}

TEST(the_results_of_every_release_open_whole)
{
    glob_t found;
    shell_new_directory();
    assert_int_equal(glob(JOULEMARK_SOURCE "/tests/saved/*/*.json", 0, NULL, &found), 0);
    assert_true(found.gl_pathc >= JM_RESULT_KINDS);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        json_t *saved = json_load_file(found.gl_pathv[i], 0, NULL);
        assert_shell(0,
                     "joulemark report '%s' -o r.json -o r.html -o r.md -o r.csv -o r.trace.json",
                     found.gl_pathv[i]);
        load_json("r.json");
        assert_non_null(saved);
        assert_holds_all_of(saved);
        json_decref(saved);
    }
    globfree(&found);
}

TEST(names_stay_text_in_every_format)
{
    shell_new_directory();
    jm_result_init(&world.result, JM_RESULT_PROFILE);
    assert_true(jm_result_region(
                    &world.result, JM_TOP_LEVEL,
                    "=cmd|'x'!A1, \"q\"\n</script><img src=x> *b* [l](http://a) `c` @team \xff") ==
                0);
    assert_ok(jm_strings_add(&world.result.subject, strdup("</title><b>")));
    for (size_t e = 0; e < JM_COUNT_OF(EXTENSIONS); e++) {
        const char *name = sim_path(".", "r.%s", EXTENSIONS[e]);
        save(name);
        assert_lacks(contents_of(name), "\xff");
    }
    assert_lacks(contents_of("r.html"), "<img");
    assert_lacks(contents_of("r.html"), "<b>");
    assert_contains(contents_of("r.html"), "&lt;/script&gt;&lt;img src=x&gt;");
    assert_contains(contents_of("r.csv"), "\n\"'=cmd|'x'!A1, \"\"q\"\"\n</script>");
    assert_contains(contents_of("r.md"),
                    "| =cmd\\|'x'!A1, \"q\"\\\\n&lt;/script&gt;&lt;img src=x&gt; \\*b\\* "
                    "\\[l\\](http\\://a) \\`c\\` \\@team \xEF\xBF\xBD | 0 |");
}

/* As little as the contract promises. */
static void write_result(const char *name, const char *channel, double solve, double uncertainty,
                         const char *other, const char *more)
{
#define ENERGY                                                                                     \
    "\"energy\": {\"total\": {\"value\": %g, \"uncertainty\": %g}, \"%s\": {\"value\": %g, "       \
    "\"uncertainty\": %g}}"
    sim_write(here(name),
              "{\"schema\": 1, %s \"seconds\": {\"value\": 10}, " ENERGY ", \"regions\": [\n"
              " {\"name\": \"solve\", \"calls\": 1, \"seconds\": {\"value\": %g}, " ENERGY "},\n"
              " {\"name\": \"%s\", \"calls\": 1, \"seconds\": {\"value\": 1}, " ENERGY "}]}",
              more, 900 + solve, uncertainty, channel, 900 + solve, uncertainty, solve / 100, solve,
              uncertainty, channel, solve, uncertainty, other, solve / 100, 0.01, channel,
              solve / 100, 0.01);
}

TEST(a_comparison_marks_what_exceeds_the_uncertainty)
{
    shell_new_directory();
    write_result("a.json", "gpu:0", 100, 1, "old", "");
    write_result("b.json", "gpu:1", 101, 1, "added", "");
    write_result("c.json", "gpu:0", 110, 1, "old", "");
    assert_shell(0, "joulemark report a.json b.json -o d.json -o d.csv");
    assert_contains(shell_output.out, "gone");
    assert_contains(shell_output.out, "new");
    assert_lacks(shell_output.out, " more");
    load_json("d.json");
    assert_near(number_at("changes/solve/energy_change/value"), 0.01, 1e-9);
    assert_near(number_at("changes/solve/energy_change/uncertainty"), 0.0142, 1e-4);
    assert_contains(contents_of("d.csv"), "\nsolve,1,1,0,1.01,0,0.01,0,100,1,101,1,0.01,");
    assert_shell(0, "joulemark report a.json c.json | grep solve");
    assert_contains(shell_output.out, "+10.0 ± 1.5  %  more");
}

TEST(the_gate_has_the_contracts_statuses)
{
    static const struct {
        const char *channel, *more, *options;
        double solve, uncertainty;
        int status;
    } cases[] = {{"gpu:0", "", "", 101, 1, 0},
                 {"gpu:0", "", "", 110, 1, 1},
                 {"gpu:0", "", "", 104, 40, 5},
                 {"cpu:0", "", "", 50, 1, 3},
                 {"cpu:0", "", "--metric time", 101, 1, 0},
                 {"cpu:0", "", "--metric time", 110, 1, 1},
                 {"gpu:0", "\"exit_status\": 139,", "", 50, 1, 4},
                 {"gpu:0", "\"finished\": false,", "", 50, 1, 4}};
    shell_new_directory();
    write_result("a.json", "gpu:0", 100, 1, "tiny", "");
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        write_result("b.json", cases[i].channel, cases[i].solve, cases[i].uncertainty, "tiny",
                     cases[i].more);
        assert_shell(cases[i].status,
                     "joulemark report a.json b.json --fail-above 3%% --noise 0.1%% %s",
                     cases[i].options);
        assert_contains(shell_output.out, "Gate: \"total\"");
        assert_lacks(shell_output.out, "Gate: \"tiny\"");
    }
    assert_shell(
        3, "joulemark run -q -o n.json true; joulemark report n.json n.json --fail-above 3%%");
    assert_shell(
        0, "cp " JOULEMARK_SOURCE
           "/tests/saved/1/bench.json .; joulemark report bench.json bench.json --fail-above 50%%");
    assert_shell(1, "joulemark report bench.json --fail-above 3%%");
}

TEST(what_is_not_a_result_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"sed 's/\"schema\": 1/\"schema\": 2/' a.json | joulemark report -",
         "schema 2, from a newer joulemark"},
        {"head -c 200 a.json | joulemark report -", "not whole JSON"},
        {"echo '[1]' | joulemark report -", "not a result"},
        {"joulemark report -q a.json -o t.trace.json; joulemark report t.trace.json", "is a trace"},
        {"sed 's/\"calls\": 1/\"calls\": -1/' a.json | joulemark report -",
         "\"calls\" cannot be -1"},
        {"sed 's/\"solve\"/7/' a.json | joulemark report -", "\"name\" is not text"},
        {"sed 's/1000/1200/' a.json | joulemark report -", "add up to 1000 J"},
        {"joulemark report a.json -o ./a.json", "one of the inputs"},
        {"joulemark report a.json --fail-above 3%", "needs two results"},
        {"joulemark report a.json " JOULEMARK_SOURCE "/tests/saved/1/bench.json", "is a benchmark"},
        {"joulemark report a.json -q -o /dev/full", "No space left"},
        {"joulemark report absent.json", "cannot read absent.json"},
    };
    shell_new_directory();
    write_result("a.json", "gpu:0", 100, 1, "old", "");
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(2, "%s", cases[i][0]);
        assert_contains(shell_output.err, cases[i][1]);
    }
    assert_shell(0, "sed 's/, \"gpu:0\": {[^}]*}//' a.json | joulemark report - | grep solve");
    assert_contains(shell_output.out, "100.0 ± 1.0");
    assert_shell(0, "sed 's/$/\\r/' a.json | iconv -t UTF-16 | joulemark report -");
}

RUN_TESTS(CASE(a_saved_result_renders_the_same_after_loading),
          CASE(the_results_of_every_release_open_whole), CASE(names_stay_text_in_every_format),
          CASE(a_comparison_marks_what_exceeds_the_uncertainty),
          CASE(the_gate_has_the_contracts_statuses),
          CASE(what_is_not_a_result_is_refused_with_its_cause))
