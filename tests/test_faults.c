/* Each allocation, open, read, write and thread fails in turn: once, and from then on. */
#include "shell.h"

#include "attribute/findings.h"
#include "bench/repeat.h"
#include "cli/logs/analysis.h"
#include "cli/logs/marks_file.h"
#include "cli/logs/read.h"
#include "report/report.h"
#include "sim/scarcity.h"

#include <dirent.h>

static struct fault {
    enum sim_request kind;
    long number;
    bool lasting;
} fault;

static void arm(void)
{
    sim_fail_request(fault.kind, fault.number, fault.lasting);
}

static size_t count_entries(const char *path)
{
    size_t count = 0;
    DIR *listing = opendir(path);
    assert_non_null(listing);
    while (listing && readdir(listing))
        count++;
    assert_true(listing && closedir(listing) == 0);
    return count;
}

/* `attempt` returns whether the fault fired. Every `stride`th also fails for good. */
static void fail_each(enum sim_request kind, long at_least, long stride, bool (*attempt)(void))
{
    size_t descriptors = count_entries("/proc/self/fd");
    for (fault = (struct fault){.kind = kind};; fault.number++) {
        fault.lasting = false;
        if (!attempt())
            break;
        fault.lasting = true;
        assert_true(fault.number % stride != 0 || attempt());
    }
    assert_in_range(fault.number, at_least, 100000);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
}

static void assert_not_wrong(struct jm_quantity energy, double truth)
{
    if (!jm_is_missing(energy) && !(energy.flags & (JM_PARTIAL | JM_GAP)) &&
        !(fabs(energy.value - truth) <= 1.5 * energy.uncertainty + 0.02 * truth))
        fail_msg("request %ld of kind %d failed, and %g ± %g J stands for %g J", fault.number,
                 fault.kind, energy.value, energy.uncertainty, truth);
}

static struct sim_trace *make_machine(void)
{
    struct sim_machine *machine = world_create();
    sim_machine_add_zone(machine, "intel-rapl:0", "package-0", 40);
    sim_machine_add_zone(machine, "intel-rapl:0:0", "dram", 10);
    struct sim_trace *gpu = &sim_machine_add_gpu(machine, "v100")->trace;
    sim_machine_draw(machine, gpu, 100);
    return gpu;
}

static bool measure_regions(void)
{
    struct sim_trace *gpu = make_machine();
    arm();
    int status = world_try_start();
    bool entered = status == 0 && jm_profile_begin(world.profile, "hot") == 0;
    sim_machine_draw(world.machine, gpu, 250);
    world_pass(0.2);
    sim_machine_draw(world.machine, gpu, 100);
    if (entered)
        assert_ok(jm_profile_end(world.profile, "hot"));
    world_pass(0.1);
    if (status == 0)
        status = jm_profile_collect(world.profile, (struct jm_collection){0}, &world.result);
    bool fired = sim_allow_requests();
    assert_true(fired || (status == 0 && entered &&
                          jm_result_total(&world.result, NULL, JM_INCLUSIVE).flags == 0));
    assert_true(status == 0 || *jm_last_error());
    if (status == 0)
        assert_not_wrong(jm_result_total(&world.result, NULL, JM_INCLUSIVE), 0.2 * 300 + 0.1 * 150);
    if (status == 0 && entered) {
        assert_near(region_at("hot")->seconds, 0.2, 1e-6);
        assert_not_wrong(energy_of("hot", "total"), 0.2 * 300);
    }
    world_destroy();
    return fired;
}

TEST(discovery_sampling_and_regions)
{
    fail_each(SIM_ALLOCATION, 500, 3, measure_regions);
    fail_each(SIM_OPEN, 15, 1, measure_regions);
    fail_each(SIM_READ, 100, 1, measure_regions);
}

static size_t all_channels;

static bool discover(void)
{
    struct jm_machine machine;
    arm();
    int status = jm_machine_open(
        &machine, &(struct jm_machine_options){.sysroot = here(""), .watts_per_core = "5"});
    bool fired = sim_allow_requests();
    size_t count = machine.channels.count;
    jm_machine_close(&machine);
    all_channels = fired ? all_channels : count;
    if (status == 0 ? count != all_channels : !fired)
        fail_msg("request %ld of kind %d failed, which gave %d and %zu channels", fault.number,
                 fault.kind, status, count);
    return fired;
}

TEST(no_other_source_loses_a_channel_in_silence)
{
    static const char *const files[][2] = {
        {"proc/cpuinfo", "vendor_id : GenuineIntel"},
        {"sys/class/drm/card0/device/hwmon/hwmon0/name", "amdgpu"},
        {"sys/class/drm/card0/device/hwmon/hwmon0/power1_input", "90000000"},
        {"sys/class/drm/card1/device/hwmon/hwmon1/name", "i915"},
        {"sys/class/drm/card1/device/hwmon/hwmon1/energy1_input", "5"},
        {"sys/class/hwmon/hwmon2/name", "ina226"},
        {"sys/class/hwmon/hwmon2/power1_input", "5000000"},
        {"sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0/rail_name_0", "POM_5V_IN"},
        {"sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0/in_power0_input", "4500"},
        {"sys/cray/pm_counters/energy", "7 J"},
        {"sys/class/power_supply/BAT0/type", "Battery"},
        {"sys/class/power_supply/BAT0/status", "Discharging"},
        {"sys/class/power_supply/BAT0/power_now", "9000000"}};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(files); i++)
        sim_write(here(files[i][0]), "%s\n", files[i][1]);
    sim_write_at(here("dev/cpu/0/msr"), 0x606, &(uint64_t){0xA0E03}, 8);
    sim_write_at(here("dev/cpu/0/msr"), 0x611, &(uint64_t){5}, 8);
    fault = (struct fault){.number = -1};
    assert_false(discover());
    assert_int_equal(all_channels, 8);
    fail_each(SIM_ALLOCATION, 20, 1, discover);
    fail_each(SIM_OPEN, 20, 1, discover);
}

static bool use_meter(void)
{
    struct sim_trace *gpu = make_machine();
    jm_meter *meter = NULL;
    jm_reading reading;
    world_start();
    world_pass(0.05);
    jm_profile_free(world.profile);
    world.profile = NULL;
    arm();
    int status = jm_energy_meter_open(&meter, &world.session, "gpu");
    if (status == 0 && (status = jm_meter_start(meter)) == 0) {
        world_work(NULL, 0.2, gpu, 250);
        status = jm_meter_stop(meter);
        sim_machine_draw(world.machine, gpu, 100);
    }
    status = status == 0 ? jm_meter_read(meter, &reading) : status;
    jm_meter_close(meter);
    bool fired = sim_allow_requests();
    assert_true(fired || status == 0);
    if (status == 0)
        assert_not_wrong(quantity_of(reading), 50);
    world_destroy();
    return fired;
}

TEST(meters)
{
    fail_each(SIM_ALLOCATION, 100, 3, use_meter);
}

static bool analyse_log(void)
{
    struct jm_log log = {0};
    struct jm_marks marks = {0};
    struct jm_analysis analysis = {.log = &log, .marks = &marks, .most_calls = 10};
    jm_result_init(&world.result, JM_RESULT_ANALYSIS);
    arm();
    bool failed = jm_log_read(&log, here("log"), &(struct jm_log_options){0}) != 0 ||
                  jm_marks_read(&marks, here("marks"), &log, (struct jm_progress){0}) != 0 ||
                  jm_analysis_run(&analysis, &world.result) != 0 ||
                  jm_result_advise(&world.result) != 0;
    bool fired = sim_allow_requests();
    assert_true(fired || !failed);
    if (!failed) {
        assert_not_wrong(energy_of(NULL, "total"), 2 * 100 + 0.5 * 200);
        assert_not_wrong(energy_of("kernel", "total"), 0.5 * 300);
    }
    jm_result_free(&world.result);
    jm_marks_free(&marks);
    jm_log_free(&log);
    return fired;
}

TEST(logs)
{
    shell_new_directory();
    assert_shell(0, "awk 'BEGIN { print \"A title\\ntime,name,power.draw [W]\"; for (i = 0; i <= "
                    "20; i++) print i / 10 \",\\\"A100\\\",\" (i > 10 && i <= 15 ? 300 : 100) }' "
                    ">log; echo kernel,1,1.5 >marks");
    fail_each(SIM_ALLOCATION, 100, 1, analyse_log);
    fail_each(SIM_OPEN, 2, 1, analyse_log);
}

static const char *report_name;
static char *whole_report;

static bool write_report(void)
{
    const char *path = here(report_name);
    sim_write(path, "old");
    arm();
    int status = jm_report_write(&world.result, path, &(struct jm_report_options){0});
    bool fired = sim_allow_requests();
    assert_true(fired || status == 0);
    assert_string_equal(contents_of(report_name), status == 0 ? whole_report : "old");
    assert_int_equal(count_entries(here(".")), 3);
    return fired;
}

TEST(a_report_is_whole_or_the_old_one_stays)
{
    static const char *const names[] = {"r.txt", "r.json", "r.html",
                                        "r.md",  "r.csv",  "r.trace.json"};
    struct sim_trace *gpu = make_machine();
    world_start();
    world_work("brief", 0.001, gpu, 250);
    world_work("long", 0.1, gpu, 100);
    world_collect();
    world.result.user_seconds = world.result.system_seconds = 1;
    for (size_t i = 0; i < JM_COUNT_OF(names); i++) {
        shell_new_directory();
        assert_ok(jm_report_write(&world.result, here(report_name = names[i]),
                                  &(struct jm_report_options){0}));
        whole_report = sim_read(here(report_name));
        fail_each(SIM_ALLOCATION, 3, 1, write_report);
        fail_each(SIM_OPEN, 1, 1, write_report);
        fail_each(SIM_WRITE, 2, 1, write_report);
        free(whole_report);
    }
}

/* What there is one of in a process needs a process for each fault. */
TEST(the_public_calls)
{
    shell_new_directory();
    assert_shell(0, "JOULEMARK_OUTPUT=out.json JOULEMARK_SERIES=s JOULEMARK_EVERY=1h "
                    "JOULEMARK_TRACE=10 starved");
    assert_shell(0, "joulemark-sim --sockets 1 --gpu v100 -- starved threads");
}

RUN_TESTS(CASE(discovery_sampling_and_regions), CASE(no_other_source_loses_a_channel_in_silence),
          CASE(meters), CASE(logs), CASE(a_report_is_whole_or_the_old_one_stays),
          CASE(the_public_calls))
