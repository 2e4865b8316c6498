/* Live monitoring: its figures on simulated time, and then the command. */
#include "shell.h"

#include "cli/watch/monitor.h"
#include "cli/watch/rows.h"

#include <malloc.h>
#include <string.h>

static struct jm_monitor *monitor;

static void stop(void)
{
    jm_monitor_free(monitor);
    monitor = NULL;
}

static void start(double interval)
{
    world_start();
    jm_profile_free(world.profile);
    world.profile = NULL;
    assert_ok(jm_session_describe(&world.session, &world.result));
    assert_ok(jm_monitor_new(&monitor, &world.session, &world.result, interval));
}

static const struct jm_row *next_row(void)
{
    world_pass(fmax(0, jm_monitor_due(monitor) - world.machine->now));
    return jm_monitor_next(monitor);
}

static struct sim_gpu *add_busy_gpu(const char *card, double watts)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world.machine, card);
    sim_machine_draw(world.machine, &gpu->trace, watts);
    return gpu;
}

TEST(every_row_of_a_steady_load_is_within_three_percent)
{
    static const double intervals[] = {0.01, 0.037, 0.1, 0.15, 0.25, 1};
    static const char *const cards[] = {"h100", "a100", "rtx4090", "v100", "k20"};
    for (size_t i = 0; i < JM_COUNT_OF(intervals); i++) {
        sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 180);
        for (size_t c = 0; c < JM_COUNT_OF(cards); c++)
            add_busy_gpu(cards[c], 180);
        world_pass(6);
        start(intervals[i]);
        for (int count = 1; count * intervals[i] < 6; count++) {
            const struct jm_row *row = next_row();
            assert_near(row->time, count * intervals[i], 1e-6);
            for (size_t c = 0; c <= JM_COUNT_OF(cards); c++) {
                assert_within_percent(row->cells[c].watts.value, 180, 3);
                assert_near(row->cells[c].joules, 180 * row->time,
                            180 * (0.21 + 0.005 * row->time));
            }
            assert_within_percent(row->total.value, 6 * 180, 3);
        }
        stop();
    }
}

TEST(a_sensor_with_another_period_than_its_model_is_followed)
{
    static const char *const cards[] = {"h100", "a100", "rtx4090", "v100", "t4"};
    uint64_t random = 3;
    for (int trial = 0; trial < 40; trial++) {
        world_create();
        for (size_t c = 0; c < JM_COUNT_OF(cards); c++) {
            struct sim_gpu *gpu = add_busy_gpu(cards[c], 60);
            gpu->card.period *= 0.9 + 0.25 * sim_uniform(&random);
            gpu->call_seconds = trial % 2 ? 3e-4 : 0;
        }
        world_pass(2 + sim_uniform(&random));
        start(0.03);
        for (int count = 0; count < 250; count++) {
            const struct jm_row *row = next_row();
            for (size_t c = 0; c < JM_COUNT_OF(cards); c++)
                assert_within_percent(row->cells[c].watts.value, 60, 3);
        }
        stop();
    }
}

TEST(short_rows_show_a_step_at_once)
{
    struct sim_zone *package =
        sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 50);
    start(0.01);
    for (int count = 0; count < 20; count++) {
        double watts = count % 2 ? 50 : 250;
        sim_machine_draw(world.machine, &package->trace, watts);
        assert_within_percent(next_row()->cells[0].watts.value, watts, 6);
    }
    stop();
}

TEST(a_counter_that_misleads_is_not_shown)
{
    for (int fault = 0; fault < 3; fault++) {
        world_create();
        struct sim_gpu *gpu = add_busy_gpu(fault == 2 ? "rtx4090" : "h100", 300);
        gpu->counter_stuck = fault == 0;
        gpu->reads_lose_energy = fault > 0;
        world_pass(2);
        start(0.15);
        for (int count = 0; count < 60; count++)
            assert_within_percent(next_row()->cells[0].watts.value, 300, 3);
        stop();
    }
}

/* Each row is right or missing, and the joules never fall. */
static const struct jm_row *check_rows(int count)
{
    static double joules[2];
    const struct jm_row *row = NULL;
    for (; count > 0; count--) {
        row = next_row();
        for (size_t c = 0; c < 2; c++) {
            if (!jm_is_missing(row->cells[c].watts))
                assert_within_percent(row->cells[c].watts.value, 200, 3);
            assert_true(row->cells[c].joules >= joules[c] &&
                        row->cells[c].joules <= 200 * row->time + 50);
            joules[c] = row->cells[c].joules;
        }
    }
    return row;
}

TEST(wraps_suspends_stops_and_a_lost_gpu_give_no_spike)
{
    struct sim_zone *package =
        sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 200);
    struct sim_gpu *gpu = add_busy_gpu("h100", 200);
    struct jm_text text = {0};
    package->first_microjoules = package->range - 700000000;
    world_pass(2);
    start(0.25);
    assert_within_percent(check_rows(20)->cells[0].joules, 1000, 0.1);

    world.machine->suspended_seconds = 3600;
    package->first_microjoules = 12345;
    gpu->counter_offset = -1000;
    const struct jm_row *row = check_rows(8);
    assert_near(row->time, 3607, 1e-6);
    assert_within_percent(row->total.value, 400, 3);

    gpu->counter_offset = -1500;
    check_rows(8);
    world_stall(10.1);
    row = check_rows(3);
    assert_near(fmod(row->time + 1e-3, 0.25), 0, 2e-3);

    gpu->read_error = 15;
    row = check_rows(2);
    assert_true(jm_is_missing(row->cells[1].watts) && row->total.flags & JM_PARTIAL);
    assert_contains(row->cells[1].reason, "error 15");
    jm_row_format_named("csv")->write(row, (struct jm_row_style){.is_first = true}, &text);
    jm_row_format_named("prom")->write(row, (struct jm_row_style){0}, &text);
    assert_contains(text.bytes, "time,cpu:0 W,gpu:0 W\n");
    assert_contains(text.bytes, ",\n# HELP joulemark_energy_joules_total");
    assert_contains(
        text.bytes,
        "joulemark_power_watts{channel=\"cpu:0\",source=\"powercap\",in_total=\"true\"} ");
    assert_lacks(text.bytes, "channel=\"gpu:0\"");
    jm_text_free(&text);
    stop();
}

TEST(a_row_is_never_less_than_its_parts)
{
    world_create();
    add_busy_gpu("h100", 600);
    machine_file("sys/class/hwmon/hwmon0/name", "power_meter\n");
    machine_file("sys/class/hwmon/hwmon0/power1_average", "900000000\n");
    world_pass(2);
    start(1);
    assert_within_percent(next_row()->total.value, 900, 1);
    machine_file("sys/class/hwmon/hwmon0/power1_average", "182000000\n");
    next_row();
    const struct jm_row *row = next_row();
    assert_within_percent(row->total.value, 600, 1);
    assert_true(row->total.flags & JM_PARTIAL);
    stop();
}

TEST(long_rows_lose_nothing_and_take_no_memory)
{
    skip_if_sanitized("it has a heap of its own, and four hours would take minutes");
    world_create();
    struct sim_gpu *gpu = add_busy_gpu("a100", 100);
    start(3600);
    next_row();
    size_t used = mallinfo2().uordblks;
    for (int hour = 2; hour <= 4; hour++) {
        world_work(NULL, 1800, &gpu->trace, 300);
        sim_machine_draw(world.machine, &gpu->trace, 100);
        const struct jm_row *row = next_row();
        assert_within_percent(row->cells[0].watts.value, 200, 0.1);
        assert_within_percent(row->cells[0].joules, 3600 * (200 * hour - 100), 0.1);
    }
    assert_int_equal(mallinfo2().uordblks, used);
    stop();
}

#define SIMULATED "joulemark-sim --sockets 1 --gpu h100 --gpu a100 --fault lost -- "

TEST(the_command_writes_every_format)
{
    shell_new_directory();
    assert_shell(0, SIMULATED "joulemark watch -i 0.05 -n 3 -o w.csv -o w.jsonl -o w.prom; wc -l "
                              "<w.csv; tail -1 w.jsonl >last.json");
    assert_contains(shell_output.out,
                    "      time    cpu:0 W   dram:0 W    gpu:0 W    gpu:1 W    total W\n");
    assert_contains(shell_output.out, "partial\n4\n");
    assert_contains(shell_output.err, "gpu:1 cannot be measured");
    assert_contains(contents_of("w.csv"), "time,cpu:0 W,dram:0 W,gpu:0 W,gpu:1 W\n0.");
    assert_contains(contents_of("w.prom"), "joulemark_energy_joules_total{channel=\"gpu:0\"");
    assert_lacks(contents_of("w.prom"), "gpu:1");
    assert_lacks(contents_of("w.prom"), "watts");
    load_json("last.json");
    assert_within_percent(number_at("watts/gpu:0/value"), 75, 3);
    assert_true(json_is_null(json_at("watts/gpu:1/value")) &&
                json_is_null(json_at("joules/gpu:1")));
    assert_contains(string_at("watts/gpu:1/reason"), "cannot reach");
}

TEST(promtool_accepts_the_metrics)
{
    shell_needs("promtool");
    assert_shell(0, SIMULATED "joulemark watch -i 0.05 -n 1 --counters all --format prom >m.prom "
                              "&& grep -q _telemetry m.prom && promtool check metrics <m.prom");
}

TEST(the_command_ends_when_it_should)
{
    shell_new_directory();
    assert_shell(0, SIMULATED "joulemark watch -i 10 -o w.csv -- echo own && wc -l <w.csv");
    assert_string_equal(shell_output.out, "own\n2\n");
    assert_shell(4, SIMULATED "joulemark watch -- sh -c 'exit 9'");
    assert_contains(shell_output.err, "sh ended with status 9");
    assert_shell(0, SIMULATED "sh -c 'joulemark watch -q -i 20ms -o live.csv & until [ -s live.csv "
                              "]; do sleep 0.01; done; kill $!; wait $!'");
    assert_shell(0, SIMULATED "sh -c '(joulemark watch -i 10ms; echo $? >status) | head -2'");
    assert_string_equal(contents_of("status"), "0\n");
    assert_shell(
        3, "echo kept >old.csv; mkdir bare; JOULEMARK_SYSROOT=bare joulemark watch -o old.csv");
    assert_string_equal(contents_of("old.csv"), "kept\n");
    assert_shell(3, SIMULATED "joulemark watch --require gpu");
    assert_shell(2, SIMULATED "joulemark watch -i 10ms -o /dev/full");
    assert_contains(shell_output.err, "No space left");
    assert_shell(2, "joulemark watch -i 1ms");
    assert_shell(2, "joulemark watch -n 0");
    assert_shell(2, "joulemark watch -o w.json");
    assert_shell(2, "joulemark watch --bands 1200,2000");
}

TEST(a_terminal_is_drawn_in_place)
{
    shell_needs("script");
    assert_shell(0, "TERM=xterm script -qec '" SIMULATED "joulemark watch -i 0.06 -n 3' /dev/null");
    assert_contains(shell_output.out, "\033[8A");
    assert_contains(shell_output.out, "███");
}

RUN_TESTS(CASE(every_row_of_a_steady_load_is_within_three_percent),
          CASE(a_sensor_with_another_period_than_its_model_is_followed),
          CASE(short_rows_show_a_step_at_once), CASE(a_counter_that_misleads_is_not_shown),
          CASE(wraps_suspends_stops_and_a_lost_gpu_give_no_spike),
          CASE(a_row_is_never_less_than_its_parts), CASE(long_rows_lose_nothing_and_take_no_memory),
          CASE(the_command_writes_every_format), CASE(promtool_accepts_the_metrics),
          CASE(the_command_ends_when_it_should), CASE(a_terminal_is_drawn_in_place))
