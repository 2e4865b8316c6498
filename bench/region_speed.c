/* What a region costs beside two bare reads of the counter, in the shared library, at depth 3. */
#include "bench.h"

#include "clock/clock.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 100000, ROUNDS = 201 };

enum way { BARE, BY_HANDLE, BY_NAME, WORK, SPAN, WAYS };

static jm_region *inner;
static pthread_barrier_t together;

static double time_calls(enum way way)
{
    char name[32] = "a_typical_name";
    jm_region *region = inner;
    double began = bench_clock(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < CALLS && way == BARE; i++) {
        __asm__ volatile("" : : "r"(jm_counter_read()));
        __asm__ volatile("" : : "r"(jm_counter_read()));
    }
    for (int i = 0; i < CALLS && way == BY_HANDLE; i++) {
        jm_enter(region);
        jm_leave(region);
    }
    for (int i = 0; i < CALLS && way == BY_NAME; i++) {
        jm_begin(name);
        jm_end(name);
    }
    for (int i = 0; i < CALLS && way == WORK; i++)
        jm_work("token", 128);
    for (int i = 0; i < CALLS && way == SPAN; i++) {
        jm_span span;
        jm_span_enter(&span, region, JM_HERE);
        jm_span_end(span);
    }
    return (bench_clock(CLOCK_THREAD_CPUTIME_ID) - began) / CALLS;
}

/* Medians. Each round times every way, so that the ratios are of like with like. */
struct costs {
    double seconds[WAYS], ratios[WAYS];
};

static struct costs measure(enum way ways)
{
    double seconds[WAYS][ROUNDS], ratios[WAYS][ROUNDS];
    struct costs costs = {0};
    bench_require(jm_begin("outer"));
    bench_require(jm_begin("middle"));
    for (int round = 0; round < ROUNDS; round++) {
        for (enum way way = BARE; way < ways; way++) {
            seconds[way][round] = time_calls(way);
            ratios[way][round] = seconds[way][round] / seconds[BARE][round];
        }
    }
    bench_require(jm_end("middle"));
    bench_require(jm_end("outer"));
    for (enum way way = BARE; way < ways; way++) {
        costs.seconds[way] = bench_median(seconds[way], ROUNDS);
        costs.ratios[way] = bench_median(ratios[way], ROUNDS);
    }
    return costs;
}

static void *measure_together(void *costs)
{
    pthread_barrier_wait(&together);
    *(struct costs *)costs = measure(WORK);
    return NULL;
}

/* Two processes share nothing of ours, so this shows what the hardware's own sharing costs. */
static struct costs measure_beside_a_process(void)
{
    pid_t parent = getpid(), child = fork();
    bench_require(child < 0 ? -1 : 0);
    while (child == 0 && getppid() == parent)
        measure(WORK);
    if (child == 0)
        _exit(0);
    struct costs costs = measure(WORK);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return costs;
}

int main(void)
{
    jm_meter *energy;
    bench_require(jm_init());
    bench_require(jm_meter_open(&energy, "total"));
    jm_meter_close(energy);
    if (!jm_clock_has_counter()) {
        bench_note("regions", "not measured: this machine has no usable cycle counter");
        return 0;
    }
    inner = jm_region_get("a_typical_name");
    struct costs alone = measure(WAYS), mine, other;
    bench_note("two bare counter reads", "%.1f ns", 1e9 * alone.seconds[BARE]);
    bench_report("region by handle", alone.ratios[BY_HANDLE] <= 1.15, "<= 1.15 x",
                 "%.2f x (%.1f ns)", alone.ratios[BY_HANDLE], 1e9 * alone.seconds[BY_HANDLE]);
    bench_report("region by name, from a buffer", alone.ratios[BY_NAME] <= 1.4, "<= 1.4 x",
                 "%.2f x (%.1f ns)", alone.ratios[BY_NAME], 1e9 * alone.seconds[BY_NAME]);
    bench_report("counting work", alone.ratios[WORK] <= alone.ratios[BY_HANDLE], "<= a region",
                 "%.2f x (%.1f ns)", alone.ratios[WORK], 1e9 * alone.seconds[WORK]);
    bench_note("span by handle", "%.1f x (%.0f ns)", alone.ratios[SPAN], 1e9 * alone.seconds[SPAN]);

    struct costs beside = measure_beside_a_process();
    pthread_t thread;
    pthread_barrier_init(&together, NULL, 2);
    bench_require(pthread_create(&thread, NULL, measure_together, &other));
    measure_together(&mine);
    pthread_join(thread, NULL);
    double ratio = (mine.ratios[BY_HANDLE] + other.ratios[BY_HANDLE]) / 2;
    bench_report("region by handle, two threads at once", ratio <= 1.03 * alone.ratios[BY_HANDLE],
                 "as one, to 3 %", "%.2f x", ratio);
    bench_note("the same, beside another process", "%.2f x", beside.ratios[BY_HANDLE]);
    return 0;
}
