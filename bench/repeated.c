/* jm_bench, the waveform and the gate, on simulated time. */
#include "bench.h"

#include "bench/repeat.h"
#include "sim/gate_trials.h"
#include "sim/trial.h"
#include "sim/world.h"

enum { VARIANTS = 20, GATE_TRIALS = 10000 };

static const double KERNEL_SECONDS = 0.0004, PHASE_SECONDS = 0.02;
static const double phase_watts[] = {150, 380, 230};

static struct sim_gpu *gpu;

static void draw(double seconds, double watts)
{
    world_work(NULL, seconds, &gpu->trace, watts);
    world_work(NULL, 0, &gpu->trace, gpu->card.idle_watts);
}

static void kernel(void *watts)
{
    draw(KERNEL_SECONDS, *(double *)watts);
}

static void three_phases(void *arg)
{
    (void)arg;
    for (size_t phase = 0; phase < JM_COUNT_OF(phase_watts); phase++)
        draw(PHASE_SECONDS, phase_watts[phase]);
}

static void start_on(const char *card)
{
    gpu = sim_machine_add_gpu(world_create(), card);
    /* Undoing a long lag magnifies noise, of which a real K20 has little. */
    gpu->card.noise = gpu->card.lag > 0.5 ? 0.001 : 0.005;
    world_start();
}

/* One variant after another, as an autotuner would. */
static void short_kernels(const char *card)
{
    double errors[VARIANTS], widths[VARIANTS], longest = 0;
    uint64_t random = 1;
    start_on(card);
    for (int variant = 0; variant < VARIANTS; variant++) {
        double watts = gpu->card.limit_watts * (0.4 + 0.5 * sim_uniform(&random));
        double began = world.machine->now;
        jm_bench_result result = {0};
        bench_require(
            jm_bench_repeat(&world.session, kernel, &watts, &(jm_bench_options){0}, &result, NULL));
        longest = fmax(longest, world.machine->now - began);
        errors[variant] = 100 * fabs(result.joules.value / (watts * KERNEL_SECONDS) - 1);
        widths[variant] = 100 * result.joules.uncertainty / result.joules.value;
    }
    char what[80];
    double worst = jm_quantile(errors, VARIANTS, 1);
    snprintf(what, sizeof what, "%s, jm_bench of a 0.4 ms kernel", card);
    bench_report(what, worst <= 2 && longest <= 3, "2 % in 3 s",
                 "worst %.2f %%; ± %.1f %%; at most %.2f s", worst, bench_median(widths, VARIANTS),
                 longest);
}

static void phases(const char *card)
{
    struct jm_waveform waveform;
    jm_bench_result result = {0};
    double worst = 0;
    start_on(card);
    bench_require(jm_bench_repeat(&world.session, three_phases, NULL, &(jm_bench_options){0},
                                  &result, &waveform));
    for (size_t phase = 0; phase < JM_COUNT_OF(phase_watts); phase++) {
        size_t bin = (size_t)(((double)phase + 0.5) * PHASE_SECONDS / waveform.bin_seconds);
        worst = fmax(worst, 100 * fabs(waveform.watts[bin] / phase_watts[phase] - 1));
    }
    char what[80];
    snprintf(what, sizeof what, "%s, waveform of three 20 ms phases", card);
    bench_report(what, worst <= 10 && world.machine->now <= 20.1, "10 % in 20 s",
                 "worst middle %.1f %% in %.1f s; resolution %.0f ms", worst, world.machine->now,
                 1e3 * waveform.resolution);
}

static void gate(struct sim_gate_trial trial)
{
    static const char *const orders[] = {"apart", "mixed", "in turn"};
    char name[100];
    size_t count = trial.regions > 0 ? GATE_TRIALS / 10 : GATE_TRIALS;
    double at_zero = sim_gate_trials(trial, count).fail;
    trial.threshold = 0.03;
    struct sim_gate_outcomes equal = sim_gate_trials(trial, count);
    trial.regression = 0.1;
    jm_format_into(name, sizeof name, "gate, %zu runs %s, %s, %zu regions", trial.runs,
                   orders[trial.order], sim_noise_names[trial.noise], trial.regions);
    bench_report(name, equal.fail <= 1, "<= 1 % fail",
                 "%.2f %% fail (%.2f %% at a limit of 0), %.0f %% pass; +10 %%: %.0f %% fail",
                 equal.fail, at_zero, equal.pass, sim_gate_trials(trial, count).fail);
}

int main(void)
{
    static const char *const cards[] = {"h100", "a100", "rtx4090", "k20"};
    for (size_t i = 0; i < JM_COUNT_OF(cards); i++)
        short_kernels(cards[i]);
    phases("h100");
    phases("a100");
    world_destroy();
    for (enum sim_noise noise = 0; noise < SIM_NOISES; noise++) {
        gate((struct sim_gate_trial){noise, JM_RUNS_IN_PAIRS, .runs = 10});
        gate((struct sim_gate_trial){noise, JM_RUNS_IN_PAIRS, .runs = 30});
        gate((struct sim_gate_trial){noise, JM_RUNS_IN_PAIRS, .runs = 30, .regions = 50});
        gate((struct sim_gate_trial){noise, JM_RUNS_APART, .runs = 10});
    }
    return 0;
}
