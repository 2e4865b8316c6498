#include "attribute/kernel_groups.h"

#include "base/number.h"

/* A set that is resolved gives up its own row only to one whose variance it at least halves. */
static const double WORTH_A_RESOLVED_SET = 0.5;

/* An unresolved set is still a group if its variance is this part of what its members' add up to.
 */
static const double OFFSET = 0.25;

/* Each begins as one kernel, and is joined to others. */
struct set {
    uint32_t name;
    uint32_t joined_to; /* itself while it stands */
    uint32_t members, number;
    double joules, apart;
    bool is_done;
};

struct grouper {
    struct set *sets;
    size_t count, stride;
    double *covariance;
};

static double *covariance_of(const struct grouper *grouper, size_t first, size_t second)
{
    return &grouper->covariance[first * grouper->stride + second];
}

static double variance_of(const struct grouper *grouper, size_t set)
{
    return jm_max(0, *covariance_of(grouper, set, set));
}

static bool is_resolved(const struct grouper *grouper, size_t set)
{
    return JM_95_PERCENT * sqrt(variance_of(grouper, set)) <
           JM_RESOLVED * grouper->sets[set].joules;
}

static void list_kernels(struct grouper *grouper, const struct jm_kernel_shares *shares,
                         uint32_t *set_at)
{
    for (size_t i = 0; i < shares->size; i++) {
        uint32_t path = shares->path_at[i], set = 0;
        uint32_t name = (uint32_t)shares->kernels->timeline.paths.at[path].name - 1;
        while (set < grouper->count && grouper->sets[set].name != name)
            set++;
        if (set == grouper->count)
            grouper->sets[grouper->count++] = (struct set){name, set, .members = 1};
        grouper->sets[set].joules += shares->paths[path].energy.value;
        set_at[i] = set;
    }
    for (size_t i = 0; i < shares->size * shares->size; i++)
        *covariance_of(grouper, set_at[i / shares->size], set_at[i % shares->size]) +=
            shares->covariance[i];
    for (size_t set = 0; set < grouper->count; set++)
        grouper->sets[set].apart = variance_of(grouper, set);
}

/* The unresolved set with the widest interval that may still find a partner, or `count`. */
static size_t widest_open(const struct grouper *grouper)
{
    size_t widest = grouper->count;
    for (size_t set = 0; set < grouper->count; set++) {
        if (!grouper->sets[set].is_done && !is_resolved(grouper, set) &&
            (widest == grouper->count || variance_of(grouper, set) > variance_of(grouper, widest)))
            widest = set;
    }
    return widest;
}

/* The set whose errors offset this one's best, or `count`. */
static size_t partner_of(const struct grouper *grouper, size_t set)
{
    size_t partner = grouper->count;
    double best = 0;
    for (size_t other = 0; other < grouper->count; other++) {
        double offset = -*covariance_of(grouper, set, other), own = variance_of(grouper, other);
        if (other == set || grouper->sets[other].joined_to != other || !(offset > 0 && own > 0) ||
            (is_resolved(grouper, other) &&
             2 * offset - own < WORTH_A_RESOLVED_SET * variance_of(grouper, set)))
            continue;
        if (offset / sqrt(own) > best) {
            best = offset / sqrt(own);
            partner = other;
        }
    }
    return partner;
}

static void join(struct grouper *grouper, size_t set, size_t other)
{
    struct set *sets = grouper->sets;
    for (size_t i = 0; i < grouper->count; i++)
        *covariance_of(grouper, set, i) += *covariance_of(grouper, other, i);
    for (size_t i = 0; i < grouper->count; i++) {
        *covariance_of(grouper, i, set) += *covariance_of(grouper, i, other);
        sets[i].joined_to = sets[i].joined_to == other ? (uint32_t)set : sets[i].joined_to;
    }
    sets[set].members += sets[other].members;
    sets[set].joules += sets[other].joules;
    sets[set].apart += sets[other].apart;
    sets[other].is_done = true;
}

static int number_groups(struct grouper *grouper, uint32_t *groups)
{
    uint32_t count = 0;
    for (size_t i = 0; i < grouper->count; i++) {
        size_t head = grouper->sets[i].joined_to;
        struct set *set = &grouper->sets[head];
        if (set->number == 0 && set->members > 1 &&
            (is_resolved(grouper, head) || variance_of(grouper, head) < OFFSET * set->apart))
            set->number = ++count;
        groups[grouper->sets[i].name] = set->number;
    }
    return (int)count;
}

int jm_kernel_shares_find_groups(const struct jm_kernel_shares *shares, uint32_t *groups)
{
    struct grouper grouper = {.stride = shares->size};
    struct jm_arena arena = {0};
    uint32_t *set_at;
    int count = -ENOMEM;
    JM_TAKE(&arena, set_at, shares->size);
    JM_TAKE(&arena, grouper.sets, shares->size);
    JM_TAKE(&arena, grouper.covariance, shares->size * shares->size);
    if (!arena.failed) {
        list_kernels(&grouper, shares, set_at);
        for (size_t set; (set = widest_open(&grouper)) < grouper.count;) {
            size_t partner = partner_of(&grouper, set);
            if (partner < grouper.count)
                join(&grouper, set, partner);
            else
                grouper.sets[set].is_done = true;
        }
        count = number_groups(&grouper, groups);
    }
    jm_arena_free(&arena);
    return count;
}
