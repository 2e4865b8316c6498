/* `joulemark profile`: its figures on simulated time, and the command on real programs. */
#include "shell.h"

#include "cli/profile/cpu_time.h"
#include "cli/profile/function_rows.h"
#include "cli/profile/refusal.h"
#include "cli/profile/rings.h"
#include "result/functions.h"
#include "sim/sampled.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FUNCTIONS = 1003 };

static struct sim_function functions[MOST_FUNCTIONS];

static struct sim_sampled three_functions(double turn, size_t threads)
{
    functions[0] = (struct sim_function){190, .weight = 1};
    functions[1] = (struct sim_function){110, .weight = 1};
    functions[2] = (struct sim_function){45, .weight = 1};
    return (struct sim_sampled){functions, 3, threads, 1, turn, 6, 499, .seed = 1};
}

static struct jm_quantity share_of(const struct jm_result_row *row)
{
    assert_non_null(row);
    return jm_result_total_of(&world.result, row->energy, JM_SHARE);
}

static const struct jm_result_row *row_of_kind(enum jm_row_list list, enum jm_row_kind kind)
{
    for (size_t r = 0; r < world.result.rows[list].count; r++) {
        if (world.result.rows[list].at[r].kind == kind)
            return &world.result.rows[list].at[r];
    }
    return NULL;
}

static void assert_adds_up(enum jm_row_list list)
{
    for (size_t c = 0; c < world.result.channels.count; c++) {
        double joules = 0;
        for (size_t r = 0; r < world.result.rows[list].count; r++)
            joules += world.result.rows[list].at[r].energy[c].of[JM_SHARE].value;
        assert_within_percent(joules, world.result.channels.at[c].energy.value, 1e-4);
    }
}

static void assert_three_hold(double percent)
{
    for (size_t f = 0; f < 3; f++) {
        assert_holds(share_of(sim_sampled_row(f)), functions[f].joules[0] + functions[f].joules[1],
                     percent);
        assert_holds(sim_sampled_row(f)->seconds, functions[f].seconds, 10);
    }
    assert_adds_up(JM_FUNCTIONS);
    assert_adds_up(JM_PROCESSES);
}

TEST(functions_of_one_length_get_their_own_energy)
{
    struct sim_sampled program = three_functions(0.02, 1);
    sim_sampled_run(&program);
    assert_three_hold(5);
    assert_lacks(all_warnings(), "take turns");
}

TEST(threads_keep_their_own_power_and_divide_the_base)
{
    struct sim_sampled program = three_functions(0.02, 2);
    sim_sampled_run(&program);
    assert_three_hold(5);
}

TEST(turns_between_samples_widen_the_intervals_and_make_a_group)
{
    struct sim_sampled program = three_functions(0.0004, 1);
    sim_sampled_run(&program);
    assert_three_hold(250);
    assert_true(share_of(sim_sampled_row(0)).flags & JM_BELOW_RESOLUTION);
    assert_contains(all_warnings(), "take turns faster");
    assert_int_equal(world.result.rows[JM_FUNCTION_GROUPS].count, 1);
    assert_holds(share_of(world.result.rows[JM_FUNCTION_GROUPS].at),
                 functions[0].joules[0] + functions[1].joules[0] + functions[2].joules[0], 2);
}

TEST(a_function_that_is_known_well_makes_no_group_with_its_system_calls)
{
    struct sim_sampled program = three_functions(0.0004, 1);
    functions[1] = (struct sim_function){80, 0.01, .kind = SIM_SYSTEM_CALL};
    program.count = 2;
    sim_sampled_run(&program);
    assert_false(share_of(sim_sampled_row(0)).flags & JM_BELOW_RESOLUTION);
    assert_true(share_of(row_of_kind(JM_FUNCTIONS, JM_ROW_KERNEL)).flags & JM_BELOW_RESOLUTION);
    assert_int_equal(world.result.rows[JM_FUNCTION_GROUPS].count, 0);
}

TEST(work_is_charged_for_the_socket_that_it_ran_on)
{
    struct sim_sampled program = three_functions(0.02, 3);
    program.sockets = 2;
    sim_sampled_run(&program);
    for (size_t socket = 0; socket < 2; socket++)
        assert_holds(sim_sampled_row(0)->energy[socket].of[JM_SHARE], functions[0].joules[socket],
                     5);
    const struct jm_result_row *alone = &world.result.rows[JM_PROCESSES].at[1];
    assert_string_equal(alone->name, "thread1");
    assert_near(alone->energy[0].of[JM_SHARE].value, 0, 0);
    assert_holds(alone->energy[1].of[JM_SHARE], program.thread_joules[1], 2);
}

TEST(kernel_time_and_idle_time_have_rows)
{
    struct sim_sampled program = three_functions(0.02, 1);
    functions[program.count++] = (struct sim_function){80, 1, .kind = SIM_SYSTEM_CALL};
    functions[program.count++] = (struct sim_function){0, 1, .kind = SIM_SLEEP};
    sim_sampled_run(&program);
    assert_three_hold(6);
    assert_holds(row_of_kind(JM_FUNCTIONS, JM_ROW_KERNEL)->seconds, functions[3].seconds, 5);
    assert_holds(share_of(row_of_kind(JM_FUNCTIONS, JM_ROW_KERNEL)), functions[3].joules[0], 6);
    double slept = program.seconds;
    for (size_t f = 0; f < 4; f++)
        slept -= functions[f].seconds;
    assert_near(row_of_kind(JM_FUNCTIONS, JM_ROW_IDLE)->seconds.value, slept, 1e-6);
    assert_within_percent(share_of(row_of_kind(JM_FUNCTIONS, JM_ROW_IDLE)).value,
                          SIM_SAMPLED_BASE_WATTS * slept, 3);
}

TEST(a_program_that_switches_very_often_keeps_its_energy)
{
    struct sim_sampled program = three_functions(0.00002, 1);
    functions[1].kind = functions[2].kind = SIM_SLEEP;
    program.seconds = 1;
    sim_sampled_run(&program);
    assert_holds(share_of(sim_sampled_row(0)), functions[0].joules[0], 15);
    assert_near(sim_sampled_row(0)->seconds.value, functions[0].seconds, 0.004);
}

TEST(rare_functions_share_a_power_and_their_intervals_hold)
{
    struct sim_sampled program = three_functions(0.005, 1);
    double sampled = 0, held = 0;
    for (uint64_t random = 1; program.count < MOST_FUNCTIONS;)
        functions[program.count++] =
            (struct sim_function){70 + 90 * sim_uniform(&random), .weight = 0.001};
    sim_sampled_run(&program);
    assert_three_hold(30);
    for (size_t f = 3; f < program.count; f++) {
        if (!sim_sampled_row(f))
            continue;
        struct jm_quantity energy = share_of(sim_sampled_row(f));
        sampled++;
        held += fabs(energy.value - functions[f].joules[0]) <= energy.uncertainty;
    }
    assert_true(sampled > 100 && held > 0.9 * sampled);
}

TEST(lost_samples_are_counted_and_flagged)
{
    struct sim_sampled program = three_functions(0.02, 1);
    program.lost_from = 2;
    program.lost_until = 2.3;
    sim_sampled_run(&program);
    assert_near(row_of_kind(JM_FUNCTIONS, JM_ROW_LOST)->seconds.value, 0.3, 0.005);
    assert_near((double)world.result.sampling.lost_samples, 150, 3);
    assert_true(share_of(sim_sampled_row(0)).flags & JM_GAP);
    assert_contains(all_warnings(), "samples were lost");
    assert_adds_up(JM_FUNCTIONS);
}

static uint32_t function_in(struct cli_symbols *symbols, uint64_t start, const char *path)
{
    uint32_t function;
    assert_ok(cli_symbols_map(symbols, 1, &(struct cli_mapping){start, 4096, .path = path}));
    assert_ok(cli_symbols_find(symbols, 1, start, &function));
    return function;
}

/* f0 calls f1, which calls itself and then f2. It also calls f2 directly. */
TEST(inclusive_figures_count_a_recursive_call_once)
{
    struct cli_symbols *symbols;
    struct cli_stacks stacks = {0};
    struct sim_zone *zone = sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 40);
    world_start();
    assert_ok(cli_symbols_new(&symbols));
    assert_ok(cli_stacks_open(&stacks, &world.session, world.profile->begin, 0));
    uint32_t f0 = function_in(symbols, 4096, "/nonexistent/f0");
    uint32_t f1 = function_in(symbols, 8192, "/nonexistent/f1");
    uint32_t f2 = function_in(symbols, 12288, "/nonexistent/f2");
    const struct cli_stack turns[] = {
        {{f1, f1, f0}, 3, false}, {{f2, f1, f1, f0}, 4, false}, {{f2, f0}, 2, false}};
    struct cli_cpu_time cpu = {&stacks, .period = 0.002};
    for (int sample = 0; sample < 1500; sample++) {
        int turn = sample / 50 % 3;
        double begin = world.machine->now;
        world_work(NULL, 0.002, &zone->trace, turn == 0 ? 60 : 150);
        assert_ok(cli_cpu_time_run(&cpu, (struct cli_stretch){begin, world.machine->now}));
        assert_ok(cli_cpu_time_sample(&cpu, world.machine->now,
                                      (uint32_t)cli_stacks_add(&stacks, &turns[turn])));
    }
    assert_ok(cli_cpu_time_flush(&cpu, INFINITY));
    world_collect();
    assert_ok(cli_add_function_rows(&stacks, symbols, (struct cli_sampling){500, true}, 0,
                                    &world.result));
    assert_holds(sim_sampled_row(0)->energy[0].of[JM_INCLUSIVE], 360, 2);
    assert_holds(sim_sampled_row(1)->inclusive_seconds, 2, 2);
    assert_holds(sim_sampled_row(1)->energy[0].of[JM_INCLUSIVE], 210, 15);
    assert_holds(share_of(sim_sampled_row(1)), 60, 5);
    double joules = 0;
    for (size_t f = 0; f < world.result.frames.count; f++)
        joules += world.result.frames.at[f].joules;
    assert_within_percent(joules, 360, 1);
    cli_cpu_time_free(&cpu);
    cli_stacks_close(&stacks);
    cli_symbols_free(symbols);
}

TEST(a_record_is_never_read_beyond_its_size)
{
    const uint32_t types[] = {PERF_RECORD_SAMPLE, PERF_RECORD_MMAP2, PERF_RECORD_COMM,
                              PERF_RECORD_FORK};
    for (size_t words = 1; words < 40; words++) {
        struct perf_event_header *header = malloc(8 * words);
        for (size_t t = 0; t < JM_COUNT_OF(types); t++) {
            memset(header, 'x', 8 * words);
            *header = (struct perf_event_header){types[t], PERF_RECORD_MISC_COMM_EXEC,
                                                 (uint16_t)(8 * words)};
            if (words > 4 && types[t] == PERF_RECORD_SAMPLE)
                ((uint64_t *)header)[4] = PERF_SAMPLE_REGS_ABI_64;
            struct cli_record record = cli_record_parse(header, true);
            assert_null(record.sample.stack);
            assert_true(record.kind != CLI_RECORD_MAP && record.kind != CLI_RECORD_EXEC);
        }
        free(header);
    }
}

static void assert_remedy(struct cli_refusal refusal, const char *remedy)
{
    char *text = cli_refusal_explain(refusal);
    assert_contains(text, remedy);
    free(text);
}

TEST(each_refusal_has_its_own_remedy)
{
    assert_remedy((struct cli_refusal){EPERM, 2, true, false}, "--cap-add PERFMON");
    assert_remedy((struct cli_refusal){EACCES, 4, true, false}, "perf_event_paranoid=2");
    assert_remedy((struct cli_refusal){EACCES, 2, false, true}, "the user who owns it");
    assert_remedy((struct cli_refusal){ENOBUFS, 2, false, false}, "ulimit -l");
    assert_remedy((struct cli_refusal){ENOSYS, 2, false, false}, "CONFIG_PERF_EVENTS");
}

/* On this thread and the CPU that it is on. */
static struct cli_rings *open_rings(struct cli_sampling sampling)
{
    struct cli_rings *rings;
    int cpu = sched_getcpu();
    pid_t self = getpid();
    int status = cli_rings_open(&rings, sampling, &(jm_cpus){&cpu, 1, 1}, &self, 1, false);
    if (status != 0) {
        print_message("perf_event_open is refused here: %s\n", strerror(-status));
        skip();
    }
    return rings;
}

static void needs_perf(void)
{
    cli_rings_close(open_rings((struct cli_sampling){499, false}));
    shell_new_directory();
}

static json_t *row_named(const char *list, const char *name)
{
    for (size_t i = 0; i < json_array_size(json_at(list)); i++) {
        json_t *row = json_array_get(json_at(list), i);
        if (strcmp(json_string_value(json_object_get(row, "name")), name) == 0)
            return row;
    }
    return NULL;
}

static double value_of(const json_t *row, const char *key)
{
    assert_non_null(row);
    return json_number_value(json_object_get(json_object_get(row, key), "value"));
}

TEST(threads_children_execs_and_libraries_are_followed)
{
    needs_perf();
    /* A sanitizer's check for leaks would be one more process of that name. */
    assert_shell(3, "joulemark-sim --sockets 1 -- joulemark profile -o p.json -- "
                    "sh -c 'ASAN_OPTIONS=detect_leaks=0 turns 0.1; exit 3'");
    assert_contains(shell_output.err, "marked");
    load_json("p.json");
    const char *const names[] = {"in_main", "in_thread", "in_child", "loaded_sum"};
    for (size_t i = 0; i < JM_COUNT_OF(names); i++) {
        json_t *row = row_named("functions", names[i]);
        assert_true(value_of(row, "seconds") > 0);
        assert_true(value_of(json_object_get(row, "energy"), "cpu:0") > 0);
    }
    assert_int_equal(
        json_integer_value(json_object_get(row_named("processes", "turns"), "processes")), 2);
}

TEST(cpu_time_beyond_the_programs_own_total_is_explained)
{
    needs_perf();
    assert_shell(0, "mkfifo ended; joulemark profile --channels none -o p.json -- "
                    "sh -c '( { turns 0.1; echo >ended; } & ); read word <ended'");
    load_json("p.json");
    assert_true(value_of(row_named("processes", "turns"), "cpu_seconds") >
                number_at("cpu_seconds/value"));
    assert_contains(contents_of("p.json"), "more CPU time than Linux gives");
}

TEST(without_a_sensor_there_is_a_time_profile)
{
    needs_perf();
    assert_shell(
        0, "joulemark profile --channels none --by functions --no-stacks -o p.json -- turns 0.05");
    load_json("p.json");
    assert_true(value_of(row_named("functions", "in_main"), "seconds") > 0);
    assert_lacks(contents_of("p.json"), "\"processes\"");
}

/* Once the report has been written at an interval, joulemark is sampling. */
TEST(a_running_process_is_followed_until_a_signal_or_its_end)
{
    needs_perf();
    assert_shell(0, "mkfifo go; sh -c 'read word <go; exec turns 0.05 2>&-' & program=$!; "
                    "joulemark profile --every 20ms -o end.json -p $program & first=$!; "
                    "joulemark profile --every 20ms -o cut.json -p $program & second=$!; "
                    "until [ -e end.json -a -e cut.json ]; do sleep 0.01; done; "
                    "kill -INT $second; wait $second || exit; echo >go; wait $first");
    load_json("end.json");
    assert_true(value_of(row_named("functions", "in_thread"), "seconds") > 0);
    load_json("cut.json");
    assert_true(json_is_true(json_at("finished")));
    assert_lacks(contents_of("cut.json"), "in_thread");
}

TEST(where_perf_is_refused_there_are_regions_processes_and_a_remedy)
{
    shell_new_directory();
    if (shell("without_perf true") == 77) {
        print_message("%s", shell_output.err);
        skip();
    }
    assert_shell(3, "joulemark-sim --sockets 1 -- without_perf joulemark profile -o p.json -- "
                    "sh -c 'turns 0.1; exit 3'");
    assert_contains(shell_output.err, "marked");
    assert_contains(contents_of("p.json"), "--cap-add PERFMON");
    load_json("p.json");
    assert_lacks(contents_of("p.json"), "in_main");
    assert_true(value_of(row_named("processes", "turns"), "cpu_seconds") > 0);
    double seconds = 0;
    for (size_t i = 0; i + 1 < json_array_size(json_at("processes")); i++)
        seconds += value_of(json_array_get(json_at("processes"), i), "cpu_seconds");
    assert_within_percent(seconds, number_at("cpu_seconds/value"), 10);
}

TEST(bad_usage_has_the_statuses_of_run)
{
    shell_new_directory();
    assert_shell(125, "joulemark profile");
    assert_shell(125, "joulemark profile --by function -- true");
    assert_shell(125, "joulemark profile --rate 0 -- true");
    assert_shell(125, "joulemark profile -p $$ -- true");
    assert_shell(125, "joulemark profile -p 2147483647");
    assert_contains(shell_output.err, "no running process");
    assert_shell(127, "joulemark profile -- ./absent");
}

RUN_TESTS(CASE(functions_of_one_length_get_their_own_energy),
          CASE(threads_keep_their_own_power_and_divide_the_base),
          CASE(turns_between_samples_widen_the_intervals_and_make_a_group),
          CASE(a_function_that_is_known_well_makes_no_group_with_its_system_calls),
          CASE(work_is_charged_for_the_socket_that_it_ran_on),
          CASE(kernel_time_and_idle_time_have_rows),
          CASE(a_program_that_switches_very_often_keeps_its_energy),
          CASE(rare_functions_share_a_power_and_their_intervals_hold),
          CASE(lost_samples_are_counted_and_flagged),
          CASE(inclusive_figures_count_a_recursive_call_once),
          CASE(a_record_is_never_read_beyond_its_size), CASE(each_refusal_has_its_own_remedy),
          CASE(threads_children_execs_and_libraries_are_followed),
          CASE(cpu_time_beyond_the_programs_own_total_is_explained),
          CASE(without_a_sensor_there_is_a_time_profile),
          CASE(a_running_process_is_followed_until_a_signal_or_its_end),
          CASE(where_perf_is_refused_there_are_regions_processes_and_a_remedy),
          CASE(bad_usage_has_the_statuses_of_run))
