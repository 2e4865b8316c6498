#include "job/meter.h"

#include "base/packing.h"

#include <string.h>

/* Over the ranks of a subtree. */
struct sums {
    struct jm_moments cycles;
    struct jm_spread totals;
    double uncertainty, unshared, unshared_uncertainty;
};

static int add_subtree(struct sums *sums, const char *unit, const struct jm_text *bytes)
{
    struct jm_packing packing = jm_unpacking(bytes);
    struct sums added = {0};
    const char *other_unit = jm_pack_string(&packing, NULL);
    JM_PACK(&packing, added);
    if (packing.damaged)
        return jm_fail(EBADMSG, "a message between the ranks was damaged");
    if (strcmp(unit, other_unit) != 0)
        return jm_fail(EINVAL, "the ranks' meters have different units: \"%s\" and \"%s\"", unit,
                       other_unit);
    jm_moments_merge(&sums->cycles, &added.cycles);
    jm_spread_merge(&sums->totals, &added.totals);
    sums->uncertainty += added.uncertainty;
    sums->unshared += added.unshared;
    sums->unshared_uncertainty += added.unshared_uncertainty;
    return 0;
}

static struct sums gather_sums(struct jm_relay *relay, const struct jm_job_meter *own)
{
    struct jm_text bytes = {0};
    struct sums sums = {own->cycles,
                        jm_spread_of(own->cycles.count > 0 ? own->cycles.total : NAN,
                                     (uint32_t)relay->transport->rank),
                        own->uncertainty, own->unshared.value, own->unshared.uncertainty};
    for (size_t i = 0; i < relay->child_count; i++) {
        if (jm_relay_receive(relay, relay->children[i], &bytes))
            jm_relay_note(relay, add_subtree(&sums, own->unit, &bytes));
    }
    jm_text_free(&bytes);
    if (relay->parent >= 0) {
        struct jm_packing packing = {.out = &bytes};
        jm_pack_string(&packing, own->unit);
        JM_PACK(&packing, sums);
        jm_relay_send(relay, relay->parent, &bytes);
    }
    return sums;
}

/* The time in the cycles is a region, and a job shares out its energy as it does any other's. */
static int add_region(struct jm_result *devices)
{
    int index = jm_result_add_region(devices, JM_TOP_LEVEL, "cycles");
    for (size_t c = 0; c < devices->channels.count && index >= 0; c++)
        devices->regions.at[index].energy[c].of[JM_INCLUSIVE] = devices->channels.at[c].energy;
    return index < 0 ? index : 0;
}

static void conclude(const struct sums *sums, const struct jm_result *job, jm_job_stats *all)
{
    const struct jm_spread *totals = &sums->totals;
    struct jm_quantity total = {sums->unshared, sums->unshared_uncertainty, 0};
    if (job->channels.count > 0) {
        struct jm_quantity energy = jm_result_total(job, &job->regions.at[0], JM_INCLUSIVE);
        total = jm_is_missing(energy) ? energy : jm_quantity_sum(total, energy);
    }
    all->cycles = jm_moments_to_stats(&sums->cycles);
    all->total = jm_quantity_to_reading(total);
    all->cycles.total_uncertainty =
        jm_quantity_widened((struct jm_quantity){all->cycles.total, sums->uncertainty, total.flags})
            .uncertainty;
    all->cycles.flags = all->total.flags;
    all->ranks = totals->count;
    if (totals->count == 0)
        return;
    all->min = totals->min;
    all->mean = jm_spread_mean(totals);
    all->max = totals->max;
    all->imbalance = jm_spread_imbalance(totals);
    all->min_rank = (int32_t)totals->min_rank;
    all->max_rank = (int32_t)totals->max_rank;
}

void jm_job_gather_meter(struct jm_relay *relay, const struct jm_job_meter *own,
                         struct jm_result *devices, struct jm_node_name node, jm_job_stats *all)
{
    struct jm_result job;
    jm_result_init(&job, JM_RESULT_JOB);
    jm_relay_note(relay, relay->status == 0 ? add_region(devices) : 0);
    struct sums sums = gather_sums(relay, own);
    jm_job_gather(relay, devices, node, &job);
    if (relay->parent < 0 && relay->status == 0)
        conclude(&sums, &job, all);
    jm_result_free(&job);
}
