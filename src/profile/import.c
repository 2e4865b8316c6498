#include "profile/import.h"

#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

/* Reading a large program's maps takes a millisecond, so it is done ever more rarely, up to this.
 */
static const double FIRST_CUDA_CHECK = 0.05, LONGEST_CUDA_CHECK = 10;

int jm_import_open(struct jm_import **opened, const char *path, enum jm_export_reader reader)
{
    struct jm_import *import = calloc(1, sizeof *import);
    int status =
        import ? jm_segment_open(&import->segment, path, sizeof *import->root) : jm_out_of_memory();
    if (status != 0) {
        free(import);
        return status;
    }
    import->root = jm_segment_root(&import->segment);
    import->reader = reader;
    import->seen_at = import->lanes.source.began_at = import->root->began_at;
    import->cuda_check_interval = FIRST_CUDA_CHECK;
    import->lanes.source.segment = &import->segment;
    for (size_t g = 0; g < JM_MAX_GAUGES; g++)
        import->lanes.source.gauges[g] = -1;
    for (size_t u = 0; u < JM_MAX_UNITS; u++)
        import->lanes.source.units[u] = -1;
    *opened = import;
    return 0;
}

void jm_import_free(struct jm_import *import)
{
    if (!import)
        return;
    import->root->readers &= ~(uint32_t)import->reader;
    if (import->lanes.source.paths)
        jm_lane_set_free(&import->lanes);
    jm_kernel_reader_forget(&import->kernels);
    jm_segment_close(&import->segment);
    free(import->places.at);
    free(import);
}

static jm_channel_set find_channel(const struct jm_session *session, const char *name, size_t size)
{
    jm_channel_set found = 0;
    for (size_t c = 0; c < session->machine.channels.count; c++) {
        const struct jm_channel *channel = &session->machine.channels.at[c];
        if (!name || strncmp(channel->name, name, size) == 0)
            found |= JM_CHANNEL_BIT(c);
    }
    return found;
}

static uint32_t count_channels(const struct jm_export_root *root)
{
    uint32_t count = root->channel_count;
    return count < JM_MAX_CHANNELS ? count : JM_MAX_CHANNELS;
}

jm_channel_set jm_import_channels(const struct jm_import *import, const struct jm_session *session)
{
    const struct jm_export_root *root = import->root;
    uint32_t count = count_channels(root);
    jm_channel_set measured = count == 0 ? find_channel(session, NULL, 0) : 0;
    for (size_t c = 0; c < count; c++) {
        if (root->selected & JM_CHANNEL_BIT(c))
            measured |= find_channel(session, root->channels[c], sizeof root->channels[c]);
    }
    return measured;
}

static void take_channels(struct jm_import *import, const struct jm_session *session)
{
    struct jm_lane_source *source = &import->lanes.source;
    import->channel_count = count_channels(import->root);
    source->measured = jm_import_channels(import, session);
    for (size_t c = 0; c < import->channel_count; c++)
        source->channels[c] =
            find_channel(session, import->root->channels[c], sizeof import->root->channels[c]);
}

static void take_gauges(struct jm_import *import, struct jm_hooks *hooks)
{
    for (; import->gauge_count < import->root->gauge_count && import->gauge_count < JM_MAX_GAUGES;
         import->gauge_count++) {
        size_t g = import->gauge_count;
        char *name = jm_segment_copy_string(&import->segment, import->root->gauges[g].name);
        char *unit = jm_segment_copy_string(&import->segment, import->root->gauges[g].unit);
        if (name && unit &&
            jm_hooks_add_gauge(hooks, (struct jm_gauge){.name = name, .unit = unit}) == 0)
            import->lanes.source.gauges[g] = jm_hooks_find_gauge(hooks, name);
        else
            import->lacks_gauges = true;
        free(name);
        free(unit);
    }
}

static void take_units(struct jm_import *import, struct jm_hooks *hooks)
{
    for (; import->unit_count < import->root->unit_count && import->unit_count < JM_MAX_UNITS;
         import->unit_count++) {
        char *name =
            jm_segment_copy_string(&import->segment, import->root->units[import->unit_count]);
        int ours = name ? jm_hooks_add_unit(hooks, name) : -1;
        import->lanes.source.units[import->unit_count] = ours;
        import->lacks_units |= ours < 0;
        free(name);
    }
}

/* Places only ever follow each other in the segment, so a link that goes back is damage. */
static int take_places(struct jm_import *import)
{
    for (;;) {
        struct jm_exported_lane *last =
            import->places.count > 0 ? import->places.at[import->places.count - 1].lane : NULL;
        struct jm_exported_lane *link = last ? last->next : import->root->lanes;
        struct jm_exported_lane *next =
            link ? jm_segment_locate(&import->segment, link, sizeof *next) : NULL;
        if (!next || (last && next <= last)) {
            import->lanes.source.is_incomplete |= link != NULL;
            return 0;
        }
        if (JM_APPEND(import->places, (struct jm_import_place){next, 0}) != 0)
            return -ENOMEM;
    }
}

static bool is_being_read(const struct jm_import *import, const struct jm_lane *lane)
{
    for (size_t i = 0; i < import->lanes.readers.count; i++) {
        if (import->lanes.readers.at[i].lane == lane)
            return true;
    }
    return false;
}

static int take_lanes(struct jm_import *import, uint32_t *lanes_made)
{
    int status = take_places(import);
    for (size_t i = 0; i < import->places.count && status == 0; i++) {
        struct jm_import_place *place = &import->places.at[i];
        /* Pairs with the increment in jm_export_publish_lane(), which follows the lane. */
        uint32_t serial = JM_ACQUIRE(place->lane->serial);
        if (serial == place->serial || is_being_read(import, &place->lane->lane))
            continue;
        place->serial = serial;
        status = jm_lane_set_add(&import->lanes, &place->lane->lane, &place->lane->thread,
                                 (*lanes_made)++ % UINT32_MAX);
    }
    return status;
}

static bool maps_cuda(pid_t pid)
{
    char path[64], *line = NULL;
    size_t size = 0;
    bool found = false;
    jm_format_into(path, sizeof path, "/proc/%ld/maps", (long)pid);
    FILE *maps = fopen(path, "re");
    while (maps && !found && getline(&line, &size, maps) > 0)
        found = strstr(line, "/libcuda.so") != NULL;
    if (maps)
        fclose(maps);
    free(line);
    return found;
}

/*
 * A process says at its exit whether it used CUDA. For one that is killed or still running, having
 * loaded the driver is the best sign.
 */
static void check_for_cuda(struct jm_import *import, const struct jm_session *session, double now)
{
    if (import->has_loaded_cuda || import->root->cuda != JM_CUDA_NOT_KNOWN ||
        now < import->next_cuda_check || !jm_session_has_gpu(session, JM_ALL_CHANNELS))
        return;
    import->has_loaded_cuda = maps_cuda(import->root->pid);
    import->next_cuda_check = now + import->cuda_check_interval;
    import->cuda_check_interval = jm_min(2 * import->cuda_check_interval, LONGEST_CUDA_CHECK);
}

static void look_at_kernels(struct jm_import *import)
{
    struct jm_kernel_reader *reader = &import->kernels;
    const struct jm_kernel_log *theirs = import->root->kernels;
    if (theirs && !reader->log) {
        reader->log = jm_segment_locate(&import->segment, theirs, sizeof *theirs);
        reader->number = (size_t)__builtin_ctz(import->reader);
        import->lanes.source.is_incomplete |= !reader->log;
    }
    jm_kernel_reader_look(reader);
}

int jm_import_update(struct jm_import *import, struct jm_paths *paths, struct jm_hooks *hooks,
                     struct jm_instant now, uint32_t *lanes_made)
{
    struct jm_lane_source *source = &import->lanes.source;
    /* This is checked first, so that all that is then read of an ended process is final. */
    import->has_ended =
        import->reader == JM_READER_OF_RUN && !jm_segment_has_owner(&import->segment);
    if (!import->has_ended) {
        import->seen_at = now.ticks;
        check_for_cuda(import, hooks->session, now.time);
    }
    if (!source->paths || import->channel_count != count_channels(import->root))
        take_channels(import, hooks->session);
    source->paths = paths;
    look_at_kernels(import);
    take_gauges(import, hooks);
    take_units(import, hooks);
    int status = take_lanes(import, lanes_made);
    if (status == 0)
        status = jm_lane_set_update(&import->lanes);
    /* Open calls end at exit(), unless destructors go on marking regions. */
    uint64_t exited_at = import->root->exited_at;
    source->ended_at = exited_at > import->lanes.last_edge ? exited_at
                       : import->has_ended                 ? import->seen_at | 1
                                                           : 0;
    /* Threads that exited before a reset are forgotten with it. */
    if (import->forgets_exited) {
        jm_import_retire(import, source->began_at);
        import->lanes.retired.count = 0;
        import->forgets_exited = false;
    }
    return status;
}

void jm_import_reset(struct jm_import *import)
{
    struct jm_lane_set *lanes = &import->lanes;
    import->resets = import->root->resets;
    import->forgets_exited = true;
    lanes->source.resets = (import->resets + 1) / 2;
    lanes->source.began_at = import->root->began_at;
    lanes->source.imported.count = lanes->retired.count = 0;
    for (size_t i = 0; i < lanes->readers.count; i++)
        lanes->readers.at[i].timers.count = 0;
}

static void finish_with(struct jm_lane *lane, void *import)
{
    ((struct jm_exported_lane *)lane)->finished |= ((struct jm_import *)import)->reader;
}

void jm_import_retire(struct jm_import *import, uint64_t until)
{
    jm_lane_set_retire(&import->lanes, until, finish_with, import);
}

/*
 * No thread spends longer in a region than its process has lived, or makes a call in no time. The
 * factor allows for sums that were read while they changed.
 */
static bool is_possible(const struct jm_totals *totals, uint64_t began_at)
{
    uint64_t now = jm_real_time.ticks();
    double most = 2 * (double)totals->threads * (began_at < now ? (double)(now - began_at) : 0);
    return (double)totals->calls <= most && totals->ticks <= most && totals->call_ticks.max <= most;
}

int jm_import_sum(struct jm_import *import, uint64_t now, struct jm_totals *totals)
{
    if (!import->lanes.source.paths)
        return 0;
    size_t count = import->lanes.source.paths->list.count;
    uint32_t cuda = import->root->cuda;
    struct jm_totals *own = calloc(count, sizeof *own);
    if (!own)
        return jm_out_of_memory();
    jm_lane_set_sum(&import->lanes, now, own);
    if (cuda == JM_CUDA_NOT_KNOWN ? !import->has_loaded_cuda : cuda == JM_CUDA_UNUSED)
        jm_totals_ignore_synchronisation(own, count);
    if (jm_kernel_reader_places_all(&import->kernels))
        jm_totals_note_tracing(own, count);
    for (size_t p = 1; p < count; p++) {
        if (!is_possible(&own[p], import->root->began_at)) {
            own[p] = (struct jm_totals){0};
            import->lanes.source.is_incomplete = true;
        }
    }
    own[0].problems |= (import->lanes.source.is_incomplete ? JM_SEGMENT_INCOMPLETE : 0) |
                       (import->lacks_gauges ? JM_TOO_MANY_GAUGES : 0) |
                       (import->lacks_units ? JM_TOO_MANY_UNITS : 0);
    for (size_t p = 0; p < count; p++) {
        own[p].problems |= import->root->has_other_channels ? JM_OTHER_CHANNELS : 0;
        if (p == 0 || own[p].calls > 0 || own[p].has_work)
            jm_totals_add(&totals[p], &own[p]);
    }
    free(own);
    return 0;
}

void jm_import_sum_withdrawn(const struct jm_import *import, struct jm_totals *totals)
{
    const struct jm_lane_set *lanes = &import->lanes;
    for (size_t p = 0; p < lanes->retired.count; p++)
        totals[p].withdrawn_ticks += lanes->retired.at[p].own_ticks;
    for (const struct jm_lane_reader *lane = lanes->readers.at; lane < JM_END(lanes->readers);
         lane++) {
        for (size_t i = 0; i < lane->timers.count; i++)
            totals[lane->timers.at[i].path].withdrawn_ticks += (double)lane->timers.at[i].accounted;
    }
}

void jm_import_calls(struct jm_import *import, double origin, struct jm_instant end,
                     struct jm_history *calls)
{
    struct jm_lane_source *source = &import->lanes.source;
    struct jm_call_log *theirs = import->root->calls;
    if (!theirs)
        return;
    struct jm_call_log *log = jm_segment_locate(&import->segment, theirs, sizeof *log);
    size_t most = log ? log->most : 0;
    if (!log || most > JM_MOST_CALLS ||
        !jm_segment_locate(&import->segment, theirs, jm_call_log_size(most))) {
        source->is_incomplete = true;
        return;
    }
    /* Calls that are open end with the process. */
    uint64_t last =
        source->ended_at > import->lanes.last_edge ? source->ended_at : import->lanes.last_edge;
    if (source->ended_at != 0 && last < end.ticks)
        end = jm_instant_at(end, last);
    struct jm_history recorded = {0};
    jm_call_log_read(log, most, origin, end, &recorded);
    jm_history_merge(calls, &recorded,
                     &(struct jm_history_mapping){.regions = source->imported.at,
                                                  .region_count = source->imported.count,
                                                  .until = INFINITY,
                                                  .new_threads = true});
    jm_history_free(&recorded);
}
