#include "profile/profile.h"

#include <stdlib.h>

static void retire_own_lane(struct jm_lane *lane, void *arg)
{
    struct jm_profile *profile = arg;
    atomic_compare_exchange_strong(&profile->tracing.leader, &(struct jm_lane *){lane}, NULL);
    jm_thread_release(lane->thread);
    if (profile->export.root) {
        jm_export_retire_lane(&profile->export, lane);
    } else {
        jm_lane_release(lane);
        jm_pool_give_back(&profile->paths.pool, lane, sizeof *lane);
    }
}

static void add_lifetime(struct jm_lifetimes *all, const struct jm_import *import,
                         struct jm_instant now)
{
    uint64_t ended_at = import->lanes.source.ended_at;
    jm_lifetimes_add(all, jm_instant_at(now, import->lanes.source.began_at).time,
                     ended_at != 0 && ended_at < now.ticks ? jm_instant_at(now, ended_at).time
                                                           : now.time);
}

struct jm_lifetimes jm_profile_imported_lifetimes(struct jm_profile *profile)
{
    pthread_mutex_lock(&profile->paths.lock);
    struct jm_lifetimes all = profile->lifetimes_of_ended;
    for (size_t i = 0; i < profile->imports.count; i++)
        add_lifetime(&all, profile->imports.at[i], profile->session->clock->instant());
    pthread_mutex_unlock(&profile->paths.lock);
    return all;
}

/* Returns whether the profile has done with it. */
static bool drain_import(struct jm_profile *profile, struct jm_import *import,
                         struct jm_instant now)
{
    struct jm_lane_set *lanes = &import->lanes;
    bool is_withdrawn = import->root->is_withdrawn && import->reader == JM_READER_OF_RUN;
    if (import->reader == JM_READER_OF_RUN && jm_import_was_reset(import)) {
        if (jm_path_totals_extend(&profile->of_ended, &profile->paths) != 0)
            return false;
        jm_import_sum_withdrawn(import, profile->of_ended.at);
        jm_import_reset(import);
    }
    if (!is_withdrawn) {
        int status =
            jm_import_update(import, &profile->paths, &profile->hooks, now, &profile->lanes_made);
        if (status == 0 && profile->measurement)
            status = jm_lane_set_drain(lanes, &profile->drain, import->reader == JM_READER_OF_RUN);
        profile->lost_energy |= status != 0;
        jm_tracing_take_import(&profile->tracing, import);
        jm_import_retire(import, now.ticks);
        uint64_t last_edge = lanes->last_edge < now.ticks ? lanes->last_edge : now.ticks;
        if (last_edge > profile->last_imported_edge)
            profile->last_imported_edge = last_edge;
    }
    if ((!is_withdrawn && !import->has_ended) ||
        jm_path_totals_extend(&profile->of_ended, &profile->paths) != 0)
        return false;
    if (is_withdrawn) {
        jm_import_sum_withdrawn(import, profile->of_ended.at);
        return true;
    }
    /* A process that ended during this round has a little left for the next. */
    if (!import->has_had_last_round) {
        import->has_had_last_round = true;
        return false;
    }
    add_lifetime(&profile->lifetimes_of_ended, import, now);
    jm_import_calls(import, profile->begin, now, &profile->calls_of_ended);
    return jm_import_sum(import, now.ticks, profile->of_ended.at) == 0;
}

static void drain_imports(struct jm_profile *profile, struct jm_instant now)
{
    size_t kept = 0;
    if (profile->find_imports)
        profile->find_imports(profile->find_arg);
    for (size_t i = 0; i < profile->imports.count; i++) {
        if (drain_import(profile, profile->imports.at[i], now))
            jm_import_free(profile->imports.at[i]);
        else
            profile->imports.at[kept++] = profile->imports.at[i];
    }
    profile->imports.count = kept;
}

/* `began_at` is an earlier tick, or 0 for now. */
static int begin_span(struct jm_profile *profile, struct jm_session *session, uint64_t began_at)
{
    struct jm_measurement *measurement = NULL;
    struct jm_measurement_options options = profile->measurement_options;
    struct jm_instant begin = session->clock->instant();
    bool has_energy = jm_session_channels(session) & options.channels;
    if (began_at != 0 && began_at < begin.ticks) {
        begin = jm_instant_at(begin, began_at);
        options.begin = begin.time;
    }
    if (has_energy && jm_measurement_new(&measurement, session, &options) != 0)
        return -ENOMEM;
    jm_measurement_free(profile->measurement);
    jm_tracing_clear(&profile->tracing);
    /* A session's thread reads this without a lock, and only a new session has no such thread yet.
     */
    if (profile->session != session)
        profile->session = session;
    profile->has_energy = has_energy;
    profile->measurement = measurement;
    profile->lost_energy = false;
    jm_drain_start(&profile->drain, options.begin != 0 ? begin : session->clock->instant());
    profile->begin =
        measurement ? jm_measurement_timeline(measurement)->begin : profile->drain.until.time;
    return 0;
}

struct jm_instant jm_profile_drain(struct jm_profile *profile)
{
    /* The profile of one other process is reset with it. */
    if (profile->is_driven && jm_import_was_reset(profile->imports.at[0])) {
        jm_import_reset(profile->imports.at[0]);
        jm_kernel_reader_forget(&profile->imports.at[0]->kernels);
        profile->lost_energy = begin_span(profile, profile->session,
                                          profile->imports.at[0]->lanes.source.began_at) != 0;
    }
    struct jm_instant now = profile->session->clock->instant();
    jm_drain_open(&profile->drain, now);
    jm_tracing_begin_round(
        &profile->tracing,
        (struct jm_kernel_round){
            .session = profile->hooks.session,
            .measured = profile->measurement ? jm_measurement_channels(profile->measurement) : 0,
            .begin = profile->begin,
            .now = now},
        jm_profile_reads_own_kernels(profile));
    profile->lost_energy |=
        jm_lane_set_update(&profile->own) != 0 ||
        (profile->measurement && jm_lane_set_drain(&profile->own, &profile->drain, true) != 0);
    jm_lane_set_retire(&profile->own, now.ticks, retire_own_lane, profile);
    drain_imports(profile, now);
    struct jm_drain *drain = &profile->drain;
    size_t known = profile->measurement ? jm_measurement_timeline(profile->measurement)->paths.count
                                        : SIZE_MAX;
    drain->new_paths.count = 0;
    for (size_t p = known; p < profile->paths.list.count && !profile->lost_energy; p++)
        profile->lost_energy =
            JM_POOL_APPEND(&drain->pool, drain->new_paths, profile->paths.list.at[p]) != 0;
    return now;
}

void jm_profile_estimate(struct jm_profile *profile)
{
    for (size_t i = 0; i < profile->drain.new_paths.count && !profile->lost_energy; i++) {
        const struct jm_region_path *path = &profile->drain.new_paths.at[i];
        profile->lost_energy = jm_measurement_add_path(profile->measurement, path->parent,
                                                       (uintptr_t)path->region) != 0;
    }
    jm_tracing_end_round(&profile->tracing, &profile->own.source, profile->hooks.calls);
    profile->lost_energy |= profile->tracing.lacks_memory;
    if (!profile->measurement || profile->lost_energy)
        return;
    jm_measurement_follow_kernels(profile->measurement, profile->tracing.round.kernels);
    jm_measurement_advance(profile->measurement, &profile->drain.intervals,
                           profile->drain.until.time);
}

static struct jm_lane *exited_and_tied(struct jm_profile *profile)
{
    struct jm_lane *found = NULL;
    pthread_mutex_lock(&profile->paths.lock);
    for (size_t i = 0; i < profile->own.readers.count && !found; i++) {
        const struct jm_lane_reader *reader = &profile->own.readers.at[i];
        found = reader->thread->exited_at && reader->lane->is_tied ? reader->lane : NULL;
    }
    pthread_mutex_unlock(&profile->paths.lock);
    return found;
}

/* Usually there is no such lane, which the first look finds without taking the spans' lock. */
void jm_profile_untie_lanes(struct jm_profile *profile)
{
    if (!exited_and_tied(profile))
        return;
    pthread_mutex_lock(&profile->spans.lock);
    for (struct jm_lane *lane; (lane = exited_and_tied(profile));)
        jm_spans_untie(&profile->spans, lane);
    pthread_mutex_unlock(&profile->spans.lock);
}

/* A report can keep the profile for a while, and the sampler must go on polling meanwhile. */
double jm_profile_update(struct jm_profile *profile)
{
    const double retry_seconds = 0.02; /* less than the shortest time between drains */
    if (pthread_mutex_trylock(&profile->estimating) != 0)
        return profile->session->clock->now() + retry_seconds;
    jm_profile_untie_lanes(profile);
    pthread_mutex_lock(&profile->paths.lock);
    double next = jm_profile_drain(profile).time + jm_drain_interval(&profile->drain);
    pthread_mutex_unlock(&profile->paths.lock);
    jm_profile_estimate(profile);
    pthread_mutex_unlock(&profile->estimating);
    return next;
}

static double update(void *profile)
{
    return jm_profile_update(profile);
}

/* Other processes may begin at any time, and only a drain looks for them. */
static bool is_idle(void *arg)
{
    struct jm_profile *profile = arg;
    if (pthread_mutex_trylock(&profile->paths.lock) != 0)
        return false;
    bool idle = !profile->find_imports && profile->imports.count == 0 && !profile->tracing.log &&
                !jm_lane_set_has_moved(&profile->own, profile->drain.until.ticks);
    pthread_mutex_unlock(&profile->paths.lock);
    return idle;
}

static void observe(struct jm_profile *profile)
{
    profile->observer = (struct jm_observer){.update = update, .is_idle = is_idle, .arg = profile};
    if (profile->has_energy && !profile->is_driven)
        jm_sampler_observe(profile->session->sampler, &profile->observer);
}

/* After a failure the lane's memory waits for the profile's end. */
static struct jm_lane *add_lane(struct jm_profile *profile, struct jm_thread *thread,
                                bool holds_figures)
{
    bool is_exported = profile->export.root;
    struct jm_lane *lane = is_exported ? jm_export_take_lane(&profile->export)
                                       : jm_pool_take(&profile->paths.pool, sizeof *lane);
    thread->clock = profile->session->clock;
    if (!lane ||
        jm_lane_init(lane, &profile->paths, &profile->hooks, thread,
                     !holds_figures && (profile->has_energy || is_exported)) != 0 ||
        jm_lane_set_add(&profile->own, lane, &thread->state, profile->lanes_made % UINT32_MAX) != 0)
        return NULL;
    jm_thread_retain(thread);
    lane->spans = &profile->spans;
    lane->holds_figures = holds_figures;
    lane->number = profile->lanes_made++ % UINT32_MAX;
    lane->shortest_listed = profile->has_energy ? profile->drain.shortest_listed
                            : is_exported       ? profile->inbox->page->shortest_listed
                                                : INT64_MAX;
    if (is_exported)
        jm_export_publish_lane(lane);
    return lane;
}

static struct jm_lane *add_lane_for_spans(void *arg, struct jm_thread *thread, bool holds_figures)
{
    struct jm_profile *profile = arg;
    pthread_mutex_lock(&profile->paths.lock);
    struct jm_lane *lane = add_lane(profile, thread, holds_figures);
    pthread_mutex_unlock(&profile->paths.lock);
    return lane;
}

static uint32_t take_row(void *arg)
{
    struct jm_profile *profile = arg;
    pthread_mutex_lock(&profile->paths.lock);
    uint32_t row = profile->lanes_made++ % UINT32_MAX;
    pthread_mutex_unlock(&profile->paths.lock);
    return row;
}

static int set_up(struct jm_profile *profile, uint64_t began_at)
{
    static _Atomic uint64_t last_id;
    profile->id = ++last_id;
    profile->own.source.paths = &profile->paths;
    jm_spans_init(&profile->spans, profile->id);
    profile->spans.tracks.add_lane = add_lane_for_spans;
    profile->spans.tracks.arg = profile;
    profile->spans.take_row = take_row;
    pthread_mutex_init(&profile->reporting, NULL);
    pthread_mutex_init(&profile->estimating, NULL);
    if (jm_paths_init(&profile->paths) != 0 || begin_span(profile, profile->session, began_at) != 0)
        return -ENOMEM;
    observe(profile);
    return 0;
}

static int create(struct jm_profile **created, struct jm_session *session,
                  struct jm_measurement_options options, const struct jm_import *of)
{
    struct jm_profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return jm_out_of_memory();
    profile->session = session;
    profile->hooks.session = session;
    profile->measurement_options = options;
    profile->generation = jm_fork_generation();
    profile->hooks.is_internal = options.is_experiment;
    profile->is_driven = of != NULL;
    int status = set_up(profile, of ? of->root->began_at : 0);
    if (status == 0) {
        *created = profile;
        return 0;
    }
    jm_paths_free(&profile->paths);
    free(profile);
    return status;
}

int jm_profile_new(struct jm_profile **profile, struct jm_session *session,
                   const struct jm_measurement_options *options)
{
    const struct jm_measurement_options usual = {.channels = JM_ALL_CHANNELS,
                                                 .keeps_history = true};
    return create(profile, session, options ? *options : usual, NULL);
}

int jm_profile_new_of(struct jm_profile **profile, struct jm_session *session,
                      struct jm_import *import, double holdback)
{
    struct jm_measurement_options options = {.channels = jm_import_channels(import, session),
                                             .holdback = holdback,
                                             .keeps_history = true};
    int status = create(profile, session, options, import);
    if (status != 0)
        jm_import_free(import);
    return status == 0 ? jm_profile_import(*profile, import) : status;
}

int jm_profile_import(struct jm_profile *profile, struct jm_import *import)
{
    int status = JM_APPEND(profile->imports, import);
    if (status != 0)
        jm_import_free(import);
    return status;
}

static void open_export(struct jm_profile *profile, bool may_ask)
{
    const struct jm_session *session = profile->hooks.session;
    jm_export_open(&profile->export, profile->inbox, may_ask, &session->machine,
                   profile->hooks.most_calls);
    if (profile->export.root)
        profile->paths.shared = &profile->export.pool;
}

void jm_profile_export(struct jm_profile *profile, struct jm_inbox *inbox, bool hands_over,
                       bool may_ask, bool forks_may_ask)
{
    profile->inbox = profile->export.inbox = inbox;
    profile->forks_may_ask = forks_may_ask;
    jm_process_lock();
    if (hands_over)
        jm_export_set_owed(&profile->export, true);
    else
        open_export(profile, may_ask);
    jm_process_unlock();
}

void jm_profile_meet_session(struct jm_profile *profile, struct jm_session *session)
{
    pthread_mutex_lock(&profile->paths.lock);
    profile->hooks.session = session;
    jm_export_machine(&profile->export, &session->machine);
    pthread_mutex_unlock(&profile->paths.lock);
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
        status = set_up(profile, 0);
        if (status == 0 && profile->inbox)
            open_export(profile, profile->forks_may_ask);
        if (status == 0) {
            jm_hooks_adopt(&profile->hooks, profile->paths.shared);
            jm_export_hooks(&profile->export, &profile->hooks);
            profile->generation = jm_fork_generation();
        }
    }
    jm_process_unlock();
    return status;
}

void jm_profile_free(struct jm_profile *profile)
{
    if (!profile || jm_profile_adopt(profile) != 0)
        return;
    if (profile->has_energy && !profile->is_driven)
        jm_sampler_forget(profile->session->sampler, &profile->observer);
    for (size_t i = 0; i < profile->own.readers.count; i++)
        jm_thread_release(profile->own.readers.at[i].lane->thread);
    for (size_t i = 0; i < profile->imports.count; i++)
        jm_import_free(profile->imports.at[i]);
    jm_hooks_free(&profile->hooks);
    jm_laps_free(&profile->laps);
    jm_measurement_free(profile->measurement);
    jm_tracing_clear(&profile->tracing);
    jm_drain_free(&profile->drain);
    jm_history_free(&profile->calls_of_ended);
    jm_spans_free(&profile->spans);
    jm_paths_free(&profile->paths);
    free(profile->imports.at);
    free(profile);
}

static struct jm_lane *find_or_add_lane(struct jm_profile *profile, struct jm_thread *thread)
{
    for (size_t i = 0; i < profile->own.readers.count; i++) {
        if (profile->own.readers.at[i].lane->thread == thread)
            return profile->own.readers.at[i].lane;
    }
    /* Without energy there is no drain to do it. */
    if (!profile->has_energy)
        jm_lane_set_retire(&profile->own, profile->session->clock->ticks(), retire_own_lane,
                           profile);
    return add_lane(profile, thread, false);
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
    jm_profile_untie_lanes(profile);
    pthread_mutex_lock(&profile->paths.lock);
    *cached = (struct jm_cached_lane){profile->id, find_or_add_lane(profile, thread)};
    pthread_mutex_unlock(&profile->paths.lock);
    return cached->lane;
}

/* A lane never turns fast again, since a call that is open may need its slow end. */
static int end_change_of_hooks(struct jm_profile *profile, int status)
{
    for (size_t i = 0; i < profile->own.readers.count && jm_hooks_are_slow(&profile->hooks); i++)
        profile->own.readers.at[i].lane->slow |= JM_SLOW_FOR_GOOD;
    jm_export_hooks(&profile->export, &profile->hooks);
    pthread_mutex_unlock(&profile->paths.lock);
    return status;
}

int jm_profile_take_gauge(struct jm_profile *profile, struct jm_gauge gauge)
{
    pthread_mutex_lock(&profile->paths.lock);
    return end_change_of_hooks(profile, jm_hooks_add_gauge(&profile->hooks, gauge));
}

int jm_profile_take_unit(struct jm_profile *profile, const char *unit)
{
    pthread_mutex_lock(&profile->paths.lock);
    return end_change_of_hooks(profile, jm_hooks_add_unit(&profile->hooks, unit));
}

int jm_profile_take_synchroniser(struct jm_profile *profile, const struct jm_synchroniser *wanted)
{
    pthread_mutex_lock(&profile->paths.lock);
    return end_change_of_hooks(profile, jm_hooks_set_synchroniser(&profile->hooks, wanted));
}

int jm_profile_log_calls(struct jm_profile *profile, size_t most)
{
    pthread_mutex_lock(&profile->paths.lock);
    return end_change_of_hooks(profile,
                               jm_hooks_log_calls(&profile->hooks, profile->paths.shared, most));
}

static int clear(struct jm_profile *profile, struct jm_session *session)
{
    struct jm_lane_set *own = &profile->own;
    const char *name = jm_spans_any_open(&profile->spans);
    for (struct jm_lane_reader *reader = own->readers.at; reader < JM_END(own->readers); reader++) {
        const struct jm_timer *open = reader->lane->current;
        name = open->parent && !reader->thread->exited_at ? open->region->name : name;
    }
    if (name)
        return jm_fail(EBUSY, "cannot reset the profile while \"%s\" is open", name);
    if (begin_span(profile, session, 0) != 0)
        return -ENOMEM;
    jm_export_begin_reset(&profile->export);
    for (struct jm_lane_reader *reader = own->readers.at; reader < JM_END(own->readers); reader++) {
        jm_lane_clear(reader->lane);
        reader->cursor = reader->lane->head;
        reader->timers.count = 0;
    }
    jm_spans_clear(&profile->spans);
    if (profile->hooks.calls)
        jm_call_log_clear(profile->hooks.calls);
    jm_export_end_reset(&profile->export);
    own->retired.count = 0;
    jm_laps_free(&profile->laps);
    return 0;
}

int jm_profile_clear(struct jm_profile *profile, struct jm_session *session)
{
    pthread_mutex_lock(&profile->reporting);
    pthread_mutex_lock(&profile->estimating);
    jm_profile_untie_lanes(profile);
    pthread_mutex_lock(&profile->spans.lock);
    pthread_mutex_lock(&profile->paths.lock);
    bool had_energy = profile->has_energy;
    int status = clear(profile, session);
    pthread_mutex_unlock(&profile->paths.lock);
    pthread_mutex_unlock(&profile->spans.lock);
    pthread_mutex_unlock(&profile->estimating);
    if (!had_energy)
        observe(profile);
    pthread_mutex_unlock(&profile->reporting);
    return status;
}
