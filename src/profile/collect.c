#include "profile/collect.h"

#include "attribute/kernel_rows.h"
#include "base/number.h"
#include "profile/problems.h"
#include "result/labels.h"
#include "result/sums.h"
#include "sources/cuda.h"

#include <stdlib.h>

/* The profile's paths at one instant. */
struct snapshot {
    struct jm_collection how;
    double begin;
    struct jm_instant end;
    struct jm_pool pool; /* for the arrays */
    size_t count;
    struct jm_region_path *paths;
    struct jm_totals *totals;
    uint32_t *regions;       /* of each path in the result */
    struct jm_history calls; /* with paths as their regions */
    bool has_mixed_regions;  /* the fit's paths are not just the result's regions */
    bool uses_cuda;          /* this process */
};

/* The span ends where it was asked to, or where the readings were paused, but after every edge. */
static struct jm_instant end_of_span(const struct jm_profile *profile, struct jm_instant now,
                                     double earlier_by)
{
    uint64_t last_edge = profile->own.last_edge > profile->last_imported_edge
                             ? profile->own.last_edge
                             : profile->last_imported_edge;
    double since_pause = now.time - profile->session->paused_at;
    uint64_t since_edge = now.ticks > last_edge ? now.ticks - last_edge : 0;
    if (profile->measurement && since_pause >= 0 && since_pause <= now.time - profile->begin &&
        since_pause <= (double)since_edge * now.seconds_per_tick)
        earlier_by += since_pause;
    uint64_t back = (uint64_t)(earlier_by / now.seconds_per_tick);
    return jm_instant_at(now, now.ticks - (back < since_edge ? back : since_edge));
}

static int take_snapshot(struct jm_profile *profile, struct snapshot *snapshot)
{
    snapshot->end = end_of_span(profile, jm_profile_drain(profile), snapshot->how.earlier_by);
    profile->collected_until = snapshot->end.ticks;
    snapshot->begin = profile->begin;
    size_t count = snapshot->count = profile->paths.list.count;
    snapshot->paths = jm_pool_take(&snapshot->pool, count * sizeof *snapshot->paths);
    snapshot->totals = jm_pool_take(&snapshot->pool, count * sizeof *snapshot->totals);
    snapshot->regions = jm_pool_take(&snapshot->pool, count * sizeof *snapshot->regions);
    if (!snapshot->paths || !snapshot->totals || !snapshot->regions)
        return -ENOMEM;
    /* A drain that ran out of memory may not have taken in every timer, and the times need all. */
    if (profile->lost_energy && jm_lane_set_update(&profile->own) != 0)
        return -ENOMEM;
    memcpy(snapshot->paths, profile->paths.list.at, count * sizeof *snapshot->paths);
    jm_lane_set_sum(&profile->own, snapshot->end.ticks, snapshot->totals);
    if (!snapshot->uses_cuda)
        jm_totals_ignore_synchronisation(snapshot->totals, count);
    if (jm_kernel_reader_places_all(&profile->tracing.own))
        jm_totals_note_tracing(snapshot->totals, count);
    for (size_t p = 0; p < profile->of_ended.count; p++)
        jm_totals_add(&snapshot->totals[p], &profile->of_ended.at[p]);
    int status = 0;
    for (size_t i = 0; i < profile->imports.count && status == 0; i++) {
        jm_import_calls(profile->imports.at[i], snapshot->begin, snapshot->end, &snapshot->calls);
        status = jm_import_sum(profile->imports.at[i], snapshot->end.ticks, snapshot->totals);
    }
    for (size_t p = 0; p < count; p++)
        snapshot->regions[p] = (uint32_t)p;
    jm_history_merge(&snapshot->calls, &profile->calls_of_ended,
                     &(struct jm_history_mapping){.regions = snapshot->regions,
                                                  .region_count = count,
                                                  .until = INFINITY,
                                                  .new_threads = true});
    return status;
}

static int freeze(struct jm_profile *profile, struct snapshot *snapshot)
{
    pthread_mutex_lock(&profile->estimating);
    jm_profile_untie_lanes(profile);
    if (profile->measurement)
        jm_measurement_mark_end(profile->measurement);
    pthread_mutex_lock(&profile->paths.lock);
    int status = take_snapshot(profile, snapshot);
    pthread_mutex_unlock(&profile->paths.lock);
    if (profile->measurement)
        jm_measurement_hold(profile->measurement, snapshot->end.time);
    jm_profile_estimate(profile);
    pthread_mutex_unlock(&profile->estimating);
    return status;
}

static int add_gauges(const struct jm_profile *profile, uint32_t problems, struct jm_result *result)
{
    const struct jm_gauge *gauges = profile->hooks.gauges;
    int status = 0;
    for (size_t g = 0; g < profile->hooks.gauge_count && status >= 0; g++) {
        status = jm_result_gauge(result, gauges[g].name, gauges[g].unit);
        if (status >= 0 && problems & 1U << g)
            status = jm_result_warn(
                result, "the gauge %s gave no number for some calls, which its figures leave out.",
                gauges[g].name);
    }
    return status < 0 ? status : 0;
}

/* A place from before a reset has no calls. What is under it goes to the region above. */
static uint32_t nearest_region(const struct snapshot *snapshot, size_t path)
{
    while (path > 0 && snapshot->regions[path] == JM_TOP_LEVEL)
        path = snapshot->paths[path].parent;
    return snapshot->regions[path];
}

static int add_regions(struct snapshot *snapshot, struct jm_result *result)
{
    const struct jm_result_region *open = NULL;
    uint32_t *firsts = jm_pool_take(&snapshot->pool, snapshot->count * sizeof *firsts);
    if (!firsts)
        return -ENOMEM;
    for (size_t p = snapshot->count; p-- > 1;) {
        struct jm_totals *own = &snapshot->totals[p],
                         *parent = &snapshot->totals[snapshot->paths[p].parent];
        parent->withdrawn_below += own->withdrawn_ticks + own->withdrawn_below;
        parent->problems |= own->problems & JM_NO_TRACK;
    }
    snapshot->regions[0] = JM_TOP_LEVEL;
    for (size_t p = 1; p < snapshot->count; p++) {
        const struct jm_region_path *path = &snapshot->paths[p];
        snapshot->regions[p] = JM_TOP_LEVEL;
        if (snapshot->totals[p].calls == 0)
            continue;
        int index =
            jm_result_region(result, nearest_region(snapshot, path->parent), path->region->name);
        if (index < 0)
            return index;
        snapshot->regions[p] = (uint32_t)index;
        /* Paths differ by resets too, but regions only by name. The first path gets all totals. */
        if (firsts[index] == 0) {
            firsts[index] = (uint32_t)p;
        } else {
            jm_totals_add(&snapshot->totals[firsts[index]], &snapshot->totals[p]);
            snapshot->totals[p] = (struct jm_totals){0};
            snapshot->has_mixed_regions = true;
        }
        jm_totals_to_region(&snapshot->totals[firsts[index]], snapshot->end.seconds_per_tick,
                            &result->regions.at[index]);
    }
    for (size_t i = 0; i < result->regions.count; i++)
        open = result->regions.at[i].open_calls > 0 ? &result->regions.at[i] : open;
    return open ? jm_result_warn(
                      result,
                      "\"%s\" was still open. A call that has not ended counts up to the report, "
                      "or to the end of its thread.",
                      jm_result_short_path(result, (uint32_t)(open - result->regions.at)).text)
                : 0;
}

static int add_work(const struct jm_profile *profile, const struct snapshot *snapshot,
                    struct jm_result *result)
{
    int status = 0;
    for (size_t p = 0; p < snapshot->count; p++) {
        const struct jm_totals *totals = &snapshot->totals[p];
        uint32_t region = totals->has_work ? nearest_region(snapshot, p) : JM_TOP_LEVEL;
        for (size_t u = 0; u < profile->hooks.unit_count && status == 0; u++) {
            if (totals->has_work & 1U << u)
                status = jm_work_add(region == JM_TOP_LEVEL ? &result->work
                                                            : &result->regions.at[region].work,
                                     profile->hooks.units[u]->name, totals->work[u]);
        }
    }
    return status;
}

/*
 * Whether traced kernels put this channel's energy into the right regions. That needs a GPU's own
 * channel, and no kernel on an unknown device, which might be this one.
 */
static bool follows_kernels(const struct jm_result *result, size_t channel)
{
    const struct jm_kernel_rows *sums = &result->kernels.lists[JM_KERNEL_SUMS];
    for (const struct jm_result_kernel *sum = sums->at; sum < JM_END(*sums); sum++) {
        if (jm_starts_with(sum->channel, JM_UNKNOWN_DEVICE))
            return false;
    }
    return result->channels.at[channel].kind == JM_KIND_GPU || sums->count == 0;
}

static int flag_unsynchronised(const struct snapshot *snapshot, struct jm_result *result)
{
    bool flagged = false;
    for (size_t p = 1; p < snapshot->count; p++) {
        const struct jm_totals *totals = &snapshot->totals[p];
        if (snapshot->regions[p] == JM_TOP_LEVEL ||
            totals->unsynchronised_edges + totals->traced_edges == 0)
            continue;
        struct jm_energies *energy = result->regions.at[snapshot->regions[p]].energy;
        for (size_t c = 0; c < result->channels.count; c++) {
            if (!jm_kind_may_hold_gpu(result->channels.at[c].kind) ||
                jm_is_missing(energy[c].of[JM_INCLUSIVE]) ||
                (totals->unsynchronised_edges == 0 && follows_kernels(result, c)))
                continue;
            flagged = true;
            for (int kind = 0; kind < JM_ENERGY_KINDS; kind++)
                energy[c].of[kind].flags |= JM_UNSYNCHRONISED;
        }
    }
    for (struct jm_result_group *group = result->groups.at; group < JM_END(result->groups);
         group++) {
        for (size_t i = 0; i < group->count * result->channels.count; i++) {
            const struct jm_result_region *member =
                &result->regions.at[group->regions[i % group->count]];
            group->sum.energy[i / group->count].of[JM_INCLUSIVE].flags |=
                member->energy[i / group->count].of[JM_INCLUSIVE].flags & JM_UNSYNCHRONISED;
        }
    }
    return flagged
               ? jm_result_warn(
                     result,
                     "unsynchronised: GPU work may have run after the region that launched it had "
                     "ended, so its energy may be in the wrong region. Set JOULEMARK_KERNELS=1 to "
                     "charge each kernel to the region that launched it, or JOULEMARK_SYNC=1 to "
                     "wait for the GPU whenever a region begins or ends.")
               : 0;
}

static void keep_part(struct jm_quantity *energy, double kept, double withdrawn)
{
    if (withdrawn == 0 || jm_is_missing(*energy))
        return;
    double part = kept / (kept + withdrawn), value = part * energy->value;
    energy->uncertainty = jm_min(value, part * energy->uncertainty + (1 - part) * value);
    energy->value = value;
    energy->flags |= jm_is_unresolved(*energy) ? JM_BELOW_RESOLUTION : 0;
}

/*
 * The fit cannot forget a process that has withdrawn or reset. Where another process has the same
 * path, that one keeps the energy of its part of the time, and the ± allows for their powers to
 * differ.
 */
static void allow_for_imports(struct snapshot *snapshot, struct jm_result *result)
{
    for (size_t p = 1; p < snapshot->count; p++) {
        const struct jm_totals *totals = &snapshot->totals[p];
        double own = totals->withdrawn_ticks, whole = own + totals->withdrawn_below;
        for (size_t c = 0; c < result->channels.count && snapshot->regions[p] != JM_TOP_LEVEL;
             c++) {
            struct jm_quantity *energy = result->regions.at[snapshot->regions[p]].energy[c].of;
            keep_part(&energy[JM_INCLUSIVE], totals->ticks, whole);
            keep_part(&energy[JM_SHARE], totals->ticks, whole);
            keep_part(&energy[JM_EXCLUSIVE], totals->own_ticks, own);
            for (int kind = 0;
                 kind < JM_ENERGY_KINDS && totals->problems & (JM_OTHER_CHANNELS | JM_NO_TRACK);
                 kind++)
                energy[kind].flags |= jm_is_missing(energy[kind]) ? 0 : JM_PARTIAL;
            snapshot->has_mixed_regions |= whole > 0;
        }
    }
    while (snapshot->has_mixed_regions && result->groups.count > 0)
        free(result->groups.at[--result->groups.count].sum.energy);
}

static int add_energy(struct jm_profile *profile, struct snapshot *snapshot,
                      struct jm_result *result)
{
    double began = profile->session->clock->now();
    jm_channel_set chosen = profile->measurement_options.channels;
    jm_measurement_wait(profile->measurement,
                        chosen == JM_ALL_CHANNELS ? jm_session_awaited(profile->session) : chosen,
                        snapshot->end.time);
    result->waited_seconds = profile->session->clock->now() - began;
    pthread_mutex_lock(&profile->estimating);
    pthread_mutex_lock(&profile->paths.lock);
    jm_profile_drain(profile);
    pthread_mutex_unlock(&profile->paths.lock);
    jm_profile_estimate(profile);
    struct jm_attribution_question question = {.until = snapshot->end.time,
                                               .regions = snapshot->regions,
                                               .paths = snapshot->count,
                                               .last = snapshot->how.last};
    int status =
        profile->lost_energy
            ? jm_result_warn(
                  result,
                  "energy is missing, because memory ran out while it was being worked out.")
            : jm_measurement_conclude(profile->measurement, question, result);
    pthread_mutex_unlock(&profile->estimating);
    allow_for_imports(snapshot, result);
    return status == 0 ? flag_unsynchronised(snapshot, result) : status;
}

static int add_times_of_kernels(struct jm_profile *profile, const struct snapshot *snapshot,
                                struct jm_result *result)
{
    struct jm_kernels_question question = {snapshot->end.time, snapshot->regions, snapshot->count};
    pthread_mutex_lock(&profile->estimating);
    const struct jm_kernels *kernels = profile->tracing.round.kernels;
    int status = kernels ? jm_kernels_conclude(kernels, &question, result) : 0;
    pthread_mutex_unlock(&profile->estimating);
    return status;
}

/* Without a sensor nothing follows the regions, and then their curves come from the calls. */
static void add_calls(struct jm_profile *profile, struct snapshot *snapshot,
                      struct jm_result *result)
{
    struct jm_call_log *log = profile->hooks.calls;
    if (log)
        jm_call_log_read(log, log->most, snapshot->begin, snapshot->end, &snapshot->calls);
    if (!profile->measurement)
        jm_history_draw_calls(&snapshot->calls);
    jm_history_merge(&result->history, &snapshot->calls,
                     &(struct jm_history_mapping){.regions = snapshot->regions,
                                                  .region_count = snapshot->count,
                                                  .until = result->seconds});
}

static int fill(struct jm_profile *profile, struct snapshot *snapshot, struct jm_result *result)
{
    uint32_t problems = snapshot->totals[0].problems;
    result->begin = snapshot->begin;
    result->seconds = snapshot->end.time - snapshot->begin;
    int status = jm_session_describe_some(
        profile->session,
        profile->is_driven ? profile->measurement_options.channels : JM_ALL_CHANNELS, result);
    if (status == 0)
        status = add_gauges(profile, problems, result);
    if (status == 0)
        status = add_regions(snapshot, result);
    if (snapshot->totals[0].threads <= 1)
        jm_outside_seconds_deduce(result);
    if (status == 0)
        status = add_work(profile, snapshot, result);
    if (status == 0)
        status = jm_problems_warn(problems, result);
    if (status == 0)
        status = (profile->measurement ? add_energy(profile, snapshot, result)
                                       : add_times_of_kernels(profile, snapshot, result));
    if (status == 0 && (profile->hooks.calls || snapshot->calls.most_calls > 0))
        add_calls(profile, snapshot, result);
    return status;
}

static int collect_here(struct jm_profile *profile, struct jm_collection how,
                        struct jm_result *result)
{
    struct snapshot snapshot = {.how = how, .uses_cuda = profile->has_energy && jm_cuda_in_use()};
    int status = freeze(profile, &snapshot);
    if (status == 0)
        status = fill(profile, &snapshot, result);
    pthread_mutex_lock(&profile->estimating);
    if (profile->measurement)
        jm_measurement_hold(profile->measurement, INFINITY);
    pthread_mutex_unlock(&profile->estimating);
    jm_pool_free(&snapshot.pool);
    jm_history_free(&snapshot.calls);
    return status;
}

/* If `run` cannot answer, the times are still known here. */
static int ask_run(struct jm_profile *profile, struct jm_collection how, struct jm_result *result)
{
    bool is_unfinished = result->is_unfinished;
    if (jm_export_ask(&profile->export, result) == 0) {
        result->is_unfinished = is_unfinished;
        /* The session has channels if this process sees other devices than `run` does. */
        return jm_session_name_for_cuda(profile->session, result);
    }
    char reason[256];
    jm_format_into(reason, sizeof reason, "%s", jm_error_message());
    jm_result_free(result);
    result->is_unfinished = is_unfinished;
    int status = collect_here(profile, how, result);
    if (status == 0)
        status = jm_result_set(&result->reason, reason);
    return status == 0 ? jm_result_set(
                             &result->remedy,
                             "Set JOULEMARK_OUTPUT, and the process will read the sensors itself.")
                       : status;
}

int jm_profile_collect(struct jm_profile *profile, struct jm_collection how,
                       struct jm_result *result)
{
    pthread_mutex_lock(&profile->reporting);
    bool asks = !profile->has_energy && jm_export_may_ask(&profile->export);
    int status = (asks ? ask_run : collect_here)(profile, how, result);
    if (status == 0)
        status = jm_laps_add_to(&profile->laps, &profile->paths, result);
    pthread_mutex_unlock(&profile->reporting);
    jm_result_date_now(result);
    return status;
}

static int note_depth(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    (void)region;
    return depth >= *(const uint32_t *)arg
               ? jm_fail(EOVERFLOW,
                         "cannot merge the lap under this region: regions nest at most %d deep",
                         JM_MAX_DEPTH)
               : 0;
}

int jm_profile_add_lap(struct jm_profile *into, struct jm_profile *lap)
{
    if (into == lap)
        return jm_fail(EINVAL, "cannot merge a profile into itself");
    struct jm_lane *lane = jm_profile_lane(into);
    if (!lane)
        return -ENOMEM;
    const struct jm_timer *open = jm_lane_innermost(lane);
    uint32_t room = JM_MAX_DEPTH - open->depth;
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = jm_profile_collect(lap, (struct jm_collection){0}, &result);
    if (status == 0)
        status = jm_result_walk(&result, note_depth, &room);
    pthread_mutex_lock(&into->reporting);
    if (status == 0)
        status = jm_laps_keep(&into->laps, open->path, &result);
    if (status == 0)
        jm_export_set_owed(&into->export, true);
    pthread_mutex_unlock(&into->reporting);
    jm_result_free(&result);
    return status;
}
