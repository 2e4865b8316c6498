/* Fortran and C++ programs. Python has its own tests. */
#include "shell.h"

#include <string.h>

TEST(fortran_strings_lose_their_padding)
{
    char sizes[32];
    shell_needs("serial");
    assert_shell(0, "serial");
    assert_contains(shell_output.err, "joulemark: cannot end \"c\"");
    assert_lacks(shell_output.err, "\"b\"");
    assert_contains(shell_output.err, "time: 4.000 s in 2 cycles");
    jm_format_into(sizes, sizeof sizes, "%zu %zu %zu\n", sizeof(jm_reading), sizeof(jm_stats),
                   sizeof(jm_job_stats));
    assert_string_equal(shell_output.out, sizes);
    load_json("serial.json");
    assert_int_equal(number_at("regions/a/calls"), 2);
    assert_int_equal(strlen(string_at("regions/a/regions/0/name")), 300);
    assert_near(number_at("regions/task/regions/part/regions/step/calls"), 1, 0);
    assert_near(number_at("regions/task/regions/part/regions/step/work/cell"), 0x1p40 + 3.75, 0);
    assert_near(number_at("regions/task/open_calls"), 0, 0);
    assert_string_equal(string_at("gauges/rss/unit"), "B");
    assert_shell(1, "test -e ended.json");
}

/* gfortran keeps the length of a deferred-length result in a static variable of the caller. */
TEST(fortran_threads_share_no_string_lengths)
{
    shell_needs("serial");
    assert_shell(0, "nm $(command -v serial) %s/bindings/fortran/libjoulemark-fortran.a >symbols",
                 JOULEMARK_BUILD);
    assert_shell(1, "grep ' slen[.]' symbols");
}

TEST(fortran_may_trap_with_sensors_present)
{
    shell_needs("serial");
    assert_shell(0, "JOULEMARK_OUTPUT=out.json joulemark-sim --sockets 2 --gpu h100 -- serial");
    load_json("out.json");
    assert_true(number_at("energy/total/value") > 0);
}

TEST(cpp_scopes_own_what_they_open)
{
    shell_needs("classes");
    assert_shell(0, "joulemark-sim --sockets 1 --gpu h100 -- classes");
    load_json("classes.json");
    assert_true(number_at("regions/outer/calls") == 2 &&
                number_at("regions/outer/regions/inner/open_calls") == 0);
    assert_near(number_at("regions/accept/regions/request/calls"), 3, 0);
    assert_near(number_at("regions/accept/regions/request/open_calls"), 0, 0);
    assert_near(number_at("regions/accept/regions/request/regions/answer/calls"), 1, 0);
    assert_near(number_at("regions/accept/regions/request/regions/retry/open_calls"), 0, 0);
    assert_near(number_at("regions/accept/regions/request/regions/answer/work/token"), 5, 0);
    assert_near(number_at("regions/accept/regions/request/work/request"), 1, 0);
    assert_shell(0, "scopes");
    assert_contains(shell_output.err, "  scramble");
    assert_contains(shell_output.out, "reverse: ");
}

static double value_after(const char *label, const char *ending)
{
    char *rest;
    assert_contains(shell_output.out, label);
    double value = strtod(strstr(shell_output.out, label) + strlen(label), &rest);
    assert_true(jm_starts_with(rest, ending));
    return value;
}

TEST(a_meterpu_program_prints_meterpus_lines)
{
    shell_needs("meterpu");
    assert_shell(0, "joulemark-sim --sockets 2 --gpu h100 -- meterpu");
    /* The sleep can be overlong, but not short. */
    assert_in_range(value_after("[CPU Time Meter] Time consumed is ", " micro seconds.\n"), 299000,
                    3000000);
    assert_in_range(
        value_after("[CPU and DRAM Energy Meter] Energy consumed is: ", " milli Joules.\n"),
        96 * 270, 96 * 3000);
    assert_in_range(value_after("[GPU Energy Meter] Energy consumed is: ", " milli Joules.\n"),
                    75 * 270, 75 * 3000);
    assert_in_range(value_after("[System Energy Meter] Energy consumed is: ", " milli Joules.\n"),
                    171 * 270, 171 * 3000);
    assert_shell(0, "joulemark-sim --gpu h100 -- meterpu");
    assert_contains(shell_output.out, "cannot measure cpu");
    assert_lacks(shell_output.out, "[System");
}

RUN_TESTS(CASE(fortran_strings_lose_their_padding), CASE(fortran_threads_share_no_string_lengths),
          CASE(fortran_may_trap_with_sensors_present), CASE(cpp_scopes_own_what_they_open),
          CASE(a_meterpu_program_prints_meterpus_lines))
