/* jm_bench, the waveform and the gate, on simulated time. */
#include "bench.h"

#include "bench/repeat.h"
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

static double failed_percent(double regression)
{
    size_t failed = 0;
    for (uint64_t seed = 1; seed <= GATE_TRIALS; seed++)
        failed += sim_gate_trial(seed, regression, 10) == JM_GATE_FAILS;
    return 100 * (double)failed / GATE_TRIALS;
}

int main(void)
{
    static const char *const cards[] = {"h100", "a100", "rtx4090", "k20"};
    for (size_t i = 0; i < JM_COUNT_OF(cards); i++)
        short_kernels(cards[i]);
    phases("h100");
    phases("a100");
    world_destroy();
    double alarms = failed_percent(0), caught = failed_percent(0.06);
    bench_report("gate at 3 %, equal commands", alarms <= 1, "<= 1 % fail", "%.2f %% of %d", alarms,
                 GATE_TRIALS);
    bench_report("gate at 3 %, a 6 % regression", caught >= 95, ">= 95 % fail", "%.2f %% of %d",
                 caught, GATE_TRIALS);
    return 0;
}
