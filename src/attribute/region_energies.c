#include "attribute/region_energies.h"

#include "base/number.h"
#include "estimate/bounds.h"

/*
 * A region begins and ends with the same kernels every time, so what the readings smear over its
 * edges does not average out. On recorded timelines that is up to this part of its energy.
 */
static const double OF_EDGES = 0.008;

/* A power cap adds this much to that, since it holds a region back for what ran just before it. */
static const double OF_EDGES_UNDER_CAP = 0.015;

/* The regions' fit may be off by this many times the mean power, for time that is mingled. */
static const double OF_MINGLING = 2;

/* The pauses between one region's kernels may draw this part more or less than all idle time. */
static const double BETWEEN_PAUSES = 0.2;

/*
 * While its kernels overlap others, a region also has those others' shares. For each second that
 * was divided off, they have between nothing and twice this many times the mean power.
 */
static const double OF_OTHERS = 1.25;

/* Parts that overlap for more than this part of their parent's energy are not made to add up. */
static const double NOTABLE_OVERLAP = 0.01;

/* A path's children and launches, as linked lists. Launches are numbered from 1 here. */
struct family {
    uint32_t first_child, next_sibling, first_launch;
    double fitted;                  /* its inclusive energy by the regions' fit */
    double summed[JM_ENERGY_KINDS]; /* the values that its kernels give */
    bool takes_sum[JM_ENERGY_KINDS];
};

struct reviser {
    struct jm_path_energy *paths;
    const struct jm_region_timeline *timeline;
    struct jm_kernel_shares *shares;
    double of_edges;
    bool knows_launches, knows_idle;
    struct family *families;
    uint32_t *next_launches, *queue;
    struct jm_bounded_part *parts;
};

static void link_families(struct reviser *reviser, const struct jm_timeline *host, size_t paths,
                          const struct jm_kernel_device *device)
{
    struct family *families = reviser->families;
    for (uint32_t p = (uint32_t)paths; p-- > 1;) {
        struct family *parent = &families[host->paths.at[p].parent];
        families[p].next_sibling = parent->first_child;
        parent->first_child = p;
    }
    for (uint32_t i = 0; i < device->launches.count; i++) {
        uint32_t origin = device->launches.at[i].origin;
        struct family *family = &families[origin < paths ? origin : 0];
        reviser->next_launches[i] = family->first_launch;
        family->first_launch = i + 1;
    }
}

static void add_launches(const struct reviser *reviser, uint32_t path, enum jm_energy_kind kind)
{
    reviser->queue[0] = path;
    for (size_t next = 0, count = 1; next < count; next++) {
        const struct family *family = &reviser->families[reviser->queue[next]];
        for (uint32_t i = family->first_launch; i > 0; i = reviser->next_launches[i - 1])
            jm_kernel_shares_add(reviser->shares, i - 1);
        for (uint32_t child = family->first_child; child > 0 && kind == JM_INCLUSIVE;
             child = reviser->families[child].next_sibling)
            reviser->queue[count++] = child;
    }
}

/* Where kernels may have run unreported, time that seems idle need not have been. */
static struct jm_quantity idle_energy(const struct reviser *reviser, double seconds)
{
    const struct jm_kernel_shares *shares = reviser->shares;
    double part = shares->idle_seconds > seconds ? seconds / shares->idle_seconds : 1;
    double spread =
        reviser->knows_idle ? BETWEEN_PAUSES * part * shares->idle.value : shares->watts * seconds;
    if (!(seconds > 0))
        return jm_exactly(0);
    return (struct jm_quantity){part * shares->idle.value,
                                hypot(part * shares->idle.uncertainty, (1 - part) * spread), 0};
}

/* Its kernels' shares, those of kernels beside them, and the idle time that makes up the rest. */
static struct jm_quantity sum_kernels(const struct reviser *reviser, uint32_t p,
                                      enum jm_energy_kind kind, double busy_seconds)
{
    const struct jm_path_energy *path = &reviser->paths[p];
    double seconds = kind == JM_INCLUSIVE ? path->seconds : path->exclusive_seconds;
    add_launches(reviser, p, kind);
    double divided = jm_max(0, busy_seconds - jm_kernel_shares_busy_seconds(reviser->shares));
    double others = OF_OTHERS * reviser->shares->watts * divided;
    struct jm_quantity sum = jm_kernel_shares_take(reviser->shares);
    struct jm_quantity idle = idle_energy(reviser, seconds - busy_seconds);
    /* Threads that wait at the same time divide that idle time. */
    if (kind == JM_INCLUSIVE)
        reviser->families[p].summed[JM_SHARE] =
            sum.value +
            idle_energy(reviser, seconds - busy_seconds - jm_max(0, path->others_seconds - divided))
                .value;
    sum.value += others + idle.value;
    sum.uncertainty = hypot(hypot(sum.uncertainty, idle.uncertainty), others);
    return sum;
}

static void choose_figure(const struct reviser *reviser, uint32_t p, enum jm_energy_kind kind)
{
    struct jm_path_energy *path = &reviser->paths[p];
    struct jm_quantity *energy = kind == JM_INCLUSIVE ? &path->inclusive : &path->exclusive;
    struct jm_kernel_seconds seconds = jm_region_timeline_seconds(reviser->timeline, p, kind);
    struct jm_quantity sum =
        reviser->knows_launches ? sum_kernels(reviser, p, kind, seconds.busy) : JM_MISSING;
    reviser->families[p].summed[kind] = sum.value;
    if (jm_is_missing(*energy))
        return;
    double of_edges = reviser->of_edges * energy->value *
                      jm_max(0, 1 - energy->value / reviser->paths[0].inclusive.value);
    energy->uncertainty = hypot(hypot(energy->uncertainty, of_edges),
                                OF_MINGLING * reviser->shares->watts * seconds.mingled);
    /* Where readings lack, a kernel's energy is spread over all its launches, measured or not. */
    if (!(sum.uncertainty < energy->uncertainty) || sum.flags & ~energy->flags & JM_GAP)
        return;
    reviser->families[p].takes_sum[kind] = true;
    sum.flags |= energy->flags & ~(uint32_t)JM_BELOW_RESOLUTION;
    *energy = sum;
}

/* The parts may have taken their figures from different fits. The least certain give way. */
static void add_up(const struct reviser *reviser, uint32_t parent)
{
    const struct family *families = reviser->families;
    struct jm_path_energy *paths = reviser->paths;
    const double whole = paths[parent].inclusive.value;
    double overlap = families[parent].summed[JM_EXCLUSIVE] - families[parent].summed[JM_INCLUSIVE];
    bool is_mixed = whole != families[parent].fitted || families[parent].takes_sum[JM_EXCLUSIVE];
    bool is_complete = !jm_is_missing(paths[parent].exclusive);
    size_t count = 0;
    reviser->parts[count++] = jm_unbounded_part(&paths[parent].exclusive);
    for (uint32_t p = families[parent].first_child; p > 0; p = families[p].next_sibling) {
        reviser->parts[count++] = jm_unbounded_part(&paths[p].inclusive);
        overlap += families[p].summed[JM_INCLUSIVE];
        is_mixed |= families[p].takes_sum[JM_INCLUSIVE];
        is_complete &= !jm_is_missing(paths[p].inclusive);
    }
    if (is_complete && is_mixed && overlap <= NOTABLE_OVERLAP * whole)
        jm_reconcile(reviser->parts, count, whole + jm_max(0, overlap));
    for (size_t i = 0; i < count; i++) {
        if (reviser->parts[i].energy->value > whole)
            reviser->parts[i].energy->value = whole;
    }
}

static void flag_and_cut(struct jm_quantity *energy)
{
    if (energy->value > 0 && jm_is_unresolved(*energy))
        energy->flags |= JM_BELOW_RESOLUTION;
    if (energy->uncertainty > energy->value)
        energy->uncertainty = energy->value;
}

static void revise_share(const struct family *family, struct jm_path_energy *path)
{
    double kept = family->takes_sum[JM_INCLUSIVE]
                      ? family->summed[JM_SHARE] / family->summed[JM_INCLUSIVE]
                      : path->share.value / family->fitted;
    bool is_shared = path->inclusive.flags & JM_SHARED;
    path->share = jm_share_of(path->inclusive, is_shared ? (1 - kept) * path->inclusive.value : 0);
}

static void revise(const struct reviser *reviser, uint32_t count)
{
    struct jm_path_energy *paths = reviser->paths;
    struct family *families = reviser->families;
    families[0].summed[JM_INCLUSIVE] = paths[0].inclusive.value;
    for (uint32_t p = 0; p < count; p++) {
        families[p].fitted = paths[p].inclusive.value;
        if (p > 0)
            choose_figure(reviser, p, JM_INCLUSIVE);
        if (p == 0 || families[p].first_child > 0)
            choose_figure(reviser, p, JM_EXCLUSIVE);
    }
    for (uint32_t p = 0; p < count; p++) {
        if (p == 0 || families[p].first_child > 0)
            add_up(reviser, p);
        else
            paths[p].exclusive = paths[p].inclusive;
        flag_and_cut(&paths[p].inclusive);
        flag_and_cut(&paths[p].exclusive);
        revise_share(&families[p], &paths[p]);
        /* The errors of a sum of kernels do not offset others as the regions' fit expects. */
        paths[p].loading = families[p].takes_sum[JM_INCLUSIVE] ? 0 : paths[p].loading;
    }
}

int jm_regions_revise_energies(struct jm_estimate *regions, const struct jm_timeline *host,
                               const struct jm_kernels *kernels, const struct jm_traced *traced,
                               struct jm_kernel_shares *shares)
{
    const struct jm_kernel_device *device = &kernels->devices.at[traced->device];
    struct reviser reviser = {regions->paths.at,
                              &traced->regions,
                              shares,
                              OF_EDGES + OF_EDGES_UNDER_CAP * regions->capped_part,
                              .knows_launches = !kernels->lacks_origins && !device->lacks_launches,
                              .knows_idle = kernels->untraced_until <= host->begin &&
                                            isinf(kernels->untraced_from)};
    struct jm_arena arena = {0};
    if (!(regions->paths.at[0].inclusive.value > 0))
        return 0;
    JM_TAKE(&arena, reviser.families, regions->paths.count);
    JM_TAKE(&arena, reviser.queue, regions->paths.count);
    JM_TAKE(&arena, reviser.parts, regions->paths.count);
    JM_TAKE(&arena, reviser.next_launches, device->launches.count);
    int status = arena.failed ? -ENOMEM : 0;
    if (status == 0) {
        link_families(&reviser, host, regions->paths.count, device);
        revise(&reviser, (uint32_t)regions->paths.count);
        /* The forecast is that of the regions' fit. */
        if (reviser.families[regions->forecast.path].takes_sum[JM_INCLUSIVE])
            regions->forecast.path = 0;
    }
    jm_arena_free(&arena);
    return status;
}
