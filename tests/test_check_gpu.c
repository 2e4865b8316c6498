/* The experiments of `make check-gpu`, on simulated cards whose answers are known. */
#include "shell.h"

#include "check-gpu/check.h"
#include "sim/cuda.h"

static struct check_findings findings;
static struct jm_text report;
static double short_kernel_watts;

static double now(void)
{
    return world.machine->now;
}

static void wait_until(double time)
{
    world_pass(fmax(0, time - now()));
}

static void launch(double seconds)
{
    sim_cuda_launch(seconds, seconds < 1 ? short_kernel_watts : 300);
}

static struct jm_session *open_session(void)
{
    world_start();
    return &world.session;
}

static struct sim_gpu *card(const char *name)
{
    sim_cuda_forget();
    short_kernel_watts = 300;
    return sim_machine_add_gpu(world_create(), name);
}

static bool run_check(void)
{
    struct check_host host = {world.machine->gpus[0].uuid,
                              shell_new_directory(),
                              0,
                              now,
                              wait_until,
                              launch,
                              open_session};
    sim_cuda_use_device(0);
    assert_ok(check_raw_readings(&host, &findings));
    assert_ok(check_meters(&host, &findings));
    jm_text_truncate(&report, 0);
    return check_report(&findings, &report);
}

TEST(a_sound_h100)
{
    card("h100")->call_seconds = 0.0003;
    assert_true(run_check());
    fputs(report.bytes, stdout);
    assert_within_percent(findings.readouts[CHECK_COUNTER].call_seconds, 0.0003, 1);
    assert_within_percent(findings.readouts[CHECK_INSTANT].period, 0.1, 0.5);
    assert_contains(findings.readouts[CHECK_INSTANT].filter, "25 ms window");
    assert_within_percent(findings.readouts[CHECK_BUFFER].period, 0.02, 1);
    assert_near(findings.averaged_updates, 10, 0);
    assert_contains(report.bytes, "near its period?\n  No");
    assert_contains(report.bytes, "disturb the counter?\n  No");
    assert_contains(report.bytes, "independent?\n  Yes");
    assert_contains(report.bytes, "its update?\n  No");
    assert_shell(
        0, "joulemark analyze steps-instant.csv --marks steps-kernels.csv --sensor h100 -o r.json");
    load_json("r.json");
    assert_within_percent(number_at("regions/0/energy/total/value"),
                          300 * number_at("regions/0/seconds/value"), 2);
}

TEST(a_counter_that_sums_samples)
{
    card("a100")->card.counter_sums_samples = true;
    assert_true(run_check());
    assert_contains(findings.readouts[CHECK_USUAL].filter, " ms lag");
    assert_contains(report.bytes, "near its period?\n  Yes");
    assert_contains(report.bytes, "the average?\n  This card or driver has no such reading");
}

TEST(a_counter_that_reads_disturb)
{
    card("rtx4090")->reads_lose_energy = true;
    run_check();
    assert_contains(report.bytes, "disturb the counter?\n  Yes");
}

TEST(short_kernels_that_disagree_fail)
{
    card("v100");
    short_kernel_watts = 200;
    assert_false(run_check());
    assert_contains(report.bytes, "PASS  cuda-time");
    assert_contains(report.bytes, "FAIL  20 ms kernels");
}

RUN_TESTS(CASE(a_sound_h100), CASE(a_counter_that_sums_samples), CASE(a_counter_that_reads_disturb),
          CASE(short_kernels_that_disagree_fail))
