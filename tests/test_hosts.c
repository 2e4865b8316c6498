/* Hosts that unload the library, close its descriptors, stop, or go to its limits. */
#include "shell.h"

/* The machine idles: 40 W for the processor and 8 W for its memory. */
static void run_host(const char *act)
{
    shell_new_directory();
    assert_shell(0,
                 "JOULEMARK_OUTPUT=out.json JOULEMARK_SERIES=s joulemark-sim --sockets 1 --gpu "
                 "h100 -- unruly %s",
                 act);
    load_json("out.json");
}

static void assert_mean_power(const char *channel, double watts)
{
    assert_within_percent(number_at(sim_path("regions/work/energy", "%s/value", channel)),
                          watts * number_at("regions/work/seconds/value"), 3);
    assert_int_equal(json_array_size(json_at(sim_path("regions/work/energy", "%s/flags", channel))),
                     0);
}

TEST(the_library_may_be_loaded_and_unloaded)
{
    run_host("unload");
    assert_near(number_at("regions/plugin/calls"), 5, 0);
    assert_true(number_at("energy/total/value") > 0);
}

TEST(closed_descriptors_are_opened_again_and_the_hosts_left_alone)
{
    skip_if_sanitized("it reports the host's closing as a race");
    run_host("close");
    assert_mean_power("cpu:0", 40);
    assert_mean_power("dram:0", 8);
    assert_string_equal(contents_of("own"), "5000000\n");
    assert_contains(contents_of("s.readings.csv"), "\ncpu:0,0.9");
}

TEST(a_sensor_that_hangs_costs_only_its_own_channel)
{
    run_host("block");
    assert_mean_power("cpu:0", 40);
    assert_contains(
        json_string_value(json_array_get(json_at("regions/work/energy/gpu:0/flags"), 0)),
        "partial");
    assert_contains(string_at("energy/gpu:0/reason"), "does not answer");
}

/* TSan fails the host for a thread that has ended and was neither joined nor detached. */
TEST(a_thread_that_was_given_up_on_is_replaced_and_not_leaked)
{
    run_host("outlive");
    assert_within_percent(number_at("regions/work/energy/gpu:0/value"),
                          75 * number_at("regions/work/seconds/value"), 3);
}

TEST(counters_carry_on_through_a_stop)
{
    run_host("stop");
    assert_true(number_at("regions/work/seconds/value") > 2.5);
    assert_mean_power("cpu:0", 40);
    assert_mean_power("gpu:0", 75);
}

TEST(a_thousand_threads_come_and_go)
{
    run_host("threads");
    assert_near(number_at("regions/task/threads"), 1000, 0);
    assert_near(number_at("regions/task/calls"), 1000, 0);
}

TEST(names_and_nesting_have_limits_that_are_told)
{
#ifdef __SANITIZE_THREAD__
    skip_if_sanitized("it has one thread, and can take minutes on a busy machine");
#endif
    shell_new_directory();
    assert_shell(0, "unruly names");
    skip_if_sanitized("four fits of a thousand levels would take minutes");
    run_host("nest");
    assert_contains(contents_of("r.md"), "more than 1020 deep");
    assert_shell(0, "joulemark report -q out.json -o again.json && cmp out.json again.json");
}

RUN_TESTS(CASE(the_library_may_be_loaded_and_unloaded),
          CASE(closed_descriptors_are_opened_again_and_the_hosts_left_alone),
          CASE(a_sensor_that_hangs_costs_only_its_own_channel),
          CASE(a_thread_that_was_given_up_on_is_replaced_and_not_leaked),
          CASE(counters_carry_on_through_a_stop), CASE(a_thousand_threads_come_and_go),
          CASE(names_and_nesting_have_limits_that_are_told))
