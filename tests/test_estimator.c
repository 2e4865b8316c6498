/* The estimator alone, on seeded runs. */
#include "check.h"

#include "estimate/bounds.h"
#include "sim/trial.h"

#include "estimate/waveform.h"
#include <stdlib.h>

static struct sim_trial trial;

static struct jm_quantity estimate_of(uint32_t path)
{
    return trial.estimate.paths.at[path].inclusive;
}

TEST(cards_are_found_by_name_or_product)
{
    static const char *const cases[][2] = {{"k20", "k20"},
                                           {"Tesla K40m", "k40"},
                                           {"v100", "volta"},
                                           {"NVIDIA A100-SXM4-80GB", "a100"},
                                           {"h100", "hopper"},
                                           {"rtx3090", "ampere"},
                                           {"a5000", "ampere"},
                                           {"NVIDIA RTX A5000", "ampere"},
                                           {"NVIDIA RTX A1000 Laptop GPU", "ampere"},
                                           {"rtx4090", "rtx4090"},
                                           {"NVIDIA RTX 6000 Ada Generation", "ada"},
                                           {"Quadro RTX 6000", "turing"},
                                           {"NVIDIA GH200 480GB", "gh200"}};
    struct jm_sensor sensor;
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_ok(jm_sensor_parse(cases[i][0], &sensor));
        assert_string_equal(sensor.name, cases[i][1]);
    }
    assert_ok(jm_sensor_parse("k20,lag=800ms,period=0.02", &sensor));
    assert_near(sensor.lag + sensor.period, 0.82, 1e-12);
    assert_fails(jm_sensor_parse("voodoo", &sensor), EINVAL, "voodoo");
    assert_fails(jm_sensor_parse("window=-1", &sensor), EINVAL, "window=-1");
}

TEST(alternating_regions_are_separated_where_subtraction_fails)
{
    static const char *const cards[] = {"h100", "a100", "rapl"};
    for (size_t i = 0; i < 2 * JM_COUNT_OF(cards); i++) {
        sim_trial_init(&trial, cards[i / 2], 2, 100 + i);
        trial.snapshots = i % 2 && i < 4;
        sim_trial_alternate(&trial, 8, i < 4 ? 0.005 : 0.0003, 330, 120);
        sim_trial_run(&trial);
        assert_near(sim_trial_error(&trial, 1), 0, 0.05);
        assert_near(sim_trial_error(&trial, 2), 0, 0.05);
        assert_true(trial.plain[2] > 1.2 * trial.truth[2]);
        sim_trial_free(&trial);
    }
}

TEST(intervals_hold_the_truth_in_disturbed_runs)
{
    static const char *const cards[] = {"h100", "a100", "k40", "v100", "rtx4090"};
    enum { RUNS = 150 };
    double errors[RUNS], widths[RUNS];
    int held = 0;
    for (size_t run = 0; run < RUNS; run++) {
        sim_trial_init(&trial, cards[run % JM_COUNT_OF(cards)], 1, 500 + run);
        sim_trial_disturb(&trial);
        sim_trial_work(&trial, 0, 0.2 + sim_uniform(&trial.random), trial.card.idle_watts);
        sim_trial_work(&trial, 1, 0.15 + 0.25 * sim_uniform(&trial.random),
                       0.8 * trial.card.limit_watts);
        sim_trial_run(&trial);
        held += sim_trial_holds(&trial, 1);
        errors[run] = fabs(sim_trial_error(&trial, 1));
        widths[run] = estimate_of(1).uncertainty / trial.truth[1];
        sim_trial_free(&trial);
    }
    assert_true(held >= 0.93 * RUNS);
    assert_true(jm_quantile(errors, RUNS, 0.5) < 0.02);
    assert_true(jm_quantile(widths, RUNS, 0.5) < 0.08);
}

TEST(work_in_step_with_the_sensor_is_never_confidently_wrong)
{
    static const struct {
        const char *card;
        enum jm_reading_kind kind;
        double on, off;
    } cases[] = {
        {"rtx3090", JM_INSTANT_POWER, 0.0495, 0.0501}, {"rtx3090", JM_USUAL_POWER, 0.05, 0.05},
        {"rtx3090", JM_ENERGY_COUNTER, 0.025, 0.025},  {"a100", JM_USUAL_POWER, 0.0506, 0.0506},
        {"h100", JM_INSTANT_POWER, 0.03, 0.07},        {"t4", JM_ENERGY_COUNTER, 0.001, 0.002}};
    for (size_t i = 0; i < 3 * JM_COUNT_OF(cases); i++) {
        sim_trial_init(&trial, cases[i / 3].card, 1, 40 + i);
        sim_trial_read_only(&trial, cases[i / 3].kind);
        sim_trial_work(&trial, 0, 1, trial.card.idle_watts);
        for (double watts = 0.6 * trial.card.limit_watts; trial.now < 9;) {
            /* A card takes a moment to raise its clocks. */
            sim_trial_work(&trial, 1, cases[i / 3].on, watts * (trial.now < 1.25 ? 1 : 1.5));
            sim_trial_work(&trial, 0, cases[i / 3].off, 1.2 * trial.card.idle_watts);
        }
        sim_trial_run(&trial);
        assert_holds(estimate_of(1), trial.truth[1], 400);
        assert_true(estimate_of(1).flags & JM_BELOW_RESOLUTION);
        sim_trial_free(&trial);
    }
}

TEST(a_driver_that_does_not_average_is_noticed)
{
    sim_trial_init(&trial, "rtx3090", 1, 9);
    sim_trial_read_only(&trial, JM_USUAL_POWER);
    trial.card.average = 1;
    sim_trial_work(&trial, 0, 1.5, trial.card.idle_watts);
    sim_trial_work(&trial, 1, 0.8, 400);
    sim_trial_run(&trial);
    assert_true(trial.estimate.variant_contradicted);
    assert_holds(estimate_of(1), 320, 8);
    sim_trial_free(&trial);
}

TEST(a_half_second_period_is_noticed)
{
    sim_trial_init(&trial, "rtx3090", 1, 9);
    sim_trial_read_only(&trial, JM_INSTANT_POWER);
    trial.card.period = trial.card.window = 0.5;
    sim_trial_work(&trial, 0, 3, trial.card.idle_watts);
    sim_trial_work(&trial, 1, 4, 400);
    sim_trial_run(&trial);
    assert_true(trial.estimate.period_contradicted);
    assert_holds(estimate_of(1), 1600, 12);
    sim_trial_free(&trial);
}

TEST(a_counter_that_only_sums_samples_is_no_better_than_they_are)
{
    sim_trial_init(&trial, "h100", 2, 21);
    trial.card.counter_sums_samples = true;
    sim_trial_alternate(&trial, 8, 0.02, 330, 120);
    sim_trial_run(&trial);
    assert_holds(estimate_of(1), trial.truth[1], 5);
    assert_holds(estimate_of(2), trial.truth[2], 8);
    sim_trial_free(&trial);
}

TEST(a_counters_energy_is_only_shared_out)
{
    enum { REGIONS = 200 };
    double sum = 0;
    sim_trial_init(&trial, "h100", REGIONS, 4);
    sim_trial_disturb(&trial);
    while (trial.now < 30) {
        uint32_t path = 1 + (uint32_t)(REGIONS * pow(sim_uniform(&trial.random), 3));
        sim_trial_work(&trial, path, 0.02 * sim_uniform(&trial.random), 100 + 60 * (path % 9));
    }
    sim_trial_run(&trial);
    size_t held = 0;
    for (uint32_t path = 1; path <= REGIONS; path++) {
        assert_true(estimate_of(path).value >= 0);
        held += sim_trial_holds(&trial, path);
        sum += estimate_of(path).value;
    }
    assert_true((double)held >= 0.93 * REGIONS);
    assert_near(sum + trial.estimate.paths.at[0].exclusive.value, estimate_of(0).value, 1e-6);
    assert_holds(estimate_of(0), trial.truth[0], 0.5);
    assert_holds(estimate_of(1), trial.truth[1], 15);
    sim_trial_free(&trial);
}

TEST(a_regions_power_may_drift)
{
    sim_trial_init(&trial, "a100", 2, 6);
    trial.epoch_updates = 200;
    for (int minute = 0; minute < 4; minute++)
        sim_trial_alternate(&trial, 60, 0.01, 200 + 50 * minute, 120);
    sim_trial_run(&trial);
    assert_holds(estimate_of(1), trial.truth[1], 2);
    assert_holds(estimate_of(2), trial.truth[2], 4);
    assert_true(trial.most_intervals < trial.intervals.count / 8);
    sim_trial_free(&trial);
}

/* A counter at 50 W is polled every 16 ms, and the last call ends between two polls. */
TEST(a_waveform_takes_a_late_poll_for_the_end_of_its_calls)
{
    const struct jm_filter counter = {.counter = true, .average = 1, .period = 0.001, .step = 1e-5};
    struct jm_interval intervals[40];
    struct jm_calls_to_fold calls = {intervals, JM_COUNT_OF(intervals)};
    struct jm_waveform waveform;
    jm_plateaus plateaus = {0};
    for (size_t i = 0; i < calls.count; i++)
        intervals[i] = (struct jm_interval){0.1 + 0.0123 * (double)i, 0.105 + 0.0123 * (double)i, 1,
                                            1, .lane = 0};
    for (int i = 0; i < 45; i++)
        assert_ok(jm_plateaus_add(&plateaus,
                                  &(struct jm_poll){0.016 * i, 0.016 * i + 1e-5, 0.8 * i, false}));
    assert_ok(jm_waveform_plan(&waveform, calls, counter.period));
    assert_ok(jm_waveform_solve(&waveform, calls, &plateaus, &counter));
    assert_within_percent(jm_waveform_mean(&waveform), 50, 2);
    free(plateaus.at);
}

/* The count of the whole is a little below the fit's, and one region fills nearly all of it. */
TEST(a_region_that_exceeds_a_counted_total_by_a_little_follows_it)
{
    struct jm_ledger ledger;
    struct jm_timeline timeline;
    struct jm_estimate estimate = {0};
    assert_ok(jm_ledger_init(&ledger));
    assert_ok(jm_ledger_extend(&ledger, 2));
    assert_ok(jm_ledger_split(&ledger, 0));
    assert_ok(jm_timeline_init(&timeline, 0));
    assert_ok(jm_timeline_add_path(&timeline, 0, 0));
    assert_ok(JM_EXTEND(estimate.paths, 2));
    ledger.accounts.at[jm_account_of(0, JM_INCLUSIVE_ACCOUNT)].seconds = 3.0002;
    ledger.accounts.at[jm_account_of(0, JM_EXCLUSIVE_ACCOUNT)].seconds = 0.0002;
    ledger.accounts.at[jm_account_of(1, JM_INCLUSIVE_ACCOUNT)].seconds = 3;
    struct jm_path_energy *paths = estimate.paths.at;
    paths[0].inclusive = (struct jm_quantity){120.13, 0.07, 0};
    paths[0].exclusive = (struct jm_quantity){0.02, 0.06, 0};
    paths[1].inclusive = (struct jm_quantity){120.11, 0.04, 0};
    assert_ok(
        jm_estimate_bound(&estimate, &ledger, &timeline, 0, &(struct jm_quantity){120, 0.04, 0}));
    assert_holds(paths[1].inclusive, 119.99, 0.2);
    assert_int_equal(paths[1].inclusive.flags, 0);
    free(paths);
    jm_timeline_free(&timeline);
    jm_ledger_free(&ledger);
}

RUN_TESTS(CASE(a_region_that_exceeds_a_counted_total_by_a_little_follows_it),
          CASE(a_waveform_takes_a_late_poll_for_the_end_of_its_calls),
          CASE(cards_are_found_by_name_or_product),
          CASE(alternating_regions_are_separated_where_subtraction_fails),
          CASE(intervals_hold_the_truth_in_disturbed_runs),
          CASE(work_in_step_with_the_sensor_is_never_confidently_wrong),
          CASE(a_driver_that_does_not_average_is_noticed), CASE(a_half_second_period_is_noticed),
          CASE(a_counter_that_only_sums_samples_is_no_better_than_they_are),
          CASE(a_counters_energy_is_only_shared_out), CASE(a_regions_power_may_drift))
