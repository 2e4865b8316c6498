/* NVIDIA's cards through the simulated driver: which ones count, and every way they fail. */
#include "check.h"

#include "sim/cuda.h"
#include "sources/condition.h"

static struct sim_gpu *one_gpu(const char *card)
{
    return sim_machine_add_gpu(world_create(), card);
}

static struct sim_gpu *add_steady_gpu(const char *card, double watts)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world.machine, card);
    sim_trace_hold(&gpu->trace, watts);
    return gpu;
}

static void measure_for(double seconds)
{
    world_start();
    world_pass(seconds);
    world_collect();
}

/* Idle, the load, and idle again. */
static void measure_load(struct sim_gpu *gpu, double seconds, double watts)
{
    world_start();
    world_pass(0.23);
    world_work("load", seconds, &gpu->trace, watts);
    world_work(NULL, 0, &gpu->trace, gpu->card.idle_watts);
    world_collect();
}

TEST(every_generation_gives_a_kernels_energy)
{
    static const char *const cards[] = {"k20", "k40",  "k80",     "m40",     "p100", "v100",
                                        "t4",  "a100", "rtx3090", "rtx4090", "h100"};
    for (size_t i = 0; i < JM_COUNT_OF(cards); i++) {
        struct sim_gpu *gpu = one_gpu(cards[i]);
        world.options.channels = "gpu";
        measure_load(gpu, 0.6, 0.9 * gpu->card.limit_watts);
        assert_holds(energy_of("load", "gpu:0"), 0.6 * 0.9 * gpu->card.limit_watts, 6);
        assert_int_equal(energy_of("load", "gpu:0").flags,
                         gpu->card.has_counter ? 0 : JM_INTEGRATED);
        assert_string_equal(all_warnings(), "");
    }
}

TEST(a_report_waits_only_as_long_as_the_sensor_needs)
{
    measure_load(one_gpu("h100"), 1, 400);
    assert_near(world.result.waited_seconds, 0.2, 0.02);
    measure_load(one_gpu("v100"), 1, 200);
    assert_near(world.result.waited_seconds, 0.04, 0.01);
}

TEST(a_stuck_counter_gives_way_to_power)
{
    struct sim_gpu *gpu = one_gpu("h100");
    gpu->counter_stuck = true;
    measure_load(gpu, 5, 100);
    assert_holds(energy_of("load", "total"), 500, 3);
    assert_int_equal(energy_of("load", "total").flags, JM_INTEGRATED);
    assert_contains(all_warnings(), "stuck");
}

TEST(a_stuck_counter_is_caught_in_a_short_run_too)
{
    struct sim_gpu *gpu = one_gpu("a100");
    gpu->counter_stuck = true;
    measure_load(gpu, 0.3, 300);
    assert_holds(energy_of("load", "total"), 90, 10);
}

TEST(a_counter_that_loses_energy_is_left_alone)
{
    static const char *const cards[] = {"rtx4090", "rtx3090", "h100"};
    for (size_t i = 0; i < JM_COUNT_OF(cards); i++) {
        struct sim_gpu *gpu = one_gpu(cards[i]);
        gpu->reads_lose_energy = true;
        measure_load(gpu, 5, 400);
        assert_holds(energy_of("load", "total"), 2000, 3);
        assert_contains(all_warnings(), "loses energy");
        uint64_t harm_done = gpu->harmful_reads;
        world_pass(60);
        assert_int_equal(gpu->harmful_reads, harm_done);
    }
}

TEST(a_sound_counter_is_trusted_under_a_changing_load)
{
    struct sim_gpu *gpu = one_gpu("h100");
    uint64_t random = 5;
    world_start();
    while (world.machine->now < 120)
        world_work(NULL, 2 * pow(sim_uniform(&random), 3), &gpu->trace,
                   75 + 600 * sim_uniform(&random));
    double truth = sim_trace_joules(&gpu->trace, 0, world.machine->now);
    world_collect();
    assert_holds(energy_of(NULL, "total"), truth, 0.5);
    assert_int_equal(energy_of(NULL, "total").flags, 0);
}

TEST(samples_that_happen_to_be_high_cast_no_doubt_on_a_counter)
{
    struct sim_gpu *gpu = one_gpu("h100");
    uint64_t random = 8;
    world.options.channels = "gpu";
    world_start();
    while (world.machine->now < 600) {
        world_work(NULL, 0.06, &gpu->trace, 400);
        world_work(NULL, 0.08 * sim_uniform(&random), &gpu->trace, 75);
    }
    world_collect();
    assert_string_equal(all_warnings(), "");
}

TEST(without_a_counter_power_is_integrated)
{
    world_create();
    add_steady_gpu("p100", 150);
    add_steady_gpu("p100", 150)->power_error = 3;
    measure_for(2);
    assert_holds(energy_of(NULL, "gpu:0"), 300, 1);
    assert_true(jm_is_missing(energy_of(NULL, "gpu:1")));
    assert_contains(channel_called("gpu:1")->reason, "neither energy nor power");
    assert_int_equal(energy_of(NULL, "total").flags, JM_INTEGRATED | JM_PARTIAL);
}

TEST(averaged_power_is_not_taken_for_instant)
{
    struct sim_gpu *gpu = one_gpu("rtx3090");
    gpu->card.has_counter = false;
    gpu->card.idle_watts = 50;
    sim_trace_hold(&gpu->trace, gpu->card.idle_watts);
    measure_load(gpu, 0.2, 300);
    assert_holds(energy_of("load", "total"), 60, 8);
}

TEST(work_shorter_than_an_update)
{
    world_create();
    struct sim_gpu *gpu = add_steady_gpu("h100", 300);
    world_start();
    world_pass(0.5);
    world_work("once", 0.005, &gpu->trace, 300);
    for (int call = 0; call < 400; call++)
        world_work("often", 0.005, &gpu->trace, 300);
    world_collect();
    assert_true(energy_of("once", "total").flags & JM_BELOW_RESOLUTION);
    assert_holds(energy_of("once", "total"), 1.5, 1000);
    assert_contains(all_warnings(), "below-resolution: \"once\"");
    assert_holds(energy_of("often", "total"), 400 * 1.5, 5);
}

TEST(only_visible_gpus_count)
{
    static const struct {
        const char *variable;
        double joules;
    } cases[] = {{NULL, 100},   {"2", 30},      {"3,1", 60},
                 {"0,7,1", 10}, {"GPU-b2", 30}, {"GPU-a1000000-1111-2222-3333-444444444444,3", 60},
                 {"", NAN},     {"-1", NAN},    {"GPU-b", NAN}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        world_create();
        for (int gpu = 0; gpu < 4; gpu++)
            add_steady_gpu("a100", 10 * (gpu + 1));
        world.options.visible_devices = cases[i].variable;
        world.options.device_order = "PCI_BUS_ID";
        measure_for(1);
        if (isnan(cases[i].joules))
            assert_true(jm_is_missing(energy_of(NULL, "total")));
        else
            assert_holds(energy_of(NULL, "total"), cases[i].joules, 2);
    }
}

static void measure_mixed_gpus(bool cuda_is_running)
{
    world_create();
    add_steady_gpu("t4", 10);
    add_steady_gpu("a100", 200);
    world.machine->cuda_order[0] = 1;
    world.machine->cuda_order[1] = 0;
    world.options.visible_devices = "0";
    setenv("CUDA_VISIBLE_DEVICES", "0", 1);
    if (cuda_is_running)
        sim_cuda_use_device(0);
    measure_for(1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    sim_cuda_forget();
}

TEST(cudas_order_is_not_nvmls)
{
    measure_mixed_gpus(true);
    assert_string_equal(channel_summary(), "gpu:1*");
    assert_holds(energy_of(NULL, "total"), 200, 2);

    measure_mixed_gpus(false);
    assert_int_equal(world.machine->cuda_starts, 0);
    assert_true(jm_is_missing(energy_of(NULL, "total")));
    assert_contains(all_warnings(), "ambiguous");
}

/* The channel that a name means, or the error. */
static const char *resolved(const char *name)
{
    jm_channel_set set;
    if (jm_session_resolve(&world.session, name, &set) != 0)
        return jm_last_error();
    assert_int_equal(__builtin_popcountll(set), 1);
    return world.session.machine.channels.at[__builtin_ctzll(set)].name;
}

TEST(cuda_names_count_as_cuda_does)
{
    static const char *const cases[][3] = {
        {NULL, "cuda:2", "gpu:2"},
        {"3,1", "cuda:0", "gpu:3"},
        {"3,1", "cuda:1", "gpu:1"},
        {"3,1", "cuda:2", "no such device with CUDA_VISIBLE_DEVICES"},
        {"0,7,1", "cuda:1", "no such device"},
        {"GPU-b2,0", "cuda:0", "gpu:2"},
        {"", "cuda:0", "no such device"},
        {NULL, "cuda:64", "no such device"},
        {NULL, "cuda:x", "unknown channel"}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        world_create();
        for (int gpu = 0; gpu < 4; gpu++)
            add_steady_gpu("a100", 10 * (gpu + 1));
        world.options.visible_devices = cases[i][0];
        world_start();
        assert_contains(resolved(cases[i][1]), cases[i][2]);
        assert_int_equal(world.machine->cuda_starts, 0);
    }
    world_create();
    for (int gpu = 0; gpu < 3; gpu++)
        add_steady_gpu("a100", 10 * (gpu + 1));
    world.options.visible_devices = "2,0";
    world.options.channels = "cuda:0";
    measure_for(1);
    assert_string_equal(channel_summary(), "gpu:2*");
    assert_within_percent(energy_of(NULL, "cuda:0").value, 30, 2);
}

static void add_mixed_gpus(void)
{
    world_create();
    add_steady_gpu("t4", 10);
    add_steady_gpu("a100", 200);
    world.machine->cuda_order[0] = 1;
    world.machine->cuda_order[1] = 0;
}

TEST(cuda_names_of_mixed_cards_are_never_guessed)
{
    add_mixed_gpus();
    world_start();
    assert_contains(resolved("cuda:0"), "cannot tell which card cuda:0 is");
    assert_null(world_collect()->channels.at[0].cuda);
    assert_int_equal(world.machine->cuda_starts, 0);
    sim_cuda_use_device(0);
    assert_string_equal(resolved("cuda:0"), "gpu:1");
    assert_string_equal(world_collect()->channels.at[0].cuda, "cuda:1");
    sim_cuda_forget();

    add_mixed_gpus();
    world.options.device_order = "PCI_BUS_ID";
    world_start();
    assert_string_equal(resolved("cuda:0"), "gpu:0");

    add_mixed_gpus();
    world.options.channels = "cuda:0";
    assert_fails(world_try_start(), ENODEV, "CUDA_DEVICE_ORDER");

    add_mixed_gpus();
    world.options.channels = "cuda:0";
    world.options.may_start_cuda = true;
    measure_for(1);
    assert_string_equal(channel_summary(), "gpu:1*");
    sim_cuda_forget();
}

TEST(mig_slices_count_their_board_once)
{
    world_create();
    add_steady_gpu("a100", 10);
    struct sim_gpu *gpu = add_steady_gpu("a100", 90);
    jm_format_into(gpu->slices[0], sizeof gpu->slices[0], "MIG-aaaa");
    jm_format_into(gpu->slices[1], sizeof gpu->slices[1], "MIG-bbbb");
    world.options.visible_devices = "MIG-aaaa,MIG-bbbb";
    measure_for(1);
    assert_string_equal(channel_summary(), "gpu:1*");
    assert_holds(energy_of(NULL, "total"), 90, 2);
    assert_int_equal(energy_of(NULL, "total").flags, JM_SHARED);
    assert_contains(channel_called("gpu:1")->device, "whole board");
    assert_string_equal(channel_called("gpu:1")->cuda, "cuda:0 cuda:1");
}

TEST(a_lost_card_leaves_the_others_alone)
{
    world_create();
    add_steady_gpu("h100", 50);
    struct sim_gpu *lost = add_steady_gpu("h100", 20);
    add_steady_gpu("h100", 20)->lookup_error = 999;
    world_start();
    world_pass(1);
    lost->read_error = 15;
    world_pass(1);
    world_collect();
    assert_holds(energy_of(NULL, "gpu:0"), 100, 1);
    assert_int_equal(energy_of(NULL, "gpu:0").flags, 0);
    assert_within_percent(energy_of(NULL, "gpu:1").value, 20, 10);
    assert_true(energy_of(NULL, "gpu:1").flags & JM_PARTIAL);
    assert_contains(channel_called("gpu:1")->reason, "GPU is lost");
    assert_contains(channel_called("gpu:2")->reason, "error 999");
}

TEST(a_driver_that_does_not_start_costs_only_the_gpu)
{
    one_gpu("h100");
    sim_machine_add_zone(world.machine, "intel-rapl:0", "package-0", 40);
    world.machine->nvml_init_error = 18;
    measure_for(1);
    assert_contains(channel_called("gpu:0")->reason, "version mismatch");
    assert_holds(energy_of(NULL, "total"), 40, 1);
    assert_int_equal(energy_of(NULL, "total").flags, JM_PARTIAL);
}

TEST(a_sleeping_card_is_left_asleep)
{
    for (int named = 0; named < 2; named++) {
        one_gpu("rtx4090");
        machine_file("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n");
        machine_file("sys/bus/pci/devices/0000:01:00.0/class", "0x030000\n");
        machine_file("sys/bus/pci/devices/0000:01:00.0/power/runtime_status", "suspended\n");
        world.options.channels = named ? "gpu:0" : NULL;
        measure_for(1);
        assert_int_equal(world.machine->nvml_calls > 0, named);
        if (!named)
            assert_contains(channel_called("gpu:0")->reason, "asleep");
    }
}

static void add_grace_meter(int number, const char *label, int watts)
{
    const char *directory = sim_path(world.machine->root, "sys/class/hwmon/hwmon%d/device", number);
    sim_write(sim_path(directory, "name"), "power_meter\n");
    sim_write(sim_path(directory, "power1_oem_info"), "%s\n", label);
    sim_write(sim_path(directory, "power1_average"), "%d000000\n", watts);
    sim_write(sim_path(directory, "power1_average_interval"), "50\n");
}

TEST(a_superchips_counter_covers_the_module)
{
    for (int gpu_scope_fails = 0; gpu_scope_fails < 2; gpu_scope_fails++) {
        world_create();
        struct sim_gpu *gpu = add_steady_gpu("gh200", 380);
        gpu->module_watts = 120;
        gpu->gpu_scope_fails = gpu_scope_fails;
        add_grace_meter(0, "Module Power Socket 0", 500);
        add_grace_meter(1, "Grace Power Socket 0", 100);
        add_grace_meter(2, "CPU Power Socket 0", 50);
        add_grace_meter(3, "SysIO Power Socket 0", 5);
        measure_for(1);
        assert_string_equal(channel_called("module:0")->source, "nvml");
        assert_string_equal(channel_called("cores:0")->inside, "cpu:0");
        assert_holds(energy_of(NULL, "module:0"), 500, 2);
        assert_holds(energy_of(NULL, "total"), gpu_scope_fails ? 500 : 480, 3);
        assert_false(energy_of(NULL, "total").flags & JM_PARTIAL);
    }
    world_create();
    add_steady_gpu("gh200", 380)->module_watts = 120;
    measure_for(1);
    assert_string_equal(channel_summary(), "gpu:0<module:0 module:0*");
    assert_contains(all_warnings(), "whole module");
}

TEST(a_slower_sensor_than_the_table_says_is_noticed)
{
    struct sim_gpu *gpu = one_gpu("p100");
    gpu->card.period = 0.05;
    measure_load(gpu, 2, 200);
    assert_within_percent(channel_called("gpu:0")->period, 0.05, 2);
    assert_contains(all_warnings(), "updates every 50");
    assert_holds(energy_of("load", "total"), 400, 8);
}

TEST(the_replayed_a100_step_matches_the_shifted_integral)
{
    const double lead = 1.5, kernel = 5.969917, shifted_joules = 1128.13;
    struct sim_gpu *gpu = one_gpu("a100");
    gpu->card.has_counter = false;
    gpu->replays_readings = true;
    gpu->trace.count = 0;
    assert_int_equal(
        sim_trace_replay(&gpu->trace, shared_data("gpu/truth/a100_step/sensor.csv"), lead), 0);
    world_start();
    world_pass(lead);
    assert_ok(jm_profile_begin(world.profile, "kernel"));
    world_pass(kernel);
    assert_ok(jm_profile_end(world.profile, "kernel"));
    world_collect();
    print_message("%.2f J against %.2f J\n", energy_of("kernel", "total").value, shifted_joules);
    assert_within_percent(energy_of("kernel", "total").value, shifted_joules, 1);
}

TEST(a_card_newer_than_the_table_gets_the_newest_model)
{
    for (int knows_architecture = 0; knows_architecture < 2; knows_architecture++) {
        struct sim_gpu *gpu = one_gpu("future");
        gpu->card.architecture = knows_architecture ? 13 : 0xFFFFFFFF;
        world_start();
        for (int i = 0; i < 20; i++) {
            world_work("hot", 0.47, &gpu->trace, 600);
            world_work("cold", 0.47, &gpu->trace, 100);
        }
        world_collect();
        assert_holds(energy_of("hot", "total"), 20 * 0.47 * 600, 3);
        assert_within_percent(energy_of("cold", "total").value, 20 * 0.47 * 100, 1);
        assert_int_equal(energy_of(NULL, "total").flags, 0);
    }
}

TEST(cards_beyond_the_limit_make_the_total_partial)
{
    for (int clones = 31; clones <= 39; clones += 8) {
        world_create();
        add_steady_gpu("a100", 100);
        world.machine->clones = clones;
        measure_for(1);
        assert_holds(energy_of(NULL, "total"), 3200, 2);
        assert_int_equal(energy_of(NULL, "total").flags, clones > 31 ? JM_PARTIAL : 0);
    }
    assert_contains(all_warnings(), "8 more");

    world_create();
    add_steady_gpu("a100", 100);
    world.machine->clones = 63;
    world.options.visible_devices = "3,63";
    measure_for(1);
    assert_string_equal(channel_summary(), "gpu:3* gpu:63*");
}

TEST(a_variable_that_hides_every_card_is_named)
{
    static const char *const values[][2] = {{"", "CUDA_VISIBLE_DEVICES=\"\""},
                                            {"-1", "CUDA_VISIBLE_DEVICES=\"-1\""}};
    for (size_t i = 0; i < JM_COUNT_OF(values); i++) {
        jm_meter *meter;
        one_gpu("h100");
        world.options.visible_devices = values[i][0];
        measure_for(1);
        assert_contains(world.result.reason, values[i][1]);
        assert_fails(jm_energy_meter_open(&meter, &world.session, "total"), ENODEV, values[i][1]);
    }
}

/* A container sees some of a tray's four GPUs, numbered from 0. */
TEST(superchips_are_paired_by_where_they_are)
{
    static const struct {
        unsigned domains[2];
        int numa_nodes[2];
        const char *channels;
        double watts;
    } cases[] = {
        {{0x09, 0x18}, {0, 1}, "gpu:0<module:0 gpu:1<module:1 module:0* module:1*", 2000},
        {{0x09, 0x18}, {-1, -1}, "gpu:0<module:0 gpu:1<module:1 module:0* module:1*", 2000},
        {{0x01, 0x02}, {1, 1}, "gpu:0<module:1 gpu:1<module:1 module:1*", 1000}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        world_create();
        for (int g = 0; g < 2; g++) {
            struct sim_gpu *gpu = add_steady_gpu("gb200", 400);
            gpu->module_watts = 600;
            gpu->pci_domain = cases[i].domains[g];
            sim_write(sim_path(world.machine->root, "sys/bus/pci/devices/%04x:01:00.0/numa_node",
                               gpu->pci_domain),
                      "%d\n", cases[i].numa_nodes[g]);
        }
        measure_for(1);
        assert_string_equal(channel_summary(), cases[i].channels);
        assert_holds(energy_of(NULL, "total"), cases[i].watts, 6);
    }
}

TEST(every_reason_for_a_low_clock_is_known)
{
    struct sim_gpu *gpu = one_gpu("h100");
    world_start();
    for (gpu->clock_reasons = 1; gpu->clock_reasons <= 0x400;
         gpu->clock_reasons = 2 * gpu->clock_reasons)
        assert_int_not_equal(jm_machine_condition(&world.session.machine, 1).slowed_by, 0);
}

TEST(a_period_of_a_second_is_written_as_such)
{
    struct sim_gpu *gpu = one_gpu("p100");
    gpu->card.period = 1;
    measure_load(gpu, 30, 200);
    assert_contains(all_warnings(), "updates every 1 s, but its model says 20 ms");
}

RUN_TESTS(CASE(a_card_newer_than_the_table_gets_the_newest_model),
          CASE(cards_beyond_the_limit_make_the_total_partial),
          CASE(a_variable_that_hides_every_card_is_named),
          CASE(superchips_are_paired_by_where_they_are),
          CASE(every_reason_for_a_low_clock_is_known),
          CASE(a_period_of_a_second_is_written_as_such),
          CASE(every_generation_gives_a_kernels_energy),
          CASE(a_report_waits_only_as_long_as_the_sensor_needs),
          CASE(a_stuck_counter_gives_way_to_power),
          CASE(a_stuck_counter_is_caught_in_a_short_run_too),
          CASE(a_counter_that_loses_energy_is_left_alone),
          CASE(a_sound_counter_is_trusted_under_a_changing_load),
          CASE(samples_that_happen_to_be_high_cast_no_doubt_on_a_counter),
          CASE(without_a_counter_power_is_integrated),
          CASE(averaged_power_is_not_taken_for_instant), CASE(work_shorter_than_an_update),
          CASE(only_visible_gpus_count), CASE(cudas_order_is_not_nvmls),
          CASE(cuda_names_count_as_cuda_does), CASE(cuda_names_of_mixed_cards_are_never_guessed),
          CASE(mig_slices_count_their_board_once), CASE(a_lost_card_leaves_the_others_alone),
          CASE(a_driver_that_does_not_start_costs_only_the_gpu),
          CASE(a_sleeping_card_is_left_asleep), CASE(a_superchips_counter_covers_the_module),
          CASE(a_slower_sensor_than_the_table_says_is_noticed),
          CASE(the_replayed_a100_step_matches_the_shifted_integral))
