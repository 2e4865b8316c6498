/* When a log's rows and marks were taken, and what may have happened between them. */
#include "shell.h"

#include "cli/logs/marks_file.h"
#include "cli/logs/read.h"

/* `row` is the arguments of awk's printf, in the row's number `i`. */
static void write_log(const char *headings, int rows, const char *row)
{
    shell_new_directory();
    assert_shell(0,
                 "awk 'BEGIN { print \"%s\"; for (i = 0; i < %d; i++) { printf %s; print \"\" } }' "
                 ">log",
                 headings, rows, row);
}

static double joules_in_zone(const char *zone, const char *options)
{
    assert_shell(0, "TZ='%s' joulemark analyze log %s -o r.json", zone, options);
    load_json("r.json");
    return number_at("energy/total/value");
}

static double joules(const char *options)
{
    return joules_in_zone("UTC0", options);
}

static void assert_refused(const char *options, const char *advice)
{
    assert_shell(2, "TZ=UTC0 joulemark analyze log %s", options);
    assert_contains(shell_output.err, advice);
}

static size_t flags(void)
{
    return json_array_size(json_at("energy/total/flags"));
}

static size_t warnings(void)
{
    return json_array_size(json_at("warnings"));
}

/* A row of RAPL's counter at the time `t`, when it has counted `used` joules. */
#define RAPL(t, used) "\"%d,%.0f\", t = " t ", (1e9 + 1e6 * (" used ")) % 262143328850"

TEST(a_hole_that_may_hide_a_wrap_is_a_gap)
{
    /* No row shows a wrap in the first, and several do in the second. */
    write_log("time_s,package_energy_uj", 61, RAPL("10 * i + 1400 * (i > 30)", "200 * t"));
    assert_near(joules(""), 200 * 590, 1);
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
    assert_contains(string_at("warnings/0"), "may have wrapped");
    write_log("time,energy_uj", 61, RAPL("60 * i + 1800 * (i > 30)", "200 * t"));
    assert_near(joules(""), 200 * 3540, 1);
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
    write_log("time,energy_j", 61, "\"%d,%d\", t = i + 150 * (i > 0), 100 * t % 10000");
    assert_near(joules("--wrap 10000"), 5900, 1);
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
}

TEST(a_hole_that_cannot_hide_a_wrap_is_counted)
{
    write_log("time,energy_uj", 61, RAPL("60 * i + 600 * (i > 30)", "200 * t"));
    assert_near(joules("--unit s"), 200 * 4200, 1);
    assert_int_equal(flags() + warnings(), 0);
    write_log("time,gpu_energy_j", 61, "\"%d,%d\", t = i + 5000 * (i > 30), 9 + 20 * t");
    assert_near(joules(""), 20 * 5060, 1);
    assert_int_equal(flags() + warnings(), 0);
}

TEST(a_counter_that_wraps_every_few_rows_is_a_running_total)
{
    write_log("time_s,energy_uj", 61, RAPL("600 * i", "200 * t"));
    assert_near(joules(""), 200 * 36000, 1);
    assert_int_equal(flags() + warnings(), 0);
    /* As the energy of each row, it would agree with this power too. */
    write_log("time_s,energy_uj,power_w", 61, RAPL("600 * i", "200 * t") "; printf \",200\"");
    assert_near(joules(""), 200 * 36000, 1);
    write_log("time_s,energy_uj", 61, RAPL("600 * i", "used += i ? 6e4 * (1 + i * i % 7 / 2) : 0"));
    assert_refused("", "--kind total");
    assert_near(joules("--kind total"), 7.23e6, 1);
    write_log("time_s,energy_uj", 60, "\"%d,%.0f\", 600 * i, 1.2e11 + 1e8 * (i * i % 61 - 30.5)");
    assert_within_percent(joules(""), 200 * 36000, 0.1);
}

TEST(rows_too_far_apart_to_count_the_wraps_are_refused)
{
    write_log("time_s,energy_uj", 61, RAPL("1800 * i", "200 * t"));
    assert_refused("", "whole wraps may be missing");
    write_log("time_s,energy_uj", 2, RAPL("3600 * i", "200 * t"));
    assert_refused("--kind total", "whole wraps may be missing");
    write_log("time_s,energy_uj", 61, RAPL("1800 * i", "50 * t"));
    assert_refused("", "less than 146 W, give --kind total --wrap 262143328850");
    assert_near(joules("--kind total --wrap 262143328850"), 50 * 108000, 1);
}

RUN_TESTS(CASE(a_hole_that_may_hide_a_wrap_is_a_gap),
          CASE(a_hole_that_cannot_hide_a_wrap_is_counted),
          CASE(a_counter_that_wraps_every_few_rows_is_a_running_total),
          CASE(rows_too_far_apart_to_count_the_wraps_are_refused))
