/* joulemark bench, as a real process. */
#include "shell.h"

#include <unistd.h>

#define ON_RAPL "joulemark-sim --sockets 1 -- "

TEST(commands_take_turns_with_their_steps_around_them)
{
    shell_new_directory();
    assert_shell(0, "joulemark bench -S sh -w 1 -r 2 -s 'printf S >>log' -c 'printf E >>log' -p "
                    "'printf p >>log' -p 'printf q >>log' "
                    "-C 'printf . >>log' -n first 'printf A >>log' 'printf B >>log; echo noise' "
                    "--export-json r.json");
    assert_string_equal(contents_of("log"), "SpA.qB.pA.qB.qB.pA.E");
    assert_string_equal(shell_output.err, "");
    assert_lacks(shell_output.out, "\nnoise");
    load_json("r.json");
    assert_string_equal(string_at("benchmarks/first/command"), "printf A >>log");
    assert_int_equal(json_array_size(json_at("benchmarks/1/runs")), 2);
    assert_true(number_at("benchmarks/1/time_change/uncertainty") > 0);
    assert_true(json_is_null(json_at("benchmarks/1/joules/value")));
}

TEST(there_is_no_shell_unless_asked_for)
{
    shell_new_directory();
    assert_shell(0, "%s",
                 "joulemark bench -r 1 --show-output 'printf \"<%s>\" $HOME \"a b\" c\\ d > file'");
    assert_contains(shell_output.out, "<$HOME><a b><c d><>><file>");
    assert_contains(shell_output.out, "--shell");
    assert_int_not_equal(access(here("file"), F_OK), 0);
}

TEST(parameters_multiply_the_commands)
{
    shell_new_directory();
    assert_shell(0, "joulemark bench -r 1 -P n 0.1 0.3 -D 0.1 -L kind a,b 'touch {kind}{n}' -o "
                    "r.json >/dev/null && ls");
    assert_string_equal(shell_output.out, "a0.1\na0.2\na0.3\nb0.1\nb0.2\nb0.3\nr.json\n");
}

TEST(mistakes_are_refused_before_anything_runs)
{
    static const struct {
        int status;
        const char *options, *message;
    } cases[] = {{2, "-r 0", "at least 1"},
                 {2, "-m 5 -M 2", "more than --max-runs"},
                 {2, "--fail-above lots true", "percentage"},
                 {2, "--fail-above 3%", "two commands"},
                 {2, "--metric watts", "energy, time or cpu-time"},
                 {2, "'echo \"open'", "never closed"},
                 {2, "-o missing/r.json", "missing"},
                 {2, "-P n 5 1", "--parameter-scan"},
                 {2, "-L n 1,2 -s 'make {n}'", "--prepare"},
                 {2, "-p a -p b -p c", "3 times"},
                 {3, "--fail-above 3% true", "--metric time"},
                 {3, "--waveform w.csv", "cannot measure"},
                 {3, "--require gpu", "cannot measure gpu"}};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(cases[i].status, "joulemark bench 'touch ran' %s", cases[i].options);
        assert_contains(shell_output.err, cases[i].message);
        assert_int_not_equal(access(here("ran"), F_OK), 0);
    }
    assert_shell(3, "joulemark-sim --sockets 1 --gpu t4 --fault lost -- joulemark bench "
                    "--fail-above 3%% true true");
}

TEST(a_crashed_command_never_looks_efficient)
{
    shell_new_directory();
    assert_shell(4, "joulemark bench -r 3 true false -o r.json");
    assert_contains(shell_output.err, "\"false\" failed with status 1");
    load_json("r.json");
    assert_int_equal(json_array_size(json_at("benchmarks/true/runs")), 1);
    assert_shell(4, "joulemark bench no-such-program");
    assert_shell(4, "joulemark bench -p false true");
    assert_shell(0, "joulemark bench -i -r 3 'sleep 0.01' false");
    assert_lacks(shell_output.out, "faster");
    assert_shell(4, "joulemark bench -i -r 3 --metric time --fail-above 3%% 'sleep 0.01' false");
}

/* The differences are so large that no delay can turn the verdicts. */
TEST(the_gate_has_the_contracts_statuses)
{
    shell_new_directory();
    assert_shell(1, ON_RAPL
                 "joulemark bench -r 6 --fail-above 3%% 'sleep 0.04' 'sleep 0.3' -o r.json");
    assert_contains(shell_output.out, "FAILS");
    load_json("r.json");
    assert_within_percent(number_at("benchmarks/1/joules/value"),
                          48 * number_at("benchmarks/1/seconds/value"), 5);
    assert_within_percent(number_at("idle_watts/value"), 48, 10);
    assert_true(number_at("benchmarks/1/runs/0/joules") > 0);
    assert_shell(0, "joulemark bench -r 6 --metric time --fail-above 3%% 'sleep 0.2' true");
    assert_shell(5, "joulemark bench -r 1 --metric time --fail-above 3%% 'sleep 0.05' true");
}

TEST(short_commands_are_pooled_and_folded)
{
    shell_new_directory();
    assert_shell(0, "joulemark-sim --gpu v100 -- joulemark bench --time 1 --waveform w.csv 'sleep "
                    "0.01' 'sleep 0.02' -o r.json");
    load_json("r.json");
    assert_within_percent(number_at("benchmarks/0/joules/value"),
                          55 * number_at("benchmarks/0/seconds/value"), 5);
    assert_within_percent(number_at("waveforms/1/watts/10"), 55, 10);
    assert_contains(contents_of("w.csv"), "seconds,watts,uncertainty\n");
    assert_contains(contents_of("w.2.csv"), "seconds,watts,uncertainty\n");
    assert_contains(shell_output.out, "█");
}

TEST(results_survive_an_interrupt_or_a_kill)
{
    static const char *const signals[] = {"INT", "KILL"};
    for (size_t i = 0; i < JM_COUNT_OF(signals); i++) {
        shell_new_directory();
        sim_write(here("job"),
                  "echo >>runs; [ $(wc -l <runs) -lt 3 ] || { echo $$ >ready; exec sleep 60; }\n");
        assert_shell(i == 0 ? 130 : 137,
                     "mkfifo ready; env --default-signal=INT joulemark bench -r 9 -c 'touch clean' "
                     "'sh job' -o r.json & "
                     "read child <ready; kill -%s $!; wait $!; status=$?; kill $child 2>/dev/null; "
                     "exit $status",
                     signals[i]);
        load_json("r.json");
        assert_in_range(json_array_size(json_at("benchmarks/0/runs")), i == 0 ? 2 : 1, 2);
        assert_contains(contents_of("r.json"), "unfinished");
        assert_true(json_is_false(json_at("finished")));
        assert_int_equal(access(here("clean"), F_OK) == 0, i == 0);
    }
}

TEST(a_slow_first_run_suggests_a_warm_up)
{
    shell_new_directory();
    assert_shell(0, "joulemark bench -S sh -r 9 '[ -e warm ] || { touch warm; sleep 1; }'");
    assert_contains(shell_output.out, "--warmup");
}

/* One region takes fifty times as long, while the whole gets shorter. */
TEST(regions_and_work_are_kept_and_judged)
{
    shell_new_directory();
    assert_shell(1, ON_RAPL "joulemark bench -r 10 -w 1 -p 'phases 1 1 7' --metric time "
                            "--fail-above 3%% -n old -n new 'phases 150 2 10' 'phases 2 100 20' "
                            "-o r.json");
    assert_contains(shell_output.out, "Gate: \"step/solve\" FAILS");
    load_json("r.json");
    assert_string_equal(string_at("benchmarks/new/regions/2/name"), "step/solve");
    assert_int_equal(json_array_size(json_at("benchmarks/new/regions/2/runs")), 10);
    assert_within_percent(number_at("benchmarks/new/regions/2/joules/value"),
                          48 * number_at("benchmarks/new/regions/2/seconds/value"), 10);
    assert_near(number_at("benchmarks/new/work/step/amount"), 20, 1e-9);
    assert_within_percent(20 * number_at("benchmarks/new/work/total/joules/value"),
                          number_at("benchmarks/new/joules/value"), 10);
    assert_shell(0, "joulemark report r.json -q -o again.json && cmp r.json again.json");
    assert_shell(1, "joulemark report r.json --fail-above 3%%");
    assert_contains(shell_output.out, "Gate: \"step/solve\" FAILS: its energy");
}

/* The spinner gets a whole second of CPU time, and the others on a busy machine only add to it. */
TEST(run_warns_of_background_load_as_bench_does)
{
    shell_new_directory();
    assert_shell(0,
                 "mkfifo go done; (read x <go; ulimit -t 1; (while :; do :; done); echo >done) & "
                 "joulemark run -o r.json --channels none -- sh -c 'echo >go; read x <done'");
    assert_contains(shell_output.err, "background load");
    assert_null(strstr(contents_of("r.json"), "their energy is counted"));
}

RUN_TESTS(CASE(regions_and_work_are_kept_and_judged),
          CASE(run_warns_of_background_load_as_bench_does),
          CASE(commands_take_turns_with_their_steps_around_them),
          CASE(there_is_no_shell_unless_asked_for), CASE(parameters_multiply_the_commands),
          CASE(mistakes_are_refused_before_anything_runs),
          CASE(a_crashed_command_never_looks_efficient), CASE(the_gate_has_the_contracts_statuses),
          CASE(short_commands_are_pooled_and_folded), CASE(results_survive_an_interrupt_or_a_kill),
          CASE(a_slow_first_run_suggests_a_warm_up))
