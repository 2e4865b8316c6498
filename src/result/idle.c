#include "result/idle.h"

#include "result/sums.h"
#include "stats/interval.h"

#include <stdlib.h>
#include <string.h>

/* Less than this is the tail of some work, in which clocks and fans are still up. */
static const double LEAST_SECONDS = 0.25;

static struct jm_idle seen(struct jm_quantity energy, double seconds, const char *when)
{
    bool is_sound =
        seconds >= LEAST_SECONDS && energy.value > 0 && !jm_is_unresolved(energy) &&
        !(energy.flags & (JM_SHARED | JM_GAP | JM_PARTIAL | JM_ESTIMATED | JM_UNSYNCHRONISED));
    return (struct jm_idle){is_sound ? jm_quantity_times(energy, 1 / seconds) : JM_MISSING, when};
}

static struct jm_idle from_regions(const struct jm_result *result, size_t channel)
{
    struct jm_quantity energy = JM_MISSING;
    double seconds = 0;
    for (size_t i = 0; i < result->regions.count; i++) {
        const struct jm_result_region *region = &result->regions.at[i];
        struct jm_quantity own = region->energy[channel].of[JM_EXCLUSIVE];
        if (strcmp(region->name, "idle") != 0 || region->threads > 1 || jm_is_missing(own))
            continue;
        energy = jm_quantity_sum(energy, own);
        seconds += region->exclusive_seconds;
    }
    return seen(energy, seconds, "in the region \"idle\"");
}

static struct jm_idle from_kernels(const struct jm_result *result, size_t channel)
{
    const struct jm_result_kernel *row =
        jm_kernel_find(&result->kernels.lists[JM_KERNELS], result->channels.at[channel].name, NULL);
    return seen(row && result->kernels.dropped == 0 ? row->energy : JM_MISSING,
                row ? row->seconds : 0, "while no kernel ran");
}

/* What the user calls idle comes before what we take for it. */
static struct jm_idle idle_of(const struct jm_result *result, size_t channel)
{
    struct jm_quantity whole = result->channels.at[channel].energy;
    if (result->ranks > 0 || jm_is_missing(whole) || whole.flags & (JM_GAP | JM_PARTIAL))
        return (struct jm_idle){JM_MISSING, NULL};
    struct jm_idle named = from_regions(result, channel);
    return jm_is_missing(named.watts) ? from_kernels(result, channel) : named;
}

int jm_idle_find(const struct jm_result *result, struct jm_idle **idle)
{
    bool is_seen = false;
    if (!(*idle = calloc(result->channels.count + 1, sizeof **idle)))
        return jm_out_of_memory();
    for (size_t c = 0; c < result->channels.count; c++) {
        (*idle)[c] = idle_of(result, c);
        is_seen |= !jm_is_missing((*idle)[c].watts);
    }
    if (!is_seen) {
        free(*idle);
        *idle = NULL;
    }
    return 0;
}

struct jm_quantity jm_above_idle(const struct jm_result *result,
                                 const struct jm_result_region *region, const struct jm_idle *idle,
                                 size_t channel)
{
    struct jm_quantity energy = region ? region->energy[channel].of[JM_INCLUSIVE]
                                       : result->channels.at[channel].energy,
                       seconds = region ? jm_region_wall_seconds(result, region)
                                        : jm_exactly(result->seconds);
    /* Where kernels were traced, a region has their energy and not that of its own time. */
    const char *name = result->channels.at[channel].name;
    if (!idle || energy.flags & JM_GAP ||
        (region && jm_kernel_find(&result->kernels.lists[JM_KERNELS], name, NULL)))
        return JM_MISSING;
    return jm_quantity_judged(
        jm_quantity_rest(energy, jm_quantity_product(idle[channel].watts, seconds)));
}

struct jm_quantity jm_total_above_idle(const struct jm_result *result,
                                       const struct jm_result_region *region,
                                       const struct jm_idle *idle)
{
    struct jm_quantity total = JM_MISSING;
    for (size_t c = 0; c < result->channels.count; c++) {
        if (!result->channels.at[c].in_total ||
            (region && region->energy[c].of[JM_INCLUSIVE].flags & JM_NOT_CHARGED))
            continue;
        struct jm_quantity part = jm_above_idle(result, region, idle, c);
        if (jm_is_missing(part))
            return JM_MISSING;
        total = jm_quantity_sum(total, part);
    }
    return total;
}
