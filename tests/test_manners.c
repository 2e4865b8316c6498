/* What the library leaves alone in its host: floating point, errno, the stack, and the way it ends.
 */
#include "shell.h"

#include <signal.h>
#include <string.h>

#define SIMULATED "joulemark-sim --sockets 2 --gpu h100 -- timeout -s KILL 120 "
#define REPORTING "JOULEMARK_OUTPUT=out.json " SIMULATED

/* A forked child leaves the parent's structures where they are. */
#define FORKING "ASAN_OPTIONS=detect_leaks=0 "

TEST(every_exported_function_keeps_traps_flags_rounding_and_errno)
{
    shell_new_directory();
    assert_shell(0, SIMULATED "strict flags");
    assert_shell(0, SIMULATED "strict traps >calls");
    assert_shell(
        0,
        "sed -n 's/^ *\\(jm_[a-z0-9_]*\\);$/\\1/p' '%s/src/joulemark.map' >names && grep -q "
        "jm_begin names && while read name; do grep -q \"$name(\" calls || echo $name; "
        "done <names",
        JOULEMARK_SOURCE);
    if (*shell_output.out)
        fail_msg("tests/programs/tour.c does not call these:\n%s", shell_output.out);
}

TEST(so_do_the_handlers_of_exit_fork_and_a_threads_end)
{
    shell_new_directory();
    assert_shell(0,
                 FORKING "JOULEMARK_EVERY=0.05 JOULEMARK_SERIES=s " REPORTING "strict traps exit");
    load_json("out.json");
    assert_true(number_at("regions/work/energy/total/value") > 0);
    assert_shell(0, FORKING "JOULEMARK_OUTPUT=%%p.html " SIMULATED "strict flags exit");
}

TEST(no_call_needs_24_kilobytes_of_stack)
{
    skip_if_sanitized("it makes frames larger");
    shell_new_directory();
    assert_shell(0, "JOULEMARK_SERIES=s " REPORTING "strict stack | grep ^deepest");
    print_message("%s", shell_output.out);
    assert_in_range(strtol(shell_output.out + strlen("deepest:"), NULL, 10), 4096, 24000);
    assert_shell(0, REPORTING "strict small");
    assert_shell(0, "rm out.json && " REPORTING "strict small exit");
    load_json("out.json");
}

static void skip_with_foreign_threads(void)
{
#if defined(__SANITIZE_THREAD__)
    skip_if_sanitized("its own thread keeps a process alive after pthread_exit()");
#endif
}

static void assert_ends_with_last_thread(const char *act, const char *nvml_thread)
{
    shell_new_directory();
    assert_shell(0, "SIM_NVML_THREAD=%s " REPORTING "ending %s", nvml_thread, act);
    assert_string_equal(shell_output.out, "the last thread ended\n");
    load_json("out.json");
    assert_true(number_at("regions/work/energy/gpu:0/value") > 0);
}

TEST(the_process_ends_with_its_last_own_thread)
{
    skip_with_foreign_threads();
    assert_ends_with_last_thread("leave", "");
    assert_ends_with_last_thread("use-leave", "");
    assert_shell(0, FORKING SIMULATED "ending fork-leave");
}

TEST(nvmls_threads_do_not_keep_it_alive)
{
    skip_with_foreign_threads();
    assert_ends_with_last_thread("use-leave", "named,masked");
    assert_ends_with_last_thread("beside-leave", "named");
    assert_ends_with_last_thread("worker-leave", "masked");
}

TEST(sigterm_works_after_main_has_left)
{
    skip_with_foreign_threads();
    shell_new_directory();
    assert_shell(128 + SIGTERM, SIMULATED "ending leave-terminate");
    assert_shell(128 + SIGTERM, SIMULATED "ending terminate-exit");
}

TEST(a_cancelled_thread_leaves_nothing_held)
{
    shell_new_directory();
    assert_shell(0, REPORTING "ending cancel");
    load_json("out.json");
    assert_near(number_at("regions/after/calls"), 12, 0);
}

TEST(an_exit_from_inside_the_library_ends_and_tells_of_a_lost_report)
{
    skip_if_sanitized("it forbids exit() in a signal handler");
    shell_new_directory();
    assert_shell(3, REPORTING "ending exit-printing");
    assert_contains(shell_output.err, "a report is lost");
    assert_shell(3, SIMULATED "ending exit-printing");
    assert_string_equal(shell_output.err, "");
    assert_shell(3, SIMULATED "ending exit-reporting");
    assert_contains(shell_output.err, "a report is lost");
    assert_shell(3, REPORTING "ending exit-log");
    assert_contains(shell_output.err, "a report is lost");
}

TEST(outputs_stay_where_the_program_started_unless_it_names_them_itself)
{
    shell_new_directory();
    assert_shell(0, "JOULEMARK_SERIES=s " REPORTING
                    "ending chdir && rmdir elsewhere && ls s.power.csv");
    load_json("out.json");
    assert_shell(0, "OWN_OUTPUT=own.json " REPORTING "ending_static chdir");
    load_json("elsewhere/own.json");
}

TEST(regions_in_late_handlers_and_destructors_are_reported)
{
    for (int is_static = 0; is_static < 2; is_static++) {
        const char *program = is_static ? "ending_static" : "ending";
        char *rest;
        shell_new_directory();
        assert_shell(0, REPORTING "%s late", program);
        load_json("out.json");
        assert_within_percent(number_at("regions/handler/energy/gpu:0/value"),
                              strtod(shell_output.out, &rest), 5);
        assert_within_percent(number_at("regions/destructor/energy/gpu:0/value"),
                              strtod(rest, NULL), 5);
        assert_shell(0, REPORTING "%s begin-late", program);
        load_json("out.json");
        assert_within_percent(number_at("regions/destructor/energy/gpu:0/value"),
                              strtod(shell_output.out, NULL), 5);
    }
}

/* Only NVML's channels are stopped for the time before the late edge. */
TEST(a_region_may_end_after_the_exit_handler)
{
    shell_new_directory();
    assert_shell(0, "JOULEMARK_CHANNELS=cpu " REPORTING "ending open-late");
    load_json("out.json");
    assert_near(number_at("regions/life/open_calls"), 0, 0);
    assert_true(number_at("regions/life/seconds/value") > 0.9);
    assert_within_percent(number_at("regions/life/energy/cpu:0/value"),
                          40 * number_at("regions/life/seconds/value"), 3);
    assert_shell(0, REPORTING "ending open-late");
    load_json("out.json");
    assert_near(number_at("regions/life/open_calls"), 0, 0);
}

TEST(the_report_does_not_depend_on_later_handlers_which_find_nvml_at_rest)
{
    shell_new_directory();
    assert_shell(0, REPORTING "ending cut-short");
    load_json("out.json");
}

TEST(two_copies_of_the_library_keep_their_outputs_apart)
{
    skip_with_foreign_threads();
    shell_new_directory();
    assert_shell(0, "JOULEMARK_SERIES=s " REPORTING "ending_static copies");
    load_json("out.json");
    assert_near(number_at("regions/static/calls"), 1, 0);
    assert_contains(contents_of("out.json"), "2 copies of joulemark");
    load_json("out.copy2.json");
    assert_near(number_at("regions/shared/calls"), 1, 0);
    assert_contains(contents_of("s.readings.csv"), "\ncpu:0,");
    assert_contains(contents_of("s.copy2.readings.csv"), "\ncpu:0,");
    assert_shell(0, "JOULEMARK_OUTPUT=t.trace.json ending_static copies && ls t.copy2.trace.json");
    assert_shell(0, "JOULEMARK_OUTPUT=table ending_static copies && ls table table.copy2.txt");
    /* Not /dev/stderr, which a fault could replace if the tests run as root. */
    assert_shell(0, "JOULEMARK_OUTPUT=/dev/fd/2 ending_static copies");
    assert_contains(shell_output.err, "  static  ");
    assert_contains(shell_output.err, "  shared  ");
    assert_lacks(shell_output.err, "cannot write");
}

RUN_TESTS(CASE(every_exported_function_keeps_traps_flags_rounding_and_errno),
          CASE(so_do_the_handlers_of_exit_fork_and_a_threads_end),
          CASE(no_call_needs_24_kilobytes_of_stack),
          CASE(the_process_ends_with_its_last_own_thread), CASE(nvmls_threads_do_not_keep_it_alive),
          CASE(sigterm_works_after_main_has_left), CASE(a_cancelled_thread_leaves_nothing_held),
          CASE(an_exit_from_inside_the_library_ends_and_tells_of_a_lost_report),
          CASE(outputs_stay_where_the_program_started_unless_it_names_them_itself),
          CASE(regions_in_late_handlers_and_destructors_are_reported),
          CASE(a_region_may_end_after_the_exit_handler),
          CASE(the_report_does_not_depend_on_later_handlers_which_find_nvml_at_rest),
          CASE(two_copies_of_the_library_keep_their_outputs_apart))
