#include "result/fields.h"

#include <stddef.h>

#define REGION(member) offsetof(struct jm_result_region, member)
#define SPREAD(member) true, offsetof(struct jm_across_ranks, member)
#define NO_SPREAD false, 0
#define CHANNEL(member) .offset = offsetof(struct jm_result_channel, member)

/* In the order of the JSON. A key that a saved result lacks reads as 0, or as NaN for a number. */
static const struct jm_field region_fields[] = {
    {"calls", JM_FIELD_U64, REGION(calls), JM_MERGE_SUM, SPREAD(calls)},
    {"open_calls", JM_FIELD_U64, REGION(open_calls), JM_MERGE_SUM, NO_SPREAD},
    {"threads", JM_FIELD_U32, REGION(threads), JM_MERGE_SUM_IF_CONCURRENT, NO_SPREAD},
    {"seconds", JM_FIELD_EXACT, REGION(seconds), JM_MERGE_SUM, SPREAD(seconds)},
    {"exclusive_seconds", JM_FIELD_EXACT, REGION(exclusive_seconds), JM_MERGE_SUM,
     SPREAD(exclusive_seconds)},
    {"longest_thread_seconds", JM_FIELD_EXACT, REGION(longest_thread_seconds),
     JM_MERGE_MAX_IF_CONCURRENT, NO_SPREAD},
    {"wall_seconds", JM_FIELD_NUMBER, REGION(wall_seconds), JM_MERGE_MAX_IF_CONCURRENT, NO_SPREAD},
    {"gpu_seconds", JM_FIELD_OPTIONAL, REGION(gpu_seconds), JM_MERGE_SUM, NO_SPREAD},
    {"call_seconds", JM_FIELD_MOMENTS, REGION(call_seconds), JM_MERGE_SUM, NO_SPREAD},
};

static const struct jm_field channel_fields[] = {
    {"source", JM_FIELD_TEXT, CHANNEL(source)},
    {"device", JM_FIELD_TEXT, CHANNEL(device)},
    {"inside", JM_FIELD_TEXT, CHANNEL(inside)},
    {"cuda", JM_FIELD_TEXT, CHANNEL(cuda)},
    {"in_total", JM_FIELD_BOOL, CHANNEL(in_total)},
    {"may_belong_in_total", JM_FIELD_BOOL, CHANNEL(lacking)},
    {"method", JM_FIELD_TEXT, CHANNEL(method)},
    {"update_period", JM_FIELD_NUMBER, CHANNEL(period)},
    {"gain_error", JM_FIELD_NUMBER, CHANNEL(gain_error)},
    {NULL, JM_FIELD_TEXT, CHANNEL(name)},
    {NULL, JM_FIELD_TEXT, CHANNEL(reason)},
    {NULL, JM_FIELD_TEXT, CHANNEL(remedy)},
    {NULL, JM_FIELD_TEXT, CHANNEL(uuid)},
};

const struct jm_fields jm_region_fields = {region_fields, JM_COUNT_OF(region_fields)};
const struct jm_fields jm_channel_fields = {channel_fields, JM_COUNT_OF(channel_fields)};

const char *const jm_energy_keys[JM_ENERGY_KINDS] = {"energy", "exclusive_energy", "energy_share"};

struct jm_quantity jm_energy_add(struct jm_quantity sum, struct jm_quantity added, bool first)
{
    if (first || sum.flags & JM_NOT_CHARGED)
        return added;
    if (added.flags & JM_NOT_CHARGED)
        return sum;
    struct jm_quantity total = jm_quantity_sum(sum, added);
    total.flags |= jm_is_missing(sum) != jm_is_missing(added) ? JM_PARTIAL : 0;
    return total;
}

double jm_field_number(const struct jm_field *field, const void *record)
{
    const void *value = jm_field_in(field, record);
    return field->type == JM_FIELD_U32   ? (double)*(const uint32_t *)value
           : field->type == JM_FIELD_U64 ? (double)*(const uint64_t *)value
                                         : *(const double *)value;
}

#define COMBINE(type, a, b, adds)                                                                  \
    ((adds)                              ? *(type *)(a) + *(const type *)(b)                       \
     : *(type *)(a) > *(const type *)(b) ? *(type *)(a)                                            \
                                         : *(const type *)(b))

void jm_field_merge(const struct jm_field *field, void *sum, const void *added, bool concurrent)
{
    void *into = jm_field_in(field, sum);
    const void *from = jm_field_in(field, added);
    bool adds =
        field->merge == JM_MERGE_SUM || concurrent == (field->merge == JM_MERGE_SUM_IF_CONCURRENT);
    switch (field->type) {
    case JM_FIELD_U32:
        *(uint32_t *)into = COMBINE(uint32_t, into, from, adds);
        break;
    case JM_FIELD_U64:
        *(uint64_t *)into = COMBINE(uint64_t, into, from, adds);
        break;
    case JM_FIELD_NUMBER:
    case JM_FIELD_OPTIONAL:
    case JM_FIELD_EXACT:
        *(double *)into = COMBINE(double, into, from, adds);
        break;
    case JM_FIELD_MOMENTS:
        jm_moments_merge(into, from);
        break;
    case JM_FIELD_TEXT:
    case JM_FIELD_BOOL:
    case JM_FIELD_ID:
    case JM_FIELD_QUANTITY:
        break;
    }
}
