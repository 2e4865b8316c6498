/* The library's own CPU time and memory, in real time, under joulemark-sim. */
#include "bench.h"

#include "joulemark.h"
#include "sim/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REGIONS = 1000 };

static struct sim_machine *machine;
static uint64_t random_state = 1;

static double background_seconds(void)
{
    return bench_clock(CLOCK_PROCESS_CPUTIME_ID) - bench_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* Of one core, used by the library's threads while `work` runs. */
static double background_percent(void (*work)(double), double seconds)
{
    double used = background_seconds(), began = bench_now();
    work(seconds);
    return 100 * (background_seconds() - used) / (bench_now() - began);
}

static void rest(double seconds)
{
    sim_machine_sleep_until(machine, sim_machine_now(machine) + seconds);
}

static void spin_in_regions(double seconds)
{
    for (double end = bench_now() + seconds; bench_now() < end;) {
        for (int i = 0; i < 1000; i++) {
            jm_begin(i % 3 ? "one" : "other");
            jm_end(i % 3 ? "one" : "other");
        }
    }
}

static void visit_many_regions(double seconds)
{
    for (double end = bench_now() + seconds; bench_now() < end;) {
        char name[32];
        int region = (int)(REGIONS * sim_uniform(&random_state));
        snprintf(name, sizeof name, "region %d", region);
        for (int g = 0; g < machine->gpu_count; g++)
            sim_machine_draw(machine, &machine->gpus[g].trace, 150 + region % 7 * 40);
        jm_begin(name);
        for (double until = bench_now() - 0.001 * log(1 - sim_uniform(&random_state));
             bench_now() < until;)
            continue;
        jm_end(name);
    }
}

static double rss_growth(double seconds)
{
    jm_meter *rss;
    jm_reading growth;
    bench_require(jm_meter_open(&rss, "rss"));
    bench_require(jm_meter_start(rss));
    spin_in_regions(seconds);
    bench_require(jm_meter_stop(rss));
    bench_require(jm_meter_read(rss, &growth));
    jm_meter_close(rss);
    return growth.value / 1024;
}

static void measure_load(void)
{
    struct sim_trace *devices[] = {&machine->zones[0].trace, &machine->zones[2].trace,
                                   &machine->gpus[0].trace};
    jm_meter *total;
    jm_reading reading;
    bench_require(jm_meter_open(&total, "total"));
    bench_require(jm_meter_start(total));
    double began = sim_machine_now(machine), truth = 0;
    for (int i = 0; i < 3; i++)
        sim_machine_draw(machine, devices[i], 180 + 60 * i);
    rest(2);
    bench_require(jm_meter_stop(total));
    double ended = sim_machine_now(machine);
    for (int i = 0; i < 3; i++)
        sim_machine_draw(machine, devices[i], 50);
    bench_require(jm_meter_read(total, &reading));
    jm_meter_close(total);
    for (int z = 0; z < machine->zone_count; z++)
        truth += sim_trace_joules(&machine->zones[z].trace, began, ended);
    truth += sim_trace_joules(&machine->gpus[0].trace, began, ended);
    double error = 100 * (reading.value / truth - 1);
    bench_report("a 2 s load, in real time", fabs(error) <= 3, "within 3 %",
                 "%+.2f %% (%.1f ± %.1f J of %.1f)", error, reading.value, reading.uncertainty,
                 truth);
}

int main(int argc, char **argv)
{
    machine = sim_machine_attach();
    bench_require(machine ? jm_init() : -1);
    if (argc > 1 && strcmp(argv[1], "many") == 0) {
        double percent = background_percent(visit_many_regions, 30);
        bench_report("1,000 regions of 1 ms on 8 GPUs, for 30 s", percent <= 2, "<= 2 % of a core",
                     "%.2f %%", percent);
        return 0;
    }
    measure_load();
    double percent = background_percent(rest, 10);
    bench_report("sampler, 2 sockets and 1 GPU", percent < 0.3, "< 0.3 % of a core", "%.2f %%",
                 percent);
    /* Three epochs of the fit, after which its working memory has been reached. */
    percent = background_percent(spin_in_regions, 100);
    bench_report("the same, with regions at full speed", percent < 1, "< 1 % of a core", "%.2f %%",
                 percent);
    double growth = rss_growth(40);
    bench_report("memory over 40 s more of that", growth < 256, "flat", "%+.0f KiB", growth);
    return 0;
}
