#include "estimate/groups.h"

#include "base/arena.h"
#include "base/number.h"

#include <stdlib.h>

/* Only this many of the widest intervals are searched. */
enum { CANDIDATES = 96 };

/* A group's variance is at most this part of what independent members would give. */
static const double OFFSET = 0.25;

struct grouper {
    const struct jm_estimate *estimate;
    const struct jm_timeline *timeline;
    uint32_t paths[CANDIDATES]; /* the widest first */
    size_t count;
    bool taken[CANDIDATES];
    double (*covariances)[CANDIDATES];
};

static double width_of(const struct grouper *grouper, uint32_t path)
{
    return grouper->estimate->paths.at[path].inclusive.uncertainty;
}

/* The energies of overlapping paths do not add up, so those are left out. */
static void list_candidates(struct grouper *grouper)
{
    for (uint32_t path = 1; path < grouper->estimate->paths.count; path++) {
        const struct jm_path_energy *energy = &grouper->estimate->paths.at[path];
        if (energy->loading == 0 || energy->inclusive.flags & (JM_SHARED | JM_GAP) ||
            !(width_of(grouper, path) > 0))
            continue;
        size_t place = grouper->count;
        grouper->count += grouper->count < CANDIDATES;
        for (; place > 0 && width_of(grouper, grouper->paths[place - 1]) < width_of(grouper, path);
             place--) {
            if (place < CANDIDATES)
                grouper->paths[place] = grouper->paths[place - 1];
        }
        if (place < CANDIDATES)
            grouper->paths[place] = path;
    }
    for (size_t i = 0; i < grouper->count; i++) {
        for (size_t j = 0; j <= i; j++)
            grouper->covariances[i][j] = grouper->covariances[j][i] =
                jm_estimate_covariance(grouper->estimate, grouper->paths[i], grouper->paths[j]);
    }
}

/* Adds the sibling that offsets the group best, until the sum is resolved. Returns how many. */
static size_t grow(const struct grouper *grouper, size_t seed, size_t *members)
{
    const struct jm_path *paths = grouper->timeline->paths.at;
    double with_group[CANDIDATES] = {0}, variance = 0, independent = 0, joules = 0;
    bool is_member[CANDIDATES] = {false};
    for (size_t count = 0, next = seed; count < JM_MOST_GROUP_MEMBERS;) {
        members[count++] = next;
        is_member[next] = true;
        variance += 2 * with_group[next] + grouper->covariances[next][next];
        independent += grouper->covariances[next][next];
        joules += grouper->estimate->paths.at[grouper->paths[next]].inclusive.value;
        if (variance < OFFSET * independent &&
            JM_95_PERCENT * sqrt(jm_max(0, variance)) < JM_RESOLVED * joules)
            return count;
        double best = 0;
        size_t added = next;
        for (size_t i = 0; i < grouper->count; i++) {
            with_group[i] += grouper->covariances[added][i];
            double likeness = -with_group[i] / sqrt(grouper->covariances[i][i]);
            if (!is_member[i] && !grouper->taken[i] && likeness > best &&
                paths[grouper->paths[i]].parent == paths[grouper->paths[seed]].parent) {
                best = likeness;
                next = i;
            }
        }
        if (best == 0)
            break;
    }
    return 0;
}

static int by_number(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

int jm_estimate_find_groups(const struct jm_estimate *estimate, const struct jm_timeline *timeline,
                            struct jm_path_group groups[JM_MOST_GROUPS])
{
    struct grouper grouper = {.estimate = estimate, .timeline = timeline};
    struct jm_arena arena = {0};
    int found = 0;
    if (estimate->forecast.path == 0)
        return 0;
    if (!JM_TAKE(&arena, grouper.covariances, CANDIDATES))
        return -ENOMEM;
    list_candidates(&grouper);
    for (size_t seed = 0; seed < grouper.count && found < JM_MOST_GROUPS; seed++) {
        size_t members[JM_MOST_GROUP_MEMBERS];
        struct jm_path_group *group = &groups[found];
        if (grouper.taken[seed] ||
            !(estimate->paths.at[grouper.paths[seed]].inclusive.flags & JM_BELOW_RESOLUTION))
            continue;
        group->count = grow(&grouper, seed, members);
        for (size_t i = 0; i < group->count; i++) {
            grouper.taken[members[i]] = true;
            group->paths[i] = grouper.paths[members[i]];
        }
        qsort(group->paths, group->count, sizeof *group->paths, by_number);
        found += group->count > 0;
    }
    jm_arena_free(&arena);
    return found;
}
