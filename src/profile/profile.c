#include "profile/profile.h"

#include <stdlib.h>

/* Keeps memory independent of how many threads have come and gone. */
static void retire_lanes(struct jm_profile *profile, uint64_t drained_until)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->lanes.count; i++) {
        struct jm_lane *lane = profile->lanes.at[i];
        if (jm_lane_present(lane, drained_until) < drained_until &&
            JM_EXTEND(profile->retired, profile->paths.list.count) == 0 &&
            jm_totals_add_lane(profile->retired.at, lane, drained_until) == 0)
            jm_lane_free(lane);
        else
            profile->lanes.at[kept++] = lane;
    }
    profile->lanes.count = kept;
}

struct jm_instant jm_profile_drain(struct jm_profile *profile)
{
    struct jm_instant now = profile->session->clock->instant();
    if (!profile->measurement)
        return now;
    jm_drain_open(&profile->drain, now);
    for (size_t i = 0; i < profile->lanes.count; i++)
        profile->lost_energy |= jm_drain_lane(&profile->drain, profile->lanes.at[i]) != 0;
    const struct jm_timeline *timeline = jm_measurement_timeline(profile->measurement);
    while (timeline->paths.count < profile->paths.list.count && !profile->lost_energy) {
        const struct jm_region_path *path = &profile->paths.list.at[timeline->paths.count];
        profile->lost_energy = jm_measurement_add_path(profile->measurement, path->parent,
                                                       (uintptr_t)path->region) != 0;
    }
    retire_lanes(profile, now.ticks);
    return now;
}

void jm_profile_estimate(struct jm_profile *profile)
{
    if (profile->measurement && !profile->lost_energy)
        jm_measurement_advance(profile->measurement, &profile->drain.intervals,
                               profile->drain.until.time);
}

/* A report can keep the profile for a while, and the sampler must go on polling meanwhile. */
static double update(void *arg)
{
    struct jm_profile *profile = arg;
    if (pthread_mutex_trylock(&profile->estimating) != 0)
        return profile->session->clock->now() + 0.02;
    pthread_mutex_lock(&profile->paths.lock);
    double next = jm_profile_drain(profile).time + jm_drain_interval(&profile->drain);
    pthread_mutex_unlock(&profile->paths.lock);
    jm_profile_estimate(profile);
    pthread_mutex_unlock(&profile->estimating);
    return next;
}

static int begin_span(struct jm_profile *profile)
{
    struct jm_measurement *measurement = NULL;

    if (profile->has_energy &&
        jm_measurement_new(&measurement, profile->session, &profile->measurement_options) != 0)
        return -ENOMEM;
    jm_measurement_free(profile->measurement);
    profile->measurement = measurement;
    profile->lost_energy = false;
    jm_drain_start(&profile->drain, profile->session->clock->instant());
    profile->begin =
        measurement ? jm_measurement_timeline(measurement)->begin : profile->drain.until.time;
    return 0;
}

static int set_up(struct jm_profile *profile)
{
    static _Atomic uint64_t last_id;
    profile->id = ++last_id;
    profile->has_energy =
        jm_session_channels(profile->session) & profile->measurement_options.channels;
    pthread_mutex_init(&profile->reporting, NULL);
    pthread_mutex_init(&profile->estimating, NULL);
    if (jm_paths_init(&profile->paths) != 0 || begin_span(profile) != 0)
        return -ENOMEM;
    profile->observer = (struct jm_observer){.update = update, .arg = profile};
    if (profile->has_energy)
        jm_sampler_observe(profile->session->sampler, &profile->observer);
    profile->generation = jm_fork_generation();
    return 0;
}

int jm_profile_new(struct jm_profile **created, struct jm_session *session,
                   const struct jm_measurement_options *options)
{
    struct jm_profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return jm_out_of_memory();
    profile->session = profile->hooks.session = session;
    profile->measurement_options =
        options
            ? *options
            : (struct jm_measurement_options){.channels = JM_ALL_CHANNELS, .keeps_history = true};
    int status = set_up(profile);
    if (status == 0) {
        *created = profile;
        return 0;
    }
    jm_paths_free(&profile->paths);
    free(profile);
    return status;
}

/* What the parent had is left where it is: another thread may have been changing it. */
int jm_profile_adopt(struct jm_profile *profile)
{
    if (profile->generation == jm_fork_generation())
        return 0;
    int status = 0;
    jm_process_lock();
    if (profile->generation != jm_fork_generation()) {
        size_t kept = offsetof(struct jm_profile, reporting);
        memset((char *)profile + kept, 0, sizeof *profile - kept);
        jm_hooks_adopt(&profile->hooks);
        status = set_up(profile);
    }
    jm_process_unlock();
    return status;
}

static void forget_laps(struct jm_profile *profile)
{
    for (size_t i = 0; i < profile->laps.count; i++)
        jm_result_free(&profile->laps.at[i].result);
    profile->laps.count = 0;
}

void jm_profile_free(struct jm_profile *profile)
{
    if (!profile || jm_profile_adopt(profile) != 0)
        return;
    if (profile->has_energy)
        jm_sampler_forget(profile->session->sampler, &profile->observer);
    for (size_t i = 0; i < profile->lanes.count; i++)
        jm_lane_free(profile->lanes.at[i]);
    jm_hooks_free(&profile->hooks);
    forget_laps(profile);
    jm_measurement_free(profile->measurement);
    jm_drain_free(&profile->drain);
    jm_paths_free(&profile->paths);
    free(profile->laps.at);
    free(profile->lanes.at);
    free(profile->retired.at);
    free(profile);
}

static struct jm_lane *find_or_add_lane(struct jm_profile *profile, struct jm_thread *thread)
{
    for (size_t i = 0; i < profile->lanes.count; i++) {
        if (profile->lanes.at[i]->thread == thread)
            return profile->lanes.at[i];
    }
    if (!profile->has_energy)
        retire_lanes(profile, profile->session->clock->ticks());
    struct jm_lane *lane =
        JM_RESERVE(profile->lanes, profile->lanes.count + 1) == 0
            ? jm_lane_new(&profile->paths, &profile->hooks, thread,
                          profile->has_energy ? profile->drain.shortest_listed : INT64_MAX)
            : NULL;
    if (!lane)
        return NULL;
    lane->number = profile->lanes_made++ % UINT32_MAX;
    thread->clock = profile->session->clock;
    return profile->lanes.at[profile->lanes.count++] = lane;
}

struct jm_lane *jm_profile_known_lane(const struct jm_profile *profile)
{
    const struct jm_thread *thread = jm_thread_known_self();
    if (!thread || profile->generation != jm_fork_generation())
        return NULL;
    const struct jm_cached_lane *cached = &thread->cache[profile->id % JM_CACHED_LANES];
    return cached->profile == profile->id ? cached->lane : NULL;
}

struct jm_lane *jm_profile_lane(struct jm_profile *profile)
{
    struct jm_thread *thread = jm_thread_self();
    if (!thread)
        return NULL;
    struct jm_cached_lane *cached = &thread->cache[profile->id % JM_CACHED_LANES];
    if (cached->profile == profile->id && cached->lane)
        return cached->lane;
    pthread_mutex_lock(&profile->paths.lock);
    *cached = (struct jm_cached_lane){profile->id, find_or_add_lane(profile, thread)};
    pthread_mutex_unlock(&profile->paths.lock);
    return cached->lane;
}

/* A lane never turns fast again, since a call that is open may need its slow end. */
static int end_change_of_hooks(struct jm_profile *profile, int status)
{
    for (size_t i = 0; i < profile->lanes.count && jm_hooks_are_slow(&profile->hooks); i++)
        profile->lanes.at[i]->slow = true;
    pthread_mutex_unlock(&profile->paths.lock);
    return status;
}

int jm_profile_take_gauge(struct jm_profile *profile, struct jm_gauge gauge)
{
    pthread_mutex_lock(&profile->paths.lock);
    return end_change_of_hooks(profile, jm_hooks_add_gauge(&profile->hooks, gauge));
}

int jm_profile_take_synchroniser(struct jm_profile *profile, const struct jm_synchroniser *wanted)
{
    pthread_mutex_lock(&profile->paths.lock);
    return end_change_of_hooks(profile, jm_hooks_set_synchroniser(&profile->hooks, wanted));
}

int jm_profile_log_calls(struct jm_profile *profile, size_t most)
{
    pthread_mutex_lock(&profile->paths.lock);
    return end_change_of_hooks(profile, jm_hooks_log_calls(&profile->hooks, most));
}

static int clear(struct jm_profile *profile)
{
    for (size_t i = 0; i < profile->lanes.count; i++) {
        const struct jm_timer *open = profile->lanes.at[i]->current;
        if (open->parent && !profile->lanes.at[i]->thread->exited_at)
            return jm_fail(EBUSY, "cannot reset the profile while \"%s\" is open",
                           open->region->name);
    }
    if (begin_span(profile) != 0)
        return -ENOMEM;
    for (size_t i = 0; i < profile->lanes.count; i++)
        jm_lane_clear(profile->lanes.at[i]);
    jm_hooks_clear(&profile->hooks);
    profile->paths.too_deep = false;
    profile->retired.count = 0;
    forget_laps(profile);
    return 0;
}

int jm_profile_clear(struct jm_profile *profile)
{
    pthread_mutex_lock(&profile->reporting);
    pthread_mutex_lock(&profile->estimating);
    pthread_mutex_lock(&profile->paths.lock);
    int status = clear(profile);
    pthread_mutex_unlock(&profile->paths.lock);
    pthread_mutex_unlock(&profile->estimating);
    pthread_mutex_unlock(&profile->reporting);
    return status;
}
