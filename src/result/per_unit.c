#include "result/per_unit.h"

#include "result/sums.h"
#include "stats/interval.h"

#include <stdlib.h>

/*
 * Calls are taken for samples of one thing if there are this many, and their scatter leaves their
 * sum known to this part. Otherwise they did different things, as when the first compiles a model.
 */
enum { LEAST_SAMPLES = 10 };
static const double WIDEST_SCATTER = 1.0 / 3;

int jm_work_totals_make(struct jm_work_totals *totals, const struct jm_result *result)
{
    *totals = (struct jm_work_totals){0};
    int status = jm_work_merge(&totals->whole, &result->work);
    for (size_t i = result->regions.count; i-- > 0 && status == 0;) {
        const struct jm_result_region *region = &result->regions.at[i];
        if (region->work.count == 0 && i >= totals->regions.count)
            continue;
        if (JM_EXTEND(totals->regions, i + 1) != 0 ||
            jm_work_merge(&totals->regions.at[i], &region->work) != 0)
            return -ENOMEM;
        status = jm_work_merge(region->parent == JM_TOP_LEVEL ? &totals->whole
                                                              : &totals->regions.at[region->parent],
                               &totals->regions.at[i]);
    }
    return status;
}

void jm_work_totals_free(struct jm_work_totals *totals)
{
    jm_work_free(&totals->whole);
    for (size_t i = 0; i < totals->regions.count; i++)
        jm_work_free(&totals->regions.at[i]);
    free(totals->regions.at);
}

const jm_work_amounts *jm_work_totals_of(const struct jm_work_totals *totals, uint32_t region)
{
    static const jm_work_amounts none;
    return region == JM_TOP_LEVEL           ? &totals->whole
           : region < totals->regions.count ? &totals->regions.at[region]
                                            : &none;
}

static double relative_scatter(const struct jm_result_region *region)
{
    struct jm_quantity seconds = jm_region_expected_seconds(region);
    return region->call_seconds.count >= LEAST_SAMPLES &&
                   seconds.uncertainty < WIDEST_SCATTER * seconds.value
               ? seconds.uncertainty / seconds.value
               : 0;
}

static struct jm_quantity rate_of(double amount, struct jm_quantity seconds, double scatter)
{
    if (!(seconds.value > seconds.uncertainty))
        return JM_MISSING;
    double most = amount / (seconds.value - seconds.uncertainty),
           least = amount / (seconds.value + seconds.uncertainty), rate = (most + least) / 2;
    return (struct jm_quantity){rate, fmin(rate, hypot((most - least) / 2, scatter * rate)), 0};
}

/* A region that only launches its work is over long before the GPU has done it. */
static struct jm_quantity working_seconds(const struct jm_result *result,
                                          const struct jm_result_region *region)
{
    struct jm_quantity on_host = jm_region_wall_seconds(result, region);
    double ranks = region->across ? fmax(1, region->across->seconds.count) : 1,
           on_gpu = fmin(region->gpu_seconds / ranks, result->seconds);
    return on_gpu > on_host.value
               ? (struct jm_quantity){on_gpu, fmax(0, on_host.value + on_host.uncertainty - on_gpu),
                                      0}
               : on_host;
}

struct jm_per_unit jm_per_unit_of(const struct jm_result *result, uint32_t region, double amount)
{
    const struct jm_result_region *own =
        region == JM_TOP_LEVEL ? NULL : &result->regions.at[region];
    struct jm_quantity energy =
        own ? jm_region_own_part(result, own) : jm_result_total(result, NULL, JM_INCLUSIVE);
    struct jm_quantity rate =
        own ? rate_of(amount, working_seconds(result, own), relative_scatter(own))
            : rate_of(amount, jm_exactly(result->seconds), 0);
    if (!(amount > 0))
        return (struct jm_per_unit){JM_MISSING, rate, JM_MISSING};
    return (struct jm_per_unit){jm_quantity_times(energy, 1 / amount), rate,
                                jm_quantity_ratio(jm_exactly(1), rate)};
}
