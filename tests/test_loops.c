/* The estimator on loops of many regions, and under the faults of real devices. */
#include "check.h"

#include "sim/faults.h"

static struct sim_trial trial;

static struct jm_quantity estimate_of(uint32_t path)
{
    return trial.estimate.paths.at[path].inclusive;
}

static struct sim_score finish(struct sim_score score)
{
    sim_trial_run(&trial);
    sim_score_add(&score, &trial);
    sim_trial_free(&trial);
    return score;
}

static void assert_score(struct sim_score score, double misplaced, double width, double held)
{
    assert_near(100 * score.misplaced / score.joules, 0, misplaced);
    assert_near(100 * score.width / score.joules, 0, width);
    assert_near(100 * (double)score.held / (double)score.intervals, 100, 100 - held);
}

TEST(every_program_is_resolved_on_every_reading)
{
    static const double targets[SIM_PROGRAMS][2] = {
        [SIM_TRAINING] = {2, 6}, [SIM_SERVING] = {2, 6}, [SIM_MANY] = {2, 6},
        [SIM_STAGES] = {2, 6},   [SIM_SOLVER] = {7, 25}, [SIM_DIPS] = {4, 15}};
    skip_if_sanitized("it takes too long");
    for (int program = 0; program < SIM_PROGRAMS; program++) {
        struct sim_score score = {0};
        for (int reading = 0; reading < SIM_READINGS; reading++) {
            sim_program_init(&trial, (enum sim_reading)reading,
                             (uint64_t)program * 10 + (uint64_t)reading);
            sim_program_work(&trial, (enum sim_program)program, 60);
            score = finish(score);
        }
        /* The few intervals of one small program miss together, and one run in five may. */
        assert_score(score, targets[program][0], targets[program][1],
                     score.intervals > 25 ? 90 : 80);
    }
}

/* Short epochs make the ledger carry everything, and eliminate the drift's columns often. */
TEST(a_run_ten_times_as_long_halves_the_intervals)
{
    double widths[2];
    for (int longer = 0; longer < 2; longer++) {
        sim_program_init(&trial, SIM_H100_COUNTER, 3);
        trial.epoch_updates = 400;
        sim_program_work(&trial, SIM_STAGES, longer ? 400 : 40);
        struct sim_score score = finish((struct sim_score){0});
        assert_score(score, 2, 6, 90);
        widths[longer] = score.width / score.joules;
    }
    assert_true(widths[1] < widths[0] / 2);
}

/* Too few runs to tell 90 % from 95 %. `make bench-accuracy` has those. */
TEST(intervals_hold_under_every_fault)
{
    skip_if_sanitized("it takes too long");
    for (const struct sim_fault *fault = sim_faults; fault < sim_faults + SIM_FAULTS; fault++) {
        size_t wrong_totals;
        struct sim_score score = sim_fault_score(fault, 6, &wrong_totals);
        if (3 * score.held < 2 * score.intervals || wrong_totals > 2)
            fail_msg("%s: %zu of %zu hold, and %zu totals miss", fault->name, score.held,
                     score.intervals, wrong_totals);
    }
}

TEST(a_key_may_change_its_power_between_phases)
{
    size_t wrong_totals;
    skip_if_sanitized("it takes too long");
    assert_score(
        sim_fault_score(sim_fault_called("powers that change between phases"), 15, &wrong_totals),
        1.5, 3, 90);
}

TEST(power_may_follow_the_size_of_a_call)
{
    size_t wrong_totals;
    skip_if_sanitized("it takes too long");
    assert_score(sim_fault_score(sim_fault_called("batch sizes that vary"), 10, &wrong_totals), 3.5,
                 8, 90);
}

/* In this run the dip pulls the fitted delay 3 ms from the true one. */
TEST(a_dip_that_passes_for_a_delay_is_allowed_for)
{
    sim_program_init(&trial, SIM_H100_INSTANT, 505);
    sim_program_work(&trial, SIM_DIPS, 60);
    assert_score(finish((struct sim_score){0}), 5, 15, 100);
}

static void add_path(uint32_t parent, uint64_t name)
{
    assert_ok(JM_EXTEND(trial.names, trial.parents.count));
    assert_ok(JM_APPEND(trial.parents, parent));
    assert_ok(JM_APPEND(trial.names, name));
}

/* Two parents with six kernels each. One of the second's is called only twice. */
static double width_of_a_rare_path(bool shares_names)
{
    enum { KERNELS = 6, RARE = 2 + 2 * KERNELS };
    sim_program_init(&trial, SIM_H100_COUNTER, 8);
    add_path(0, 0);
    add_path(0, 0);
    for (uint32_t i = 0; i < 2 * KERNELS; i++)
        add_path(1 + i / KERNELS, shares_names ? 1 + i % KERNELS : 0);
    for (int call = 0; call < 4000; call++) {
        uint32_t path = call % 2000 == 900
                            ? RARE
                            : 3 + (uint32_t)((2 * KERNELS - 1) * sim_uniform(&trial.random));
        sim_trial_work(&trial, path, path == RARE ? 0.001 : 0.015 * sim_uniform(&trial.random),
                       150 + 80 * ((path - 3) % KERNELS));
    }
    sim_trial_run(&trial);
    assert_holds(estimate_of(RARE), trial.truth[RARE], 100);
    double width = estimate_of(RARE).uncertainty;
    sim_trial_free(&trial);
    return width;
}

TEST(a_key_has_one_level_under_every_parent)
{
    assert_true(width_of_a_rare_path(true) < 0.8 * width_of_a_rare_path(false));
}

/* More names than there are columns or tracked accounts, each called once, under two parents. */
TEST(rare_keys_lean_on_their_parent)
{
    enum { NAMES = 6000 };
    size_t held = 0;
    double error = 0, joules = 0;
    sim_program_init(&trial, SIM_H100_COUNTER, 2);
    trial.epoch_updates = 60;
    add_path(0, 0);
    add_path(0, 0);
    for (uint32_t path = 3, parent = 1; path < NAMES; path++) {
        parent = sim_uniform(&trial.random) < 0.05 ? 3 - parent : parent;
        add_path(parent, 0);
        sim_trial_work(&trial, path, 0.004,
                       (parent == 1 ? 500 : 160) + 20 * sim_normal(&trial.random));
    }
    sim_trial_run(&trial);
    for (uint32_t path = 3; path < NAMES; path++) {
        held += sim_trial_holds(&trial, path);
        error += fabs(estimate_of(path).value - trial.truth[path]);
        joules += trial.truth[path];
    }
    assert_true((double)held > 0.9 * NAMES && error < 0.08 * joules);
    assert_holds(estimate_of(1), trial.truth[1], 3);
    assert_holds(estimate_of(2), trial.truth[2], 8);
    sim_trial_free(&trial);
}

/* Each phase has keys of its own, so the columns of the first must make way for the last. */
TEST(columns_make_way_for_later_phases)
{
    enum { PHASES = 14, KEYS = 100 };
    skip_if_sanitized("it takes too long");
    sim_program_init(&trial, SIM_H100_COUNTER, 4);
    trial.epoch_updates = 400;
    assert_ok(JM_EXTEND(trial.parents, 1 + PHASES * KEYS));
    for (uint32_t phase = 0; phase < PHASES; phase++) {
        for (double end = trial.now + 40; trial.now < end;) {
            uint32_t path = 1 + phase * KEYS + (uint32_t)(KEYS * sim_uniform(&trial.random));
            sim_trial_work(&trial, path, 0.03 * sim_uniform(&trial.random), 120 + path * 137 % 500);
        }
    }
    assert_score(finish((struct sim_score){0}), 2, 6, 90);
}

/* As when inner regions are marked only in the first steps, and their work is then the parent's. */
TEST(a_region_may_lose_its_children)
{
    enum { STEP = 1, OTHER, FIRST_CHILD, PATHS = FIRST_CHILD + 3 };
    sim_program_init(&trial, SIM_H100_COUNTER, 3);
    trial.epoch_updates = 200;
    for (uint32_t path = 1; path < PATHS; path++)
        add_path(path >= FIRST_CHILD ? STEP : 0, 0);
    while (trial.now < 120) {
        bool has_children = trial.now < 40;
        sim_trial_work(&trial, STEP, 0.2 + 0.4 * sim_uniform(&trial.random),
                       has_children ? 200 : 500);
        for (uint32_t path = FIRST_CHILD; path < PATHS && has_children; path++)
            sim_trial_work(&trial, path, 0.2 + 0.4 * sim_uniform(&trial.random), 480 + 10 * path);
        sim_trial_work(&trial, OTHER, 0.2 + 0.4 * sim_uniform(&trial.random), 150);
        sim_trial_work(&trial, 0, 0.2 + 0.4 * sim_uniform(&trial.random), 80);
    }
    sim_trial_run(&trial);
    assert_holds(estimate_of(STEP), trial.truth[STEP], 1);
    assert_holds(estimate_of(0), trial.truth[0], 0.5);
    sim_trial_free(&trial);
}

/* Regions 1 and 2 always come together and in one ratio. Region 3 comes as it likes. */
static void work_in_a_fixed_ratio(double seconds)
{
    sim_program_init(&trial, SIM_H100_COUNTER, 6);
    assert_ok(JM_EXTEND(trial.parents, 4));
    while (trial.now < seconds) {
        for (int calls = (int)(40 * sim_uniform(&trial.random)); calls > 0; calls--) {
            sim_trial_work(&trial, 1, 0.0002, 600);
            sim_trial_work(&trial, 2, 0.0003, 170);
        }
        sim_trial_work(&trial, 3, 0.03 * sim_uniform(&trial.random), 450);
    }
    sim_trial_run(&trial);
}

TEST(what_cannot_be_separated_is_given_as_a_group)
{
    work_in_a_fixed_ratio(20);
    assert_true(estimate_of(1).flags & estimate_of(2).flags & JM_BELOW_RESOLUTION);
    assert_int_equal(trial.group_count, 1);
    assert_int_equal(trial.groups[0].count, 2);
    assert_int_equal(trial.groups[0].paths[1], 2);
    assert_holds(jm_estimate_sum(&trial.estimate, trial.groups[0].paths, 2),
                 trial.truth[1] + trial.truth[2], 2);
    assert_int_equal(trial.estimate.forecast.cause, JM_SIMILAR_TIMING);
    for (uint32_t path = 1; path <= 2; path++) {
        struct jm_quantity energy = estimate_of(path);
        assert_holds(energy, trial.truth[path], 400);
        assert_true(energy.value - energy.uncertainty >= 0);
        assert_true(energy.value + energy.uncertainty <=
                    700 * trial.estimate.paths.at[path].seconds * (1 + 1e-9));
    }
    sim_trial_free(&trial);
}

static struct jm_forecast forecast_of_a_rare_region(double seconds, double *width)
{
    sim_program_init(&trial, SIM_H100_COUNTER, 9);
    assert_ok(JM_EXTEND(trial.parents, 4));
    while (trial.now < seconds) {
        sim_trial_alternate(&trial, 0.3, 0.01, 500, 200);
        sim_trial_work(&trial, 3, 0.001, 300);
    }
    sim_trial_run(&trial);
    struct jm_forecast forecast = trial.estimate.forecast;
    *width = estimate_of(3).uncertainty / trial.truth[3];
    sim_trial_free(&trial);
    return forecast;
}

TEST(a_run_of_the_forecast_length_is_about_resolved)
{
    double width;
    struct jm_forecast forecast = forecast_of_a_rare_region(20, &width);
    assert_int_equal(forecast.path, 3);
    assert_true(width > 0.2 && forecast.run_factor < 50);
    assert_near(forecast.width, JM_RESOLVED, 1e-9);
    forecast_of_a_rare_region(20 * forecast.run_factor, &width);
    assert_near(width, JM_RESOLVED, 0.035);
}

TEST(a_sharp_total_is_not_made_worse_by_loose_marks)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        sim_fault_called("a gapless sensor, with loose marks")->prepare(&trial, seed);
        sim_trial_run(&trial);
        assert_near(sim_trial_error(&trial, 0), 0, 0.001);
        assert_false(trial.estimate.variant_contradicted);
        sim_trial_free(&trial);
    }
}

RUN_TESTS(CASE(every_program_is_resolved_on_every_reading),
          CASE(a_run_ten_times_as_long_halves_the_intervals),
          CASE(intervals_hold_under_every_fault), CASE(a_key_may_change_its_power_between_phases),
          CASE(power_may_follow_the_size_of_a_call),
          CASE(a_dip_that_passes_for_a_delay_is_allowed_for),
          CASE(a_key_has_one_level_under_every_parent), CASE(rare_keys_lean_on_their_parent),
          CASE(columns_make_way_for_later_phases), CASE(a_region_may_lose_its_children),
          CASE(what_cannot_be_separated_is_given_as_a_group),
          CASE(a_run_of_the_forecast_length_is_about_resolved),
          CASE(a_sharp_total_is_not_made_worse_by_loose_marks))
