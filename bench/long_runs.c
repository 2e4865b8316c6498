/* What the fit costs over runs too long to wait for, on simulated time. */
#include "bench.h"

#include "attribute/attribution.h"
#include "sim/programs.h"

#include <malloc.h>
#include <stdlib.h>

static const double DAY = 86400;

/* The first epoch also searches for the filter, so this covers several. */
static void measure_fit(const char *what, enum sim_reading reading, size_t regions,
                        double call_seconds, double channels)
{
    const double seconds = 1000;
    struct sim_trial trial;
    sim_program_init(&trial, reading, 1);
    bench_require(JM_EXTEND(trial.parents, regions + 1));
    while (trial.now < seconds) {
        uint32_t region = 1 + (uint32_t)((double)regions * sim_uniform(&trial.random));
        sim_trial_work(&trial, region, -call_seconds * log(1 - sim_uniform(&trial.random)),
                       150 + region % 7 * 40);
    }
    sim_trial_run(&trial);
    double percent = 100 * channels * trial.fit_seconds / seconds;
    bench_report(what, percent < 2, "< 2 % of a core", "%.2f %%, and %.1f s for the report",
                 percent, channels * trial.last_fit_seconds);
    sim_trial_free(&trial);
}

static double heap_kibibytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / 1024;
}

/* A counter that is read every five seconds, so that the month passes in as many seconds. */
static void measure_month(void)
{
    enum { REGIONS = 20 };
    struct jm_model model = {
        1, {jm_sensor_filter(jm_sensor_find("rapl"), JM_ENERGY_COUNTER)}, 700, 0};
    struct jm_attribution *attribution;
    double joules = 0, early = 0;
    uint64_t random = 1;
    bench_require(jm_attribution_new(
        &attribution, &(struct jm_attribution_options){.channels = 1, .keeps_history = true}));
    bench_require(jm_attribution_add_channel(attribution, "cpu:0", &model, 1));
    for (int region = 0; region < REGIONS; region++)
        bench_require(jm_timeline_add_path(&attribution->timeline, 0, 0));
    for (int step = 0; step < 30 * DAY / 5; step++) {
        double now = 5.0 * step, middle = now + 5 * sim_uniform(&random);
        struct jm_interval calls[] = {{now, middle, 1, 0, .lane = 0},
                                      {middle, now + 5, 1, 0, .lane = 0}};
        for (size_t i = 0; i < JM_COUNT_OF(calls); i++) {
            calls[i].path = 1 + (uint32_t)(REGIONS * sim_uniform(&random));
            joules += (calls[i].end - calls[i].begin) * (100 + 10 * calls[i].path) *
                      (1 + 0.02 * sim_normal(&random));
        }
        bench_require(jm_attribution_advance(attribution, calls, JM_COUNT_OF(calls), now + 5));
        jm_attribution_poll(attribution, 0, 0, &(struct jm_poll){now + 5, now + 5, joules, false});
        jm_attribution_settle(attribution, 0, INFINITY);
        early = now < 5 * DAY ? heap_kibibytes() : early;
    }
    double late = heap_kibibytes();
    bench_report("a month of regions, heap on day 30 over day 5", late < 1.1 * early, "flat",
                 "%.2f x (%.0f KiB)", late / early, late);
    jm_attribution_free(attribution);
}

int main(void)
{
    measure_fit("the fit, 20 regions of 8 ms on an H100", SIM_H100_BOTH, 20, 0.008, 1);
    measure_fit("the same on one RAPL domain", SIM_RAPL, 20, 0.008, 1);
    measure_fit("the fit, 1,000 regions of 1 ms on 8 H100s", SIM_H100_BOTH, 1000, 0.001, 8);
    measure_month();
    return 0;
}
