#include "attribute/region_intervals.h"

#include "base/number.h"

/*
 * A region begins and ends with the same kernels every time, so what the readings smear over its
 * edges does not average out. On recorded timelines that is up to this part of its energy.
 */
static const double OF_EDGES = 0.008;

/* The pauses between one region's kernels may draw this part more or less than all idle time. */
static const double BETWEEN_PAUSES = 0.2;

/* Summing a region's kernels takes time, so it is done only for this part of the energy or more. */
static const double NOTABLE_PART = 0.002;

static bool is_within(const struct jm_timeline *host, uint32_t path, uint32_t region)
{
    while (path > region && path < host->paths.count)
        path = host->paths.at[path].parent;
    return path == region;
}

/* Its kernels' shares, and the idle time that makes up its `seconds`. */
static struct jm_quantity sum_kernels(const struct jm_timeline *host, uint32_t region,
                                      double seconds, const struct jm_kernel_device *device,
                                      struct jm_kernel_shares *shares)
{
    for (size_t i = 0; i < device->launches.count; i++) {
        if (is_within(host, device->launches.at[i].origin, region))
            jm_kernel_shares_add(shares, i);
    }
    double idle_seconds = jm_max(0, seconds - jm_kernel_shares_busy_seconds(shares));
    double part = shares->idle_seconds > idle_seconds ? idle_seconds / shares->idle_seconds : 1;
    struct jm_quantity sum = jm_kernel_shares_take(shares);
    sum.value += part * shares->idle.value;
    sum.uncertainty = hypot(sum.uncertainty + part * shares->idle.uncertainty,
                            BETWEEN_PAUSES * part * (1 - part) * shares->idle.value);
    return sum;
}

static void set_width(struct jm_quantity *energy, double width)
{
    bool was_unresolved = jm_is_unresolved(*energy);
    energy->uncertainty = jm_min(width, energy->value);
    if (was_unresolved && !jm_is_unresolved(*energy))
        energy->flags &= ~(uint32_t)JM_BELOW_RESOLUTION;
}

/* If the truth is within the kernels' interval, it is no further than this from the region's value.
 */
static double vouched_width(struct jm_quantity energy, struct jm_quantity of_kernels)
{
    return fabs(energy.value - of_kernels.value) + of_kernels.uncertainty;
}

void jm_regions_revise_intervals(struct jm_estimate *regions, const struct jm_timeline *host,
                                 const struct jm_kernels *kernels, size_t device,
                                 struct jm_kernel_shares *shares)
{
    double whole = regions->paths.at[0].inclusive.value;
    bool knows_all = !kernels->lacks_origins && !kernels->devices.at[device].lacks_launches &&
                     shares->kernels->timeline.begin <= host->begin &&
                     isinf(kernels->untraced_from);
    for (uint32_t p = 1; p < regions->paths.count; p++) {
        struct jm_path_energy *path = &regions->paths.at[p];
        struct jm_quantity energy = path->inclusive;
        if (!(energy.value > 0 && whole > 0))
            continue;
        double least = OF_EDGES * energy.value * jm_max(0, 1 - energy.value / whole);
        double width = energy.uncertainty;
        /* A region that overlaps others has more than the shares of its kernels. */
        if (knows_all && !(energy.flags & JM_SHARED) && width > least &&
            energy.value > NOTABLE_PART * whole)
            width = fmin(width,
                         vouched_width(energy, sum_kernels(host, p, path->seconds,
                                                           &kernels->devices.at[device], shares)));
        struct jm_quantity *kinds[] = {&path->inclusive, &path->share, &path->exclusive};
        for (size_t i = 0; i < JM_COUNT_OF(kinds); i++) {
            if (kinds[i]->value == energy.value)
                set_width(kinds[i], hypot(width, least));
        }
    }
    if (!(regions->paths.at[regions->forecast.path].inclusive.flags & JM_BELOW_RESOLUTION))
        regions->forecast.path = 0;
}
