#include "attribute/kernel_rows.h"

#include "attribute/kernel_groups.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>

/* Kernels that went unreported for less than this part of the span only widen the ±. */
static const double NOTABLE_SILENCE = 0.01;

/* A launch as of the report, with the key by which launches are being summed. */
struct entry {
    uint64_t key;
    uint32_t launch, name, region;
    uint64_t calls;
    double seconds;
};

struct builder {
    const struct jm_kernels *kernels;
    const char *channel;
    struct jm_kernel_shares *shares;
    const struct jm_diagnosis *diagnosis;
    struct jm_result_kernels *rows;
    struct entry *entries;
    size_t count;
    uint32_t *groups, *members; /* for each name; of the group that is being added */
};

static double silent_seconds(const struct jm_kernels *kernels, double until)
{
    return kernels->lost_seconds + jm_max(0, until - kernels->watermark);
}

static bool was_silent(const struct jm_kernels *kernels, double until)
{
    return silent_seconds(kernels, until) > NOTABLE_SILENCE * (until - kernels->begin);
}

double jm_kernels_dropped_part(const struct jm_kernels *kernels)
{
    double calls = 1;
    for (size_t d = 0; d < kernels->devices.count; d++) {
        for (size_t i = 0; i < kernels->devices.at[d].launches.count; i++)
            calls += (double)kernels->devices.at[d].launches.at[i].calls;
    }
    return (double)kernels->dropped / calls;
}

/* What is missing is taken to be like the rest. */
void jm_kernels_diagnose(const struct jm_kernels *kernels, double until,
                         struct jm_diagnosis *diagnosis)
{
    double silent = silent_seconds(kernels, until);
    diagnosis->error += jm_kernels_dropped_part(kernels);
    diagnosis->error += silent > 0 ? silent / jm_max(until - kernels->begin - silent, silent) : 0;
    if (kernels->dropped > 0 || kernels->lacks_memory || was_silent(kernels, until))
        diagnosis->flags |= JM_GAP;
}

static double unplaced_part(const struct jm_kernels *kernels)
{
    double seconds = 0;
    for (size_t d = 0; d < kernels->devices.count; d++)
        seconds += kernels->devices.at[d].seconds;
    return seconds > 0 && !kernels->lacks_origins ? jm_min(1, kernels->unplaced_seconds / seconds)
                                                  : 0;
}

void jm_kernels_diagnose_regions(const struct jm_kernels *kernels, struct jm_diagnosis *diagnosis)
{
    diagnosis->error += unplaced_part(kernels);
    diagnosis->flags |= unplaced_part(kernels) > NOTABLE_SILENCE ? JM_GAP : 0;
}

/* Calls that are still held may lie beyond the report's end. */
static void list_entries(struct builder *builder, const struct jm_kernel_device *device,
                         const struct jm_kernels_question *question)
{
    struct entry *entries = builder->entries;
    for (uint32_t i = 0; i < device->launches.count; i++) {
        const struct jm_launch *launch = &device->launches.at[i];
        uint32_t region = launch->origin > 0 && launch->origin < question->origins
                              ? question->regions[launch->origin]
                              : JM_TOP_LEVEL;
        entries[i] = (struct entry){0, i, launch->name, region, launch->calls, launch->seconds};
    }
    for (const struct jm_held_call *call = device->held.at; call < JM_END(device->held); call++) {
        entries[call->launch].calls -= call->begin >= question->until;
        entries[call->launch].seconds -=
            jm_overlap(call->begin, call->end, question->until, INFINITY);
    }
    for (size_t i = 0; i < device->launches.count; i++) {
        if (entries[i].calls > 0)
            entries[builder->count++] = entries[i];
    }
}

static int by_key(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->name > b->name) - (a->name < b->name);
}

static uint64_t key_of(const struct builder *builder, const struct entry *entry,
                       enum jm_kernel_list list)
{
    return list == JM_KERNELS         ? entry->name
           : list == JM_KERNEL_SUMS   ? builder->kernels->kinds.at[entry->name]
           : list == JM_KERNEL_GROUPS ? builder->groups[entry->name]
                                      : (uint64_t)entry->region << 32 | entry->name;
}

static struct jm_result_kernel *add_group(struct builder *builder, const struct entry *first,
                                          const struct entry *end)
{
    const struct jm_kernel_rows *all = &builder->rows->lists[JM_KERNELS];
    size_t count = 0;
    for (const struct entry *entry = first; entry < end; entry++) {
        const char *name = builder->kernels->names.texts.at[entry->name];
        if (entry == first || entry->name != entry[-1].name)
            builder->members[count++] =
                (uint32_t)(jm_kernel_find(all, builder->channel, name) - all->at);
    }
    return jm_kernel_group(builder->rows, builder->members, count);
}

static int add_row(struct builder *builder, enum jm_kernel_list list, const struct entry *first,
                   const struct entry *end)
{
    const char *name = builder->kernels->names.texts.at[first->name];
    enum jm_kernel_kind kind = builder->kernels->kinds.at[first->name];
    struct jm_result_kernel *row =
        list == JM_KERNELS       ? jm_kernel_row(builder->rows, builder->channel, name)
        : list == JM_KERNEL_SUMS ? jm_kernel_sum(builder->rows, builder->channel, kind)
        : list == JM_LAUNCHES
            ? jm_kernel_launch(builder->rows, builder->channel, name, first->region)
            : add_group(builder, first, end);
    if (!row)
        return -ENOMEM;
    row->calls = 0;
    row->seconds = 0;
    for (const struct entry *entry = first; entry < end; entry++) {
        row->calls += entry->calls;
        row->seconds += entry->seconds;
        if (builder->shares)
            jm_kernel_shares_add(builder->shares, entry->launch);
    }
    if (builder->shares)
        row->energy = jm_with_diagnosis(jm_kernel_shares_take(builder->shares), builder->diagnosis);
    return 0;
}

static int add_list(struct builder *builder, enum jm_kernel_list list)
{
    struct entry *first = builder->entries, *last = first + builder->count;
    int status = 0;
    for (struct entry *entry = first; entry < last; entry++)
        entry->key = key_of(builder, entry, list);
    qsort(first, builder->count, sizeof *first, by_key);
    for (struct entry *end = first; first < last && status == 0; first = end) {
        while (end < last && end->key == first->key)
            end++;
        if (list != JM_KERNEL_GROUPS || first->key > 0)
            status = add_row(builder, list, first, end);
    }
    return status;
}

static int add_idle_rows(struct builder *builder)
{
    struct jm_result_kernel *rows[] = {
        jm_kernel_row(builder->rows, builder->channel, NULL),
        jm_kernel_sum(builder->rows, builder->channel, JM_KERNEL_IDLE)};
    for (size_t i = 0; i < JM_COUNT_OF(rows); i++) {
        if (!rows[i])
            return -ENOMEM;
        rows[i]->seconds = builder->shares->idle_seconds;
        rows[i]->energy = jm_with_diagnosis(builder->shares->idle, builder->diagnosis);
    }
    return 0;
}

static bool has_regions(const struct builder *builder)
{
    for (size_t i = 0; i < builder->count; i++) {
        if (builder->entries[i].region != JM_TOP_LEVEL)
            return true;
    }
    return false;
}

static int add_lists(struct builder *builder)
{
    if (add_list(builder, JM_KERNELS) != 0 || add_list(builder, JM_KERNEL_SUMS) != 0 ||
        (has_regions(builder) && add_list(builder, JM_LAUNCHES) != 0))
        return -ENOMEM;
    if (!builder->shares)
        return 0;
    return jm_kernel_shares_find_groups(builder->shares, builder->groups) < 0 ||
                   add_list(builder, JM_KERNEL_GROUPS) != 0
               ? -ENOMEM
               : add_idle_rows(builder);
}

int jm_kernels_add_rows(const struct jm_kernels *kernels, size_t number,
                        const struct jm_kernels_question *question, struct jm_kernel_shares *shares,
                        const struct jm_diagnosis *diagnosis, struct jm_result *result)
{
    const struct jm_kernel_device *device = &kernels->devices.at[number];
    struct builder builder = {kernels, device->channel, shares, diagnosis,
                              .rows = &result->kernels};
    struct jm_arena arena = {0};
    JM_TAKE(&arena, builder.entries, device->launches.count);
    JM_TAKE(&arena, builder.groups, kernels->kinds.count);
    JM_TAKE(&arena, builder.members, kernels->kinds.count);
    int status = arena.failed ? -ENOMEM : 0;
    if (status == 0)
        list_entries(&builder, device, question);
    if (builder.count > 0)
        status = add_lists(&builder);
    jm_arena_free(&arena);
    return status;
}

static int conclude_device(const struct jm_kernels *kernels, size_t number,
                           const struct jm_kernels_question *question, struct jm_result *result)
{
    const struct jm_kernel_device *device = &kernels->devices.at[number];
    if (device->launches.count == 0)
        return 0;
    const char *first = kernels->names.texts.at[device->launches.at[0].name];
    if (!jm_kernel_find(&result->kernels.lists[JM_KERNELS], device->channel, first) &&
        jm_kernels_add_rows(kernels, number, question, NULL, NULL, result) != 0)
        return -ENOMEM;
    if (device->reason && jm_result_warn(result, "the kernels on %s have no energy: %s.",
                                         device->channel, device->reason) != 0)
        return -ENOMEM;
    return device->lacks_launches
               ? jm_result_warn(result,
                                "%s: too many kernels ran under too many regions to list them "
                                "all. The later ones are listed outside the regions. The regions' "
                                "and the kernels' own figures are complete.",
                                device->channel)
               : 0;
}

static int warn_of_losses(const struct jm_kernels *kernels, double until, struct jm_result *result)
{
    if (kernels->dropped > 0 &&
        jm_result_warn(result,
                       "gap: the records of %" PRIu64
                       " kernels were dropped. Their energy counts as idle time, so the figures "
                       "of kernels and regions may be too low.",
                       kernels->dropped) != 0)
        return -ENOMEM;
    if (kernels->lacks_memory &&
        jm_result_warn(result, "gap: memory ran out, so some kernels are missing.") != 0)
        return -ENOMEM;
    if (!was_silent(kernels, until))
        return 0;
    return jm_result_warn(
        result, "gap: kernels may be missing for %s, because %s. Their energy counts as idle time.",
        jm_period_text(silent_seconds(kernels, until)).text,
        kernels->lost_seconds > 0 ? "a process ended without exit(), or its tracing stopped"
                                  : "they had not finished, or not been reported, at the end");
}

static int warn_of_untraced(const struct jm_kernels *kernels, struct jm_result *result)
{
    double before = kernels->untraced_until - kernels->begin;
    if (before > NOTABLE_SILENCE * result->seconds &&
        jm_result_warn(result,
                       "CUDA was in use before its kernels were traced, so any that ran in the "
                       "first %s count as idle time.",
                       jm_period_text(before).text) != 0)
        return -ENOMEM;
    return unplaced_part(kernels) > NOTABLE_SILENCE && result->regions.count > 0
               ? jm_result_warn(
                     result,
                     "gap: the launches of %.0f %% of the kernels' time were not seen. "
                     "Those kernels count outside every region, so regions may be too low.",
                     100 * unplaced_part(kernels))
               : 0;
}

int jm_kernels_conclude(const struct jm_kernels *kernels,
                        const struct jm_kernels_question *question, struct jm_result *result)
{
    int status = warn_of_losses(kernels, question->until, result);
    if (status == 0)
        status = warn_of_untraced(kernels, result);
    for (size_t d = 0; d < kernels->devices.count && status == 0; d++)
        status = conclude_device(kernels, d, question, result);
    for (size_t i = 0; i < kernels->warnings.texts.count && status == 0; i++)
        status = jm_result_warn(result, "%s", kernels->warnings.texts.at[i]);
    result->kernels.dropped += kernels->dropped;
    jm_streams_merge(&result->streams, &kernels->streams, 0, question->until - kernels->begin);
    return status;
}
