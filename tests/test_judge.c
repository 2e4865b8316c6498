/* Readings that cannot be true, live and in logs, and sound ones that only look so. */
#include "shell.h"
#include "zones.h"

static void measure_for(double seconds)
{
    world_start();
    world_pass(seconds);
    world_collect();
}

static struct sim_gpu *steady_gpu(const char *card, double watts)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), card);
    sim_trace_hold(&gpu->trace, watts);
    return gpu;
}

TEST(a_counter_that_strays_and_returns_loses_nothing)
{
    static const struct {
        double joules, seconds;
    } strays[] = {{-300, 0.15}, {300, 0.15}, {-20, 0.15}, {-40000, 0.4}, {-300, 1}, {900, 1}};
    for (size_t i = 0; i < JM_COUNT_OF(strays); i++) {
        struct sim_zone *zone =
            sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 100);
        uint64_t first = zone->first_microjoules;
        world_start();
        world_pass(0.5);
        zone->first_microjoules = (uint64_t)((double)first + 1e6 * strays[i].joules);
        world_pass(strays[i].seconds);
        zone->first_microjoules = first;
        world_pass(1.5 - strays[i].seconds);
        world_collect();
        /* A long one is first taken for a restart, which costs the time between two polls. */
        if (strays[i].seconds < 1)
            assert_holds(energy_of(NULL, "total"), 200, 0.1);
        assert_within_percent(energy_of(NULL, "total").value, 200, 3);
        assert_int_equal(energy_of(NULL, "total").flags, strays[i].seconds < 1 ? 0 : JM_GAP);
        assert_contains(all_warnings(), strays[i].seconds < 1 ? "not believed" : "restart");
    }
}

TEST(a_counter_that_strays_at_the_end_is_waited_for)
{
    struct sim_zone *zone = sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 100);
    world_start();
    world_pass(1.9);
    zone->first_microjoules = 1000;
    world_pass(0.1);
    world_collect();
    assert_within_percent(energy_of(NULL, "total").value, 200, 3);
    assert_int_equal(energy_of(NULL, "total").flags, JM_GAP);
}

static void measure_arc(double watts, double seconds)
{
    world_create();
    const char *directory = "sys/class/drm/card0/device/hwmon/hwmon1";
    sim_write(sim_path(world.machine->root, "%s/name", directory), "i915\n");
    sim_write(sim_path(world.machine->root, "%s/power1_crit", directory), "300000000\n");
    struct sim_zone *counter = &world.machine->zones[world.machine->zone_count++];
    counter->card = *sim_card_find("rapl");
    counter->range = UINT64_MAX;
    counter->first_microjoules = 1000000;
    jm_format_into(counter->path, sizeof counter->path, "%s/%s/energy1_input", world.machine->root,
                   directory);
    sim_trace_set(&counter->trace, 0, watts);
    measure_for(seconds);
}

TEST(a_counter_beyond_the_devices_limit_is_not_believed)
{
    static const double cases[][2] = {{3000, 0.2}, {3000, 5}, {700, 5}, {1e6, 1}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        measure_arc(cases[i][0], cases[i][1]);
        assert_true(jm_is_missing(energy_of(NULL, "total")));
        assert_contains(channel_called("gpu:0")->reason, "at most 600 W");
    }
    measure_arc(390, 5);
    assert_holds(energy_of(NULL, "total"), 5 * 390, 1);
}

TEST(a_laptops_card_without_a_limit_still_has_a_range)
{
    for (int has_counter = 0; has_counter < 2; has_counter++) {
        struct sim_gpu *gpu = steady_gpu("laptop", 20);
        gpu->states_no_limit = true;
        gpu->card.has_counter = has_counter;
        world_start();
        world_pass(2);
        gpu->glitch_watts = 590;
        world_pass(0.3);
        gpu->glitch_watts = 0;
        world_pass(7.7);
        world_collect();
        assert_holds(energy_of(NULL, "total"), 200, 9);
        assert_int_equal(energy_of(NULL, "total").flags, has_counter ? 0 : JM_INTEGRATED);
        if (!has_counter)
            assert_contains(all_warnings(), "590 W");

        gpu = steady_gpu("laptop", 20);
        gpu->states_no_limit = true;
        gpu->card.has_counter = has_counter;
        gpu->glitch_watts = 590;
        measure_for(10);
        if (has_counter)
            assert_holds(energy_of(NULL, "total"), 200, 1);
        else
            assert_contains(channel_called("gpu:0")->reason, "590 W");
    }
}

TEST(a_counter_that_runs_too_fast_is_caught)
{
    static const char *const cards[] = {"rtx4090", "t4", "v100", "a100", "h100"};
    static const double gains[] = {1.5, 2, 3}, lengths[] = {0.5, 2, 30};
    for (size_t i = 0; i < JM_COUNT_OF(cards) * 9; i++) {
        const struct sim_card *card = sim_card_find(cards[i / 9]);
        double watts = 0.3 * card->limit_watts, seconds = lengths[i % 3];
        steady_gpu(card->name, watts)->counter_gain_error = gains[i / 3 % 3] - 1;
        measure_for(seconds);
        /* Part-time readings of a steady load could as well be in step with a changing one. */
        assert_holds(energy_of(NULL, "total"), watts * seconds,
                     i / 9 >= 2 ? 115 * (gains[i / 3 % 3] - 1) + 15 : 8);
        assert_contains(all_warnings(), "its energy counter");
    }
}

TEST(a_counter_that_is_as_wrong_at_two_loads_gives_way_to_power)
{
    struct sim_gpu *gpu = steady_gpu("h100", 75);
    gpu->counter_gain_error = 0.5;
    world_start();
    world_pass(1);
    world_work("load", 10, &gpu->trace, 400);
    world_collect();
    assert_holds(energy_of("load", "total"), 4000, 3);
    assert_contains(all_warnings(), "runs too fast");
}

/* Its power readings fall into the pauses every time. */
TEST(a_loop_in_step_with_the_sensor_keeps_its_counter)
{
    struct sim_gpu *gpu = steady_gpu("h100", 75);
    world_start();
    world_pass(0.04);
    for (int i = 0; i < 100; i++) {
        world_work("work", 0.06, &gpu->trace, 500);
        world_work(NULL, 0.04, &gpu->trace, 75);
    }
    world_collect();
    assert_within_percent(energy_of(NULL, "total").value, 3303, 1);
    assert_false(energy_of(NULL, "total").flags & JM_INTEGRATED);
}

TEST(bursts_that_readings_miss_cast_no_doubt_on_a_counter)
{
    static const char *const cards[] = {"h100", "a100", "v100", "rtx4090", "t4"};
    for (uint64_t seed = 0; seed < 200; seed++) {
        uint64_t random = seed;
        struct sim_gpu *gpu =
            steady_gpu(cards[seed % 5], sim_card_find(cards[seed % 5])->idle_watts);
        double scale = 0.02 * pow(100, sim_uniform(&random));
        gpu->call_seconds = seed % 3 == 2 ? 0.004 * sim_uniform(&random) : 0;
        gpu->card.gain_error = 0.1 * sim_uniform(&random) - 0.05;
        world_start();
        for (double end = seed < 60 ? 2 : 20; world.machine->now < end;) {
            world_work(NULL, scale * sim_uniform(&random), &gpu->trace, gpu->card.idle_watts);
            world_work(NULL, 0.3 * scale * sim_uniform(&random), &gpu->trace,
                       gpu->card.limit_watts);
        }
        world_work(NULL, 0, &gpu->trace, gpu->card.idle_watts);
        world_collect();
        assert_lacks(all_warnings(), "its energy counter");
    }
}

static void make_meter(const char *microwatts, int milliseconds)
{
    machine_file("sys/class/hwmon/hwmon0/name", "power_meter\n");
    machine_file("sys/class/hwmon/hwmon0/power1_average", "%s\n", microwatts);
    machine_file("sys/class/hwmon/hwmon0/power1_average_interval", "%d\n", milliseconds);
}

static struct jm_quantity meter_total_over(double seconds)
{
    jm_meter *meter;
    jm_reading reading;
    assert_ok(jm_energy_meter_open(&meter, &world.session, "total"));
    assert_ok(jm_meter_start(meter));
    world_pass(seconds);
    assert_ok(jm_meter_stop(meter));
    assert_ok(jm_meter_read(meter, &reading));
    jm_meter_close(meter);
    return quantity_of(reading);
}

TEST(a_whole_that_cannot_be_right_is_not_the_total)
{
    /* What shows only during the run makes the total partial, since another run may differ. */
    static const struct {
        const char *microwatts, *cause;
        int milliseconds;
        uint32_t flags;
    } meters[] = {{"182000000", "300 s", 300000, 0},
                  {"0", "0 W", 1000, 0},
                  {"4294967295000", "4294967 W", 1000, 0},
                  {"200000000000", "200000 W", 1000, 0},
                  {"182000000", "less than", 1000, JM_PARTIAL},
                  {"570000000", "less than", 1000, JM_PARTIAL},
                  {"900000000", "longer than", 8000, JM_PARTIAL}};
    for (size_t i = 0; i < 2 * JM_COUNT_OF(meters); i++) {
        steady_gpu("h100", 600);
        make_meter(meters[i / 2].microwatts, meters[i / 2].milliseconds);
        world.options.channels = i % 2 ? "total" : "all";
        measure_for(5);
        assert_holds(energy_of(NULL, "total"), 3000, 1);
        assert_int_equal(energy_of(NULL, "total").flags, meters[i / 2].flags);
        assert_contains(all_warnings(), meters[i / 2].cause);
        assert_contains(all_warnings(), "processor is not measured");
        assert_lacks(all_warnings(), "that of the whole machine");
        struct jm_quantity metered = meter_total_over(5);
        assert_holds(metered, 3000, 1);
        assert_int_equal(metered.flags, meters[i / 2].flags);
    }
    steady_gpu("h100", 600);
    make_meter("900000000", 1000);
    measure_for(10);
    assert_holds(energy_of(NULL, "total"), 9000, 6);
    assert_holds(meter_total_over(10), 9000, 6);
    assert_lacks(all_warnings(), "not measured");
}

TEST(a_bad_meter_alone_gives_no_total)
{
    static const char *const readings[] = {"0", "200000000000", "182000000"};
    for (size_t i = 0; i < JM_COUNT_OF(readings); i++) {
        world_create();
        make_meter(readings[i], i == 2 ? 300000 : 1000);
        measure_for(5);
        assert_true(jm_is_missing(energy_of(NULL, "total")));
        assert_non_null(jm_result_total_cause(&world.result));
    }
}

TEST(a_whole_beside_the_total_is_not_less_than_its_parts)
{
    sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 40);
    sim_machine_add_zone(world.machine, "intel-rapl:1", "psys", 3);
    measure_for(2);
    assert_true(jm_is_missing(energy_of(NULL, "platform")));
    assert_contains(channel_called("platform")->reason, "less than");
    assert_holds(energy_of(NULL, "total"), 80, 1);
    assert_int_equal(energy_of(NULL, "total").flags, 0);

    /* Either may be the wrong one. */
    sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 40);
    sim_machine_add_zone(world.machine, "intel-rapl:0:0", "core", 60);
    measure_for(2);
    assert_holds(energy_of(NULL, "total"), 120, 40);
    assert_contains(all_warnings(), "less than");
}

TEST(a_total_without_the_processor_says_so)
{
    steady_gpu("h100", 75);
    measure_for(1);
    assert_contains(all_warnings(), "processor is not measured");
    assert_int_equal(energy_of(NULL, "total").flags, 0);

    steady_gpu("h100", 75);
    world.options.channels = "gpu";
    measure_for(1);
    assert_string_equal(all_warnings(), "");
}

TEST(channels_that_do_not_fit_make_the_total_partial)
{
    for (int packages = 30; packages <= 35; packages += 5) {
        steady_gpu("h100", 75);
        for (int step = 0; step < 2; step++) {
            for (int zone = 0; zone < 3 * packages; zone++) {
                char id[32], name[32];
                jm_format_into(id, sizeof id, zone % 3 ? "intel-rapl:%x:%d" : "intel-rapl:%x",
                               zone / 3, zone % 3);
                jm_format_into(name, sizeof name, "package-%d", zone / 3);
                make_zone(id,
                          zone % 3 == 0   ? name
                          : zone % 3 == 1 ? "dram"
                                          : "core",
                          DRAM_RANGE, 1 + 1000000 * (uint64_t)step);
            }
            if (step == 0)
                world_start();
            world_pass(0.5);
        }
        world_collect();
        if (packages == 30)
            assert_within_percent(energy_of(NULL, "total").value, 60 + 75, 1);
        assert_int_equal(energy_of(NULL, "total").flags, packages == 30 ? 0 : JM_PARTIAL);
        assert_contains(all_warnings(),
                        packages == 30 ? "27 channels that are not part" : "7 more");
    }
}

/* A log with a row each second from 0 to 20, of which the sixth is off by `fault`. */
static int analyze(const char *headings, const char *cells, double first, double step, double fault)
{
    struct jm_text text = {0};
    jm_text_printf(&text, "time,%s\n", headings);
    for (int i = 0; i <= 20; i++)
        jm_text_printf(&text, "%d,%s%.3f\n", i, cells, first + step * i + (i == 5 ? fault : 0));
    shell_new_directory();
    sim_write(here("log.csv"), "%s", jm_text_string(&text));
    jm_text_free(&text);
    int status = shell("joulemark analyze log.csv -o result.json");
    if (status == 0)
        load_json("result.json");
    return status;
}

TEST(logs_meet_the_same_judge)
{
    static const char LAPTOP[] = "NVIDIA GeForce RTX 4060 Laptop GPU,";
    assert_int_equal(analyze("name,power.draw [W]", LAPTOP, 20, 0, 570), 0);
    assert_holds(quantity_at("energy/total"), 400, 6);
    assert_within_percent(number_at("energy/total/value"), 400, 0.1);
    assert_contains(contents_of("result.json"), "590 W");

    assert_int_equal(analyze("gpu,socket_power", "0,", 100, 0, 65435), 0);
    assert_within_percent(number_at("energy/total/value"), 2000, 0.1);

    assert_int_equal(analyze("energy_j", "", 5000, 100, -300), 0);
    assert_within_percent(number_at("energy/total/value"), 2000, 0.1);
    assert_contains(contents_of("result.json"), "not believed");

    assert_int_not_equal(analyze("name,power.draw [W]", LAPTOP, 590, 0, 0), 0);
    assert_contains(shell_output.err, "590 W");
    assert_int_not_equal(analyze("gpu,energy_j", "0,", 5000, 100000, 0), 0);
    assert_contains(shell_output.err, "100000 W");

    assert_int_equal(analyze("gpu:0 W,node W", "600,", 182, 0, 0), 0);
    assert_within_percent(number_at("energy/total/value"), 600 * 21, 0.1);

    /* Nothing is known of what such a column measures. */
    assert_int_equal(analyze("watts", "", 4e6, 0, 0), 0);
    assert_within_percent(number_at("energy/total/value"), 8e7, 0.1);
}

TEST(a_gate_works_without_a_sensor_for_the_processor)
{
    shell_new_directory();
    assert_shell(0, "joulemark-sim --gpu t4 -- joulemark bench --runs 3 --fail-above 500%% 'sleep "
                    "0.35' 'sleep 0.36' -o result.json");
    assert_contains(contents_of("result.json"), "processor is not measured");
}

RUN_TESTS(CASE(logs_meet_the_same_judge), CASE(a_gate_works_without_a_sensor_for_the_processor),
          CASE(a_counter_that_strays_and_returns_loses_nothing),
          CASE(a_counter_that_strays_at_the_end_is_waited_for),
          CASE(a_counter_beyond_the_devices_limit_is_not_believed),
          CASE(a_laptops_card_without_a_limit_still_has_a_range),
          CASE(a_counter_that_runs_too_fast_is_caught),
          CASE(a_counter_that_is_as_wrong_at_two_loads_gives_way_to_power),
          CASE(a_loop_in_step_with_the_sensor_keeps_its_counter),
          CASE(bursts_that_readings_miss_cast_no_doubt_on_a_counter),
          CASE(a_whole_that_cannot_be_right_is_not_the_total),
          CASE(a_bad_meter_alone_gives_no_total),
          CASE(a_whole_beside_the_total_is_not_less_than_its_parts),
          CASE(a_total_without_the_processor_says_so),
          CASE(channels_that_do_not_fit_make_the_total_partial))
