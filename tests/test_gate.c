/* The gate: its statistics on simulated noise, and `report` on results with known figures. */
#include "shell.h"

#include "sim/gate_trials.h"

TEST(students_bound_errs_high_and_by_little)
{
    static const double tables[][3] = {
        {0.005, 4, 4.604}, {0.005, 9, 3.250}, {0.0005, 20, 3.850}, {0.0005, 1e6, 3.2905}};
    for (size_t i = 0; i < JM_COUNT_OF(tables); i++)
        assert_near(jm_student_bound(tables[i][0], tables[i][1]) / tables[i][2], 1.01, 0.011);
}

TEST(identical_code_fails_at_most_once_in_a_hundred)
{
    for (enum sim_noise noise = 0; noise < SIM_NOISES; noise++) {
        for (size_t runs = 3; runs <= 27; runs *= 3) {
            /* Runs that take turns keep the promise even at a limit of 0. */
            struct sim_gate_trial trial = {noise, JM_RUNS_IN_PAIRS, .runs = runs};
            assert_true(sim_gate_trials(trial, 2000).fail <= 1);
            trial.order = JM_RUNS_APART;
            trial.threshold = 0.03;
            assert_true(sim_gate_trials(trial, 1000).fail <= 1);
        }
    }
    /* Each at 1 in 200, these regions would fail one gate in five. */
    struct sim_gate_trial many = {SIM_DRIFT, JM_RUNS_IN_PAIRS, .runs = 10, .regions = 50};
    assert_true(sim_gate_trials(many, 500).fail <= 1);
}

TEST(a_regression_is_caught_and_identical_code_passes)
{
    struct sim_gate_trial trial = {SIM_DRIFT, JM_RUNS_IN_PAIRS, .runs = 10, .threshold = 0.03};
    assert_true(sim_gate_trials(trial, 500).pass >= 95);
    trial.regression = 0.06;
    assert_true(sim_gate_trials(trial, 500).fail >= 95);
    trial.regression = 0.1;
    for (trial.noise = 0; trial.noise < SIM_NOISES; trial.noise++)
        assert_true(sim_gate_trials(trial, 500).fail >= 85);
    /* One region in fifty moves the whole by only 0.2 %. */
    trial = (struct sim_gate_trial){SIM_HEAVY_TAIL, JM_RUNS_IN_PAIRS, 30, 50, 0.1, 0.03};
    assert_true(sim_gate_trials(trial, 100).fail >= 90);
}

TEST(a_regression_in_a_few_runs_is_not_trimmed_away)
{
    double before[100], after[100];
    struct jm_gate_answer answer;
    for (size_t i = 0; i < 100; i++) {
        before[i] = 1 + 0.001 * (double)(i % 3);
        after[i] = i % 7 == 0 ? 10 : 1;
    }
    struct jm_gate_question question = {{before, after}, {100, 100},  JM_RUNS_IN_PAIRS, 0.03,
                                        0.005,           .noise = NAN};
    assert_ok(jm_gate_judge(&question, &answer));
    assert_int_equal(answer.outcome, JM_GATE_FAILS);
    question.counts[1] = 10;
    assert_ok(jm_gate_judge(&question, &answer));
    assert_int_equal(answer.outcome, JM_GATE_INCONCLUSIVE);
}

struct side {
    double rest, solve, tokens; /* seconds, and the work of "solve" */
    int first_minute, minutes;  /* between its runs */
    const char *more;
};

/* Five runs, NAME0.json and so on, that scatter by 0.3 %. */
static void write_runs(char name, struct side side)
{
    for (int i = 0; i < 5; i++) {
        double speed = 1 + 0.002 * ((i * (name - 'a' + 1)) % 5 - 2);
        sim_write(
            sim_path(here("."), "%c%d.json", name, i),
            "{\"schema\": 1, \"kind\": \"run\", \"date\": \"2020-01-01T00:%02d:00Z\", %s"
            "\"seconds\": {\"value\": %g}, \"energy\": {\"total\": {}}, \"regions\": ["
            "{\"name\": \"solve\", \"calls\": 1, \"threads\": 1, \"seconds\": {\"value\": %g}, "
            "\"wall_seconds\": %g, \"work\": {\"token\": %g}}]}",
            side.first_minute + i * side.minutes, side.more ? side.more : "",
            speed * (side.rest + side.solve), speed * side.solve, speed * side.solve, side.tokens);
    }
}

#define GATE "joulemark report --metric time --fail-above 3%% "
#define SEVERAL GATE "--before a?.json --after b?.json"
#define LOADED "\"warnings\": [\"background load: other programs\"],"
#define COMPUTES "\"user_seconds\": {\"value\": 9}, \"system_seconds\": {\"value\": 0},"

static void assert_said(const char *words)
{
    load_json("c.json");
    char *verdicts = json_dumps(json_at("verdicts"), 0);
    assert_contains(verdicts, words);
    free(verdicts);
}

TEST(two_single_runs_show_nothing_unless_the_noise_is_stated)
{
    shell_new_directory();
    write_runs('a', (struct side){9, 1, 100, .minutes = 1});
    write_runs('b', (struct side){18, 1, 100, 10, .minutes = 1});
    assert_shell(5, GATE "a0.json b0.json -o c.json");
    assert_said("Use `joulemark bench");
    assert_shell(5, GATE "a0.json a0.json");
    assert_shell(5, GATE "--before a?.json --after b0.json");
    assert_shell(1, GATE "a0.json b0.json --noise 2%%");
    assert_shell(5, GATE "a0.json b0.json --noise 30%%");
    assert_shell(0, GATE "a0.json a1.json --noise 0.5%%");
    assert_shell(2, GATE "a0.json b0.json --noise -1");
    assert_shell(2, GATE "--before a?.json");
}

TEST(several_runs_judge_the_whole_each_region_and_each_unit)
{
    static const struct {
        struct side after;
        int status;
        const char *words;
    } cases[] = {
        {{9, 1, 100, 10, 1, NULL}, 0, "3 below the limit, 0 above"},
        {{10, 1, 100, 10, 1, NULL}, 1, "\\\"total\\\" FAILS: its time differs by +10.0 %"},
        {{8.9, 1.1, 110, 10, 1, NULL}, 1, "\\\"solve\\\" FAILS: its time differs by +10.0 %"},
        {{9, 1, 80, 10, 1, NULL}, 1, "\\\"solve\\\" FAILS: its time per token differs by +25.0 %"},
        /* A busy machine explains 10 % between sides that are apart, but not if they took turns. */
        {{10, 1, 100, 10, 1, LOADED}, 5, "on a busy machine"},
        {{10, 1, 100, 1, 2, LOADED}, 1, "FAILS"},
        {{29, 1, 100, 10, 1, LOADED}, 1, "FAILS"},
        {{29, 1, 100, 10, 1, LOADED COMPUTES}, 5, "on a busy machine"},
        {{10, 1, 100, 10, 1, "\"machine\": {\"processor\": \"new\"},"}, 5, "different processors"},
        {{5, 1, 100, 10, 1, "\"exit_status\": 1,"}, 4, "a command failed"}};
    shell_new_directory();
    write_runs('a', (struct side){9, 1, 100, 0, 2, "\"machine\": {\"processor\": \"old\"},"});
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        write_runs('b', cases[i].after);
        assert_shell(cases[i].status, SEVERAL " -o c.json");
        assert_said(cases[i].words);
    }
    assert_near(number_at("changes/total/seconds_after/value"), 6, 1e-6);
    assert_near(number_at("changes/solve/seconds_before/uncertainty"), 0.00393, 1e-5);
    assert_near(number_at("work_changes/solve/amount_after"), 100, 1e-9);
}

TEST(unlike_runs_of_one_side_are_not_averaged_in_silence)
{
    shell_new_directory();
    assert_shell(
        0, "joulemark-sim --gpu h100 -- joulemark run -q -o one.json -- sleep 0.2; "
           "joulemark-sim --gpu h100 --gpu h100 -- joulemark run -q -o two.json -- sleep 0.2");
    assert_shell(3, "joulemark report --fail-above 3%% --before one.json one.json "
                    "--after one.json two.json -o c.json");
    assert_contains(contents_of("c.json"), "two.json differs from the first");
    load_json("c.json");
    assert_true(json_is_null(json_at("changes/total/joules_after/value")));
    assert_true(number_at("changes/total/joules_before/value") > 0);

    write_runs('a', (struct side){9, 1, 100, 0, 2, "\"machine\": {\"processor\": \"old\"},"});
    write_runs('b', (struct side){9, 1, 100, 1, 2, "\"machine\": {\"processor\": \"new\"},"});
    assert_shell(0, "joulemark report --before a0.json a1.json --after a2.json b?.json -o c.json");
    assert_contains(contents_of("c.json"), "b0.json comes from another processor");
    assert_lacks(contents_of("c.json"), "b1.json comes from");
}

TEST(the_number_of_ranks_is_told_of_among_several_runs)
{
    shell_new_directory();
    write_runs('a', (struct side){9, 1, 100, 0, 2, "\"ranks\": 2,"});
    write_runs('b', (struct side){9, 1, 100, 1, 2, "\"ranks\": 4,"});
    assert_shell(0, "sed -i 's/\"run\"/\"job\"/' a?.json b?.json");
    assert_shell(0, "joulemark report --before a?.json --after b?.json -o c.json");
    assert_contains(contents_of("c.json"), "the number of ranks goes from 2 to 4");
    assert_shell(0, "joulemark report --before a?.json --after a0.json b0.json -o c.json");
    assert_contains(contents_of("c.json"), "b0.json has another number of ranks");
}

TEST(an_unfinished_benchmark_is_inconclusive)
{
    shell_new_directory();
    assert_shell(0, "cp " JOULEMARK_SOURCE "/tests/saved/1/bench.json a.json; "
                    "sed 's/\"finished\": true/\"finished\": false/' a.json >b.json");
    assert_shell(1, "joulemark report a.json --fail-above 3%%");
    assert_shell(5, "joulemark report b.json --fail-above 3%%");
    assert_shell(5, "joulemark report a.json b.json --fail-above 50%% -o c.json");
    assert_said("unfinished");
}

TEST(two_runs_cannot_fail_a_benchmark)
{
    shell_new_directory();
    assert_shell(5,
                 "joulemark bench -r 2 --fail-above 3%% --metric time true 'sleep 0.3' -o c.json");
    assert_said("Give it more --runs.");
}

TEST(the_format_is_that_of_stdout_and_of_files_without_an_extension)
{
    shell_new_directory();
    write_runs('a', (struct side){9, 1, 100, .minutes = 1});
    assert_shell(5, GATE "a0.json a1.json --format markdown -o summary -o c.json");
    assert_contains(shell_output.out, "\n**Gate: ");
    assert_string_equal(contents_of("summary"), shell_output.out);
    assert_said("inconclusive");
    assert_shell(2, "joulemark report a0.json --format pdf");
}

RUN_TESTS(CASE(students_bound_errs_high_and_by_little),
          CASE(identical_code_fails_at_most_once_in_a_hundred),
          CASE(a_regression_is_caught_and_identical_code_passes),
          CASE(a_regression_in_a_few_runs_is_not_trimmed_away),
          CASE(two_single_runs_show_nothing_unless_the_noise_is_stated),
          CASE(several_runs_judge_the_whole_each_region_and_each_unit),
          CASE(unlike_runs_of_one_side_are_not_averaged_in_silence),
          CASE(the_number_of_ranks_is_told_of_among_several_runs),
          CASE(an_unfinished_benchmark_is_inconclusive), CASE(two_runs_cannot_fail_a_benchmark),
          CASE(the_format_is_that_of_stdout_and_of_files_without_an_extension))
