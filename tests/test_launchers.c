/* `run` as the ranks of a job. Shell loops stand in for the launchers, with their variables. */
#include "shell.h"

#include <string.h>

#define NODE "joulemark-sim --sockets 1 -- "
enum { NODE_WATTS = 48 };

static const char *const OPEN_MPI =
    "OMPI_COMM_WORLD_RANK=$r OMPI_COMM_WORLD_SIZE=3 PMIX_NAMESPACE=7";
static const char *const MPICH = "PMI_RANK=$r PMI_SIZE=3";
static const char *const SLURM =
    "SLURM_PROCID=$r SLURM_STEP_NUM_TASKS=3 SLURM_JOB_ID=5 SLURM_STEP_ID=0";
static const char *const TORCHRUN =
    "RANK=$r LOCAL_RANK=$r WORLD_SIZE=3 LOCAL_WORLD_SIZE=3 TORCHELASTIC_RUN_ID=none";

/* A rank's program ends once that many have begun, so that they overlap on any machine. */
static void prepare(void)
{
    shell_new_directory();
    sim_write(here("meet"), "%s",
              "touch came.$r\n"
              "until [ $(ls came.* | wc -l) -ge $1 ]; do sleep 0.02; done\n"
              "sleep ${2:-0}\n");
}

static int launch(const char *variables, const char *ranks, const char *script)
{
    sim_write(here("rank.sh"), "%s\n", script);
    return shell("rm -f came.*; " NODE
                 "sh -c 'for r in %s; do env r=$r %s sh rank.sh & done; wait'",
                 ranks, variables);
}

static int count_tables(void)
{
    int count = 0;
    for (const char *at = shell_output.err; (at = strstr(at, "mean power")); at++)
        count++;
    return count;
}

static void assert_missing(const char *expected)
{
    char *text = json_dumps(json_at("missing_ranks"), JSON_COMPACT);
    assert_string_equal(text, expected);
    free(text);
}

static void assert_nothing_left(void)
{
    assert_shell(0, "! ls -A | grep -e ranks -e tmp");
}

TEST(each_launcher_gives_one_report_with_the_node_once)
{
    const char *const launchers[] = {OPEN_MPI, MPICH, SLURM, TORCHRUN};
    for (size_t i = 0; i < JM_COUNT_OF(launchers); i++) {
        prepare();
        assert_ok(launch(launchers[i], "0 1 2",
                         "exec joulemark run -o job.json -o job.html -- sh meet 3 0.3"));
        assert_int_equal(count_tables(), 1);
        load_json("job.json");
        assert_string_equal(string_at("kind"), "job");
        assert_true(number_at("ranks") == 3 && json_is_true(json_at("finished")));
        assert_missing("[]");
        /* The simulator's files trail on a busy machine. Twice the truth would still be far off. */
        assert_within_percent(number_at("energy/total/value"),
                              NODE_WATTS * number_at("seconds/value"), 25);
        assert_contains(contents_of("job.html"), "\"kind\": \"power\"");
        assert_nothing_left();
    }
}

TEST(without_an_output_the_table_is_printed_once)
{
    prepare();
    assert_ok(launch(MPICH, "0 1 2", "JOULEMARK_NODE=n$r exec joulemark run -- sh meet 3"));
    assert_int_equal(count_tables(), 1);
    assert_contains(shell_output.err, "n2/cpu:0");
    assert_ok(launch(TORCHRUN, "0 1 2", "TMPDIR=$PWD exec joulemark run -- sh meet 3"));
    assert_int_equal(count_tables(), 1);
    assert_nothing_left();
}

TEST(what_is_no_rank_runs_as_ever)
{
    static const char *const places[] = {
        "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_JOB_ID=5",
        "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_ID=4294967290",
        "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8 SLURM_STEP_ID=0 SLURM_PTY_PORT=1",
        "RANK=0 WORLD_SIZE=8", "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1"};
    for (size_t i = 0; i < JM_COUNT_OF(places); i++) {
        prepare();
        assert_shell(0, "%s joulemark run -o out%%r.json -o out.json -- true", places[i]);
        assert_lacks(shell_output.err, "rank");
        load_json("out.json");
        assert_string_equal(string_at("kind"), "run");
        load_json("out0.json");
        assert_nothing_left();
    }
    /* Nor is a run inside a rank's. */
    assert_ok(launch(SLURM, "0 1 2",
                     "joulemark run -qo job.json -- joulemark run -qo inner$r.json -- sh meet 3"));
    load_json("inner1.json");
    assert_string_equal(string_at("kind"), "run");
    assert_nothing_left();
}

TEST(a_rank_that_fails_or_is_killed_is_named)
{
    prepare();
    assert_ok(launch(SLURM, "0 1 2",
                     "joulemark run -o job.json -- sh -c 'sh meet 3; case $r in\n"
                     "1) kill -9 $PPID;;\n"
                     "0) exit 7;;\n"
                     "2) until [ -e status.1 ]; do sleep 0.02; done;; esac'\n"
                     "echo $? >status.$r"));
    assert_int_equal(count_tables(), 1);
    assert_contains(shell_output.err, "rank 1 of 3 is missing");
    assert_contains(shell_output.err, "rank 0 of 3 failed");
    assert_string_equal(contents_of("status.0"), "7\n");
    assert_string_equal(contents_of("status.2"), "0\n");
    load_json("job.json");
    assert_missing("[1]");
    assert_int_equal(number_at("exit_status"), 7);
    assert_string_equal(string_at("energy/total/flags/0"), "partial");
    assert_shell(0, "joulemark report --merge job.json.ranks/*/*.json");
    assert_contains(shell_output.out, "rank 1 of 3 is missing");
}

/* Its launcher stops the others only once it has exited. */
TEST(a_rank_does_not_wait_for_the_others_programs)
{
    prepare();
    assert_ok(
        launch(OPEN_MPI, "0 1 2",
               "joulemark run -o job.json -- sh -c 'sh meet 3; [ $r = 1 ] && exit 3\n"
               "timeout 60 sh -c \"until [ -e early.json ]; do sleep 0.02; done\"; exit 143'\n"
               "[ $r = 1 ] && cp job.json early.json"));
    assert_int_equal(count_tables(), 1);
    load_json("early.json");
    assert_missing("[0,2]");
    assert_true(json_is_false(json_at("finished")));
    load_json("job.json");
    assert_missing("[]");
    assert_contains(contents_of("job.json"), "ranks 0-2 of 3 failed. Rank 1 was the first");
    assert_int_equal(number_at("exit_status"), 3);
    assert_nothing_left();
}

/* MPICH gives both jobs one id, and the rank that the first lacked comes first in the second. */
TEST(files_of_an_earlier_job_are_not_taken)
{
    prepare();
    assert_ok(launch(MPICH, "0 1",
                     "joulemark run --tag job=old -o job.json -- sh -c 'sh meet 2; false'"));
    load_json("job.json");
    assert_missing("[2]");
    assert_shell(0, "touch -d '1 minute ago' job.json.ranks/*");
    assert_ok(launch(MPICH, "2 1 0",
                     "[ $r = 2 ] || until [ -e came.2 ]; do sleep 0.02; done\n"
                     "joulemark run -o job.json -- sh meet 3"));
    assert_int_equal(count_tables(), 1);
    load_json("job.json");
    assert_missing("[]");
    assert_int_equal(number_at("exit_status"), 0);
    assert_lacks(contents_of("job.json"), "\"old\"");
}

TEST(a_script_may_measure_twice_or_only_one_rank)
{
    prepare();
    assert_ok(launch(OPEN_MPI, "0 1 2",
                     "joulemark run -o job.json -- sh meet 3 0.$r\n"
                     "joulemark run -o job.json -- sh -c 'r=again$r sh meet 6'"));
    assert_int_equal(count_tables(), 2);
    assert_lacks(shell_output.err, "missing");
    assert_nothing_left();
    assert_ok(launch(OPEN_MPI, "1", "joulemark run -o one.json -- false"));
    assert_contains(shell_output.err, "this is only rank 1 of 3");
    load_json("one.json");
    assert_string_equal(string_at("kind"), "run");
    /* They were only late. */
    assert_ok(launch(OPEN_MPI, "0 2", "joulemark run -o one.json -- sh meet 2"));
    load_json("one.json");
    assert_missing("[]");
    assert_nothing_left();
}

TEST(separate_files_merge_afterwards)
{
    prepare();
    assert_ok(
        launch(TORCHRUN, "0 1 2",
               "joulemark run -qo r%r.json -o p%p.txt -o job.json --series s -- sh meet 3 0.2"));
    assert_shell(0, "[ $(ls p*.txt | wc -l) = 3 ] && ls s.2.*.csv");
    load_json("job.json");
    double joules = number_at("energy/total/value");
    assert_shell(0, "joulemark report --merge r2.json r0.json r1.json -o merged.json");
    load_json("merged.json");
    assert_within_percent(number_at("energy/total/value"), joules, 0.01);
    assert_shell(0, "joulemark report r0.json merged.json");
    assert_contains(shell_output.out, "the number of ranks goes from 1 to 3");
    assert_shell(0,
                 "joulemark report --merge r1.json -o merged.json && joulemark report merged.json "
                 "-qo again.json");
    assert_contains(shell_output.out, "ranks 0, 2 of 3 are missing");
    load_json("again.json");
    assert_missing("[0,2]");

    assert_ok(launch(MPICH, "0 1", "JOULEMARK_OUTPUT=library%r.json guest tree"));
    assert_shell(0, "joulemark report --merge library*.json; joulemark run -qo plain.json true");
    assert_contains(shell_output.out, "rank 2 of 3 is missing");
    static const char *const refused[][2] = {{"r0.json r0.json", "both of rank 0"},
                                             {"r0.json library1.json", "different jobs"},
                                             {"r0.json plain.json", "not the result of a rank"},
                                             {"job.json", "a whole job already"},
                                             {"r0.json r1.json -o r1.json", "one of the inputs"},
                                             {"", "nothing to merge"}};
    for (size_t i = 0; i < JM_COUNT_OF(refused); i++) {
        assert_shell(2, "joulemark report --merge %s", refused[i][0]);
        assert_contains(shell_output.err, refused[i][1]);
    }
}

TEST(a_meeting_place_that_cannot_be_used_is_found_before_the_program_runs)
{
    prepare();
    assert_shell(125, "touch job.json.ranks; r=1; env %s joulemark run -o job.json -- touch ran",
                 SLURM);
    assert_contains(shell_output.err, "job.json.ranks: it is not a folder");
    assert_shell(127, "rm job.json.ranks; r=1; env %s joulemark run -o job.json -- ./ran", SLURM);
    assert_nothing_left();
}

TEST(interim_reports_are_of_the_whole_job)
{
    prepare();
    assert_ok(launch(SLURM, "0 1 2",
                     "joulemark run -q --every 0.1 -o job.json -- timeout 60 sh -c 'until [ -e "
                     "seen.json ]; do sleep 0.02; cp job.json $r.seen && grep -q "
                     "\"missing_ranks.: ..,\" $r.seen && mv $r.seen seen.json; done' 2>/dev/null"));
    load_json("seen.json");
    assert_true(number_at("ranks") == 3 && json_is_false(json_at("finished")));
    load_json("job.json");
    assert_true(json_is_true(json_at("finished")));
    assert_nothing_left();
}

RUN_TESTS(CASE(each_launcher_gives_one_report_with_the_node_once),
          CASE(without_an_output_the_table_is_printed_once), CASE(what_is_no_rank_runs_as_ever),
          CASE(a_rank_that_fails_or_is_killed_is_named),
          CASE(a_rank_does_not_wait_for_the_others_programs),
          CASE(files_of_an_earlier_job_are_not_taken),
          CASE(a_script_may_measure_twice_or_only_one_rank), CASE(separate_files_merge_afterwards),
          CASE(a_meeting_place_that_cannot_be_used_is_found_before_the_program_runs),
          CASE(interim_reports_are_of_the_whole_job))
