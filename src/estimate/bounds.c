#include "estimate/bounds.h"

#include "base/arena.h"
#include "base/number.h"

/* 95 % of one uniform age is this part more than 95 % of the difference of two. */
static const double UNEQUAL_ENDS = 0.22;

/* How far the whole interval lies from what is possible, if `most` may be `slack` too low. */
static double violation_of(struct jm_bounded_part part, double slack)
{
    double value = part.energy->value;
    return jm_max(0,
                  fabs(value - jm_clamp(value, 0, part.most + slack)) - part.energy->uncertainty);
}

/* The possible part of the interval is kept, and the value moves to its middle. */
static void truncate_interval(struct jm_bounded_part part)
{
    struct jm_quantity *energy = part.energy;
    double value = jm_clamp(energy->value, 0, part.most);
    double low = jm_max(0, value - energy->uncertainty);
    double high = jm_min(part.most, value + energy->uncertainty);
    if (low > energy->value - energy->uncertainty || high < energy->value + energy->uncertainty)
        energy->value = (low + high) / 2;
}

/*
 * The lowest value that a part may move to if `excess` is positive, and else the highest. It stays
 * short of the bound itself, where the ± would be cut to nothing.
 */
static double bound_towards(struct jm_bounded_part part, double excess)
{
    double room = part.energy->uncertainty / 2;
    return excess > 0 ? jm_min(room, part.by_time / 2)
                      : part.most - jm_min(room, jm_max(0, part.most - part.by_time) / 2);
}

void jm_reconcile(struct jm_bounded_part *parts, size_t count, double whole)
{
    for (int round = 0; round < 32; round++) {
        double excess = -whole, give = 0;
        for (size_t i = 0; i < count; i++)
            excess += parts[i].energy->value = jm_clamp(
                parts[i].energy->value, bound_towards(parts[i], 1), bound_towards(parts[i], -1));
        for (size_t i = 0; i < count; i++) {
            if (parts[i].energy->value != bound_towards(parts[i], excess))
                give += jm_square(parts[i].energy->uncertainty);
        }
        if (give == 0 || fabs(excess) <= 1e-13 * whole)
            return;
        for (size_t i = 0; i < count; i++) {
            if (parts[i].energy->value != bound_towards(parts[i], excess))
                parts[i].energy->value -= excess * jm_square(parts[i].energy->uncertainty) / give;
        }
    }
}

/*
 * A part whose whole interval is impossible shows that the fit has failed to separate it from the
 * others. Its error is at least that large, and the missing energy is in the others, so every
 * interval is widened before it is cut. It is no such failure to exceed a counted total by the
 * `count_shift` that the fit's own total does.
 */
static void truncate_all(struct jm_bounded_part *parts, size_t count, double count_shift)
{
    double misplaced = 0, all = 0;
    for (size_t i = 0; i < count; i++) {
        double violation = violation_of(parts[i], count_shift);
        misplaced += violation > 0 ? violation + parts[i].by_time : 0;
        all += parts[i].energy->uncertainty;
    }
    for (size_t i = 0; i < count; i++) {
        double *uncertainty = &parts[i].energy->uncertainty;
        if (misplaced > 0)
            *uncertainty += violation_of(parts[i], count_shift) > 0
                                ? 2 * parts[i].by_time
                                : 2 * misplaced * *uncertainty / all;
        truncate_interval(parts[i]);
    }
}

/* The flag is decided first: an interval that a bound has cut is no better resolved for it. */
static void clip(struct jm_bounded_part part)
{
    struct jm_quantity *energy = part.energy;
    energy->value = jm_clamp(energy->value, 0, part.most);
    if (energy->uncertainty > 0 && jm_is_unresolved(*energy))
        energy->flags |= JM_BELOW_RESOLUTION;
    energy->uncertainty =
        jm_min(energy->uncertainty, jm_min(energy->value, part.most - energy->value));
}

struct bounder {
    struct jm_estimate *estimate;
    const struct jm_ledger *ledger;
    double limit_watts;
    double count_shift; /* by which a count of the whole differs from the fit */
    struct {
        uint32_t first_child, next_sibling;
    } * families;
    struct jm_bounded_part *parts;
};

/* A busy lane beside idle ones may draw more than its equal part of the device's limit. */
static double most_joules(const struct jm_account *account, double limit_watts)
{
    return account->seconds > 0 ? limit_watts * (account->seconds + account->divided_seconds)
                                : INFINITY;
}

static size_t add_part(struct bounder *bounder, size_t count, struct jm_quantity *energy,
                       size_t account, const struct jm_path_energy *whole)
{
    double seconds = bounder->ledger->accounts.at[account].seconds;
    if (jm_is_missing(*energy))
        return count;
    struct jm_bounded_part part = {
        energy, most_joules(&bounder->ledger->accounts.at[account], bounder->limit_watts),
        jm_max(0, bounder->ledger->accounts.at[account].plain)};
    if (whole && whole->seconds > 0) {
        part.most = jm_min(part.most, whole->inclusive.value + whole->inclusive.uncertainty);
        part.by_time = whole->inclusive.value * seconds / whole->seconds;
    }
    bounder->parts[count] = part;
    return count + 1;
}

/* A total that is itself below resolution follows its parts, when bounds have moved those. */
static void follow_parts(struct jm_quantity *total, const struct jm_bounded_part *parts,
                         size_t count, double most)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += parts[i].energy->value;
    if (jm_is_unresolved(*total))
        total->value =
            jm_clamp(sum, total->value,
                     jm_min(total->value + total->uncertainty / 2, most - total->uncertainty));
}

/* A child that has moved to agree with a count has taken on that much of the count's error. */
static void inherit_count(const struct bounder *bounder, uint32_t parent)
{
    for (uint32_t child = bounder->families[parent].first_child; child && bounder->count_shift > 0;
         child = bounder->families[child].next_sibling) {
        struct jm_path_energy *path = &bounder->estimate->paths.at[child];
        double moved = fabs(path->inclusive.value - path->unbounded);
        path->inclusive.uncertainty =
            hypot(path->inclusive.uncertainty, fmin(moved, bounder->count_shift));
    }
}

static void bound_children(struct bounder *bounder, uint32_t parent)
{
    struct jm_path_energy *paths = bounder->estimate->paths.at, *path = &paths[parent];
    const struct jm_path_record *record = &bounder->ledger->paths.at[parent];
    size_t count = 0;
    if (record->has_children)
        count = add_part(bounder, 0, &path->exclusive, jm_account_of(parent, JM_EXCLUSIVE_ACCOUNT),
                         path);
    else
        path->exclusive = path->inclusive;
    for (uint32_t child = bounder->families[parent].first_child; child;
         child = bounder->families[child].next_sibling)
        count = add_part(bounder, count, &paths[child].inclusive,
                         jm_account_of(child, JM_INCLUSIVE_ACCOUNT), path);
    truncate_all(bounder->parts, count, bounder->count_shift);
    if (record->has_children && !record->shared && !jm_is_missing(path->inclusive)) {
        if (parent == 0)
            follow_parts(&path->inclusive, bounder->parts, count,
                         bounder->limit_watts * path->seconds);
        jm_reconcile(bounder->parts, count, path->inclusive.value);
        inherit_count(bounder, parent);
    }
    for (size_t i = 0; i < count; i++) {
        struct jm_quantity *energy = bounder->parts[i].energy;
        energy->value = jm_is_missing(path->inclusive)
                            ? energy->value
                            : jm_min(energy->value, path->inclusive.value);
        clip(bounder->parts[i]);
    }
}

struct jm_quantity jm_share_of(struct jm_quantity inclusive, double others)
{
    if (others > 0 && inclusive.value > 0) {
        double kept = jm_max(0, 1 - others / inclusive.value);
        inclusive.value *= kept;
        inclusive.uncertainty = jm_min(inclusive.uncertainty * sqrt(kept), inclusive.value);
    }
    inclusive.flags &= ~(uint32_t)JM_SHARED;
    return inclusive;
}

/* A limit that the readings or the fit clearly pass is not this device's. */
static double believed_limit(const struct jm_estimate *estimate, const struct jm_ledger *ledger,
                             double limit_watts)
{
    bool holds = limit_watts > ledger->peak;
    for (uint32_t path = 0; path < estimate->paths.count && holds; path++) {
        struct jm_quantity energy = estimate->paths.at[path].inclusive;
        holds = !(energy.value - energy.uncertainty >
                  most_joules(&ledger->accounts.at[jm_account_of(path, JM_INCLUSIVE_ACCOUNT)],
                              limit_watts));
    }
    return holds ? limit_watts : INFINITY;
}

/*
 * A count's ± is for the age of its two readings, at the mean power. What they miss is drawn at the
 * ends, though, and if those differ then the two ages no longer offset each other. An integral of
 * power has that in its ± already.
 */
static struct jm_quantity widen_for_ends(const struct jm_ledger *ledger, struct jm_quantity counted)
{
    double seconds = ledger->accounts.at[jm_account_of(0, JM_INCLUSIVE_ACCOUNT)].seconds;
    double watts = jm_max(ledger->begin_watts, ledger->end_watts) +
                   UNEQUAL_ENDS * fabs(ledger->end_watts - ledger->begin_watts);
    if (counted.value > 0 && !(counted.flags & JM_INTEGRATED))
        counted.uncertainty *= jm_max(1, watts * seconds / counted.value);
    return counted;
}

/* Paths can tell the fit what happened between two readings of power. Then it beats their sum. */
static bool is_fit_better(const struct jm_estimate *estimate, struct jm_quantity counted)
{
    return counted.flags & JM_INTEGRATED && estimate->paths.count > 1 &&
           estimate->paths.at[0].inclusive.uncertainty < counted.uncertainty;
}

int jm_estimate_bound(struct jm_estimate *estimate, const struct jm_ledger *ledger,
                      const struct jm_timeline *timeline, double limit_watts,
                      const struct jm_quantity *counted)
{
    struct jm_arena arena = {0};
    struct jm_path_energy *paths = estimate->paths.at;
    uint32_t count = (uint32_t)estimate->paths.count;
    double fitted = paths[0].inclusive.value;
    if (counted && !is_fit_better(estimate, *counted))
        paths[0].inclusive = widen_for_ends(ledger, *counted);
    struct bounder bounder = {estimate, ledger, believed_limit(estimate, ledger, limit_watts),
                              .count_shift = fmax(0, fabs(paths[0].inclusive.value - fitted))};
    JM_TAKE(&arena, bounder.families, count);
    JM_TAKE(&arena, bounder.parts, count + JM_FOLLOWED_CALLS);
    if (arena.failed) {
        jm_arena_free(&arena);
        return -ENOMEM;
    }
    for (uint32_t path = count; path-- > 1;) {
        uint32_t parent = timeline->paths.at[path].parent;
        uint32_t flags = (ledger->paths.at[path].shared ? JM_SHARED : 0) |
                         (timeline->paths.at[path].came_late ? JM_GAP : 0);
        paths[path].unbounded = paths[path].inclusive.value;
        paths[path].inclusive.flags |= flags;
        paths[path].exclusive.flags |= flags;
        bounder.families[path].next_sibling = bounder.families[parent].first_child;
        bounder.families[parent].first_child = path;
    }
    size_t wholes =
        add_part(&bounder, 0, &paths[0].inclusive, jm_account_of(0, JM_INCLUSIVE_ACCOUNT), NULL);
    for (size_t w = 0; w < JM_FOLLOWED_CALLS; w++)
        wholes = add_part(&bounder, wholes, &estimate->followed[w], w, NULL);
    while (wholes-- > 0) {
        truncate_all(&bounder.parts[wholes], 1, 0);
        clip(bounder.parts[wholes]);
    }
    for (uint32_t path = 0; path < count; path++) {
        paths[path].seconds =
            ledger->accounts.at[jm_account_of(path, JM_INCLUSIVE_ACCOUNT)].seconds;
        paths[path].exclusive_seconds =
            ledger->accounts.at[jm_account_of(path, JM_EXCLUSIVE_ACCOUNT)].seconds;
        paths[path].divided_seconds =
            ledger->accounts.at[jm_account_of(path, JM_INCLUSIVE_ACCOUNT)].divided_seconds;
        paths[path].others_seconds = ledger->paths.at[path].others_seconds;
        bound_children(&bounder, path);
        paths[path].share = jm_share_of(paths[path].inclusive, ledger->paths.at[path].others_share);
    }
    jm_arena_free(&arena);
    return 0;
}
