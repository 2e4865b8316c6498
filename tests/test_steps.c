/* joulemark run --region: the steps of a script as regions of an outer run. */
#include "shell.h"

#include "sim/files.h"

/* In the script, `step NAME COMMAND...` is short for the whole option. */
static void run_script(const char *simulator, const char *script)
{
    shell_new_directory();
    sim_write(here("step"),
              "#!/bin/sh\nname=$1; shift; exec joulemark run --region \"$name\" -- \"$@\"\n");
    sim_write(here("script"), "%s\n", script);
    assert_shell(0, "chmod +x step; PATH=$PWD:$PATH %s joulemark run -q -o r.json sh script",
                 simulator);
    load_json("r.json");
}

TEST(steps_become_regions_and_nest)
{
    run_script("joulemark-sim --sockets 1 --",
               "step first sleep 0.1\n"
               "step second sh -c 'step a true; step a true; step b step c sleep 0.1'");
    assert_string_equal(shell_output.err, "");
    assert_int_equal(json_array_size(json_at("regions")), 2);
    assert_true(number_at("regions/first/seconds/value") >= 0.1);
    assert_true(number_at("regions/first/energy/total/value") > 0);
    assert_near(number_at("regions/second/calls"), 1, 0);
    assert_near(number_at("regions/second/threads"), 1, 0);
    assert_near(number_at("regions/second/open_calls"), 0, 0);
    assert_near(number_at("regions/second/regions/a/calls"), 2, 0);
    assert_true(number_at("regions/second/regions/b/regions/c/seconds/value") >= 0.1);
}

/* The FIFO holds each of the two until the other has begun. */
TEST(a_step_beside_its_sibling_is_a_second_thread)
{
    run_script(
        "",
        "mkfifo meet\n"
        "step both sh -c 'step reader cat meet & step writer step inner sh -c \": >meet\"; wait'");
    assert_int_equal(json_array_size(json_at("regions")), 1);
    assert_near(number_at("regions/both/threads"), 2, 0);
    assert_near(number_at("regions/both/regions/reader/calls"), 1, 0);
    assert_near(number_at("regions/both/regions/writer/regions/inner/calls"), 1, 0);
}

TEST(a_step_keeps_its_status_and_gets_its_signals)
{
    run_script("", "step a sh -c 'exit 7'; echo $?\n"
                   "step b no-such-program; echo $?\n"
                   "echo input | step c cat\n"
                   "mkfifo ready never\n"
                   "step d sh -c 'trap \"exit 9\" TERM; : >ready; while :; do sleep 0.01; done' &\n"
                   "cat ready; kill $!; wait $!; echo $?\n"
                   "step e sh -c ': >ready; exec cat never' &\n"
                   "cat ready; kill $!; wait $!; echo $?");
    assert_string_equal(shell_output.out, "7\n127\ninput\n9\n143\n");
    assert_near(number_at("regions/e/calls"), 1, 0);
    assert_near(number_at("regions/e/open_calls"), 0, 0);
}

TEST(a_killed_step_ends_its_region)
{
    run_script("", "step outer sh -c 'step killed sh -c \"kill -9 \\$PPID\"; step next true'");
    assert_near(number_at("regions/outer/threads"), 1, 0);
    assert_near(number_at("regions/outer/regions/killed/calls"), 1, 0);
    assert_near(number_at("regions/outer/regions/next/calls"), 1, 0);
}

TEST(a_step_runs_even_if_it_cannot_be_marked)
{
    run_script("", "JOULEMARK_RUN_INBOX=$PWD step lost echo ran\n"
                   "joulemark run --region saved -o ignored.json true; test ! -e ignored.json");
    assert_string_equal(shell_output.out, "ran\n");
    assert_contains(shell_output.err, "the region \"lost\" is not marked");
    assert_contains(shell_output.err, "its other options have no effect");
    assert_int_equal(json_array_size(json_at("regions")), 1);
}

TEST(a_run_inside_a_step_has_its_own_steps)
{
    run_script("", "step outer joulemark run -q -o inner.json step inner true");
    assert_int_equal(json_array_size(json_at("regions/outer/regions")), 0);
    load_json("inner.json");
    assert_near(number_at("regions/inner/calls"), 1, 0);
}

TEST(alone_it_is_a_run_with_one_region)
{
    shell_new_directory();
    assert_shell(
        3,
        "JOULEMARK_RUN_INBOX=$PWD/ended joulemark run --region only -o r.json -- sh -c 'exit 3'");
    assert_contains(shell_output.err, "joulemark: sh -c 'exit 3'\n");
    load_json("r.json");
    assert_int_equal(json_array_size(json_at("regions")), 1);
    assert_near(number_at("regions/only/calls"), 1, 0);
    assert_shell(125, "joulemark run --region '' true");
}

RUN_TESTS(CASE(steps_become_regions_and_nest), CASE(a_step_beside_its_sibling_is_a_second_thread),
          CASE(a_step_keeps_its_status_and_gets_its_signals), CASE(a_killed_step_ends_its_region),
          CASE(a_step_runs_even_if_it_cannot_be_marked),
          CASE(a_run_inside_a_step_has_its_own_steps), CASE(alone_it_is_a_run_with_one_region))
