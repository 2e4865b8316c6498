#include "format/wire.h"

/* Changes with the layout. It also reads differently in the other byte order. */
static const uint64_t MAGIC = 0x04455249574D4A00U;

/* The layout of release 0.1, which ends before the groups. */
static const uint64_t MAGIC_WITHOUT_GROUPS = 0x03455249574D4A00U;

void jm_pack_quantity(struct jm_packing *wire, struct jm_quantity *quantity)
{
    JM_PACK(wire, quantity->value);
    JM_PACK(wire, quantity->uncertainty);
    JM_PACK(wire, quantity->flags);
}

static void transfer_figures(struct jm_packing *wire, struct jm_result_region *region,
                             size_t channels, size_t gauges)
{
    JM_PACK(wire, region->threads);
    JM_PACK(wire, region->calls);
    JM_PACK(wire, region->open_calls);
    JM_PACK(wire, region->seconds);
    JM_PACK(wire, region->exclusive_seconds);
    JM_PACK(wire, region->longest_thread_seconds);
    JM_PACK(wire, region->call_seconds);
    jm_pack_bytes(wire, region->gauges, gauges * sizeof *region->gauges);
    for (size_t i = 0; i < channels * JM_ENERGY_KINDS; i++)
        jm_pack_quantity(wire, &region->energy[i / JM_ENERGY_KINDS].of[i % JM_ENERGY_KINDS]);
    if (region->across)
        jm_pack_bytes(wire, region->across,
                      offsetof(struct jm_across_ranks, gauges) +
                          gauges * sizeof *region->across->gauges);
}

static void transfer_group(struct jm_packing *wire, struct jm_result_group *group, size_t channels)
{
    for (size_t c = 0; c < channels; c++)
        jm_pack_quantity(wire, &group->sum.energy[c].of[JM_INCLUSIVE]);
}

static void write_groups(struct jm_packing *wire, const struct jm_result *result)
{
    struct jm_result_outlook outlook = result->outlook;
    uint32_t count = (uint32_t)result->groups.count;
    JM_PACK(wire, outlook);
    JM_PACK(wire, count);
    for (struct jm_result_group *group = result->groups.at; group < JM_END(result->groups);
         group++) {
        JM_PACK(wire, group->count);
        JM_PACK(wire, group->regions);
        transfer_group(wire, group, result->channels.count);
    }
}

static int read_groups(struct jm_packing *wire, struct jm_result *result)
{
    struct jm_result_outlook outlook = {0};
    uint32_t count = 0;
    JM_PACK(wire, outlook);
    JM_PACK(wire, count);
    wire->damaged |= outlook.uncertainty != 0 &&
                     (outlook.region >= result->regions.count || outlook.cause >= JM_CAUSES);
    result->outlook = wire->damaged ? result->outlook : outlook;
    for (; count > 0 && !wire->damaged; count--) {
        struct jm_result_group members = {0}, *group;
        JM_PACK(wire, members.count);
        JM_PACK(wire, members.regions);
        wire->damaged |= members.count == 0 || members.count > JM_MOST_GROUP_MEMBERS;
        for (size_t i = 0; i < members.count && !wire->damaged; i++)
            wire->damaged = members.regions[i] >= result->regions.count;
        if (wire->damaged)
            return 0;
        if (!(group = jm_result_add_group(result, members.regions, members.count)))
            return -ENOMEM;
        transfer_group(wire, group, result->channels.count);
    }
    return 0;
}

struct header {
    uint64_t magic;
    uint64_t ranks, channels, gauges, regions, warnings, is_unfinished;
    double begin, seconds, waited_seconds;
};

void jm_wire_write(const struct jm_result *result, struct jm_text *bytes)
{
    struct jm_packing wire = {.out = bytes};
    struct header header = {MAGIC,
                            result->ranks,
                            result->channels.count,
                            result->gauges.count,
                            result->regions.count,
                            result->warnings.count,
                            result->is_unfinished,
                            result->begin,
                            result->seconds,
                            result->waited_seconds};
    JM_PACK(&wire, header);
    for (size_t i = 0; i < result->channels.count; i++)
        jm_pack_string(&wire, result->channels.at[i].name);
    for (size_t i = 0; i < result->gauges.count; i++) {
        jm_pack_string(&wire, result->gauges.at[i].name);
        jm_pack_string(&wire, result->gauges.at[i].unit);
    }
    for (size_t i = 0; i < result->regions.count; i++) {
        jm_pack_string(&wire, result->regions.at[i].name);
        JM_PACK(&wire, result->regions.at[i].parent);
        transfer_figures(&wire, &result->regions.at[i], result->channels.count,
                         result->gauges.count);
    }
    for (size_t i = 0; i < result->warnings.count; i++)
        jm_pack_string(&wire, result->warnings.at[i]);
    struct jm_history history = result->history;
    jm_history_pack(&wire, &history, result->regions.count, result->channels.count);
    write_groups(&wire, result);
}

static int read_region(struct jm_packing *wire, struct jm_result *result)
{
    const char *name = jm_pack_string(wire, NULL);
    uint32_t parent = JM_TOP_LEVEL;
    JM_PACK(wire, parent);
    wire->damaged |= parent != JM_TOP_LEVEL && parent >= result->regions.count;
    int index = wire->damaged ? 0 : jm_result_region(result, parent, name);
    if (index >= 0 && !wire->damaged)
        transfer_figures(wire, &result->regions.at[index], result->channels.count,
                         result->gauges.count);
    return index;
}

int jm_wire_read(struct jm_result *result, const char **bytes, const char *end)
{
    struct jm_packing wire = {.in = *bytes, .end = end};
    struct header header = {0};
    JM_PACK(&wire, header);
    if (!wire.damaged && header.magic != MAGIC && header.magic != MAGIC_WITHOUT_GROUPS)
        return jm_fail(EPROTO, "they were written by another version of the library");
    result->ranks = (uint32_t)header.ranks;
    result->is_unfinished = header.is_unfinished;
    result->begin = header.begin;
    result->seconds = header.seconds;
    result->waited_seconds = header.waited_seconds;
    int status = 0;
    for (uint64_t i = 0; i < header.channels && status >= 0 && !wire.damaged; i++) {
        struct jm_result_channel channel = {.name = (char *)jm_pack_string(&wire, NULL),
                                            .energy = JM_MISSING};
        wire.damaged |= !*channel.name;
        status = wire.damaged ? 0 : jm_result_add_channel(result, &channel);
    }
    for (uint64_t i = 0; i < header.gauges && status >= 0 && !wire.damaged; i++) {
        const char *name = jm_pack_string(&wire, NULL);
        status = jm_result_gauge(result, name, jm_pack_string(&wire, NULL));
    }
    for (uint64_t i = 0; i < header.regions && status >= 0 && !wire.damaged; i++)
        status = read_region(&wire, result);
    for (uint64_t i = 0; i < header.warnings && status >= 0 && !wire.damaged; i++)
        status = jm_result_warn(result, "%s", jm_pack_string(&wire, NULL));
    if (status >= 0 && !wire.damaged)
        jm_history_pack(&wire, &result->history, result->regions.count, result->channels.count);
    if (status >= 0 && !wire.damaged && header.magic == MAGIC)
        status = read_groups(&wire, result);
    *bytes = wire.in;
    if (wire.damaged)
        return jm_fail(EBADMSG, "they were cut short or damaged");
    return status < 0 ? status : 0;
}
