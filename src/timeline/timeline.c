#include "timeline/timeline.h"

#include "base/error.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

static uint32_t hash_of(uint64_t name)
{
    return (uint32_t)(name * 0x9E3779B97F4A7C15U >> 32);
}

int jm_timeline_init(struct jm_timeline *timeline, double begin)
{
    *timeline = (struct jm_timeline){
        .begin = begin, .end = INFINITY, .watermark = begin, .forgotten = -INFINITY};
    return JM_EXTEND(timeline->paths, 1);
}

int jm_timeline_copy(struct jm_timeline *copy, const struct jm_timeline *timeline)
{
    *copy = *timeline;
    copy->keys = (struct jm_index){0};
    int status = JM_DUPLICATE(copy->paths);
    status |= JM_DUPLICATE(copy->intervals);
    status |= JM_DUPLICATE(copy->pending);
    status |= JM_DUPLICATE(copy->open);
    for (uint32_t p = 0; p < copy->paths.count && status == 0; p++) {
        if (copy->paths.at[p].name && copy->paths.at[p].key == p)
            status = jm_index_add(&copy->keys, hash_of(copy->paths.at[p].name), p);
    }
    return status;
}

void jm_timeline_free(struct jm_timeline *timeline)
{
    free(timeline->paths.at);
    free(timeline->intervals.at);
    free(timeline->pending.at);
    free(timeline->open.at);
    jm_index_free(&timeline->keys);
    *timeline = (struct jm_timeline){0};
}

int jm_timeline_add_path(struct jm_timeline *timeline, uint32_t parent, uint64_t name)
{
    uint32_t number = (uint32_t)timeline->paths.count, item;
    uint32_t hash = hash_of(name);
    struct jm_path path = {.parent = parent, .key = number, .name = name};
    for (size_t cursor = 0; name && jm_index_next(&timeline->keys, hash, &cursor, &item);) {
        if (timeline->paths.at[item].name == name) {
            path.key = item;
            path.has_namesake = timeline->paths.at[item].has_namesake = true;
        }
    }
    if (JM_RESERVE(timeline->paths, number + 1) != 0 ||
        (name && path.key == number && jm_index_add(&timeline->keys, hash, number) != 0))
        return -ENOMEM;
    timeline->paths.at[timeline->paths.count++] = path;
    return 0;
}

void jm_timeline_note_late(struct jm_timeline *timeline, uint32_t path)
{
    for (; path > 0; path = timeline->paths.at[path].parent)
        timeline->paths.at[path].came_late = true;
}

int jm_timeline_add(struct jm_timeline *timeline, struct jm_interval interval)
{
    struct jm_path *paths = timeline->paths.at;
    double lateness = timeline->watermark - interval.begin;
    for (uint32_t path = interval.path; path > 0 && interval.left_out; path = paths[path].parent)
        paths[path].left_out |= interval.left_out;
    if (lateness > 0)
        jm_timeline_note_late(timeline, interval.path);
    interval.begin = jm_max(interval.begin, timeline->watermark);
    if (interval.end > interval.begin && interval.fraction > 0 &&
        JM_APPEND(timeline->pending, interval) != 0)
        return -ENOMEM;
    return lateness > 0 ? jm_fail(ETIME,
                                  "an interval begins %.3g s before the time up to which all had "
                                  "arrived, and that part of it is lost",
                                  lateness)
                        : 0;
}

static int by_begin(const void *left, const void *right)
{
    const struct jm_interval *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return a->lane != b->lane ? (a->lane < b->lane ? -1 : 1)
                              : (a->path > b->path) - (a->path < b->path);
}

static void sort_pending(struct jm_timeline *timeline)
{
    struct jm_interval *pending = timeline->pending.at;
    for (size_t i = 1; i < timeline->pending.count; i++) {
        if (pending[i].begin < pending[i - 1].begin) {
            qsort(pending, timeline->pending.count, sizeof *pending, by_begin);
            return;
        }
    }
}

/* Lanes come in much the same order each time, so the search goes on from the last match. */
static bool continue_open(struct jm_timeline *timeline, const struct jm_interval *piece,
                          size_t *cursor)
{
    for (size_t tried = 0; tried < timeline->open.count; tried++) {
        struct jm_interval *open =
            &timeline->intervals.at[timeline->open.at[(*cursor)++ % timeline->open.count]];
        if (open->lane == piece->lane && open->path == piece->path && open->end == piece->begin &&
            open->left_out == piece->left_out && open->others == piece->others) {
            open->end = piece->end;
            return true;
        }
    }
    return false;
}

/* Keeps those listed that end at the watermark, and adds such from `first` on. */
static void list_open(struct jm_timeline *timeline, size_t first)
{
    const struct jm_interval *intervals = timeline->intervals.at;
    size_t count = 0;
    for (size_t i = 0; i < timeline->open.count; i++) {
        if (intervals[timeline->open.at[i]].end == timeline->watermark)
            timeline->open.at[count++] = timeline->open.at[i];
    }
    for (size_t i = first; i < timeline->intervals.count && count < timeline->open.capacity; i++) {
        if (intervals[i].end == timeline->watermark && intervals[i].fraction == 1)
            timeline->open.at[count++] = (uint32_t)i;
    }
    timeline->open.count = count;
}

int jm_timeline_advance(struct jm_timeline *timeline, double watermark)
{
    size_t first = timeline->intervals.count, taken = 0, cursor = 0;
    if (watermark <= timeline->watermark)
        return 0;
    if (JM_RESERVE(timeline->intervals, first + timeline->pending.count) != 0 ||
        JM_RESERVE(timeline->open, timeline->open.count + timeline->pending.count) != 0)
        return -ENOMEM;
    sort_pending(timeline);
    for (; taken < timeline->pending.count && timeline->pending.at[taken].begin < watermark;
         taken++) {
        const struct jm_interval *interval = &timeline->pending.at[taken];
        if (interval->begin > timeline->watermark || interval->fraction < 1 ||
            !continue_open(timeline, interval, &cursor))
            timeline->intervals.at[timeline->intervals.count++] = *interval;
    }
    JM_DROP_FIRST(timeline->pending, taken);
    timeline->watermark = watermark;
    list_open(timeline, first);
    return 0;
}

size_t jm_timeline_count_before(const struct jm_timeline *timeline, double time)
{
    size_t low = 0, high = timeline->intervals.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (timeline->intervals.at[middle].begin < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void jm_timeline_forget(struct jm_timeline *timeline, double before)
{
    size_t kept = 0;
    if (before <= timeline->forgotten)
        return;
    for (size_t i = 0; i < timeline->intervals.count; i++) {
        if (timeline->intervals.at[i].end >= before)
            timeline->intervals.at[kept++] = timeline->intervals.at[i];
    }
    timeline->intervals.count = kept;
    timeline->forgotten = before;
    timeline->open.count = 0;
    list_open(timeline, 0);
}
