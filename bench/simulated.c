/* The estimator's accuracy on simulated sensors, beside plain subtraction or integration. */
#include "bench.h"

#include "base/array.h"
#include "sim/trial.h"

#include <stdlib.h>

enum { MAX_SAMPLES = 4096 };

struct score {
    double errors[MAX_SAMPLES], plain[MAX_SAMPLES], widths[MAX_SAMPLES];
    size_t count, held;
};

static size_t all_runs, all_count, all_held;

static void add(struct score *score, const struct sim_trial *trial, uint32_t node)
{
    struct jm_quantity energy = trial->estimate.paths.at[node].inclusive;
    score->errors[score->count] = 100 * fabs(sim_trial_error(trial, node));
    score->plain[score->count] = 100 * (trial->plain[node] / trial->truth[node] - 1);
    score->widths[score->count++] = 100 * energy.uncertainty / trial->truth[node];
    score->held += sim_trial_holds(trial, node);
}

static void count_in(const struct score *score)
{
    all_count += score->count;
    all_held += score->held;
}

static double held_percent(const struct score *score)
{
    return 100 * (double)score->held / (double)score->count;
}

static void report_region(const char *card, const char *which, bool disturbed, struct score *score)
{
    char what[80];
    snprintf(what, sizeof what, "%s, %s in turn%s", card, which, disturbed ? ", disturbed" : "");
    double worst = jm_quantile(score->errors, score->count, 0.95);
    bench_report(what, worst <= 5, "within 5 %",
                 "median %.1f %%, 95th centile %.1f %%; ± %.1f %% holds %.0f %%; plain %+.0f %%",
                 bench_median(score->errors, score->count), worst,
                 bench_median(score->widths, score->count), held_percent(score),
                 bench_median(score->plain, score->count));
}

static void alternate(const char *card, double mean_length, bool disturbed, size_t runs)
{
    static struct score scores[2];
    scores[0].count = scores[0].held = scores[1].count = scores[1].held = 0;
    for (uint64_t seed = 1; seed <= runs; seed++) {
        struct sim_trial trial;
        sim_trial_init(&trial, card, 2, 7000 + seed);
        if (disturbed)
            sim_trial_disturb(&trial);
        sim_trial_work(&trial, 0, 0.3, trial.card.idle_watts);
        sim_trial_alternate(&trial, 8, mean_length, 330, 120);
        sim_trial_run(&trial);
        add(&scores[0], &trial, 1);
        add(&scores[1], &trial, 2);
        sim_trial_free(&trial);
    }
    for (int region = 0; region < 2; region++) {
        report_region(card, region == 0 ? "330 W" : "120 W", disturbed, &scores[region]);
        if (disturbed)
            count_in(&scores[region]);
    }
    all_runs += disturbed ? runs : 0;
}

enum reading { AS_THE_LIBRARY, USUAL_ONLY, UNKNOWN_SENSOR };

static void single_kernels(const char *card, enum reading reading, size_t runs)
{
    static const char *const remarks[] = {"", ", power.draw only", ", sensor unknown"};
    static struct score score;
    score.count = score.held = 0;
    for (uint64_t seed = 1; seed <= runs; seed++) {
        struct sim_trial trial;
        sim_trial_init(&trial, card, 1, 9000 + seed);
        if (reading != AS_THE_LIBRARY)
            sim_trial_read_only(&trial, JM_USUAL_POWER);
        if (reading == UNKNOWN_SENSOR)
            trial.model.readouts[0] = jm_sensor_filter(jm_sensor_unknown(), JM_USUAL_POWER);
        sim_trial_disturb(&trial);
        sim_trial_work(&trial, 0, 0.05 + sim_uniform(&trial.random), trial.card.idle_watts);
        sim_trial_work(&trial, 1, 0.15 + 0.25 * sim_uniform(&trial.random),
                       trial.card.limit_watts * (0.5 + 0.4 * sim_uniform(&trial.random)));
        sim_trial_run(&trial);
        add(&score, &trial, 1);
        score.plain[score.count - 1] = fabs(score.plain[score.count - 1]);
        sim_trial_free(&trial);
    }
    char what[80], figures[160];
    double error = bench_median(score.errors, runs), width = bench_median(score.widths, runs);
    snprintf(what, sizeof what, "%s, one kernel%s", card, remarks[reading]);
    snprintf(figures, sizeof figures, "median %.2f %%; ± %.1f %% holds %.0f %%; plain %.0f %%",
             error, width, held_percent(&score), bench_median(score.plain, runs));
    if (reading != AS_THE_LIBRARY) {
        bench_note(what, "%s", figures);
        return;
    }
    bench_report(what, error <= 2 && width <= 8, "<= 2 %, ± <= 8 %", "%s", figures);
    count_in(&score);
    all_runs += runs;
}

int main(void)
{
    static const char *const cards[] = {"h100", "a100", "k20", "k40"};
    for (int disturbed = 0; disturbed < 2; disturbed++) {
        alternate("h100", 0.005, disturbed, 100);
        alternate("a100", 0.005, disturbed, 100);
        alternate("rapl", 0.0003, disturbed, 100);
    }
    for (size_t i = 0; i < JM_COUNT_OF(cards); i++)
        single_kernels(cards[i], AS_THE_LIBRARY, 250);
    double held = 100 * (double)all_held / (double)all_count;
    bench_report("intervals, over the disturbed runs above", held >= 93 && held <= 99,
                 "hold 93-99 %", "%.1f %% of %zu, from %zu runs", held, all_count, all_runs);
    single_kernels("rtx3090", USUAL_ONLY, 100);
    single_kernels("h100", USUAL_ONLY, 100);
    single_kernels("a100", UNKNOWN_SENSOR, 100);
    single_kernels("k20", UNKNOWN_SENSOR, 100);
    return 0;
}
