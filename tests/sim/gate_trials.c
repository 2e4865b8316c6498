#include "sim/gate_trials.h"

#include "bench/summary.h"
#include "bench/verdicts.h"
#include "sim/sensor.h"

#include <stdio.h>
#include <stdlib.h>

const char *const sim_noise_names[SIM_NOISES] = {"drift", "heavy tail", "autocorrelated",
                                                 "two speeds"};

struct machine {
    enum sim_noise noise;
    uint64_t random;
    double phase, level;
    bool is_slow;
};

static void require(bool holds)
{
    if (!holds)
        abort();
}

static double next_speed(struct machine *machine, double progress)
{
    machine->level = 0.9 * machine->level + sqrt(1 - 0.81) * sim_normal(&machine->random);
    machine->is_slow ^= sim_uniform(&machine->random) < 1.0 / 30;
    return machine->noise == SIM_DRIFT ? 1 + 0.025 * sin(machine->phase + M_PI * progress)
           : machine->noise == SIM_AUTOCORRELATED ? 1 + 0.04 * machine->level
           : machine->noise == SIM_TWO_SPEEDS     ? 1 + 0.6 * machine->is_slow
                                                  : 1;
}

static double scatter(struct machine *machine)
{
    bool is_hit = machine->noise == SIM_HEAVY_TAIL && sim_uniform(&machine->random) < 0.1;
    return 1 + 0.01 * sim_normal(&machine->random) -
           (is_hit ? 0.5 * log1p(-sim_uniform(&machine->random)) : 0);
}

static void run(struct jm_benchmark *command, struct machine *machine, size_t regions, double speed,
                double regression)
{
    double joules = 0;
    for (size_t r = 0; r == 0 || r < regions; r++) {
        char name[24];
        double own = 100 * speed * scatter(machine) * (r == 0 ? 1 + regression : 1);
        joules += own;
        snprintf(name, sizeof name, "%zu", r);
        struct jm_benchmark_part *part = regions ? jm_benchmark_part(command, name, NULL, 1) : NULL;
        if (part)
            require(JM_APPEND(part->runs, (struct jm_part_sample){.of = {{own, 0.5, 0}}}) == 0);
    }
    require(JM_APPEND(command->runs,
                      (struct jm_run_sample){.seconds = 1, .joules = {joules, 0.5, 0}}) == 0);
}

static enum jm_gate judge(struct sim_gate_trial trial, uint64_t seed)
{
    struct jm_benchmark sides[2] = {{.pooled_watts = JM_MISSING}, {.pooled_watts = JM_MISSING}};
    struct machine machine = {.noise = trial.noise, .random = seed};
    size_t first = 0;
    machine.phase = 2 * M_PI * sim_uniform(&machine.random);
    machine.level = sim_normal(&machine.random);
    machine.is_slow = sim_uniform(&machine.random) < 0.5;
    for (size_t i = 0; i < 2 * trial.runs; i++) {
        /* As in `joulemark bench`, each order is followed by its reverse. */
        first = i % 4 == 0 && i > 0 ? sim_uniform(&machine.random) < 0.5 : first;
        size_t side = trial.order == JM_RUNS_APART ? i / trial.runs : (first + (i + 1) / 2) % 2;
        run(&sides[side], &machine, trial.regions,
            next_speed(&machine, (double)i / (double)(2 * trial.runs)),
            trial.regression * (double)side);
    }
    jm_gate_verdicts verdicts = {0};
    require(jm_benchmark_summarise(&sides[0], NULL, JM_MISSING) == 0 &&
            jm_benchmark_summarise(&sides[1], NULL, JM_MISSING) == 0 &&
            jm_gate_verdicts_make(
                &verdicts, (const struct jm_benchmark *[]){&sides[0], &sides[1]},
                (struct jm_gate_rules){.threshold = trial.threshold, .noise = NAN},
                (struct jm_gate_setting){trial.order, 1, trial.noise == SIM_TWO_SPEEDS}) == 0);
    enum jm_gate outcome = verdicts.at[0].answer.outcome;
    for (size_t i = 1; i < verdicts.count; i++)
        outcome = verdicts.at[i].answer.outcome == JM_GATE_FAILS ? JM_GATE_FAILS : outcome;
    free(verdicts.at);
    jm_benchmark_free(&sides[0]);
    jm_benchmark_free(&sides[1]);
    return outcome;
}

struct sim_gate_outcomes sim_gate_trials(struct sim_gate_trial trial, size_t count)
{
    size_t counts[JM_GATE_LACKS_RUNS + 1] = {0};
    for (uint64_t seed = 1; seed <= count; seed++)
        counts[judge(trial, seed * 7919)]++;
    return (struct sim_gate_outcomes){100 * (double)counts[JM_GATE_FAILS] / (double)count,
                                      100 * (double)counts[JM_GATE_PASSES] / (double)count};
}
