#include "attribute/region_timeline.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum { OUTSIDE = 1 };

/* Keeps the host's lanes apart from the device's, where they are not waiting. */
static const uint32_t HOST_LANE = JM_WAITING_LANE / 2;

/*
 * A gap this short is the device's own, between two kernels of a queue, and goes with the second.
 * The host's edges are not known more finely either.
 */
static const double SHORT_GAP = 50e-6;

struct gap {
    double begin, end;
};

typedef JM_ARRAY(struct gap) gap_list;

int jm_region_timeline_init(struct jm_region_timeline *regions, double begin, uint64_t channel_bit,
                            double resolution)
{
    *regions = (struct jm_region_timeline){
        .channel_bit = channel_bit, .busy_until = -INFINITY, .resolution = resolution};
    int status = jm_timeline_init(&regions->timeline, begin);
    regions->timeline.has_waiting = true;
    return status == 0 ? jm_timeline_add_path(&regions->timeline, 0, 0) : status;
}

int jm_region_timeline_copy(struct jm_region_timeline *copy,
                            const struct jm_region_timeline *regions)
{
    *copy = *regions;
    int status = JM_DUPLICATE(copy->runs);
    status |= JM_DUPLICATE(copy->stretches);
    return jm_timeline_copy(&copy->timeline, &regions->timeline) != 0 ? -ENOMEM : status;
}

void jm_region_timeline_free(struct jm_region_timeline *regions)
{
    jm_timeline_free(&regions->timeline);
    free(regions->runs.at);
    free(regions->stretches.at);
}

static int follow_paths(struct jm_timeline *timeline, const struct jm_timeline *host)
{
    for (size_t p = timeline->paths.count - 1; p < host->paths.count; p++) {
        const struct jm_path *path = &host->paths.at[p];
        if (jm_timeline_add_path(timeline, path->parent > 0 ? path->parent + 1 : 0, path->name) !=
            0)
            return -ENOMEM;
    }
    timeline->end = host->end;
    return 0;
}

static int end_run(struct jm_region_timeline *regions, struct jm_interval *run, double until)
{
    struct jm_interval piece = *run;
    piece.end = jm_min(run->end, until);
    run->begin = jm_max(run->begin, until);
    return piece.end > piece.begin ? jm_timeline_add(&regions->timeline, piece) : 0;
}

/* One origin's kernels share a lane, so a region does not overlap itself by using two streams. */
static int add_to_run(struct jm_region_timeline *regions, uint32_t path, double begin, double end)
{
    size_t lane = regions->runs.count;
    for (size_t i = regions->runs.count; i-- > 0;) {
        struct jm_interval *run = &regions->runs.at[i];
        if (run->path == path && run->end >= begin) {
            run->end = jm_max(run->end, end);
            return 0;
        }
        lane = run->end <= begin ? i : lane;
    }
    if (JM_EXTEND(regions->runs, lane + 1) != 0 ||
        end_run(regions, &regions->runs.at[lane], INFINITY) != 0)
        return -ENOMEM;
    regions->runs.at[lane] = (struct jm_interval){begin, end, 1, path, .lane = (uint32_t)lane};
    return 0;
}

/* The latest stretch mingles with others' kernels up to `next`, as far as either is brief. */
static double mingled_seconds(const struct jm_stretches *stretches, double next, double resolution)
{
    double seconds = jm_min(stretches->end - stretches->begin, next - stretches->end);
    return seconds * jm_max(0, 1 - seconds / resolution);
}

static void add_to_stretch(struct jm_stretches *stretches, double begin, double end,
                           double resolution)
{
    if (begin > stretches->end) {
        stretches->mingled_seconds += mingled_seconds(stretches, begin, resolution);
        stretches->begin = stretches->end = begin;
    }
    stretches->busy_seconds += jm_max(0, end - stretches->end);
    stretches->end = jm_max(stretches->end, end);
}

/* Path 0 has every kernel, so its one stretch is the clock. */
static void add_to_stretches(struct jm_region_timeline *regions, uint32_t path,
                             struct jm_held_call call)
{
    struct jm_path_stretches *stretches = regions->stretches.at;
    double begin = stretches[0].all.end - jm_max(0, regions->busy_until - call.begin);
    double end = begin + (call.end - call.begin);
    add_to_stretch(&stretches[path].own, begin, end, regions->resolution);
    for (; path > 0; path = regions->timeline.paths.at[path].parent)
        add_to_stretch(&stretches[path].all, begin, end, regions->resolution);
    add_to_stretch(&stretches[0].all, begin, end, regions->resolution);
}

struct jm_kernel_seconds jm_region_timeline_seconds(const struct jm_region_timeline *regions,
                                                    uint32_t origin, enum jm_energy_kind kind)
{
    const struct jm_path_stretches *path = &regions->stretches.at[origin + 1];
    const struct jm_stretches *stretches = kind == JM_INCLUSIVE ? &path->all : &path->own;
    double last = mingled_seconds(stretches, regions->stretches.at[0].all.end, regions->resolution);
    return (struct jm_kernel_seconds){stretches->busy_seconds, stretches->mingled_seconds + last};
}

/* A gap is cut where the tracing began, since only from there on is it known to be idle. */
static int add_gap(gap_list *gaps, double begin, double end, double cut)
{
    cut = jm_clamp(cut, begin, end);
    if (begin < cut && JM_APPEND(*gaps, (struct gap){begin, cut}) != 0)
        return -ENOMEM;
    return cut < end ? JM_APPEND(*gaps, (struct gap){cut, end}) : 0;
}

static int add_call(struct jm_region_timeline *regions, struct jm_held_call call, gap_list *gaps,
                    double untraced_until)
{
    struct jm_timeline *timeline = &regions->timeline;
    uint32_t path = call.origin + 1 < timeline->paths.count ? call.origin + 1 : OUTSIDE;
    if (call.begin < timeline->watermark) {
        jm_timeline_note_late(timeline, path);
        call.begin = timeline->watermark;
    }
    /* One of no length still ends a gap: older traces round a brief kernel down to that. */
    if (call.end < call.begin)
        return 0;
    add_to_stretches(regions, path, call);
    double idle_from = jm_max(regions->busy_until, timeline->watermark);
    if (call.begin > idle_from && call.begin - regions->busy_until <= SHORT_GAP)
        call.begin = idle_from;
    else if (call.begin > idle_from && add_gap(gaps, idle_from, call.begin, untraced_until) != 0)
        return -ENOMEM;
    regions->busy_until = jm_max(regions->busy_until, call.end);
    return add_to_run(regions, path, call.begin, call.end);
}

static const struct gap *first_gap_after(const gap_list *gaps, double time)
{
    size_t low = 0, high = gaps->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (gaps->at[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return &gaps->at[low];
}

static int fill_gaps(struct jm_region_timeline *regions, const struct jm_timeline *host,
                     const gap_list *gaps, double untraced_until, double untraced_from)
{
    size_t count = jm_timeline_count_before(host, gaps->at[gaps->count - 1].end);
    for (size_t i = 0; i < count; i++) {
        const struct jm_interval *open = &host->intervals.at[i];
        if (open->end <= gaps->at[0].begin || open->path == 0 ||
            open->left_out & regions->channel_bit)
            continue;
        for (const struct gap *gap = first_gap_after(gaps, open->begin);
             gap < JM_END(*gaps) && gap->begin < open->end; gap++) {
            uint32_t role = gap->begin < untraced_until || gap->begin >= untraced_from
                                ? HOST_LANE
                                : JM_WAITING_LANE;
            struct jm_interval piece = {jm_max(open->begin, gap->begin),
                                        jm_min(open->end, gap->end),
                                        open->fraction,
                                        open->path + 1,
                                        .lane = open->lane % HOST_LANE | role,
                                        .others = open->others};
            if (jm_timeline_add(&regions->timeline, piece) != 0)
                return -ENOMEM;
        }
    }
    return 0;
}

int jm_region_timeline_advance(struct jm_region_timeline *regions, const struct jm_timeline *host,
                               const struct jm_kernels *kernels, const jm_held_calls *calls,
                               double until)
{
    struct jm_timeline *timeline = &regions->timeline;
    double untraced_until = kernels->lacks_origins ? INFINITY : kernels->untraced_until;
    gap_list gaps = {0};
    int status = follow_paths(timeline, host);
    status |= JM_EXTEND(regions->stretches, timeline->paths.count);
    for (size_t i = 0; i < calls->count && status == 0; i++) {
        if (calls->at[i].origin > 0 || !kernels->lacks_origins)
            status = add_call(regions, calls->at[i], &gaps, untraced_until);
    }
    double idle_from = jm_max(regions->busy_until, timeline->watermark);
    if (status == 0 && idle_from < until)
        status = add_gap(&gaps, idle_from, until, untraced_until);
    for (size_t lane = 0; lane < regions->runs.count && status == 0; lane++)
        status = end_run(regions, &regions->runs.at[lane], until);
    if (status == 0 && gaps.count > 0)
        status = fill_gaps(regions, host, &gaps, untraced_until, kernels->untraced_from);
    free(gaps.at);
    return status == 0 ? jm_timeline_advance(timeline, until) : status;
}

void jm_region_timeline_renumber(struct jm_estimate *estimate)
{
    struct jm_path_energy *paths = estimate->paths.at;
    paths[0].exclusive = jm_quantity_sum(paths[0].exclusive, paths[OUTSIDE].share);
    paths[0].exclusive_seconds += paths[OUTSIDE].seconds;
    estimate->paths.count--;
    memmove(&paths[OUTSIDE], &paths[OUTSIDE + 1], (estimate->paths.count - 1) * sizeof *paths);
    estimate->forecast.path -= estimate->forecast.path > 0;
}
