/* Where outputs go, what they are called, and what a name cannot do to them. */
#include "shell.h"

#include "base/file.h"
#include "base/utf8.h"
#include "cli/watch/rows.h"
#include "report/report.h"
#include "sim/results.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIMULATED "joulemark-sim --sockets 1 -- "
#define SAVED "'" JOULEMARK_SOURCE "/tests/saved/1/run.json'"

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* `command` writes to out.json or out.csv, between two lines of a redirected stdout. */
static void check_between_lines(const char *command, const char *part)
{
    assert_shell(0, "{ echo before && %s && echo after; } >log; test -L out.json", command);
    const char *log = contents_of("log");
    assert_true(jm_starts_with(log, "before\n") && jm_ends_with_any_case(log, "\nafter\n"));
    assert_int_equal(occurrences(log, part), 1);
}

TEST(a_link_to_stdout_adds_to_what_is_redirected_there)
{
    shell_new_directory();
    assert_shell(0, "ln -s /dev/stdout first && ln -s first out.json && ln -s /dev/fd/1 out.csv && "
                    "ln -s /proc/self/fd/1 out.readings.csv && ln -s first out.prom");
    check_between_lines("joulemark run -q -o out.json -- true", "\"schema\"");
    check_between_lines("JOULEMARK_OUTPUT=out.json guest tree", "\"schema\"");
    check_between_lines("joulemark report " SAVED " -o out.json", "\"schema\"");
    assert_lacks(contents_of("log"), "±");
    check_between_lines("joulemark report " SAVED " -o log", "time%");
    check_between_lines(SIMULATED "joulemark watch -i 20ms -n 3 -o out.csv", "time");
    check_between_lines(SIMULATED "joulemark watch -i 20ms -n 3 -o out.prom",
                        "# TYPE joulemark_energy");
    check_between_lines(SIMULATED "joulemark run -q --series out -- true", "channel,seconds");
    check_between_lines("JOULEMARK_SERIES=out " SIMULATED "guest tree", "channel,seconds");
}

TEST(a_dangling_link_is_followed)
{
    shell_new_directory();
    assert_shell(
        0, "mkdir links files && ln -s ../files/r links/r.json && ln -s ../files/g links/g.json"
           " && ln -s ../files/w links/w.prom && joulemark run -q -o links/r.json -- true"
           " && JOULEMARK_OUTPUT=links/g.json guest tree && " SIMULATED
           "joulemark watch -q -i 20ms -n 2 -o links/w.prom && find links -type l | wc -l");
    assert_string_equal(shell_output.out, "3\n");
    load_json("files/r");
    load_json("files/g");
    assert_contains(contents_of("files/w"), "joulemark_energy_joules_total{");
    assert_shell(125, "ln -s nowhere/r lost.json; joulemark run -o lost.json -- touch ran");
    assert_contains(shell_output.err, "nowhere");
    assert_shell(125, "ln -s loop.json loop.json; joulemark run -o loop.json -- touch ran");
    assert_shell(1, "test -e ran");
}

TEST(a_fifo_without_a_reader_is_given_up)
{
    shell_new_directory();
    assert_shell(0, "mkfifo f.json f.csv f.readings.csv; t='timeout -s KILL 60'\n"
                    "($t joulemark run -q -o f.json -- true; echo $? >1) 2>1.err &\n"
                    "(JOULEMARK_OUTPUT=f.json $t guest tree; echo $? >2) 2>2.err &\n"
                    "($t " SIMULATED "joulemark watch -n 1 -o f.csv; echo $? >3) 2>3.err &\n"
                    "($t " SIMULATED "joulemark run --series f -- true; echo $? >4) 2>4.err &\n"
                    "wait; cat 1 2 3 4; tr -s '\\n ' ' ' <2.err | cat 1.err - 3.err 4.err >&2");
    assert_string_equal(shell_output.out, "125\n0\n2\n125\n");
    assert_int_equal(occurrences(shell_output.err, "FIFO that has no reader"), 4);

    assert_shell(0, "cat f.json >got.json & joulemark run -q -o f.json -- true && wait");
    load_json("got.json");
}

TEST(a_reader_that_stops_reading_is_given_up)
{
    enum { MORE_THAN_A_PIPE_HOLDS = 1 << 22 };
    shell_new_directory();
    assert_int_equal(mkfifo(here("fifo"), 0600), 0);
    int reader = open(here("fifo"), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char *bytes = calloc(MORE_THAN_A_PIPE_HOLDS, 1);
    int status = jm_file_replace(here("fifo"), bytes, MORE_THAN_A_PIPE_HOLDS);
    free(bytes);
    close(reader);
    assert_fails(status, EAGAIN, "stopped reading");
}

TEST(a_dash_is_stdout)
{
    static const struct {
        const char *command, *part;
    } cases[] = {
        {"joulemark run -o - -- true", "peak memory"},
        {"joulemark report " SAVED " -o -", "time%"},
        {"joulemark bench -r 2 -o - true", "runs"},
        {"printf 'time,power [W]\\n0,5\\n1,6\\n2,5\\n' | joulemark analyze - -o -", "power  flags"},
        {SIMULATED "joulemark sensors --record -", "joulemark\t"},
        {SIMULATED "joulemark watch -i 20ms -n 2 -o -", "total W"},
        {SIMULATED "joulemark watch -q -i 20ms -o - -- true", "total W"},
        {SIMULATED "joulemark watch -i 20ms -n 2 --format csv -o -", "cpu:0 W"},
        {"JOULEMARK_OUTPUT=- guest tree", "time%"}};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(0, "%s && test ! -e ./-", cases[i].command);
        if (occurrences(shell_output.out, cases[i].part) != 1)
            fail_msg("%s printed:\n%s", cases[i].command, shell_output.out);
    }
    assert_shell(0, "mkfifo gone; { cat gone; joulemark report " SAVED
                    " -o -; echo $? >&2; } | { exec <&-; : >gone; }");
    assert_string_equal(shell_output.err, "0\n");
}

TEST(a_stream_of_metrics_describes_them_once)
{
    shell_new_directory();
    assert_shell(0, SIMULATED "joulemark watch -i 20ms -n 3 --format prom");
    assert_int_equal(occurrences(shell_output.out, "# HELP"), 2);
    assert_int_equal(occurrences(shell_output.out, "# TYPE"), 2);
    assert_int_equal(occurrences(shell_output.out, "joulemark_power_watts{channel=\"cpu:0\""), 3);
}

TEST(the_innermost_launcher_gives_the_rank)
{
#define TORCH(rank, size) "RANK=" #rank " LOCAL_RANK=1 LOCAL_WORLD_SIZE=4 WORLD_SIZE=" #size " "
    static const struct {
        const char *outer, *inner, *file;
    } cases[] = {
        {"PMIX_RANK=1 SLURM_PROCID=1 SLURM_NTASKS=2", TORCH(5, 8), "5.txt\n"},
        {"", "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 " TORCH(6, 8), "6.txt\n"},
        /* Each of three nodes has a torchrun of its own. */
        {"SLURM_PROCID=2 SLURM_NTASKS=3", TORCH(1, 4), "9.txt\n"},
        {"SLURM_PROCID=1 SLURM_NTASKS=4 SLURM_STEP_TASKS_PER_NODE=4", TORCH(1, 4), "1.txt\n"},
        {TORCH(1, 4), "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4", "3.txt\n"},
        {"RANK=0", "PMI_RANK=2", "2.txt\n"},
        {"SLURM_PROCID=0", "OMPI_COMM_WORLD_RANK=7", "7.txt\n"}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        shell_new_directory();
        assert_shell(0, "JOULEMARK_OUTPUT=%%r.txt %s sh -c '%s guest tree; ls *.txt'",
                     cases[i].outer, cases[i].inner);
        assert_string_equal(shell_output.out, cases[i].file);
    }
}

/* ESC, CSI, the right-to-left override and isolate, the Arabic letter mark, and a return. */
static const uint32_t controls[] = {0x1B, 0x9B, 0x202E, 0x2067, 0x061C, '\r'};

TEST(no_view_passes_a_control_character_on)
{
    static const char *const files[] = {"r.txt",  "r.md",         "r.csv",
                                        "r.html", "r.trace.json", "r.json"};
    struct jm_text text_of_name = {0};
    char name[32];
    jm_text_add(&text_of_name, "a");
    for (size_t i = 0; i < JM_COUNT_OF(controls); i++)
        jm_utf8_add(&text_of_name, controls[i]);
    jm_format_into(name, sizeof name, "%s", jm_text_string(&text_of_name));
    jm_text_free(&text_of_name);
    shell_new_directory();
    sim_result_invent(&world.result, 2);
    int region = jm_result_region(&world.result, JM_TOP_LEVEL, name);
    assert_true(region >= 0);
    world.result.regions.at[region].seconds = 1;
    assert_ok(jm_strings_add(&world.result.subject, strdup(name)));
    assert_ok(jm_result_set(&world.result.channels.at[0].name, name));
    for (size_t f = 0; f < JM_COUNT_OF(files); f++) {
        assert_ok(jm_report_write(&world.result, here(files[f]), &(struct jm_report_options){0}));
        const char *text = contents_of(files[f]);
        for (const char *at = text; *at;) {
            uint32_t character = jm_utf8_next(&at);
            for (size_t i = 0; i < JM_COUNT_OF(controls); i++)
                assert_int_not_equal(character, controls[i]);
        }
        assert_contains(text, "\\u202e");
        /* A script or a viewer would turn JSON's own escapes back into the characters. */
        assert_int_equal(strstr(text, "a\\u001b") != NULL, strcmp(files[f], "r.json") == 0);
    }
    load_json("r.json");
    assert_string_equal(string_at("command/1"), name);

    struct jm_text metrics = {0};
    struct jm_row_cell *cells = calloc(world.result.channels.count, sizeof *cells);
    jm_row_format_named("prom")->write(&(struct jm_row){.about = &world.result, .cells = cells},
                                       (struct jm_row_style){0}, &metrics);
    free(cells);
    assert_contains(metrics.bytes, "channel=\"a\\\\x1b\\\\x9b\\\\u202e");
    jm_text_free(&metrics);

    assert_fails(jm_report_check(sim_path("/nowhere", "%s.x", name)), EINVAL, "\\u202e");
    assert_shell(2, "joulemark report '%s'", name);
    assert_contains(shell_output.err, "a\\x1b\\x9b\\u202e\\u2067\\u061c\\x0d");
}

RUN_TESTS(CASE(a_link_to_stdout_adds_to_what_is_redirected_there),
          CASE(a_dangling_link_is_followed), CASE(a_fifo_without_a_reader_is_given_up),
          CASE(a_reader_that_stops_reading_is_given_up), CASE(a_dash_is_stdout),
          CASE(a_stream_of_metrics_describes_them_once),
          CASE(the_innermost_launcher_gives_the_rank), CASE(no_view_passes_a_control_character_on))
