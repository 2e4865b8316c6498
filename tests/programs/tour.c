#include "tour.h"

#include "api/private.h"
#include "expect.h"
#include "stats/gate.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static const struct tour_checks *checks;
static pthread_t touring;

#define STEP(condition)                                                                            \
    do {                                                                                           \
        checks->before();                                                                          \
        bool holds = (condition);                                                                  \
        checks->after(#condition);                                                                 \
        expect(holds, #condition);                                                                 \
    } while (0)

static void expect(bool holds, const char *condition)
{
    if (!holds)
        fprintf(stderr, "%s\n", condition);
    EXPECT(holds);
}

static uint64_t bits_of(const double *number)
{
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    return bits;
}

static bool is_quiet_nan(const double *number)
{
    return (bits_of(number) >> 51 & 0xFFF) == 0xFFF;
}

static bool is_positive(const double *number)
{
    return bits_of(number) > 0 && bits_of(number) >> 52 < 0x7FF;
}

static void call_back(void *arg)
{
    (void)arg;
    checks->in_callback();
}

static int carry_on(void *arg)
{
    call_back(arg);
    return 0;
}

/* Its changes are inexact, and then invalid. */
static double read_gauge(void *calls)
{
    static const double levels[] = {0.1, 1e300, -1e300, 1e-320, INFINITY, INFINITY, NAN, 0.3};
    call_back(NULL);
    return levels[(*(unsigned *)calls)++ % 8];
}

static double read_constant(void *arg)
{
    call_back(arg);
    return 0.1;
}

static void take_message(const char *message, void *count)
{
    (void)message;
    if (pthread_equal(pthread_self(), touring)) {
        ++*(int *)count;
        call_back(NULL);
    }
}

static int visit_region(const jm_region_info *info, void *arg)
{
    jm_reading whole, own;
    call_back(arg);
    STEP(jm_region_info_value(info, "cpu:0", &whole, &own) == 0);
    STEP(jm_region_info_value(info, "odd", &whole, &own) == 0);
    STEP(jm_region_info_value(info, "none", &whole, &own) == -ENOENT);
    checks->before();
    return 0;
}

static int visit_counter(const jm_counter_info *info, void *arg)
{
    EXPECT(!*info->reason || is_quiet_nan(&info->value));
    return carry_on(arg);
}

/* The mistake gives the log callback something to say. */
static void tour_start(void)
{
    static int messages;
    double rate;
    EXPECT(setenv("JOULEMARK_COLUMNS", "tiem", 1) == 0);
    STEP(jm_clock_ticks() > 0 && jm_clock_has_counter() >= 0);
    STEP(*jm_version() && !*jm_last_error());
    STEP((jm_set_log(take_message, &messages), true));
    STEP(jm_begin("first") == 0 && messages == 1);
    STEP(jm_end("first") == 0);
    STEP(jm_init() == -EINVAL);
    STEP((rate = jm_clock_calibrate(NAN), !is_positive(&rate)));
    STEP((rate = jm_clock_calibrate(0.011), is_positive(&rate)));
    STEP((rate = jm_clock_seconds_per_tick(), is_positive(&rate)));
}

static void tour_gate(void)
{
    static const double before[] = {1.00, 1.01, 0.99, 1.00}, after[] = {2.00, 2.02, 1.98, 2.00};
    const struct jm_gate_question question = {
        {before, after}, {4, 4}, JM_RUNS_MIXED, .threshold = 0.03, .noise = NAN};
    struct jm_gate_answer answer;
    double bound;
    STEP(jm_private_gate_judge(&question, 2, &answer) == 0 && answer.outcome == JM_GATE_FAILS);
    STEP((bound = jm_private_student_95(3), is_positive(&bound)));
}

static void tour_cycle(jm_meter *meter)
{
    jm_reading last;
    jm_cycle first;
    char figure[32];
    jm_stats all;
    double seconds;
    STEP(jm_meter_read(meter, &last) == -ENODATA && is_quiet_nan(&last.value));
    STEP(jm_meter_stats(meter, &all) == 0 && is_quiet_nan(&all.mean));
    STEP(jm_meter_synchronise(meter, 1) == 0 && jm_meter_set_stream(meter, NULL) == 0);
    STEP(jm_meter_keep_cycles(meter, NULL, NULL) == 0);
    STEP((jm_private_meter_set_task(meter, 1), true));
    STEP((jm_private_figure(figure, sizeof figure, 1.5, 0.25, "J"), strstr(figure, "1.50")));
    for (int cycle = 0; cycle < 3; cycle++) {
        STEP(jm_meter_start(meter) == 0 && jm_meter_is_active(meter));
        usleep(30000);
        STEP(jm_meter_stop(meter) == 0);
    }
    STEP(jm_meter_stop(meter) == -EINVAL && jm_meter_status(meter) == -EINVAL);
    STEP(jm_meter_flush(meter) == 0 && jm_meter_poll(meter, &first) == 1 && first.number == 0);
    STEP(jm_meter_read(meter, &last) == 0 && jm_meter_unit(meter));
    STEP(jm_meter_add(meter, 0.1) == 0 && jm_meter_add(meter, 1e200) == 0);
    STEP(jm_meter_add(meter, __builtin_nans("")) == -EINVAL);
    STEP(jm_meter_merge(meter, meter) == 0);
    STEP(jm_meter_stats(meter, &all) == 0);
    STEP(jm_meter_print(meter, NULL) == 0);
    STEP(jm_meter_overhead(meter, &seconds) == 0);
    STEP(jm_meter_reset(meter) == 0);
    STEP((jm_meter_close(meter), true));
}

static void tour_meters(void)
{
    static const char *const kinds[] = {"time", "cycles", "cpu-time", "rss", "heap", "total"};
    jm_meter *meter;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        STEP(jm_meter_open(&meter, kinds[i]) == 0);
        tour_cycle(meter);
    }
    STEP(jm_meter_open_custom(&meter, "constant", "", read_constant, NULL) == 0);
    tour_cycle(meter);
    STEP(jm_meter_open(&meter, "gpu:9") == -ENODEV);
    STEP((jm_meter_open(&meter, "cuda-time"), jm_meter_close(meter), true));
}

static void tour_edges(jm_profile *profile)
{
    jm_region *inner;
    STEP((inner = jm_region_get("inner")) != NULL);
    for (int call = 0; call < 9; call++) {
        STEP(jm_profile_begin(profile, "outer") == 0);
        STEP(jm_profile_enter(profile, inner) == 0);
        usleep(10000);
        STEP(jm_profile_leave(profile, inner) == 0);
        STEP(jm_profile_end(profile, "outer") == 0);
        STEP(jm_enter(inner) == 0 && jm_end("other") == -EINVAL);
        STEP(jm_leave(inner) == 0);
    }
}

static void tour_spans(jm_profile *profile)
{
    jm_region *region = jm_region_get("task");
    jm_span first, second;
    STEP(jm_begin("serve") == 0 && jm_work("request", 2) == 0 && jm_work("request", 3) == 0);
    STEP(jm_work("request", 0.1) == 0 && jm_work("request", NAN) == -EINVAL);
    STEP(jm_span_begin(&first, "request", jm_thread_place()) == 0);
    STEP(jm_span_enter(&second, region, first) == 0 && jm_span_work(second, "token", 0.3) == 0);
    STEP(jm_thread_attach(second) == 0 && jm_begin("step") == 0 && jm_pop() == 0);
    STEP(jm_thread_detach() == 0 && jm_pop() == 0);
    STEP(jm_private_span_pause(second, 1) == 0 && jm_private_span_pause(second, 0) == 0);
    STEP(jm_span_end(first) == 0 && jm_span_end(second) == 0);
    STEP(jm_profile_span_enter(profile, &first, region, jm_profile_place(profile)) == 0);
    STEP(jm_profile_attach(profile, first) == 0 && jm_profile_enter(profile, region) == 0);
    STEP(jm_profile_work(profile, "token", 1) == 0 && jm_profile_pop(profile) == 0);
    STEP(jm_profile_detach(profile) == 0 && jm_profile_span_work(profile, first, "token", 1) == 0);
    STEP(jm_profile_span_end(profile, first) == 0);
}

static void tour_profiles(void)
{
    static const char *const paths[] = {"r.txt", "r.json", "r.html",
                                        "r.md",  "r.csv",  "r.trace.json"};
    static unsigned calls;
    jm_profile *lap;
    STEP(jm_thread_channels("cpu") == 0 && jm_thread_channels(NULL) == 0);
    STEP(jm_thread_stream(NULL) == 0);
    STEP(jm_trace_kernels() <= 0);
    STEP(jm_profile_open(&lap) == 0);
    tour_edges(lap);
    tour_spans(lap);
    STEP(jm_profile_record_calls(NULL, 0) == 0);
    STEP(jm_profile_synchronise(NULL, 1) == 0);
    tour_edges(NULL);
    STEP(jm_profile_add_gauge(NULL, "rss") == 0 && jm_profile_add_gauge(NULL, "cpu-time") == 0);
    STEP(jm_profile_add_custom_gauge(NULL, "odd", "", read_gauge, &calls) == 0);
    STEP(jm_profile_set_synchroniser(NULL, call_back, NULL) == 0);
    tour_edges(NULL);
    STEP(jm_profile_merge(NULL, lap) == 0);
    STEP(jm_profile_walk(NULL, visit_region, NULL) == 0);
    STEP(jm_report_columns("calls,time%,energy") == 0 && jm_report(NULL) == 0);
    STEP(jm_report_columns(NULL) == 0);
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        STEP(jm_report(paths[i]) == 0);
    STEP(jm_profile_report(lap, "no/such/place.json") == -ENOENT);
    STEP(jm_report_every("every.json", NAN) == -EINVAL);
    STEP(jm_report_every("every.json", 0.1) == 0);
    STEP(jm_profile_reset(lap) == 0);
    STEP((jm_profile_close(lap), true));
    STEP(jm_profile_set_synchroniser(NULL, NULL, NULL) == 0);
}

static void work(void *arg)
{
    call_back(arg);
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    checks->before();
}

static void tour_benchmarks(void)
{
    jm_bench_result result;
    jm_bench_options options = {sizeof options, "time", 0.05, .reset = call_back,
                                .is_cancelled = carry_on};
    STEP(jm_bench(work, NULL, &options, &result) == 0 && is_quiet_nan(&result.joules.value));
    options = (jm_bench_options){sizeof options, "cpu", 0.8, .waveform_path = "wave.csv",
                                 .steady_seconds = 0.01};
    STEP(jm_bench(work, NULL, &options, &result) == 0 && is_positive(&result.seconds.value));
    options.target = NAN;
    STEP(jm_bench(work, NULL, &options, &result) == -EINVAL);
}

static void tour_counters(void)
{
    jm_counters *counters;
    jm_snapshot *first, *second;
    STEP(jm_counters_open(&counters, &(jm_counters_options){sizeof(jm_counters_options),
                                                            .band_hertz = {-0.1}}) == -EINVAL);
    STEP(jm_counters_open(&counters, NULL) == 0);
    STEP(jm_snapshot_take(counters, &first) == 0);
    usleep(20000);
    STEP(jm_snapshot_take(counters, &second) == 0);
    STEP(jm_snapshot_compare(first, second, visit_counter, NULL) == 0);
    STEP((jm_snapshot_free(first), jm_snapshot_free(second), true));
    STEP((jm_counters_close(counters), true));
}

static void tour_job(void)
{
    const struct jm_transport alone = {.ranks = 1};
    jm_meter *meter;
    jm_job_stats all;
    STEP(jm_private_fail(EIO, "on purpose") == -EIO);
    STEP(jm_meter_open(&meter, "cpu") == 0 && jm_meter_start(meter) == 0);
    usleep(20000);
    STEP(jm_meter_stop(meter) == 0);
    STEP(jm_private_job_meter(&alone, meter, &all) == 0);
    STEP(jm_private_job_report(&alone, NULL, "job.html") == 0);
    jm_meter_close(meter);
}

void tour(const struct tour_checks *given)
{
    checks = given;
    touring = pthread_self();
    tour_start();
    tour_gate();
    tour_meters();
    tour_profiles();
    tour_benchmarks();
    tour_counters();
    tour_job();
    STEP(jm_finalize() == 0);
    STEP(jm_init() == -EINVAL);
    STEP(jm_private_check_estimate() < 0);
    STEP((jm_private_end_worker(), true));
}
