/* Tours the public calls in one child after another, in each of which another request fails. */
#include "expect.h"
#include "sim/scarcity.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOTHING_FAILED = 9 };

static int failures;

static bool works(int status)
{
    EXPECT(status == 0 || (status < 0 && *jm_last_error()));
    failures += status != 0;
    return status == 0;
}

static int check_region(const jm_region_info *info, void *arg)
{
    (void)arg;
    EXPECT(info->calls == 1 && info->seconds > 0 && info->energy.value != 0);
    return 0;
}

static void do_nothing(void *arg)
{
    (void)arg;
}

static int check_counter(const jm_counter_info *info, void *arg)
{
    (void)arg;
    EXPECT(!isnan(info->value) || *info->reason);
    return 0;
}

static void use_profiles(void)
{
    jm_profile *lap = NULL;
    works(jm_profile_add_gauge(NULL, "rss"));
    bool is_inside = works(jm_begin("outer"));
    if (works(jm_profile_open(&lap)) && works(jm_profile_begin(lap, "lap"))) {
        EXPECT(jm_profile_end(lap, "lap") == 0);
        works(jm_profile_merge(NULL, lap));
    }
    jm_profile_close(lap);
    EXPECT(!is_inside || jm_end("outer") == 0);
    works(jm_profile_walk(NULL, check_region, NULL));
    works(jm_report_columns("calls,rss"));
    works(jm_report("report.txt"));
}

static void use_instruments(void)
{
    jm_meter *meter = NULL;
    jm_counters *counters = NULL;
    jm_snapshot *before = NULL, *after = NULL;
    jm_bench_result result;
    jm_reading reading;
    if (works(jm_meter_open(&meter, "rss")) && works(jm_meter_start(meter)) &&
        works(jm_meter_stop(meter)) && works(jm_meter_read(meter, &reading)))
        EXPECT(fabs(reading.value) < 1e6);
    jm_meter_close(meter);
    if (works(jm_counters_open(
            &counters, &(jm_counters_options){sizeof(jm_counters_options), .groups = "thermal"})) &&
        works(jm_snapshot_take(counters, &before)) && works(jm_snapshot_take(counters, &after)))
        works(jm_snapshot_compare(before, after, check_counter, NULL));
    jm_snapshot_free(before);
    jm_snapshot_free(after);
    jm_counters_close(counters);
    if (works(jm_bench(
            do_nothing, NULL,
            &(jm_bench_options){sizeof(jm_bench_options), "time", 1e-4, .warmup_seconds = 1e-5},
            &result)))
        EXPECT(result.calls > 0 && result.seconds.value >= 0);
}

static void tour(void)
{
    works(jm_init());
    use_profiles();
    use_instruments();
    works(jm_report_every("every.csv", 3600));
    works(jm_finalize());
}

/* The simulated processor idles at 40 W. */
static void tour_threads(void)
{
    jm_meter *meter = NULL;
    jm_reading reading;
    works(jm_init());
    works(jm_report_every("every.csv", 3600));
    if (works(jm_meter_open(&meter, "cpu")) && works(jm_meter_start(meter)) &&
        usleep(200000) == 0 && works(jm_meter_stop(meter)) && works(jm_meter_read(meter, &reading)))
        EXPECT(isnan(reading.value) || reading.flags ||
               reading.value > 0.19 * 40 - reading.uncertainty);
    jm_meter_close(meter);
}

static long fail_each(enum sim_request kind, void (*run)(void))
{
    for (long turn = 0;; turn++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            sim_fail_request(kind, turn / 2, turn % 2);
            run();
            bool fired = sim_allow_requests();
            EXPECT(fired || failures == 0);
            exit(fired ? 0 : NOTHING_FAILED);
        }
        EXPECT(waitpid(child, &status, 0) == child);
        if (WIFEXITED(status) && WEXITSTATUS(status) == NOTHING_FAILED)
            return turn / 2;
        if (status != 0)
            fprintf(stderr, "request %ld of kind %d: status %#x\n", turn / 2, kind,
                    (unsigned)status);
        EXPECT(status == 0);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "threads") == 0) {
        EXPECT(fail_each(SIM_THREAD, tour_threads) == 4);
        return 0;
    }
    for (int kind = 0; kind < SIM_REQUESTS; kind++)
        EXPECT(fail_each((enum sim_request)kind, tour) > 0);
    return 0;
}
