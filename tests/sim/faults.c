#include "sim/faults.h"

#include <stdlib.h>
#include <string.h>

static void begin(struct sim_trial *trial, const char *card, uint32_t regions, uint64_t seed)
{
    sim_trial_init(trial, card, regions, seed);
    sim_trial_make_real(trial);
    sim_trial_work(trial, 0, 1.5 + sim_uniform(&trial->random), trial->card.idle_watts);
}

static void begin_reading(struct sim_trial *trial, const char *card, enum jm_reading_kind kind,
                          uint32_t regions, uint64_t seed)
{
    begin(trial, card, regions, seed);
    sim_trial_read_only(trial, kind);
}

static void idle_before_the_end(struct sim_trial *trial, uint64_t seed)
{
    begin(trial, seed % 2 ? "h100" : "rtx3090", 1, seed);
    sim_trial_work_and_dip(trial, 1, 0.32, 330, 0.02, trial->card.idle_watts);
}

static void busy_after_the_end(struct sim_trial *trial, uint64_t seed)
{
    begin(trial, seed % 2 ? "h100" : "rtx3090", 1, seed);
    sim_trial_work(trial, 1, 0.3, 330);
    sim_trial_work(trial, 0, 0.02, 330);
}

/* Each layer has a dip of its own length and depth. */
static void layers_that_end_in_dips(struct sim_trial *trial, uint64_t seed)
{
    enum { LAYERS = 6 };
    double seconds[LAYERS], watts[LAYERS], dips[LAYERS];
    begin_reading(trial, "h100", seed % 2 ? JM_ENERGY_COUNTER : JM_INSTANT_POWER, LAYERS, seed);
    for (int i = 0; i < LAYERS; i++) {
        seconds[i] = 0.02 * pow(10, sim_uniform(&trial->random));
        watts[i] = 250 + 300 * sim_uniform(&trial->random);
        dips[i] = (0.05 + 0.3 * sim_uniform(&trial->random)) * fmin(seconds[i], 0.1);
    }
    trial->roughness = 0.03;
    while (trial->now < 40) {
        for (uint32_t i = 0; i < LAYERS; i++)
            sim_trial_work_and_dip(trial, i + 1,
                                   seconds[i] * (1 + 0.05 * sim_normal(&trial->random)), watts[i],
                                   dips[i], 0.4 * watts[i]);
    }
}

/* A burst lies somewhere inside each mark, so the marks are not the power's edges. */
static void work_in_loose_marks(struct sim_trial *trial, double mark_seconds)
{
    for (int burst = 0; burst < 20; burst++) {
        double start = trial->now, wait = (mark_seconds - 0.37) * sim_uniform(&trial->random);
        size_t calls = trial->intervals.count;
        sim_trial_work(trial, 1, wait, 1.5 * trial->card.idle_watts);
        sim_trial_work(trial, 0, 0.37, 600);
        sim_trial_work(trial, 0, start + mark_seconds - trial->now, 1.5 * trial->card.idle_watts);
        trial->intervals.at[calls].end = trial->now;
        sim_trial_work(trial, 0, 0.5 + sim_uniform(&trial->random), 1.5 * trial->card.idle_watts);
    }
}

static void counter_through_a_daemon(struct sim_trial *trial, uint64_t seed)
{
    begin_reading(trial, "h100", JM_ENERGY_COUNTER, 2, seed);
    trial->log_interval = 0.1;
    trial->poll_jitter = 0.002;
    trial->cache_period = 0.1003;
    if (seed % 2)
        work_in_loose_marks(trial, 1);
    else
        sim_trial_alternate(trial, 40, 1, 600, 120);
}

static void average_with_loose_marks(struct sim_trial *trial, uint64_t seed)
{
    begin_reading(trial, "h100", JM_USUAL_POWER, 1, seed);
    trial->log_interval = seed % 2 ? 0.1 : 0.02;
    work_in_loose_marks(trial, 0.9);
}

static void gapless_with_loose_marks(struct sim_trial *trial, uint64_t seed)
{
    begin_reading(trial, "rtx3090", seed % 2 ? JM_USUAL_POWER : JM_INSTANT_POWER, 1, seed);
    trial->card.window = trial->card.period;
    trial->log_interval = 0.01;
    work_in_loose_marks(trial, 0.9);
}

static void slow_calls(struct sim_trial *trial, uint64_t seed)
{
    begin(trial, "a100", 2, seed);
    if (seed % 2)
        sim_trial_read_only(trial, JM_USUAL_POWER);
    trial->call_seconds = 0.015;
    sim_trial_alternate(trial, 10, 0.005, 330, 120);
}

/* In turn: a counter with part-time power, a window of a period, and part-time power alone. */
static void alternate_on_a_gpu(struct sim_trial *trial, uint64_t seed)
{
    begin(trial, seed % 3 == 1 ? "rtx4090" : "h100", 2, seed);
    if (seed % 3 != 0)
        sim_trial_read_only(trial, JM_INSTANT_POWER);
    sim_trial_alternate(trial, 15, seed % 2 ? 0.005 : 0.05, 330, 120);
}

static void starved_sampler(struct sim_trial *trial, uint64_t seed)
{
    alternate_on_a_gpu(trial, seed);
    trial->starved = 0.3;
}

static void stalled_calls(struct sim_trial *trial, uint64_t seed)
{
    alternate_on_a_gpu(trial, seed);
    trial->stall_chance = 0.1;
}

static void skipped_updates(struct sim_trial *trial, uint64_t seed)
{
    alternate_on_a_gpu(trial, seed);
    trial->card.skipped = 0.3;
}

static void jittered_updates(struct sim_trial *trial, uint64_t seed)
{
    alternate_on_a_gpu(trial, seed);
    trial->card.jitter = 0.3;
}

static void updates_shown_late(struct sim_trial *trial, uint64_t seed)
{
    alternate_on_a_gpu(trial, seed);
    trial->card.late_showing = 0.3;
}

static void unsteady_rapl(struct sim_trial *trial, uint64_t seed)
{
    begin(trial, "rapl", 2, seed);
    trial->card.jitter = 0.3;
    trial->card.skipped = seed % 2 ? 0.3 : 0;
    sim_trial_alternate(trial, 8, 0.002, 330, 120);
}

static void serve_or_train(struct sim_trial *trial, uint64_t seed)
{
    sim_program_work(trial, seed / SIM_READINGS % 2 ? SIM_SERVING : SIM_TRAINING, 30);
}

static void power_cap(struct sim_trial *trial, uint64_t seed)
{
    sim_program_init(trial, (enum sim_reading)(seed % SIM_READINGS), seed);
    trial->cap_watts = 350;
    serve_or_train(trial, seed);
}

static void ramps_in_calls(struct sim_trial *trial, uint64_t seed)
{
    sim_program_init(trial, (enum sim_reading)(seed % SIM_READINGS), seed);
    trial->ramp = 0.3;
    serve_or_train(trial, seed);
}

static void another_program(struct sim_trial *trial, uint64_t seed)
{
    sim_program_init(trial, (enum sim_reading)(seed % SIM_READINGS), seed);
    trial->foreign_watts = 80;
    serve_or_train(trial, seed);
}

/* As when a job goes from one data set to the next: each region's length and power both change. */
static void phases(struct sim_trial *trial, uint64_t seed)
{
    enum { REGIONS = 4, PHASES = 3, PHASE_SECONDS = 20 };
    double usual_seconds[REGIONS], usual_watts[REGIONS], seconds[REGIONS], watts[REGIONS];
    sim_program_init(trial, (enum sim_reading)(seed % SIM_READINGS), seed);
    if (JM_EXTEND(trial->parents, REGIONS + 1) != 0)
        abort();
    for (int i = 0; i < REGIONS; i++) {
        usual_seconds[i] = 0.008 + 0.04 * sim_uniform(&trial->random);
        usual_watts[i] = 180 + 280 * sim_uniform(&trial->random);
    }
    for (int phase = 0; phase < PHASES; phase++) {
        for (int i = 0; i < REGIONS; i++) {
            seconds[i] = usual_seconds[i] * (0.6 + 0.8 * sim_uniform(&trial->random));
            watts[i] = usual_watts[i] * (0.8 + 0.4 * sim_uniform(&trial->random));
        }
        for (double end = trial->now + PHASE_SECONDS; trial->now < end;) {
            for (uint32_t i = 0; i < REGIONS; i++)
                sim_trial_work(trial, i + 1, seconds[i] * (1 + 0.03 * sim_normal(&trial->random)),
                               watts[i]);
        }
    }
}

/* A larger batch takes longer and draws more. It changes with each step, or every 10 s. */
static void batches(struct sim_trial *trial, uint64_t seed)
{
    enum { REGIONS = 12 };
    struct sim_growth growths[REGIONS];
    double seconds[REGIONS], watts[REGIONS], batch = 1, batch_end = 0;
    sim_program_init(trial, (enum sim_reading)(seed % SIM_READINGS), seed);
    if (JM_EXTEND(trial->parents, REGIONS + 1) != 0)
        abort();
    for (int i = 0; i < REGIONS; i++) {
        seconds[i] = 0.002 + 0.012 * sim_uniform(&trial->random);
        watts[i] = 110 + 280 * sim_uniform(&trial->random);
        growths[i] = sim_draw_growth(&trial->random);
    }
    while (trial->now < 40) {
        if (trial->now >= batch_end) {
            batch = sim_draw_batch(trial);
            batch_end = seed % 2 ? 0 : trial->now + 10;
        }
        for (uint32_t i = 0; i < REGIONS; i++)
            sim_trial_work(trial, i + 1,
                           seconds[i] * pow(batch, growths[i].of_seconds) *
                               (1 + 0.03 * sim_normal(&trial->random)),
                           trial->card.idle_watts + watts[i] * pow(batch, growths[i].of_watts));
    }
}

/* The clock drifts, so calls that take longer draw less. The cycle is nearly the sensor's window.
 */
static void fixed_work_in_step(struct sim_trial *trial, uint64_t seed)
{
    begin_reading(trial, "rtx3090", seed % 2 ? JM_USUAL_POWER : JM_INSTANT_POWER, 1, seed);
    trial->card.window = trial->card.period;
    trial->call_spread = trial->warming = 0;
    while (trial->now < 20) {
        double slowness = 1 + 0.02 * sim_normal(&trial->random);
        sim_trial_work(trial, 1, 0.0495 * slowness, 150 + 270 / slowness);
        sim_trial_work(trial, 0, 0.0505 - 0.0495 * (slowness - 1), 150);
    }
}

/* A card takes a moment to raise its clocks. */
static void in_step(struct sim_trial *trial, double on, double off)
{
    double watts = trial->card.limit_watts * (0.4 + 0.5 * sim_uniform(&trial->random));
    trial->call_spread = trial->warming = 0;
    for (double start = trial->now; trial->now < start + 8;) {
        sim_trial_work(trial, 1, on, watts * (trial->now < start + 0.25 ? 0.7 : 1));
        sim_trial_work(trial, 0, off, 1.2 * trial->card.idle_watts);
    }
}

static void in_step_with_samples(struct sim_trial *trial, uint64_t seed)
{
    begin_reading(trial, seed % 2 ? "h100" : "a100", JM_INSTANT_POWER, 1, seed);
    in_step(trial, 0.4 * trial->card.period, 0.6 * trial->card.period);
}

static void in_step_with_a_counter(struct sim_trial *trial, uint64_t seed)
{
    begin_reading(trial, "rtx3090", JM_ENERGY_COUNTER, 1, seed);
    in_step(trial, seed % 2 ? 0.05 : 0.025, seed % 2 ? 0.05 : 0.025);
}

static void burst_between_samples(struct sim_trial *trial, uint64_t seed)
{
    begin_reading(trial, seed % 2 ? "h100" : "a100", JM_INSTANT_POWER, 1, seed);
    sim_trial_work(trial, 1, 1 + sim_uniform(&trial->random), 100);
    sim_trial_work(trial, 0, 0.25 + 0.3 * sim_uniform(&trial->random), 350);
    sim_trial_work(trial, 0, 1, 100);
    trial->intervals.at[0].end = trial->now;
}

const struct sim_fault sim_faults[] = {
    {"idle for a call's last 20 ms", idle_before_the_end},
    {"busy for 20 ms after a call", busy_after_the_end},
    {"layers that end in dips", layers_that_end_in_dips},
    {"a counter through a daemon, at 10 Hz", counter_through_a_daemon},
    {"an average, with loose marks", average_with_loose_marks},
    {"a gapless sensor, with loose marks", gapless_with_loose_marks},
    {"calls of 15 to 30 ms", slow_calls},
    {"a starved sampler", starved_sampler},
    {"calls that stall for 300 ms", stalled_calls},
    {"30 % of updates skipped", skipped_updates},
    {"updates that jitter by 30 %", jittered_updates},
    {"updates shown up to 30 % late", updates_shown_late},
    {"RAPL that jitters and skips", unsteady_rapl},
    {"a power cap", power_cap},
    {"ramps of 30 % in calls", ramps_in_calls},
    {"another program's load", another_program},
    {"powers that change between phases", phases},
    {"batch sizes that vary", batches},
    {"fixed work in step with a window", fixed_work_in_step},
    {"work in step with part-time readings", in_step_with_samples},
    {"work in step with a counter", in_step_with_a_counter},
    {"an unmarked burst, in part-time readings", burst_between_samples},
};

const struct sim_fault *sim_fault_called(const char *name)
{
    const struct sim_fault *fault = sim_faults;
    while (strcmp(fault->name, name) != 0) {
        if (++fault == sim_faults + SIM_FAULTS)
            abort();
    }
    return fault;
}

struct sim_score sim_fault_score(const struct sim_fault *fault, uint64_t runs, size_t *wrong_totals)
{
    struct sim_score score = {0};
    *wrong_totals = 0;
    for (uint64_t seed = 1; seed <= runs; seed++) {
        struct sim_trial trial;
        fault->prepare(&trial, seed);
        sim_trial_run(&trial);
        sim_score_add(&score, &trial);
        *wrong_totals +=
            !sim_trial_holds(&trial, 0) && !(trial.estimate.paths.at[0].inclusive.flags & JM_GAP);
        sim_trial_free(&trial);
    }
    return score;
}
