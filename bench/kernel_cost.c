/*
 * What tracing kernels costs, on the simulated driver. The simulator's own part is taken off by
 * running it with a client of CUPTI that does nothing.
 */
#include "bench.h"

#include "joulemark.h"
#include "sim/cuda.h"
#include "sim/cupti.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RATE = 100000, BURST = 500, NAMES = 40, SECONDS = 60, MOST_BURSTS = RATE / BURST * SECONDS };

static void (*cupti(const char *name))(void)
{
    void *address = dlsym(dlopen(SIM_DRIVERS "/libcupti.so", RTLD_NOW), name);
    void (*function)(void);
    memcpy(&function, &address, sizeof address);
    return function;
}

#define CUPTI(name, ...) ((int (*)(__VA_ARGS__))cupti("cupti" name))

static void ignore(void)
{
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(*size = 64 << 10);
    *most_records = 0;
}

static void free_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid)
{
    (void)context, (void)stream, (void)size, (void)valid;
    free(buffer);
}

static void subscribe_idly(void)
{
    void *handle;
    CUPTI("Subscribe", void **, void (*)(void), void *)(&handle, ignore, NULL);
    for (uint32_t id = 1; id < 660; id++)
        CUPTI("EnableCallback", uint32_t, void *, int, uint32_t)(1, handle, SIM_DRIVER_API, id);
    CUPTI("ActivityRegisterCallbacks", sim_request_fn *, sim_complete_fn *)
    (give_buffer, free_buffer);
    CUPTI("ActivityEnable", unsigned)(SIM_CONCURRENT_KERNEL);
}

/* Returns the launching thread's CPU time for each launch, in the median burst. */
static double launch_for(double seconds)
{
    static char names[NAMES][400];
    static double costs[MOST_BURSTS];
    size_t bursts = (size_t)(seconds * RATE / BURST);
    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "kernel_%0300d", i);
    double begin = sim_machine_now(sim_cuda_machine());
    for (size_t burst = 0; burst < bursts; burst++) {
        sim_machine_sleep_until(sim_cuda_machine(), begin + (double)burst * BURST / RATE);
        double before = bench_clock(CLOCK_THREAD_CPUTIME_ID);
        for (size_t i = 0; i < BURST; i++) {
            size_t name = (burst / 16 * 7 + i % 8) % NAMES;
            sim_cuda_submit(&(struct sim_work){
                .name = names[name], .seconds = 0.8 / RATE, .watts = 150 + 12 * (double)name});
        }
        costs[burst] = (bench_clock(CLOCK_THREAD_CPUTIME_ID) - before) / BURST;
    }
    cuCtxSynchronize();
    return bench_median(costs, bursts);
}

static double cost_without_us(void)
{
    double cost = 0;
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    if (fork() == 0) {
        subscribe_idly();
        sim_cuda_use_device(0);
        cost = launch_for(3);
        _exit(write(ends[1], &cost, sizeof cost) != sizeof cost);
    }
    if (read(ends[0], &cost, sizeof cost) != sizeof cost || wait(NULL) < 0)
        abort();
    return cost;
}

static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

/* Counts the kernels in the report that jm_report() has just written. */
static double count_reported(const char *path)
{
    char line[512];
    double calls = 0;
    bool is_inside = false;
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file)) {
        const char *key = strstr(line, "\"calls\": ");
        if (strncmp(line, " \"", 2) == 0)
            is_inside = strncmp(line, " \"kernels\"", 10) == 0;
        calls += is_inside && key ? strtod(key + strlen("\"calls\": "), NULL) : 0;
    }
    if (file)
        fclose(file);
    return calls;
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "kernel_cost.json";
    double idle = cost_without_us();
    bench_require(jm_trace_kernels());
    sim_cuda_use_device(0);
    bench_require(jm_begin("launches"));
    double began = bench_now(), traced = launch_for(SECONDS / 2.0), halfway = peak_megabytes();
    launch_for(SECONDS / 2.0);
    double seconds = bench_now() - began, peak = peak_megabytes();
    double cores =
        (bench_clock(CLOCK_PROCESS_CPUTIME_ID) - bench_clock(CLOCK_THREAD_CPUTIME_ID)) / seconds;
    bench_require(jm_end("launches"));
    bench_require(jm_report(path));
    double reported = count_reported(path);
    unlink(path);
    bench_report("a traced launch, beyond CUPTI's own cost", traced - idle < 0.3e-6, "0.3 µs",
                 "%.3f µs (%.3f with it, %.3f without)", 1e6 * (traced - idle), 1e6 * traced,
                 1e6 * idle);
    bench_report("100,000 kernels a second", reported == (double)RATE * SECONDS, "all reported",
                 "%.0f of %d in %.1f s; %.0f %% of a core on other threads", reported,
                 RATE * SECONDS, seconds, 100 * cores);
    bench_report("    peak memory after 30 s and 60 s", peak < 1.15 * halfway, "flat",
                 "%.0f and %.0f MB", halfway, peak);
    return 0;
}
