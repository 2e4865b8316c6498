/*
 * Every allowance in the estimator has a case that is clearly worse without it. This program has
 * its own copy of the tuning values, which it may change, in place of the library's. The two that
 * only real cards call for, fitted_filter_error and misfit_error, are held by test_analyze,
 * and untimed_outlier_price, which only logs need, by test_coarse_logs.
 */
#define const                /* NOLINT(clang-diagnostic-keyword-macro) */
#include "estimate/tuning.c" /* NOLINT(bugprone-suspicious-include) */
#undef const

#include "check.h"

#include "base/number.h"
#include "sim/faults.h"

#include <string.h>

static void one_kernel(struct sim_trial *trial, const char *card, uint64_t seed)
{
    sim_trial_init(trial, card, 1, 9000 + seed);
    sim_trial_disturb(trial);
    sim_trial_work(trial, 0, 0.05 + sim_uniform(&trial->random), trial->card.idle_watts);
    sim_trial_work(trial, 1, 0.15 + 0.25 * sim_uniform(&trial->random),
                   0.7 * trial->card.limit_watts);
}

static void kernel_on_a_t4(struct sim_trial *trial, uint64_t seed)
{
    one_kernel(trial, "t4", seed);
}

static void kernel_on_an_unknown_k20(struct sim_trial *trial, uint64_t seed)
{
    one_kernel(trial, "k20", seed);
    trial->model.readouts[0] = jm_sensor_filter(jm_sensor_unknown(), JM_USUAL_POWER);
}

static void noisy_counter(struct sim_trial *trial, uint64_t seed)
{
    sim_trial_init(trial, "rtx3090", 1, seed);
    trial->card.counter_noise = 0.003;
    sim_trial_work(trial, 1, 30, 300);
}

static void dips(struct sim_trial *trial, uint64_t seed)
{
    sim_program_init(trial, SIM_H100_COUNTER, seed);
    sim_program_work(trial, SIM_DIPS, 20);
}

static void slow_board(struct sim_trial *trial, uint64_t seed)
{
    sim_trial_init(trial, "rapl", 2, seed);
    trial->card.board_lag = 0.002;
    trial->poll_jitter = 0;
    sim_trial_alternate(trial, 8, 0.004, 500, 120);
}

static void clean_work_between_samples(struct sim_trial *trial, uint64_t seed)
{
    sim_trial_init(trial, "h100", 1, seed);
    sim_trial_read_only(trial, JM_INSTANT_POWER);
    trial->card.noise = 0.001;
    sim_trial_work(trial, 0, 1, 75);
    while (trial->now < 9) {
        sim_trial_work(trial, 1, 0.03, 400);
        sim_trial_work(trial, 0, 0.07, 90);
    }
}

static void rare_bursts(struct sim_trial *trial, uint64_t seed)
{
    sim_program_init(trial, SIM_H100_COUNTER, seed);
    assert_ok(JM_EXTEND(trial->parents, 3));
    for (int burst = 0; burst < 3; burst++) {
        sim_trial_alternate(trial, 6, 0.005, 300, 120);
        sim_trial_work_and_dip(trial, 0, 0.06, 75, 0.03, 700);
    }
}

static void solver(struct sim_trial *trial, uint64_t seed)
{
    sim_program_init(trial, SIM_H100_INSTANT, 100 * seed + SIM_SOLVER);
    sim_program_work(trial, SIM_SOLVER, 205);
}

static void dips_on_rapl(struct sim_trial *trial, uint64_t seed)
{
    sim_program_init(trial, SIM_RAPL, seed);
    sim_program_work(trial, SIM_DIPS, 20);
}

struct allowance {
    const char *name;
    double *value, without;
    const char *fault; /* the case, or else `prepare` */
    void (*prepare)(struct sim_trial *trial, uint64_t seed);
    uint64_t runs;
};

#define TUNING(name, without) #name, &jm_tuning.name, without
#define PRIOR(term, without) #term, &jm_priors[term].start, without

static const struct allowance allowances[] = {
    {TUNING(board_lag_sigma, 1e-7), NULL, slow_board, 4},
    {TUNING(outlier_threshold, 1e9), NULL, rare_bursts, 4},
    {TUNING(far_from_edges, 1), "an unmarked burst, in part-time readings", NULL, 12},
    {TUNING(whole_update, 0), "an unmarked burst, in part-time readings", NULL, 12},
    {TUNING(in_transition, 0), "work in step with a counter", NULL, 8},
    {TUNING(most_unmarked, 1e3), "a gapless sensor, with loose marks", NULL, 12},
    {TUNING(other_form_nats, 0), NULL, clean_work_between_samples, 20},
    {TUNING(knots_per_phase, 1), "powers that change between phases", NULL, 30},
    {TUNING(drifting_part, 1), "powers that change between phases", NULL, 10},
    {TUNING(sized_part, 1), "batch sizes that vary", NULL, 4},
    {TUNING(large_step, 1e3), NULL, dips_on_rapl, 2},
    {TUNING(reading_noise, 0), NULL, noisy_counter, 12},
    {TUNING(guessed_filter_error, 0), NULL, kernel_on_an_unknown_k20, 30},
    {TUNING(unmarked_error, 0), "busy for 20 ms after a call", NULL, 40},
    {TUNING(unmarked_bias, 0), "layers that end in dips", NULL, 8},
    {TUNING(locked_error, 0), "work in step with part-time readings", NULL, 16},
    {TUNING(linearised, 1), NULL, solver, 4},
    {TUNING(few_updates, 1e-9), NULL, kernel_on_a_t4, 300},
    {TUNING(long_tails, 0), "work in step with part-time readings", NULL, 16},
    {PRIOR(JM_EDGE, 1e-6), NULL, dips, 4},
    {PRIOR(JM_LENGTH, 1e-6), "fixed work in step with a window", NULL, 6},
    {PRIOR(JM_SHORT_PAUSE, 0.7), "work in step with a counter", NULL, 8},
};

struct outcome {
    double loss; /* Gneiting and Raftery's: an interval's width, and 40 times what it misses by */
    int misses;
};

static struct outcome score(const struct allowance *allowance)
{
    struct outcome outcome = {0};
    for (uint64_t seed = 1; seed <= allowance->runs; seed++) {
        struct sim_trial trial;
        (allowance->fault ? sim_fault_called(allowance->fault)->prepare
                          : allowance->prepare)(&trial, seed);
        sim_trial_run(&trial);
        for (uint32_t path = 1; path < trial.parents.count; path++) {
            struct jm_quantity energy = trial.estimate.paths.at[path].inclusive;
            double miss = jm_max(0, fabs(energy.value - trial.truth[path]) - energy.uncertainty);
            outcome.misses += miss > 0;
            outcome.loss += (2 * energy.uncertainty + 40 * miss) / trial.truth[0];
        }
        sim_trial_free(&trial);
    }
    return outcome;
}

TEST(every_allowance_earns_its_place)
{
    size_t idle = 0;
    skip_if_sanitized("it takes too long");
    for (const struct allowance *allowance = allowances;
         allowance < allowances + JM_COUNT_OF(allowances); allowance++) {
        struct jm_prior priors[JM_TERMS];
        struct outcome with = score(allowance);
        double usual = *allowance->value;
        memcpy(priors, jm_priors, sizeof priors);
        *allowance->value = allowance->without;
        /* A term whose start is changed is kept there. */
        for (size_t term = 0; term < JM_TERMS; term++)
            jm_priors[term].weight *= jm_priors[term].start == priors[term].start;
        struct outcome without = score(allowance);
        *allowance->value = usual;
        memcpy(jm_priors, priors, sizeof priors);
        print_message("%-22s without it: %.2f times the loss, and %d misses for %d\n",
                      allowance->name, without.loss / with.loss, without.misses, with.misses);
        idle += without.loss < 1.1 * with.loss && without.misses < with.misses + 2;
    }
    assert_int_equal(idle, 0);
}

/* A program of many keys can spend the whole budget on its first solution. */
TEST(the_delay_is_scanned_even_when_the_budget_is_spent)
{
    double budget = jm_tuning.pass_budget;
    skip_if_sanitized("it takes too long");
    jm_tuning.pass_budget = 1;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct sim_trial trial;
        sim_program_init(&trial, SIM_H100_BOTH, seed);
        trial.card.delay = 0.008;
        sim_program_work(&trial, SIM_SOLVER, 60);
        sim_trial_run(&trial);
        assert_near(trial.estimate.fitted.delay, 0.008, 0.001);
        sim_trial_free(&trial);
    }
    jm_tuning.pass_budget = budget;
}

RUN_TESTS(CASE(the_delay_is_scanned_even_when_the_budget_is_spent),
          CASE(every_allowance_earns_its_place))
