#include "job/inventory.h"

#include "format/wire.h"

#include <stdlib.h>
#include <string.h>

static void free_device(struct jm_device *device)
{
    free(device->node);
    free(device->label);
    free(device->id);
    jm_result_channel_free(&device->channel);
}

void jm_inventory_free(struct jm_inventory *inventory)
{
    for (size_t i = 0; i < inventory->devices.count; i++)
        free_device(&inventory->devices.at[i]);
    free(inventory->devices.at);
    jm_index_free(&inventory->index);
    *inventory = (struct jm_inventory){0};
}

static uint32_t hash_of(const char *node, const char *id)
{
    return jm_hash_under(jm_hash_string(id), jm_hash_string(node));
}

struct jm_device *jm_inventory_find(const struct jm_inventory *inventory, const char *node,
                                    const char *id)
{
    uint32_t hash = hash_of(node, id), item;
    for (size_t cursor = 0; jm_index_next(&inventory->index, hash, &cursor, &item);) {
        struct jm_device *device = &inventory->devices.at[item];
        if (strcmp(device->id, id) == 0 && strcmp(device->node, node) == 0)
            return device;
    }
    return NULL;
}

static int append(struct jm_inventory *inventory, struct jm_device device)
{
    size_t count = inventory->devices.count;
    device.node = strdup(device.node);
    device.label = strdup(device.label);
    device.id = strdup(device.id);
    if (jm_result_channel_own(&device.channel) == 0 && device.node && device.label && device.id &&
        JM_RESERVE(inventory->devices, count + 1) == 0 &&
        jm_index_add(&inventory->index, hash_of(device.node, device.id), count) == 0) {
        inventory->devices.at[inventory->devices.count++] = device;
        return 0;
    }
    free_device(&device);
    return jm_out_of_memory();
}

/* A rank that started late has seen only a part of what the device drew for the job. */
static bool saw_more(const struct jm_device *device, const struct jm_device *other)
{
    bool missing = jm_is_missing(device->channel.energy);
    return missing != jm_is_missing(other->channel.energy) ? !missing
                                                           : device->seconds > other->seconds;
}

static int combine(struct jm_device *known, const struct jm_device *seen)
{
    bool in_total = known->channel.in_total || seen->channel.in_total;
    bool lacking = (known->channel.lacking || seen->channel.lacking) && !in_total;
    int status = 0;
    known->ranks += seen->ranks;
    /* An estimate is of each process's own CPU time, so it is not shared. */
    if (seen->channel.energy.flags & JM_ESTIMATED) {
        known->channel.energy = jm_quantity_sum(known->channel.energy, seen->channel.energy);
        known->assignment.sharers = 1;
        return 0;
    }
    known->assignment.sharers += seen->assignment.sharers;
    known->assignment.tracers += seen->assignment.tracers;
    known->assignment.traced += seen->assignment.traced;
    if (saw_more(seen, known)) {
        jm_result_channel_free(&known->channel);
        known->channel = seen->channel;
        known->seconds = seen->seconds;
        known->assignment.longest = seen->assignment.longest;
        status = jm_result_channel_own(&known->channel);
    }
    known->channel.in_total = in_total;
    known->channel.lacking = lacking;
    return status;
}

/* The device's strings are borrowed. */
static int add(struct jm_inventory *inventory, const struct jm_device *seen,
               jm_inventory_places *places)
{
    struct jm_device *known = jm_inventory_find(inventory, seen->node, seen->id);
    size_t place = known ? (size_t)(known - inventory->devices.at) : inventory->devices.count;
    int status = known ? combine(known, seen) : append(inventory, *seen);
    return status == 0 ? JM_APPEND(*places, (uint32_t)place) : status;
}

bool jm_rank_shares(const struct jm_result *own, size_t channel)
{
    bool is_charged = own->regions.count == 0;
    for (size_t i = 0; i < own->regions.count && !is_charged; i++)
        is_charged = !(own->regions.at[i].energy[channel].of[JM_INCLUSIVE].flags & JM_NOT_CHARGED);
    /* A span can be too short for any reading. Only a reason shows that the sensor is at fault. */
    return is_charged &&
           !(jm_is_missing(own->channels.at[channel].energy) && own->channels.at[channel].reason);
}

bool jm_rank_traces(const struct jm_result *own, size_t channel)
{
    const struct jm_kernel_rows *rows = &own->kernels.lists[JM_KERNELS];
    for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        if (row->kind != JM_KERNEL_IDLE &&
            strcmp(row->channel, own->channels.at[channel].name) == 0)
            return true;
    }
    return false;
}

double jm_rank_traced_joules(const struct jm_result *own, size_t channel)
{
    const struct jm_kernel_rows *rows = &own->kernels.lists[JM_KERNELS];
    double joules = 0;
    for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        if (row->kind != JM_KERNEL_IDLE && !jm_is_missing(row->energy) &&
            strcmp(row->channel, own->channels.at[channel].name) == 0)
            joules += row->energy.value;
    }
    return joules;
}

int jm_inventory_add_own(struct jm_inventory *inventory, const struct jm_result *own, uint32_t rank,
                         struct jm_node_name node, jm_inventory_places *places)
{
    struct jm_device device = {(char *)node.identity, (char *)node.label, .seconds = own->seconds,
                               .ranks = 1, .assignment.longest = rank};
    bool has_total = false;
    int status = 0;
    if (own->regions.count > inventory->most_regions)
        inventory->most_regions = own->regions.count;
    for (size_t c = 0; c < own->channels.count && status == 0; c++) {
        device.channel = own->channels.at[c];
        device.id = device.channel.uuid && device.channel.kind != JM_KIND_MODULE
                        ? device.channel.uuid
                        : device.channel.name;
        device.assignment.sharers = jm_rank_shares(own, c);
        device.assignment.tracers = jm_rank_traces(own, c);
        device.assignment.traced = jm_rank_traced_joules(own, c);
        has_total |= device.channel.in_total;
        status = add(inventory, &device, places);
    }
    device.id = "";
    device.channel = (struct jm_result_channel){.name = "node",
                                                .kind = JM_KIND_NODE,
                                                .reason = own->reason,
                                                .remedy = own->remedy,
                                                .period = NAN,
                                                .gain_error = NAN,
                                                .in_total = has_total,
                                                .energy = JM_MISSING};
    return status == 0 ? add(inventory, &device, places) : status;
}

static void pack_device(struct jm_packing *packing, struct jm_device *device)
{
    device->node = (char *)jm_pack_string(packing, device->node);
    device->label = (char *)jm_pack_string(packing, device->label);
    device->id = (char *)jm_pack_string(packing, device->id);
    jm_pack_channel(packing, &device->channel);
    JM_PACK(packing, device->seconds);
    JM_PACK(packing, device->ranks);
    JM_PACK(packing, device->assignment);
}

void jm_inventory_write(const struct jm_inventory *inventory, struct jm_text *bytes)
{
    struct jm_packing packing = {.out = bytes};
    uint64_t most_regions = inventory->most_regions;
    jm_pack_string(&packing, JOULEMARK_VERSION);
    JM_PACK(&packing, most_regions);
    for (size_t i = 0; i < inventory->devices.count; i++) {
        struct jm_device copy = inventory->devices.at[i];
        pack_device(&packing, &copy);
    }
}

static int damaged(void)
{
    return jm_fail(EBADMSG, "a message between the ranks was damaged");
}

int jm_inventory_absorb(struct jm_inventory *inventory, const struct jm_text *bytes,
                        jm_inventory_places *places)
{
    struct jm_packing packing = jm_unpacking(bytes);
    uint64_t most_regions = 0;
    int status = 0;
    if (strcmp(jm_pack_string(&packing, NULL), JOULEMARK_VERSION) != 0)
        return jm_fail(
            EPROTO,
            "the ranks use different versions of joulemark. Install the same one on every node");
    JM_PACK(&packing, most_regions);
    inventory->most_regions =
        most_regions > inventory->most_regions ? most_regions : inventory->most_regions;
    while (packing.in < packing.end && status == 0) {
        struct jm_device device = {0};
        pack_device(&packing, &device);
        status = packing.damaged ? damaged() : add(inventory, &device, places);
    }
    return status;
}

void jm_inventory_answer(const struct jm_inventory *inventory, const jm_inventory_places *places,
                         struct jm_text *bytes)
{
    jm_text_write(bytes, &inventory->columns, sizeof inventory->columns);
    jm_text_write(bytes, &inventory->seconds, sizeof inventory->seconds);
    for (size_t i = 0; i < places->count; i++)
        jm_text_write(bytes, &inventory->devices.at[places->at[i]].assignment,
                      sizeof(struct jm_assignment));
}

int jm_inventory_take_answer(struct jm_inventory *inventory, const struct jm_text *bytes)
{
    struct jm_packing packing = jm_unpacking(bytes);
    JM_PACK(&packing, inventory->columns);
    JM_PACK(&packing, inventory->seconds);
    for (size_t i = 0; i < inventory->devices.count; i++)
        JM_PACK(&packing, inventory->devices.at[i].assignment);
    return packing.damaged ? damaged() : 0;
}
