/* How results are written: figures, the table, JSON, and the form that crosses processes. */
#include "shell.h"

#include "format/wire.h"
#include "report/csv.h"
#include "report/figure.h"
#include "report/layout.h"
#include "report/report.h"

#include <sys/resource.h>

/* Programs have these compiled in, and the stored description of the ABI does not hold them. */
_Static_assert(JM_PARTIAL == 1 && JM_BELOW_RESOLUTION == 2 && JM_INTEGRATED == 4 && JM_GAP == 8 &&
                   JM_SHARED == 16 && JM_ESTIMATED == 32 && JM_UNSYNCHRONISED == 64,
               "flags");
_Static_assert(JM_BENCH_THROTTLED == 1 && JM_BENCH_DRIFTED == 2 && JM_BENCH_NOT_STEADY == 4,
               "warnings");

TEST(digits_follow_the_uncertainty)
{
    static const struct {
        double value, uncertainty;
        const char *unit, *text;
    } cases[] = {{612.04, 1.94, "J", "612.0 ± 1.9 J"},
                 {612.04, 19.4, "J", "612 ± 19 J"},
                 {0.0123, 0.0004, "J", "12.30 ± 0.40 mJ"},
                 {612.04, 0.0997, "J", "612.04 ± 0.10 J"},
                 {123456, 0.001, "J", "123.456 ± 0.001 kJ"},
                 {0, 1.5, "J", "0.0 ± 1.5 J"},
                 {3.5e6, 1e4, "J", "3500 ± 10 kJ"},
                 {169.3e6, 0.9e6, "J", "47.03 ± 0.25 kWh"},
                 {1520, 13, "g", "1.520 ± 0.013 kg"},
                 {7199.5, 0, "s", "7199.50 s"},
                 {259199, 0, "s", "72.00 h"},
                 {0.99999, 0, "s", "1.000 s"},
                 {2.5e-8, 0, "s", "25.00 ns"},
                 {0, 0, "s", "0 s"},
                 {-3145728, 0, "B", "-3.000 MiB"},
                 {512, 0, "B", "512 B"},
                 {0.25, 0, "cells", "0.2500 cells"},
                 {NAN, NAN, "J", "n/a"}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        struct jm_text text = {0};
        jm_figure_write(&text,
                        jm_figure_of((struct jm_quantity){cases[i].value, cases[i].uncertainty, 0},
                                     cases[i].unit));
        assert_string_equal(text.bytes, cases[i].text);
        jm_text_free(&text);
    }
}

static struct jm_result_region *add_region(uint32_t parent, const char *name, uint64_t calls,
                                           double seconds, double joules)
{
    int index = jm_result_region(&world.result, parent, name);
    assert_true(index >= 0);
    struct jm_result_region *region = &world.result.regions.at[index];
    region->calls = calls;
    region->threads = 1;
    region->seconds = region->exclusive_seconds = region->longest_thread_seconds = seconds;
    region->call_seconds =
        (struct jm_moments){calls, seconds, 0, seconds, seconds / (double)calls, 0};
    for (int kind = 0; kind < JM_ENERGY_KINDS; kind++)
        region->energy[1].of[kind] = (struct jm_quantity){joules, joules / 50, 0};
    return region;
}

static void make_result(void)
{
    struct jm_result *result = &world.result;
    jm_result_free(result);
    jm_result_init(result, JM_RESULT_PROFILE);
    result->seconds = 2469135.78;
    assert_ok(
        jm_result_add_channel(result, &(struct jm_result_channel){.name = "cpu:0",
                                                                  .kind = JM_KIND_CPU,
                                                                  .reason = "permission denied",
                                                                  .in_total = true,
                                                                  .gain_error = NAN,
                                                                  .energy = JM_MISSING}));
    assert_ok(jm_result_add_channel(result, &(struct jm_result_channel){.name = "gpu:0",
                                                                        .kind = JM_KIND_GPU,
                                                                        .in_total = true,
                                                                        .gain_error = 0.05,
                                                                        .energy = {7e8, 1e6, 0}}));
    add_region(JM_TOP_LEVEL, "solve", 5000000000, 1234567.89, 3e8);
    add_region(0, "日本", 1, 2.5e-8, 1e-5);
}

TEST(the_table_is_aligned_at_any_magnitude)
{
    make_result();
    assert_contains(
        rendered_table("calls,time,time%,stddev,energy,cpu,flags"),
        "  region                  calls      time   time%  stddev            energy  cpu  flags\n"
        "  solve              5000000000  342.9 h   50.0 %     0 s   83.3 ± 1.7  kWh  n/a  "
        "partial\n"
        "    日本                      1  25.00 ns   0.0 %   n/a    10.00 ± 0.20 µJ   n/a  "
        "partial\n"
        "  [outside regions]              342.9 h   50.0 %          111.1 ± 1.9  kWh       "
        "partial\n");
}

TEST(a_paragraph_keeps_a_percent_sign_with_its_number)
{
    for (int width = 80; width < 100; width++) {
        struct jm_text text = {0};
        char sentence[128];
        jm_format_into(sentence, sizeof sentence, "%0*d is a 95 %% interval", width, 0);
        jm_paragraph_write(&text, "", sentence);
        assert_contains(jm_text_string(&text), "95 %");
        jm_text_free(&text);
    }
}

TEST(json_has_the_contracts_shape)
{
    make_result();
    shell_new_directory();
    assert_ok(jm_report_write(&world.result, here("R.JSON"), &(struct jm_report_options){0}));
    load_json("R.JSON");
    assert_near(number_at("seconds/value"), 2469135.78, 0);
    assert_near(number_at("energy/total/value"), 7e8, 0);
    assert_string_equal(string_at("energy/total/flags/0"), "partial");
    assert_true(json_is_null(json_at("energy/cpu:0/value")) &&
                json_is_null(json_at("energy/cpu:0/uncertainty")));
    assert_string_equal(string_at("energy/cpu:0/reason"), "permission denied");
    assert_int_equal(json_integer_value(json_at("regions/0/calls")), 5000000000);
    assert_true(json_is_null(json_at("regions/0/regions/0/call_seconds/stddev")));
    assert_int_equal(json_array_size(json_at("regions/0/regions/0/regions")), 0);
    assert_near(number_at("channels/gpu:0/gain_error"), 0.05, 0);
}

TEST(names_stay_text)
{
    struct jm_text cell = {0};
    make_result();
    shell_new_directory();
    add_region(JM_TOP_LEVEL, "</script>\"\\\n\x1b[2J\xff%s", 1, 1, 1);
    assert_ok(jm_report_write(&world.result, here("r.json"), &(struct jm_report_options){0}));
    load_json("r.json");
    assert_string_equal(string_at("regions/1/name"), "</script>\"\\\n\x1b[2J\xEF\xBF\xBD%s");
    assert_lacks(contents_of("r.json"), "<");
    assert_lacks(rendered_table(NULL), "\x1b");
    assert_lacks(rendered_table(NULL), "\xff");
    jm_csv_text(&cell, "=1+\"2\",x");
    assert_string_equal(cell.bytes, "\"'=1+\"\"2\"\",x\"");
    jm_text_free(&cell);
}

TEST(the_deepest_tree_can_be_read_back)
{
    make_result();
    shell_new_directory();
    for (uint32_t parent = 1; parent < JM_MAX_DEPTH - 1; parent++)
        add_region(parent, "deeper", 1, 1, 1);
    assert_ok(jm_report_write(&world.result, here("r.json"), &(struct jm_report_options){0}));
    load_json("r.json");
    assert_near(number_at("regions/0/regions/0/regions/deeper/calls"), 1, 0);
}

TEST(a_failed_write_leaves_the_old_file_whole)
{
    struct rlimit limit;
    make_result();
    shell_new_directory();
    sim_write(here("r.json"), "old");
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max});
    int status = jm_report_write(&world.result, here("r.json"), &(struct jm_report_options){0});
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_fails(status, EFBIG, "r.json");
    assert_shell(0, "cat r.json; ls -A | grep -c tmp; true");
    assert_string_equal(shell_output.out, "old0\n");
}

TEST(regions_cross_processes_whole_or_not_at_all)
{
    struct jm_text bytes = {0};
    make_result();
    jm_wire_write(&world.result, &bytes);
    for (size_t length = 0; length <= bytes.length; length++) {
        const char *cursor = bytes.bytes;
        jm_result_free(&world.result);
        assert_int_equal(jm_wire_read(&world.result, &cursor, bytes.bytes + length),
                         length < bytes.length ? -EBADMSG : 0);
    }
    assert_int_equal(region_at("solve")->calls, 5000000000);
    assert_near(energy_of("solve/日本", "gpu:0").value, 1e-5, 0);
    jm_text_free(&bytes);
}

RUN_TESTS(CASE(digits_follow_the_uncertainty), CASE(the_table_is_aligned_at_any_magnitude),
          CASE(a_paragraph_keeps_a_percent_sign_with_its_number),
          CASE(json_has_the_contracts_shape), CASE(names_stay_text),
          CASE(the_deepest_tree_can_be_read_back), CASE(a_failed_write_leaves_the_old_file_whole),
          CASE(regions_cross_processes_whole_or_not_at_all))
