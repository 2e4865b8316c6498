/* The regions of the processes under `joulemark run`, however they end. */
#include "shell.h"

#include "format/wire.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUN "joulemark-sim --gpu rtx4090 --gpu rtx4090 -- joulemark run -o run.json -- "

static void run(int status, const char *command)
{
    shell_new_directory();
    assert_shell(status, RUN "%s", command);
    load_json("run.json");
}

/* What the simulated GPU really drew in the region, summed over the lines that name it. */
static double truth_of(const char *region)
{
    double joules = 0;
    for (const char *line = shell_output.out; (line = strstr(line, region)); line++)
        joules += strtod(line + strlen(region), NULL);
    assert_true(joules > 0);
    return joules;
}

/* These runs are in real time, and short, so this is a check for a wrong figure and not a close
 * one. */
static void assert_energy(const char *region, const char *channel)
{
    assert_within_percent(number_at(sim_path("regions", "%s/energy/%s/value", region, channel)),
                          truth_of(region), 10);
}

static void assert_nothing_is_lost(void)
{
    static const char *const losses[] = {"missing", "outlived", "waited"};
    for (size_t i = 0; i < JM_COUNT_OF(losses); i++)
        assert_lacks(shell_output.err, losses[i]);
}

TEST(a_child_that_only_marks_regions_starts_no_thread)
{
    run(0, "child passive");
    assert_near(number_at("regions/work/calls"), 1, 0);
    assert_nothing_is_lost();
}

TEST(regions_survive_every_kind_of_end)
{
    static const struct {
        const char *command;
        int status;
    } ends[] = {
        {"child quits", 0}, {"child is_killed", 137}, {"child forks", 0}, {"child execs", 0}};
    for (size_t i = 0; i < JM_COUNT_OF(ends); i++) {
        run(ends[i].status, ends[i].command);
        assert_near(number_at("regions/work/calls"), 1, 0);
        assert_energy("work", "gpu:0");
        assert_nothing_is_lost();
    }
    /* The region ends with the exec, and not with the second that follows. */
    assert_true(number_at("regions/left open/seconds/value") < number_at("seconds/value") - 1.3);
}

TEST(regions_survive_without_a_sensor)
{
    shell_new_directory();
    assert_shell(
        0,
        "joulemark run -o run.json -- sh -c 'child forks; child has_gauges a; child has_gauges b'");
    load_json("run.json");
    assert_near(number_at("regions/work/calls"), 1, 0);
    assert_near(number_at("regions/parent/calls"), 2, 0);
    assert_near(number_at("regions/counted/calls"), 8, 0);
    assert_near(number_at("regions/counted/gauges/a/inclusive"), 4, 0);
    assert_near(number_at("regions/counted/gauges/b/inclusive"), 4, 0);
}

TEST(shares_add_up_across_processes_and_nobody_waits)
{
    run(0, "sh -c 'for wave in 1 2 3; do child plain & child plain; wait; done'");
    assert_near(number_at("regions/work/calls"), 6, 0);
    assert_within_percent(number_at("regions/work/energy/gpu:0/value"), truth_of("work") / 2, 15);
    assert_within_percent(number_at("regions/work/energy_share/gpu:0/value"),
                          number_at("regions/work/energy/gpu:0/value"), 1);
    assert_true(number_at("regions/work/energy_share/total/value") <=
                number_at("energy/total/value"));
    assert_nothing_is_lost();
}

TEST(spans_and_their_work_reach_the_run)
{
    run(0, "child has_spans");
    assert_within_percent(number_at("regions/second/energy/gpu:0/value"), truth_of("work"), 10);
    assert_within_percent(number_at("regions/second/regions/work/energy_share/gpu:0/value"),
                          truth_of("work") / 2, 10);
    assert_within_percent(number_at("regions/first/energy_share/gpu:0/value"), truth_of("work") / 2,
                          10);
    assert_near(number_at("regions/forked/calls"), 1, 0);
    assert_near(number_at("regions/forked/work/token"), 7, 0);
    assert_near(number_at("regions/first/work/request"), 1, 0);
    assert_nothing_is_lost();
}

TEST(work_after_the_exit_handler_is_counted)
{
    run(0, "child works_after_exit");
    assert_energy("late", "gpu:0");
    assert_true(number_at("energy/gpu:0/value") > 0.9 * truth_of("late"));
    run(0, "env JOULEMARK_OUTPUT=own.json child works_after_exit");
    assert_energy("late", "gpu:0");
}

TEST(a_process_is_charged_for_the_gpus_that_it_uses)
{
    static const char *const commands[] = {
        "env CUDA_VISIBLE_DEVICES=1 CUDA_DEVICE_ORDER=PCI_BUS_ID child second_gpu",
        "child chooses_second_gpu", "child forks_for_second_gpu",
        "child forks_for_second_gpu after-choosing"};
    for (size_t i = 0; i < JM_COUNT_OF(commands); i++) {
        run(0, commands[i]);
        assert_energy("second", "total");
        assert_null(json_object_get(json_at("regions/second/energy"), "gpu:0"));
    }
}

TEST(a_child_that_asks_late_gets_its_own_figures)
{
    run(0, "sh -c 'child reports 1.2 first.json >/dev/null; child reports 0.6 second.json'");
    assert_near(number_at("regions/work/calls"), 2, 0);
    load_json("second.json");
    assert_near(number_at("regions/work/calls"), 1, 0);
    assert_energy("work", "gpu:0");
    assert_string_equal(string_at("command/0"), "child");
    assert_string_equal(string_at("channels/gpu:0/source"), "nvml");
}

TEST(a_child_that_samples_is_counted_once)
{
    run(0, "child reads_a_meter");
    assert_energy("work", "gpu:0");
    run(0, "env JOULEMARK_OUTPUT=own.json child plain");
    assert_near(number_at("regions/work/calls"), 1, 0);
    assert_energy("work", "gpu:0");
    load_json("own.json");
    assert_energy("work", "gpu:0");
}

TEST(a_child_that_asks_after_the_run_is_told_why_it_has_no_energy)
{
    run(0, "sh -c 'child reports 1.5 late.json & sleep 0.3'");
    assert_contains(shell_output.err, "outlived the command");
    assert_shell(0, "timeout 60 sh -c 'until [ -e late.json ]; do sleep 0.1; done'");
    load_json("late.json");
    assert_near(number_at("regions/work/calls"), 1, 0);
    assert_contains(string_at("energy/total/reason"), "to read the sensors, and that has ended");
}

TEST(a_reset_or_a_merge_shows_in_the_run)
{
    run(0, "child resets");
    assert_int_equal(json_array_size(json_at("regions")), 1);
    assert_near(number_at("regions/work/calls"), 1, 0);
    assert_energy("work", "gpu:0");
    run(0, "child merges");
    assert_near(number_at("regions/outer/regions/lap/calls"), 1, 0);
    assert_near(number_at("regions/work/calls"), 1, 0);
    assert_energy("work", "gpu:0");
    assert_lacks(shell_output.err, "missing");
    /* The second process takes back its `work`, which the fit has already mixed with the first's.
     */
    run(0, "sh -c 'child plain; child merges'");
    assert_near(number_at("regions/work/calls"), 2, 0);
    assert_energy("work", "gpu:0");
}

TEST(shares_add_up_after_a_reset)
{
    run(0, "child resets_beside_a_worker");
    assert_int_equal(json_array_size(json_at("regions")), 2);
    assert_near(number_at("regions/work/calls"), 1, 0);
    assert_within_percent(number_at("regions/work/energy_share/gpu:0/value") +
                              number_at("regions/load/energy_share/gpu:0/value"),
                          truth_of("load"), 15);
    load_json("own.json");
    assert_int_equal(json_array_size(json_at("regions")), 1);
    assert_within_percent(number_at("regions/work/energy/gpu:0/value"), truth_of("load"), 15);
}

TEST(processes_that_run_in_turn_add_up_however_they_report)
{
    run(0, "sh -c 'child plain; child resets_often; child resets'");
    assert_near(number_at("regions/work/calls"), 3, 0);
    assert_energy("work", "gpu:0");
    assert_lacks(contents_of("run.json"), "shared");
}

TEST(a_gpu_that_run_does_not_measure_is_named)
{
    shell_new_directory();
    assert_shell(0, "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=1 joulemark-sim --sockets 1 "
                    "--gpu rtx4090 --gpu rtx4090 -- joulemark run -o run.json -- env "
                    "CUDA_VISIBLE_DEVICES=0 child reports 0.6 own.json");
    assert_contains(shell_output.err, "does not measure");
    load_json("run.json");
    assert_string_equal(string_at("regions/work/energy/total/flags/0"), "partial");
    load_json("own.json");
    assert_energy("work", "gpu:0");
}

TEST(an_open_region_ends_before_the_wait_at_exit)
{
    run(0, "sh -c 'JOULEMARK_OUTPUT=own.json child leaves_a_region_open; sleep 0.2'");
    double seconds = number_at("regions/outer/seconds/value");
    load_json("own.json");
    assert_true(seconds <= number_at("regions/outer/seconds/value") + 1e-3);
}

TEST(fork_handlers_may_mark_regions)
{
    run(0, "timeout -s KILL 100 child marks_in_fork_handlers");
    assert_near(number_at("regions/fork/calls"), 3, 0);
}

TEST(limits_on_address_space_lose_nothing)
{
    skip_if_sanitized("it reserves terabytes");
    run(0, "child lowers_its_limit");
    assert_shell(0, "joulemark-sim --gpu rtx4090 -- prlimit --as=1000000000 joulemark run -o "
                    "run.json -- sh -c 'for i in $(seq 24); do child passive & done; wait'");
    load_json("run.json");
    assert_near(number_at("regions/work/calls"), 24, 0);
}

TEST(whatever_is_lost_gets_a_warning)
{
    static const char *const losses[][2] = {
        {"child resets_often_and_quits", "regions of 1 process are missing"},
        {"child has_no_room", "regions of 1 process are missing"},
        {"child daemonises", "outlived the command"},
        {"child outgrows_its_segment", "was full or damaged"}};
    for (size_t i = 0; i < JM_COUNT_OF(losses); i++) {
        run(0, losses[i][0]);
        assert_contains(contents_of("run.json"), losses[i][1]);
    }
    assert_near(number_at("regions/region 0/calls"), 1, 0);
}

TEST(a_child_without_room_for_a_segment_samples_for_itself)
{
    run(0, "child has_little_room");
    assert_energy("work", "gpu:0");
    assert_lacks(shell_output.err, "missing");
}

TEST(a_change_of_user_loses_nothing_in_silence)
{
    if (geteuid() != 0) {
        print_message("only root can change its user\n");
        skip();
    }
    skip_if_sanitized("it cannot inspect a process that has changed its user");
    run(0, "child changes_user_late");
    assert_near(number_at("regions/after/calls"), 3, 0);
    assert_nothing_is_lost();
    run(0, "child changes_user_first");
    assert_contains(contents_of("run.json"), "regions of 1 process are missing");
    assert_contains(shell_output.err, "these regions are missing from the report");
}

TEST(only_this_user_can_open_the_shared_memory_and_none_is_left)
{
    run(0, "sh -c 'echo $JOULEMARK_RUN_INBOX >inbox; stat -c %a $JOULEMARK_RUN_INBOX "
           "$JOULEMARK_RUN_INBOX/page; child passive >/dev/null'");
    assert_string_equal(shell_output.out, "700\n600\n");
    assert_shell(0, "test -s inbox && test ! -e \"$(cat inbox)\"");
}

TEST(the_next_run_removes_what_a_killed_one_left_but_nothing_of_a_live_one)
{
    shell_new_directory();
    assert_shell(0, "TMPDIR=$PWD joulemark run -- sh -c 'echo $JOULEMARK_RUN_INBOX >inbox; "
                    "joulemark run -- true; ls -d joulemark-* $JOULEMARK_RUN_INBOX/page && "
                    "touch was_kept; kill -9 $PPID'; test -e was_kept");
    assert_shell(0, "joulemark run -- true && test ! -e \"$(cat inbox)\" && ! ls -d joulemark-*");
}

TEST(threads_come_and_go_in_bounded_memory)
{
    /* Without reuse their rings would need 70 MB. */
    run(0, "prlimit --fsize=40000000 child has_many_threads");
    assert_near(number_at("regions/thread/calls"), 3000, 0);
    assert_near(number_at("regions/thread/threads"), 3000, 0);
    assert_nothing_is_lost();
}

TEST(a_child_that_damages_its_segment_cannot_harm_the_run)
{
    run(0, "timeout 100 sh -c 'for seed in $(seq 60); do child scribbles $seed || exit; done'");
    assert_contains(contents_of("run.json"), "was full or damaged");
}

TEST(a_signal_handler_may_begin_a_new_region)
{
    skip_if_sanitized("it delays signals, and has locks of its own");
    run(0, "timeout -s KILL 100 child marks_in_a_handler");
    assert_near(number_at("regions/last/calls"), 1, 0);
    assert_shell(0, "JOULEMARK_OUTPUT=own.json timeout -s KILL 100 joulemark-sim --sockets 1 -- "
                    "child marks_in_a_handler");
    load_json("own.json");
    assert_near(number_at("regions/last/calls"), 1, 0);
}

/* The file is what `child plain` handed over when it was linked with release 0.1. */
TEST(a_child_of_the_first_release_hands_over_its_regions)
{
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    assert_ok(jm_wire_load(&result, JOULEMARK_SOURCE "/tests/saved/0.1.handover"));
    assert_string_equal(result.channels.at[0].name, "gpu:0");
    assert_int_equal(result.regions.at[0].threads, 1);
    assert_within_percent(result.regions.at[0].seconds, 0.6, 5);
    assert_within_percent(result.regions.at[0].energy[0].of[JM_INCLUSIVE].value, 240, 10);
    jm_result_free(&result);
    run(0, "sh -c 'child passive; cp " JOULEMARK_SOURCE
           "/tests/saved/0.1.handover $JOULEMARK_RUN_COLLECTS/profile-1'");
    assert_near(number_at("regions/work/calls"), 2, 0);
}

RUN_TESTS(CASE(a_child_that_only_marks_regions_starts_no_thread),
          CASE(regions_survive_every_kind_of_end), CASE(regions_survive_without_a_sensor),
          CASE(shares_add_up_across_processes_and_nobody_waits),
          CASE(spans_and_their_work_reach_the_run), CASE(work_after_the_exit_handler_is_counted),
          CASE(a_process_is_charged_for_the_gpus_that_it_uses),
          CASE(a_child_that_asks_late_gets_its_own_figures),
          CASE(a_child_that_samples_is_counted_once),
          CASE(a_child_that_asks_after_the_run_is_told_why_it_has_no_energy),
          CASE(a_reset_or_a_merge_shows_in_the_run), CASE(shares_add_up_after_a_reset),
          CASE(processes_that_run_in_turn_add_up_however_they_report),
          CASE(a_gpu_that_run_does_not_measure_is_named),
          CASE(an_open_region_ends_before_the_wait_at_exit), CASE(fork_handlers_may_mark_regions),
          CASE(limits_on_address_space_lose_nothing), CASE(whatever_is_lost_gets_a_warning),
          CASE(a_child_without_room_for_a_segment_samples_for_itself),
          CASE(a_change_of_user_loses_nothing_in_silence),
          CASE(only_this_user_can_open_the_shared_memory_and_none_is_left),
          CASE(the_next_run_removes_what_a_killed_one_left_but_nothing_of_a_live_one),
          CASE(threads_come_and_go_in_bounded_memory),
          CASE(a_child_that_damages_its_segment_cannot_harm_the_run),
          CASE(a_signal_handler_may_begin_a_new_region),
          CASE(a_child_of_the_first_release_hands_over_its_regions))
