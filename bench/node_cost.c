/* What many ranks on one node ask of its card, against one. In real time, under joulemark-sim. */
#include "bench.h"

#include "joulemark.h"
#include "sim/machine.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 64 };

static const double SECONDS = 20;

static struct sim_machine *machine;

struct outcome {
    double calls;      /* a second, once all have started */
    double at_start;   /* for each rank */
    jm_reading joules; /* of the last rank's "hot" */
    double truth;
};

static void set_number(const char *variable, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    setenv(variable, text, 1);
}

/* Calls that are shorter than the card's update. */
static void measure(struct outcome *outcome, pid_t first)
{
    struct sim_trace *card = &machine->gpus[0].trace;
    uint64_t random = 1, calls = machine->nvml_calls;
    jm_meter *hot;
    bench_require(jm_meter_open(&hot, "gpu"));
    double began = sim_machine_now(machine);
    while (sim_machine_now(machine) < began + SECONDS) {
        if (first > 0 && sim_machine_now(machine) > began + SECONDS / 2)
            first = kill(first, SIGKILL);
        sim_machine_draw(machine, card, 400);
        double from = sim_machine_now(machine);
        bench_require(jm_meter_start(hot));
        sim_machine_sleep_until(machine, from + 0.08 * sim_uniform(&random));
        bench_require(jm_meter_stop(hot));
        double until = sim_machine_now(machine);
        sim_machine_draw(machine, card, 100);
        outcome->truth += sim_trace_joules(card, from, until);
        sim_machine_sleep_until(machine, until + 0.08 * sim_uniform(&random));
    }
    outcome->calls = (double)(machine->nvml_calls - calls) / (sim_machine_now(machine) - began);
    jm_stats stats;
    bench_require(jm_meter_stats(hot, &stats));
    outcome->joules = (jm_reading){.value = stats.total, .uncertainty = stats.total_uncertainty};
}

/* The first rank begins on duty, and is killed halfway. The last one measures. */
static struct outcome run_job(int ranks)
{
    struct outcome outcome = {0};
    pid_t pids[MANY] = {0};
    uint64_t calls = machine->nvml_calls;
    int ends[2];
    bench_require(pipe(ends));
    for (int rank = 0; rank < ranks; rank++) {
        if ((pids[rank] = fork()) == 0) {
            set_number("PMI_RANK", rank);
            set_number("PMI_SIZE", ranks);
            set_number("MPI_LOCALNRANKS", ranks);
            bench_require(jm_init());
            outcome.at_start = (double)(machine->nvml_calls - calls) / ranks;
            if (rank == ranks - 1)
                measure(&outcome, pids[0]);
            bench_require(write(ends[1], &outcome, sizeof outcome) != sizeof outcome);
            for (;;)
                pause();
        }
        bench_require(pids[rank] < 0 || read(ends[0], &outcome, sizeof outcome) != sizeof outcome);
    }
    for (int rank = 0; rank < ranks; rank++) {
        kill(pids[rank], SIGKILL);
        waitpid(pids[rank], NULL, 0);
    }
    return outcome;
}

int main(void)
{
    machine = sim_machine_attach();
    bench_require(machine ? 0 : -1);
    struct outcome one = run_job(1), many = run_job(MANY);
    double width = many.joules.uncertainty / many.truth / (one.joules.uncertainty / one.truth);
    /* Both ratios vary by some percent from run to run, as the times of polls are random. */
    bench_report("calls to a card by 64 ranks, over one's", many.calls < 1.1 * one.calls, "1 ×",
                 "%.2f × (%.0f and %.0f a second)", many.calls / one.calls, many.calls, one.calls);
    bench_report("the ± of 40 ms calls there, over one's", width < 1.2, "1 ×",
                 "%.2f × (%.1f ± %.1f J of %.1f)", width, many.joules.value,
                 many.joules.uncertainty, many.truth);
    bench_note("calls as each rank finds the card", "%.1f", many.at_start);
    return 0;
}
