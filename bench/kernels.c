/*
 * Recorded timelines of kernels on simulated time, with the faults of real sensors. "Misplaced" and
 * "±" are as in programs.c.
 */
#include "bench.h"

#include "sim/files.h"
#include "sim/kernel_runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double MINUTE = 60, LEAST_HELD = 90;

/* The faults are tried on the first two, for half as long. */
static const char *const TIMELINES[] = {"llm_sglang_qwen3_8b", "train_resnet50", "llm_qwen05b_h100",
                                        "train_hta_control"};

static const struct condition {
    const char *name;
    enum sim_reading reading;
    double vary, skipped, jitter, starved, call_seconds, log_interval, foreign_watts, cap_watts;
    uint64_t drop_every;
    double minutes, batch_seconds;
} CONDITIONS[] = {
    {"H100", SIM_H100_BOTH, .minutes = 1},
    {"H100 counter", .reading = SIM_H100_COUNTER},
    {"RTX 4090", .reading = SIM_RTX4090_INSTANT},
    {"calls vary by 20 %", SIM_H100_BOTH, .vary = 0.2},
    {"a new batch size for each step", SIM_H100_BOTH, .batch_seconds = 0.01},
    {"a new batch size every 10 s", SIM_H100_BOTH, .batch_seconds = 10},
    {"updates skipped and jittery", SIM_H100_BOTH, .skipped = 0.3, .jitter = 0.3},
    {"starved sampler", SIM_H100_BOTH, .starved = 0.3},
    {"slow calls", SIM_H100_BOTH, .call_seconds = 0.015},
    {"a log at 10 Hz", SIM_H100_COUNTER, .log_interval = 0.1},
    {"another program", SIM_H100_BOTH, .foreign_watts = 80},
    {"power cap", SIM_H100_BOTH, .cap_watts = 350},
    {"1 % of records dropped", SIM_H100_BOTH, .drop_every = 100},
    {"0.1 % of records dropped", SIM_H100_BOTH, .drop_every = 1000},
};

static void add_run(struct sim_kernel_scores *scores, const char *path,
                    const struct condition *condition, uint64_t seed)
{
    struct sim_kernel_run run;
    sim_kernel_run_init(&run, path, condition->reading, seed);
    run.vary = condition->vary;
    run.batch_seconds = condition->batch_seconds;
    run.drop_every = condition->drop_every;
    run.trial.card.skipped = condition->skipped;
    run.trial.card.jitter = condition->jitter;
    run.trial.starved = condition->starved;
    run.trial.call_seconds = condition->call_seconds;
    run.trial.log_interval = condition->log_interval;
    run.trial.foreign_watts = condition->foreign_watts;
    if (condition->cap_watts > 0)
        sim_kernel_run_cap(&run, condition->cap_watts);
    sim_kernel_run_play(&run, MINUTE * (condition->minutes > 0 ? condition->minutes : 0.5));
    sim_kernel_scores_add(scores, &run.result, &run.list);
    sim_kernel_run_free(&run);
}

static void report(const char *what, const struct sim_score *score)
{
    double held = 100 * (double)score->held / (double)score->intervals;
    char by_time[32] = "";
    if (score->by_time > 0)
        snprintf(by_time, sizeof by_time, "; by time %.0f", 100 * score->by_time / score->joules);
    if (score->intervals > 0)
        bench_report(what, held >= LEAST_HELD, "90 % hold",
                     "%.1f, ± %.1f; %.0f %% of %zu hold, %zu miss unflagged%s",
                     100 * score->misplaced / score->joules, 100 * score->width / score->joules,
                     held, score->intervals, score->wrong, by_time);
}

/* Of the timelines from `first` to before `end`. */
static void judge(const char *folder, const struct condition *condition, size_t first, size_t end,
                  uint64_t runs)
{
    struct sim_kernel_scores scores = {0};
    char what[96];
    for (size_t i = first; i < end; i++) {
        for (uint64_t seed = 1; seed <= runs; seed++)
            add_run(&scores, sim_path(folder, "%s.csv", TIMELINES[i]), condition, 10 * seed + i);
    }
    snprintf(what, sizeof what, "kernels, %s",
             end - first == 1 ? TIMELINES[first] : condition->name);
    report(what, &scores.kernels);
    report("    their kinds", &scores.kinds);
    report("    their groups", &scores.groups);
    report("    the ranges that launched them", &scores.ranges);
}

/* The arguments are the folder of timelines, the runs of each, and a word that picks cases. */
int main(int argc, char **argv)
{
    uint64_t runs = argc > 2 ? strtoull(argv[2], NULL, 10) : 3;
    const char *word = argc > 3 ? argv[3] : "";
    if (argc < 2 || access(sim_path(argv[1], "%s.csv", TIMELINES[0]), R_OK) != 0) {
        bench_note("kernels", "skipped: the recorded timelines are not there");
        return 0;
    }
    for (size_t i = 0; i < JM_COUNT_OF(TIMELINES); i++) {
        if (strstr(TIMELINES[i], word))
            judge(argv[1], CONDITIONS, i, i + 1, runs);
    }
    for (size_t c = 1; c < JM_COUNT_OF(CONDITIONS); c++) {
        if (strstr(CONDITIONS[c].name, word))
            judge(argv[1], &CONDITIONS[c], 0, 2, runs);
    }
    return 0;
}
