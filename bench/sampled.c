/* How well `joulemark profile` finds the energy of functions, on simulated RAPL. Usage: [SEEDS] */
#include "bench.h"

#include "sim/sampled.h"

#include <stdlib.h>

enum { MOST_FUNCTIONS = 2003, RATE = 499 };

struct scenario {
    const char *name;
    double turn;
    size_t threads, sockets;
    size_t rare;       /* functions that share a tenth of the time */
    bool sleeps;       /* and spends time in the kernel */
    double most_error; /* the target, or 0 for none */
    double least_covered;
    double rate; /* 0 for the usual one */
};

static const struct scenario scenarios[] = {
    {"turns of 20 ms", 0.02, 1, 1, .most_error = 0.05, .least_covered = 0.9},
    {"turns of 4 ms", 0.004, 1, 1, .least_covered = 0.9},
    {"turns of 0.4 ms", 0.0004, 1, 1, .least_covered = 0.9},
    {"turns of 0.4 ms, at --rate 4999", 0.0004, 1, 1, .least_covered = 0.9, .rate = 4999},
    {"turns of 0.1 ms", 0.0001, 1, 1, .least_covered = 0},
    {"two threads, 20 ms", 0.02, 2, 1, .least_covered = 0.9},
    {"two threads, 0.4 ms", 0.0004, 2, 1, .least_covered = 0.9},
    {"four threads on two sockets", 0.02, 4, 2, .least_covered = 0.9},
    {"two threads that sleep and call the kernel", 0.02, 2, 1, .sleeps = true,
     .least_covered = 0.9},
    {"2,000 rare functions beside them", 0.005, 1, 1, 2000, .least_covered = 0.9},
};

struct score {
    double count, covered, seconds_covered, worst, widths;
};

static struct sim_function functions[MOST_FUNCTIONS];

static struct sim_sampled program_of(const struct scenario *scenario, double seconds, uint64_t seed)
{
    size_t count = 0;
    functions[count++] = (struct sim_function){190, .weight = 1};
    functions[count++] = (struct sim_function){110, .weight = 1};
    functions[count++] = (struct sim_function){45, .weight = 1};
    for (uint64_t random = seed; count < 3 + scenario->rare;)
        functions[count++] = (struct sim_function){70 + 90 * sim_uniform(&random),
                                                   .weight = 1.0 / 3 / (double)scenario->rare};
    if (scenario->sleeps) {
        functions[count++] = (struct sim_function){80, 1, .kind = SIM_SYSTEM_CALL};
        functions[count++] = (struct sim_function){0, 1, .kind = SIM_SLEEP};
    }
    return (struct sim_sampled){functions,
                                count,
                                scenario->threads,
                                scenario->sockets,
                                scenario->turn,
                                seconds,
                                scenario->rate > 0 ? scenario->rate : RATE,
                                .seed = seed};
}

static void judge(size_t f, struct score *score)
{
    const struct jm_result_row *row = sim_sampled_row(f);
    if (!row)
        return;
    struct jm_quantity energy = jm_result_total_of(&world.result, row->energy, JM_SHARE);
    double truth = functions[f].joules[0] + functions[f].joules[1];
    score->count++;
    score->covered += fabs(energy.value - truth) <= energy.uncertainty;
    score->seconds_covered +=
        fabs(row->seconds.value - functions[f].seconds) <= row->seconds.uncertainty;
    score->worst = fmax(score->worst, fabs(energy.value / truth - 1));
    score->widths += energy.uncertainty / energy.value;
}

static void measure(const struct scenario *scenario, uint64_t seeds)
{
    struct score main = {0}, rare = {0};
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        struct sim_sampled program = program_of(scenario, 12, seed);
        sim_sampled_run(&program);
        for (size_t f = 0; f < 3 + scenario->rare; f++)
            judge(f, f < 3 ? &main : &rare);
    }
    bool is_close = scenario->most_error == 0 || main.worst < scenario->most_error;
    bench_report(scenario->name, is_close && main.covered >= scenario->least_covered * main.count,
                 scenario->most_error > 0      ? "within 5 %"
                 : scenario->least_covered > 0 ? "90 % hold"
                                               : "",
                 "worst %.1f %%, mean ± %.1f %%, %.0f %% hold (time %.0f %%)", 100 * main.worst,
                 100 * main.widths / main.count, 100 * main.covered / main.count,
                 100 * main.seconds_covered / main.count);
    if (rare.count > 0)
        bench_note("  the rare ones that were sampled", "%.0f %% hold (time %.0f %%)",
                   100 * rare.covered / rare.count, 100 * rare.seconds_covered / rare.count);
}

static void measure_cost(void)
{
    const struct scenario busy = {"", 0.001, 4, 2, .rare = 2000};
    struct sim_sampled minute = program_of(&busy, 60, 1);
    sim_sampled_run(&minute);
    bench_report("the report of a minute, 4 threads, 2 sockets", minute.report_seconds < 1, "< 1 s",
                 "%.2f s", minute.report_seconds);
    struct sim_sampled hour = program_of(&(struct scenario){"", 0.02, 1, 1, .rare = 200}, 3600, 1);
    sim_sampled_run(&hour);
    double growth = hour.heap_bytes[1] / hour.heap_bytes[0];
    bench_report("an hour, heap in quarter 4 over quarter 2", growth < 1.1, "flat",
                 "%.2f x (%.0f KiB)", growth, hour.heap_bytes[1] / 1024);
}

int main(int argc, char **argv)
{
    uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 40;
    for (size_t i = 0; i < JM_COUNT_OF(scenarios) && seeds > 0; i++)
        measure(&scenarios[i], seeds);
    measure_cost();
    world_destroy();
    return 0;
}
