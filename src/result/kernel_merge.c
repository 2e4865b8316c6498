#include "result/kernel_merge.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

static const char *channel_of(const struct jm_kernel_mapping *mapping, const char *name)
{
    for (size_t i = 0; i < mapping->renamed_count; i++) {
        if (!mapping->renamed[i].from || strcmp(mapping->renamed[i].from, name) == 0)
            return mapping->renamed[i].to;
    }
    return name;
}

static int add_figures(struct jm_result_kernel *sum, const struct jm_result_kernel *added,
                       uint32_t flags)
{
    if (!sum)
        return -ENOMEM;
    struct jm_quantity energy = added->energy;
    energy.flags |= jm_is_missing(energy) ? 0 : flags;
    sum->energy = jm_energy_add(sum->energy, energy, sum->calls == 0 && sum->seconds == 0);
    sum->calls += added->calls;
    sum->seconds += added->seconds;
    sum->kind = added->kind;
    return added->demangled && !sum->demangled ? jm_result_set(&sum->demangled, added->demangled)
                                               : 0;
}

static int merge_group(struct jm_result_kernels *into, const struct jm_result_kernel *added,
                       const uint32_t *places, uint32_t flags)
{
    size_t count = added->members.count, known = into->lists[JM_KERNEL_GROUPS].count;
    uint32_t *members = calloc(count, sizeof *members);
    for (size_t i = 0; members && i < count; i++)
        members[i] = places[added->members.at[i]];
    struct jm_result_kernel *group = members ? jm_kernel_group(into, members, count) : NULL;
    free(members);
    if (group && into->lists[JM_KERNEL_GROUPS].count > known) {
        group->calls = 0;
        group->seconds = 0;
    }
    return add_figures(group, added, flags);
}

static int drop_incomplete_groups(struct jm_result_kernels *kernels)
{
    struct jm_result_kernels old = {0};
    struct jm_kernel_rows *groups = &old.lists[JM_KERNEL_GROUPS];
    int status = 0;
    *groups = kernels->lists[JM_KERNEL_GROUPS];
    kernels->lists[JM_KERNEL_GROUPS] = (struct jm_kernel_rows){0};
    for (const struct jm_result_kernel *group = groups->at; group < JM_END(*groups) && status == 0;
         group++) {
        uint64_t calls = 0;
        for (size_t i = 0; i < group->members.count; i++)
            calls += kernels->lists[JM_KERNELS].at[group->members.at[i]].calls;
        if (calls != group->calls)
            continue;
        struct jm_result_kernel *kept =
            jm_kernel_group(kernels, group->members.at, group->members.count);
        if (kept)
            kept->energy = group->energy;
        status = kept ? 0 : -ENOMEM;
    }
    jm_result_kernels_free(&old);
    return status;
}

static struct jm_result_kernel *counterpart(struct jm_result_kernels *into,
                                            enum jm_kernel_list list,
                                            const struct jm_result_kernel *row,
                                            const struct jm_kernel_mapping *mapping)
{
    const char *channel = channel_of(mapping, row->channel);
    if (list == JM_KERNEL_SUMS)
        return jm_kernel_sum(into, channel, row->kind);
    if (list == JM_KERNELS)
        return jm_kernel_row(into, channel, row->name);
    return jm_kernel_launch(into, channel, row->name,
                            row->region == JM_TOP_LEVEL ? mapping->parent
                                                        : mapping->regions[row->region]);
}

int jm_kernels_merge(struct jm_result_kernels *into, const struct jm_result_kernels *from,
                     const struct jm_kernel_mapping *mapping)
{
    into->dropped += from->dropped;
    if (from->lists[JM_KERNELS].count == 0)
        return 0;
    uint32_t *places = calloc(from->lists[JM_KERNELS].count, sizeof *places);
    int status = places ? 0 : jm_out_of_memory();
    for (enum jm_kernel_list list = 0; list < JM_KERNEL_LISTS; list++) {
        size_t count = list == JM_LAUNCHES && !mapping->regions ? 0 : from->lists[list].count;
        for (size_t i = 0; i < count && status == 0; i++) {
            const struct jm_result_kernel *row = &from->lists[list].at[i];
            if (list == JM_KERNEL_GROUPS) {
                status = merge_group(into, row, places, mapping->flags);
                continue;
            }
            struct jm_result_kernel *sum = counterpart(into, list, row, mapping);
            status = add_figures(sum, row, mapping->flags);
            if (status == 0 && list == JM_KERNELS)
                places[i] = (uint32_t)(sum - into->lists[list].at);
        }
    }
    free(places);
    return status == 0 ? drop_incomplete_groups(into) : status;
}

static struct jm_result_kernel busy_on(const struct jm_kernel_rows *rows, const char *channel)
{
    struct jm_result_kernel sum = {.energy = JM_MISSING};
    for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        if (row->kind == JM_KERNEL_IDLE || strcmp(row->channel, channel) != 0)
            continue;
        sum.energy = jm_quantity_sum(sum.energy, row->energy);
        sum.seconds += row->seconds;
    }
    return sum;
}

/* Processes that shared a device each claimed all of it. Who had how much is then not known. */
static void scale_down(struct jm_result_kernels *kernels, const char *channel, double factor)
{
    for (size_t list = 0; list < JM_KERNEL_LISTS; list++) {
        struct jm_kernel_rows *rows = &kernels->lists[list];
        for (struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
            struct jm_quantity *energy = &row->energy;
            if (strcmp(row->channel, channel) != 0 || jm_is_missing(*energy))
                continue;
            energy->uncertainty =
                jm_min(energy->uncertainty + (1 - factor) * energy->value, factor * energy->value);
            energy->value *= factor;
            energy->flags |= JM_SHARED | (jm_is_unresolved(*energy) ? JM_BELOW_RESOLUTION : 0);
        }
    }
}

static void balance(struct jm_result *result, struct jm_result_kernel *idle,
                    struct jm_quantity whole)
{
    struct jm_result_kernel busy = busy_on(&result->kernels.lists[JM_KERNELS], idle->channel);
    struct jm_quantity before = idle->energy, rest = jm_quantity_rest(whole, busy.energy);
    if (busy.energy.value > whole.value)
        scale_down(&result->kernels, idle->channel, whole.value / busy.energy.value);
    /* The kernels' sum is also each process's whole less its idle row. */
    rest.uncertainty = fmin(rest.uncertainty, before.uncertainty + 2 * whole.uncertainty);
    rest.flags |= before.flags & JM_GAP;
    idle->energy = jm_is_missing(rest) ? JM_MISSING : jm_quantity_judged(rest);
    /*
     * Kernels may overlap, so their times do not tell how long the device was idle. The row keeps
     * its time only if the merge has left its energy as it was.
     */
    if (!(fabs(rest.value - before.value) <= before.uncertainty))
        idle->seconds = NAN;
    struct jm_kernel_rows *sums = &result->kernels.lists[JM_KERNEL_SUMS];
    for (struct jm_result_kernel *sum = sums->at; sum < JM_END(*sums); sum++) {
        if (sum->kind != JM_KERNEL_IDLE || strcmp(sum->channel, idle->channel) != 0)
            continue;
        sum->energy = idle->energy;
        sum->seconds = idle->seconds;
    }
}

void jm_kernels_balance(struct jm_result *result)
{
    struct jm_kernel_rows *rows = &result->kernels.lists[JM_KERNELS];
    for (struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        int channel =
            row->kind == JM_KERNEL_IDLE ? jm_result_find_channel(result, row->channel) : -1;
        if (channel >= 0 && !jm_is_missing(result->channels.at[channel].energy))
            balance(result, row, result->channels.at[channel].energy);
    }
}
