/* The shared library inside a real program: exit, fork, threads, signals and locales. */
#include "shell.h"

#include <unistd.h>

#define SIMULATED "joulemark-sim --sockets 1 --gpu v100 -- "

TEST(the_report_is_written_at_exit_where_it_was_asked_for)
{
    shell_new_directory();
    assert_shell(0, "JOULEMARK_OUTPUT=r%%r-100%%%%.json PMI_RANK=7 guest tree");
    assert_string_equal(shell_output.err, "");
    load_json("r7-100%.json");
    assert_near(number_at("regions/outer/regions/inner/calls"), 750, 0);
    assert_near(number_at("regions/outer/regions/other/call_seconds/count"), 250, 0);
    assert_true(json_is_null(json_at("energy/total/value")));
    assert_contains(string_at("energy/total/reason"), "no energy sensor");
}

TEST(a_report_that_cannot_be_written_goes_to_stderr)
{
    shell_new_directory();
    assert_shell(0, "JOULEMARK_OUTPUT=missing/out.json guest tree");
    assert_contains(shell_output.err, "cannot write");
    assert_contains(shell_output.err, "inner");
}

TEST(a_mistake_in_the_environment_leaves_timing_alone)
{
    shell_new_directory();
    assert_shell(
        0, "JOULEMARK_CHANNELS=gup JOULEMARK_COLUMNS=tiem JOULEMARK_OUTPUT=out.json guest tree");
    load_json("out.json");
    assert_contains(string_at("energy/total/reason"), "\"gup\"");
    assert_near(number_at("regions/outer/calls"), 1, 0);
}

TEST(reports_on_request_have_the_chosen_columns)
{
    shell_new_directory();
    assert_shell(0, "guest report");
    assert_contains(shell_output.err, "  region             calls  ");
    assert_contains(shell_output.err, "self%\n");
    load_json("report.json");
    assert_near(number_at("schema"), 1, 0);
}

TEST(finalising_writes_once_and_init_resumes)
{
    shell_new_directory();
    assert_shell(0, "JOULEMARK_OUTPUT=out.json " SIMULATED "guest finalise");
    load_json("at-finalize.json");
    assert_near(number_at("regions/outer/calls"), 1, 0);
    load_json("out.json");
    assert_near(number_at("regions/outer/calls"), 2, 0);
}

TEST(no_channels_mean_no_thread)
{
    shell_new_directory();
    assert_shell(0, "JOULEMARK_CHANNELS=none " SIMULATED "guest no-threads");
    assert_shell(70, SIMULATED "guest no-threads");
}

TEST(signals_and_pinning_stay_the_hosts)
{
    shell_new_directory();
    assert_shell(0, SIMULATED "guest signals");
}

TEST(a_comma_locale_stays_out_of_reports)
{
    const char *directory = shell_new_directory();
    assert_shell(0, "localedef -i de_DE -f UTF-8 ./de_DE.UTF-8");
    assert_shell(0, "LOCPATH=%s JOULEMARK_WATTS_PER_CORE=0.5 JOULEMARK_SERIES=s guest locale",
                 directory);
    assert_contains(shell_output.err, "at 0.5 W a core");
    load_json("report.json");
    assert_true(number_at("seconds/value") > 0);
    assert_contains(contents_of("s.readings.csv"), "\nestimate,0.0");
}

TEST(forked_children_write_only_under_their_own_id)
{
    skip_if_sanitized("its own locks and leak checks do not survive a fork beside a busy thread");
    shell_new_directory();
    assert_shell(0, "JOULEMARK_OUTPUT=/dev/stderr " SIMULATED "guest forks");
    assert_lacks(shell_output.err, "child");
    assert_ptr_equal(strstr(shell_output.err + 1, "joulemark: guest"), NULL);

    assert_shell(0, "parent=$(JOULEMARK_OUTPUT=%%p.json " SIMULATED
                    "guest forks) && mv $parent.json parent && ls *.json | wc -l && mv $(ls *.json "
                    "| head -1) child");
    assert_string_equal(shell_output.out, "30\n");
    load_json("parent");
    assert_near(number_at("regions/a/calls"), 1, 0);
    assert_true(number_at("energy/gpu:0/value") > 0);
    load_json("child");
    assert_int_equal(json_array_size(json_at("regions")), 1);
    assert_near(number_at("regions/child/calls"), 1, 0);
    assert_contains(string_at("energy/total/reason"), "forked");
}

TEST(threads_may_come_go_and_outlive_the_report)
{
    for (int sensors = 0; sensors < 2; sensors++) {
#ifndef __SANITIZE_THREAD__ /* which leaves the estimator alone */
        if (sensors)
            skip_if_sanitized("the fit falls ever further behind the endless thread");
#endif
        shell_new_directory();
        assert_shell(0, "JOULEMARK_OUTPUT=out.json %s guest threads", sensors ? SIMULATED : "");
        load_json("out.json");
        assert_near(number_at("regions/task/threads"), 200, 0);
        assert_near(number_at("regions/task/regions/step/calls"), 100000, 0);
    }
}

TEST(openmp_threads_have_trees_of_their_own)
{
    shell_new_directory();
    if (shell("JOULEMARK_OUTPUT=out.json guest openmp") == 77) {
        print_message("skipped, because the guest was built without OpenMP\n");
        skip();
    }
    load_json("out.json");
    assert_near(number_at("regions/task/threads"), 3, 0);
    assert_near(number_at("regions/task/calls"), 1500, 0);
}

TEST(openmp_workers_go_under_their_team_on_request)
{
    shell_new_directory();
    if (shell("JOULEMARK_OPENMP=1 joulemark run -o out.json -- guest teams") == 77) {
        print_message("skipped, because the guest was built without OpenMP\n");
        skip();
    }
    load_json("out.json");
    assert_int_equal(json_array_size(json_at("regions")), 3);
    assert_near(number_at("regions/solve/calls"), 2, 0);
    assert_near(number_at("regions/solve/regions/part/regions/inner/calls"), 60, 0);
    assert_near(number_at("regions/output/regions/part/calls"), 30, 0);
    assert_near(number_at("regions/outside/calls"), 3, 0);
}

RUN_TESTS(CASE(the_report_is_written_at_exit_where_it_was_asked_for),
          CASE(a_report_that_cannot_be_written_goes_to_stderr),
          CASE(a_mistake_in_the_environment_leaves_timing_alone),
          CASE(reports_on_request_have_the_chosen_columns),
          CASE(finalising_writes_once_and_init_resumes), CASE(no_channels_mean_no_thread),
          CASE(signals_and_pinning_stay_the_hosts), CASE(a_comma_locale_stays_out_of_reports),
          CASE(forked_children_write_only_under_their_own_id),
          CASE(threads_may_come_go_and_outlive_the_report),
          CASE(openmp_threads_have_trees_of_their_own),
          CASE(openmp_workers_go_under_their_team_on_request))
