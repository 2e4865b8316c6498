#include "bench/schedule.h"

#include "base/guard.h"
#include "base/number.h"
#include "base/random.h"
#include "sources/cuda.h"

/* A reset that takes less than this part of a call is left inside the work's bursts. */
static const double NEGLIGIBLE_RESET = 0.003;

enum { FOLDED = 1, NOT_FOLDED };

static double now(const struct jm_schedule *schedule)
{
    return schedule->session->clock->now();
}

static double between(struct jm_schedule *schedule, double least, double most)
{
    return least + (most - least) * jm_random(&schedule->random);
}

static void note(struct jm_schedule *schedule, int status)
{
    schedule->status = schedule->status != 0 ? schedule->status : status;
}

static void edge(struct jm_schedule *schedule, const char *name, bool begins)
{
    struct jm_lane *lane = jm_profile_lane(schedule->profile);
    note(schedule, !lane ? -ENOMEM : begins ? jm_lane_begin(lane, name) : jm_lane_end(lane, name));
}

struct call_times {
    uint64_t began_ns, ended_ns;
};

/*
 * The clock is read on the host's side of the guard, so that crossing it is not timed. The thread
 * can be cancelled here even if its work never blocks.
 */
static struct call_times call_as_host(const struct jm_schedule *schedule, void (*function)(void *))
{
    const struct jm_time_source *clock = schedule->session->clock;
    JM_AS_HOST;
    pthread_testcancel();
    uint64_t began_ns = clock->nanoseconds();
    function(schedule->arg);
    return (struct call_times){began_ns, clock->nanoseconds()};
}

static bool is_cancelled(const struct jm_schedule *schedule)
{
    if (!schedule->is_cancelled)
        return false;
    JM_AS_HOST;
    return schedule->is_cancelled(schedule->arg);
}

/* Returns the time that it took. */
static double call(struct jm_schedule *schedule, void (*function)(void *), uint32_t path_number)
{
    if (schedule->status == -ECANCELED)
        return 0;
    struct call_times times = call_as_host(schedule, function);
    if (schedule->synchronises) {
        schedule->flags |=
            jm_session_synchronise(schedule->session,
                                   schedule->channels ? schedule->channels : JM_ALL_CHANNELS)
                ? 0
                : JM_UNSYNCHRONISED;
        times.ended_ns = schedule->session->clock->nanoseconds();
    }
    double began = (double)times.began_ns * 1e-9, ended = (double)times.ended_ns * 1e-9;
    if (is_cancelled(schedule))
        schedule->status = jm_fail(ECANCELED, "the benchmark was cancelled");
    if (schedule->folding && schedule->profile)
        note(schedule, jm_folding_add_call(schedule->folding, began - schedule->profile->begin,
                                           ended - schedule->profile->begin, path_number));
    return (double)(times.ended_ns - times.began_ns) * 1e-9;
}

void jm_schedule_call_uncounted(struct jm_schedule *schedule)
{
    schedule->synchronises = true;
    double resetting = schedule->reset ? call(schedule, schedule->reset, NOT_FOLDED) : 0;
    schedule->reset_matters =
        resetting > NEGLIGIBLE_RESET * call(schedule, schedule->work, NOT_FOLDED);
}

void jm_schedule_warm_up(struct jm_schedule *schedule, double seconds)
{
    double until = now(schedule) + seconds;
    int64_t votes = 0;
    edge(schedule, "warm-up", true);
    do {
        jm_schedule_call_uncounted(schedule);
        votes += schedule->reset_matters ? 1 : -1;
    } while (now(schedule) < until && schedule->status == 0);
    edge(schedule, "warm-up", false);
    schedule->reset_matters = votes >= 0 && schedule->period > 0;
    schedule->synchronises = jm_cuda_in_use();
}

static void pause_for(struct jm_schedule *schedule, double seconds)
{
    schedule->has_paused = true;
    edge(schedule, JM_BENCH_PAUSE, true);
    schedule->session->clock->sleep_until(now(schedule) + seconds);
    edge(schedule, JM_BENCH_PAUSE, false);
}

int jm_schedule_collect(struct jm_schedule *schedule, struct jm_result *result)
{
    edge(schedule, JM_BENCH_PAUSE, true);
    note(schedule, jm_profile_collect(schedule->profile, (struct jm_collection){0}, result));
    edge(schedule, JM_BENCH_PAUSE, false);
    return schedule->status;
}

static void reset_until(struct jm_schedule *schedule, double until)
{
    edge(schedule, "reset", true);
    do
        call(schedule, schedule->reset, NOT_FOLDED);
    while (now(schedule) < until && schedule->status == 0);
    edge(schedule, "reset", false);
}

static void work_until(struct jm_schedule *schedule, double until)
{
    do {
        if (schedule->reset_matters)
            reset_until(schedule, -INFINITY);
        edge(schedule, JM_BENCH_WORK, true);
        do {
            if (schedule->reset && !schedule->reset_matters)
                call(schedule, schedule->reset, NOT_FOLDED);
            jm_moments_add(&schedule->seconds, call(schedule, schedule->work, FOLDED));
        } while (!schedule->reset_matters && now(schedule) < until && schedule->status == 0);
        edge(schedule, JM_BENCH_WORK, false);
    } while (now(schedule) < until && schedule->status == 0);
}

void jm_schedule_run(struct jm_schedule *schedule, double until)
{
    double unit = jm_max(schedule->period, schedule->lag / 3);
    do {
        /* Each burst's edges add uncertainty, so long bursts are better. But a reset's power can
         * only be told from the work's if they alternate often. */
        double units =
            schedule->reset_matters ? between(schedule, 0.7, 1.5) : between(schedule, 3, 6);
        double burst = unit > 0 ? units * unit : INFINITY;
        if (unit > 0 && !schedule->has_paused) /* idle power needs one pause */
            burst = jm_min(burst, 0.6 * (until - now(schedule)));
        /* A waveform needs each call to start from rest, at a phase of its own. */
        work_until(schedule, schedule->folding ? -INFINITY : jm_min(until, now(schedule) + burst));
        /* With one reset to each call, no sensor could tell their powers apart. */
        if (schedule->reset_matters && now(schedule) < until &&
            (!schedule->folding || between(schedule, 0, 1) < 0.2))
            reset_until(schedule, jm_min(until, now(schedule) + between(schedule, 1, 2) * unit));
        double pause =
            schedule->folding
                ? between(schedule, 0, 1) * jm_min(schedule->period, 0.025 + schedule->seconds.mean)
                : between(schedule, 0.5, 1.5) * schedule->period;
        if (schedule->reset_matters && !schedule->folding && schedule->has_paused &&
            between(schedule, 0, 1) < 0.6)
            continue;
        if (pause > 0 && schedule->status == 0 && now(schedule) + pause < until)
            pause_for(schedule, pause);
    } while (now(schedule) < until && schedule->status == 0);
}
