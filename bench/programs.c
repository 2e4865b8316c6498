/*
 * The estimator on loops of many regions. "Misplaced" is the sum of the regions' absolute errors,
 * and "±" the sum of their half-widths, both in percent of their energy.
 */
#include "bench.h"

#include "sim/files.h"
#include "sim/programs.h"

#include <stdio.h>
#include <string.h>

static const double MINUTE = 60, LEAST_HELD = 90;

static const struct {
    double misplaced, width;
    uint64_t runs; /* more where a run has few intervals to count */
} targets[SIM_PROGRAMS] = {
    [SIM_TRAINING] = {2, 6, 20}, [SIM_SERVING] = {2, 6, 30}, [SIM_MANY] = {2, 6, 4},
    [SIM_STAGES] = {2, 6, 4},    [SIM_SOLVER] = {7, 25, 12}, [SIM_DIPS] = {4, 15, 30}};

static double percent(const struct sim_score *score, double joules)
{
    return 100 * joules / score->joules;
}

static void report(const char *what, const struct sim_score *score, double misplaced, double width)
{
    char target[40];
    double held = 100 * (double)score->held / (double)score->intervals;
    snprintf(target, sizeof target, "%.2g, ± %.2g, %.0f %%", misplaced, width, LEAST_HELD);
    bench_report(what,
                 percent(score, score->misplaced) <= misplaced &&
                     percent(score, score->width) <= width && held >= LEAST_HELD,
                 target, "%.2f, ± %.2f; %.0f %% of %zu hold; by time %.0f",
                 percent(score, score->misplaced), percent(score, score->width), held,
                 score->intervals, percent(score, score->by_time));
}

static void finish(struct sim_trial *trial, struct sim_score *score)
{
    sim_trial_run(trial);
    sim_score_add(score, trial);
    sim_trial_free(trial);
}

static struct sim_score run(enum sim_program program, enum sim_reading reading, double seconds,
                            uint64_t runs)
{
    struct sim_score score = {0};
    for (uint64_t seed = 1; seed <= runs; seed++) {
        struct sim_trial trial;
        sim_program_init(&trial, reading, 100 * seed + program);
        sim_program_work(&trial, program, seconds);
        finish(&trial, &score);
    }
    return score;
}

static void judge_program(enum sim_program program, enum sim_reading reading)
{
    char what[80];
    struct sim_score usual = run(program, reading, MINUTE, targets[program].runs);
    snprintf(what, sizeof what, "%s, %s", sim_program_names[program], sim_reading_names[reading]);
    report(what, &usual, targets[program].misplaced, targets[program].width);

    struct sim_score longer = run(program, reading, 10 * MINUTE, targets[program].runs / 2);
    bool must_halve = program == SIM_MANY || program == SIM_STAGES;
    report("    ten times as long", &longer, targets[program].misplaced,
           must_halve ? percent(&usual, usual.width) / 2 : targets[program].width);
}

static void judge_kernels(const char *folder, const char *name, enum sim_reading reading)
{
    struct sim_score score = {0};
    char what[80];
    snprintf(what, sizeof what, "%s, %s", name, sim_reading_names[reading]);
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct sim_trial trial;
        sim_program_init(&trial, reading, seed);
        if (!sim_program_replay_kernels(&trial, sim_path(folder, "%s.csv", name), MINUTE)) {
            bench_note(what, "skipped: it is not in %s", folder);
            sim_trial_free(&trial);
            return;
        }
        finish(&trial, &score);
    }
    report(what, &score, 0.6 * percent(&score, score.by_time), 40);
}

/* The arguments are the folder of kernel timelines, and a word that picks cases by name. */
int main(int argc, char **argv)
{
    static const char *const timelines[] = {"train_resnet50", "llm_qwen05b_h100",
                                            "llm_sglang_qwen3_8b", "train_hta_control"};
    static const enum sim_reading on_h100[] = {SIM_H100_COUNTER, SIM_H100_INSTANT, SIM_H100_BOTH};
    const char *word = argc > 2 ? argv[2] : "";
    for (int program = 0; program < SIM_PROGRAMS; program++) {
        for (int reading = 0; reading < SIM_READINGS; reading++) {
            if (strstr(sim_program_names[program], word) ||
                strstr(sim_reading_names[reading], word))
                judge_program((enum sim_program)program, (enum sim_reading)reading);
        }
    }
    for (size_t i = 0; i < JM_COUNT_OF(timelines) && argc > 1; i++) {
        for (size_t r = 0; r < JM_COUNT_OF(on_h100) && strstr(timelines[i], word); r++)
            judge_kernels(argv[1], timelines[i], on_h100[r]);
    }
    return 0;
}
