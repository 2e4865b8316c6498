#include "estimate/timeline.h"

#include "base/error.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int jm_timeline_init(struct jm_timeline *timeline, double begin)
{
    *timeline = (struct jm_timeline){
        .begin = begin, .end = INFINITY, .known_until = begin, .forgotten_end = -INFINITY};
    return JM_APPEND(timeline->parents, 0);
}

#define COPY_ARRAY(copy, original)                                                                 \
    ((original).count == 0 ||                                                                      \
     (JM_EXTEND(copy, (original).count) == 0 &&                                                    \
      memcpy((copy).at, (original).at, (original).count * sizeof *(copy).at)))

int jm_timeline_copy(struct jm_timeline *copy, const struct jm_timeline *timeline)
{
    *copy = (struct jm_timeline){.begin = timeline->begin,
                                 .end = timeline->end,
                                 .known_until = timeline->known_until,
                                 .forgotten_end = timeline->forgotten_end};
    if (COPY_ARRAY(copy->parents, timeline->parents) &&
        COPY_ARRAY(copy->slices, timeline->slices) &&
        COPY_ARRAY(copy->presences, timeline->presences))
        return 0;
    jm_timeline_free(copy);
    return -ENOMEM;
}

void jm_timeline_free(struct jm_timeline *timeline)
{
    free(timeline->parents.at);
    free(timeline->slices.at);
    free(timeline->presences.at);
    *timeline = (struct jm_timeline){0};
}

/* The stays of one call of jm_timeline_add(), on their way into slices. */
struct cutting {
    JM_ARRAY(double) cuts;
    JM_ARRAY(size_t) ends; /* for each slice, where its pieces end */
    JM_ARRAY(struct jm_presence) pieces;
};

/* Keeps the edges that have room on one side or the other, so that long stays remain exact. */
static int choose_cuts(struct cutting *cutting, const struct jm_stay *stays, size_t count,
                       double from, double until)
{
    if (JM_RESERVE(cutting->cuts, 2 * count + 2) != 0)
        return -ENOMEM;
    double *cuts = cutting->cuts.at;
    size_t edges = 0;
    double covered = 0;
    cuts[edges++] = from;
    for (size_t i = 0; i < count; i++) {
        covered += stays[i].fraction < 1 ? stays[i].end - stays[i].begin : 0;
        if (i > 0 && stays[i].begin == stays[i - 1].begin && stays[i].end == stays[i - 1].end)
            continue;
        cuts[edges++] = jm_clamp(stays[i].begin, from, until);
        cuts[edges++] = jm_clamp(stays[i].end, from, until);
    }
    cuts[edges++] = until;
    jm_sort_doubles(cuts, edges);

    /* An inexact stay is repeated in each slice that it spans, so many of them need wide slices. */
    double finest = JM_FINEST_SLICE * jm_max(1, covered / (until - from) / 4);
    size_t kept = 1;
    for (size_t i = 1; i < edges; i++) {
        bool room_after = i + 1 == edges || cuts[i + 1] - cuts[i] >= finest;
        if (cuts[i] > cuts[kept - 1] && (room_after || cuts[i] - cuts[kept - 1] >= finest))
            cuts[kept++] = cuts[i];
    }
    cutting->cuts.count = kept;
    return 0;
}

/* The first pass counts each slice's pieces and the second stores them, still in lane order. */
static void cut_stays(struct cutting *cutting, const struct jm_stay *stays, size_t count,
                      bool store)
{
    const double *cuts = cutting->cuts.at;
    size_t slices = cutting->cuts.count - 1;
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        if (cuts[first] > stays[i].begin)
            first = 0;
        while (first < slices && cuts[first + 1] <= stays[i].begin)
            first++;
        for (size_t s = first; s < slices && cuts[s] < stays[i].end; s++) {
            double part = jm_overlap(stays[i].begin, stays[i].end, cuts[s], cuts[s + 1]);
            float threads = (float)(stays[i].fraction * part / (cuts[s + 1] - cuts[s]));
            if (store)
                cutting->pieces.at[cutting->ends.at[s]] =
                    (struct jm_presence){stays[i].node, stays[i].lane, threads};
            cutting->ends.at[s]++;
        }
    }
}

/* Adds to a presence of the same node and lane among the last few, or else appends one. */
static size_t merge_presence(struct jm_presence *list, size_t count, struct jm_presence added)
{
    for (size_t i = count; i > 0 && count - i < 8 && list[i - 1].lane == added.lane; i--) {
        if (list[i - 1].node == added.node) {
            list[i - 1].threads += added.threads;
            return count;
        }
    }
    list[count] = added;
    return count + 1;
}

static bool continues(const struct jm_timeline *timeline, const struct jm_slice *slice)
{
    if (timeline->slices.count == 0)
        return false;
    const struct jm_slice *last = &timeline->slices.at[timeline->slices.count - 1];
    if (!last->steady || !slice->steady || last->end != slice->begin || last->count != slice->count)
        return false;
    const struct jm_presence *a = &timeline->presences.at[last->first];
    const struct jm_presence *b = &timeline->presences.at[slice->first];
    for (uint32_t i = 0; i < slice->count; i++) {
        if (a[i].node != b[i].node || a[i].threads != b[i].threads)
            return false;
    }
    return true;
}

static int add_slice(struct jm_timeline *timeline, double begin, double end,
                     const struct jm_presence *pieces, size_t count)
{
    if (JM_RESERVE(timeline->presences, timeline->presences.count + count) != 0)
        return -ENOMEM;
    struct jm_slice slice = {begin, end, timeline->presences.count, 0, true, false};
    struct jm_presence *list = &timeline->presences.at[slice.first];
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        slice.concurrent |= pieces[i].lane != pieces[0].lane;
        if (pieces[i].threads == 1)
            listed = merge_presence(list, listed,
                                    (struct jm_presence){pieces[i].node, JM_STEADY_LANES, 1});
    }
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].threads != 1 && pieces[i].threads > 0) {
            listed = merge_presence(list, listed, pieces[i]);
            slice.steady = false;
        }
    }
    slice.count = (uint32_t)listed;
    if (listed == 0)
        return 0;
    if (continues(timeline, &slice)) {
        timeline->slices.at[timeline->slices.count - 1].end = end;
        return 0;
    }
    if (JM_APPEND(timeline->slices, slice) != 0)
        return -ENOMEM;
    timeline->presences.count += listed;
    return 0;
}

static int add_stays(struct jm_timeline *timeline, struct cutting *cutting,
                     const struct jm_stay *stays, size_t count, double until)
{
    if (choose_cuts(cutting, stays, count, timeline->known_until, until) != 0 ||
        JM_EXTEND(cutting->ends, cutting->cuts.count) != 0)
        return -ENOMEM;
    size_t slices = cutting->cuts.count - 1;
    cut_stays(cutting, stays, count, false);
    size_t total = 0;
    for (size_t s = 0; s < slices; s++) {
        size_t pieces = cutting->ends.at[s];
        cutting->ends.at[s] = total;
        total += pieces;
    }
    if (JM_EXTEND(cutting->pieces, total + 1) != 0)
        return -ENOMEM;
    cut_stays(cutting, stays, count, true);
    for (size_t s = 0, first = 0; s < slices; first = cutting->ends.at[s++]) {
        size_t pieces = cutting->ends.at[s] - first;
        if (pieces > 0 && add_slice(timeline, cutting->cuts.at[s], cutting->cuts.at[s + 1],
                                    &cutting->pieces.at[first], pieces) != 0)
            return -ENOMEM;
    }
    return 0;
}

int jm_timeline_add(struct jm_timeline *timeline, const struct jm_stay *stays, size_t count,
                    double until)
{
    if (until <= timeline->known_until)
        return 0;
    struct cutting cutting = {0};
    int status = count > 0 ? add_stays(timeline, &cutting, stays, count, until) : 0;
    timeline->known_until = until;
    free(cutting.cuts.at);
    free(cutting.ends.at);
    free(cutting.pieces.at);
    return status;
}

size_t jm_timeline_search(const struct jm_timeline *timeline, double time)
{
    size_t low = 0, high = timeline->slices.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (timeline->slices.at[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void jm_timeline_forget(struct jm_timeline *timeline, double before)
{
    size_t slices = jm_timeline_search(timeline, before);
    /* Waiting for a third to be stale keeps the moving linear in the run's length. */
    if (slices == 0 || slices * 3 < timeline->slices.count)
        return;
    const struct jm_slice *last = &timeline->slices.at[slices - 1];
    size_t presences = last->first + last->count;
    timeline->forgotten_end = last->end;
    JM_DROP_FIRST(timeline->slices, slices);
    JM_DROP_FIRST(timeline->presences, presences);
    for (size_t i = 0; i < timeline->slices.count; i++)
        timeline->slices.at[i].first -= presences;
}
