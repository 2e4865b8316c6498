/* From a job's devices to its channels. */
#include "job/inventory.h"

#include <stdlib.h>
#include <string.h>

/* Beyond these, a figure for each device and region would grow with the job. */
enum { MOST_DEVICES = 128, MOST_FIGURES = 1 << 18 };

static bool is_node(const struct jm_device *device)
{
    return !*device->id;
}

/* Ranks with different permissions may have chosen a whole and its parts. */
static bool is_covered(const struct jm_inventory *inventory, const struct jm_device *device)
{
    enum { DEEPEST = 4 }; /* beyond core, cpu, module and node, a damaged file has made a loop */
    for (int depth = 0; device && device->channel.inside && depth < DEEPEST; depth++) {
        device = jm_inventory_find(inventory, device->node, device->channel.inside);
        if (device && device->channel.in_total && !jm_is_missing(device->channel.energy))
            return true;
    }
    return false;
}

/* Afterwards a node is in the total only if it stands for sensors that it lacks. */
static void choose_total(struct jm_inventory *inventory)
{
    struct jm_device *end = JM_END(inventory->devices);
    bool measures = false, has_total = false;
    for (const struct jm_device *device = inventory->devices.at; device < end; device++) {
        has_total |= device->channel.in_total;
        measures |= device->channel.in_total && !is_node(device) &&
                    !jm_is_missing(device->channel.energy) &&
                    !(device->channel.energy.flags & JM_ESTIMATED);
    }
    for (struct jm_device *device = inventory->devices.at; device < end; device++) {
        struct jm_result_channel *channel = &device->channel;
        bool would_mix = measures && channel->energy.flags & JM_ESTIMATED;
        /* A sensor sees every rank on its node, but an estimate only those that asked for it. */
        const struct jm_device *node = jm_inventory_find(inventory, device->node, "");
        bool lacks_ranks =
            channel->energy.flags & JM_ESTIMATED && node && device->ranks < node->ranks;
        channel->lacking |= (would_mix || lacks_ranks) && channel->in_total;
        channel->in_total = is_node(device)
                                ? has_total && !channel->in_total
                                : channel->in_total && !would_mix && !is_covered(inventory, device);
    }
}

static int add_channel(struct jm_result *job, const struct jm_device *device, const char *node,
                       const char *name)
{
    struct jm_result_channel channel = device->channel;
    channel.name = (char *)name;
    channel.cuda = NULL; /* each rank has its own numbers */
    channel.inside = channel.inside ? jm_format("%s/%s", node, channel.inside) : NULL;
    int status = device->channel.inside && !channel.inside ? jm_out_of_memory()
                                                           : jm_result_add_channel(job, &channel);
    free(channel.inside);
    return status;
}

static void add_to_channel(struct jm_result_channel *sum, const struct jm_result_channel *added)
{
    bool differ = jm_is_missing(sum->energy) != jm_is_missing(added->energy);
    sum->energy = jm_quantity_sum(sum->energy, added->energy);
    sum->energy.flags |= differ ? JM_PARTIAL : 0;
    sum->lacking |= added->lacking;
}

/* Two containers on a node can each have a gpu:0, and two nodes can have one name. */
static int give_column(struct jm_result *job, struct jm_device *device, bool by_node)
{
    const char *node = by_node ? device->label : "*";
    char name[256];
    int column = 0;
    for (int twin = 1; column >= 0; twin++) {
        jm_format_into(name, sizeof name, twin > 1 ? "%.128s/%s#%d" : "%.128s/%s", node,
                       device->channel.name, twin);
        column = jm_result_find_channel(job, name);
        if (column >= 0 && !by_node &&
            job->channels.at[column].in_total == device->channel.in_total)
            break;
    }
    device->assignment.column = column >= 0 ? (uint32_t)column : (uint32_t)job->channels.count;
    if (column < 0)
        return add_channel(job, device, node, name);
    add_to_channel(&job->channels.at[column], &device->channel);
    return 0;
}

static int add_nodes(struct jm_inventory *inventory, struct jm_result *job)
{
    struct jm_device *end = JM_END(inventory->devices);
    int status = 0;
    for (struct jm_device *device = inventory->devices.at; device < end && status == 0; device++) {
        device->node_place = (uint32_t)job->nodes.count;
        inventory->seconds = fmax(inventory->seconds, device->seconds);
        if (is_node(device) &&
            (status = JM_APPEND(job->nodes,
                                (struct jm_result_node){NULL, device->ranks, JM_MISSING})) == 0)
            status = jm_result_set(&job->nodes.at[device->node_place].name, device->label);
    }
    for (struct jm_device *device = inventory->devices.at; device < end && status == 0; device++) {
        const struct jm_device *node = jm_inventory_find(inventory, device->node, "");
        struct jm_quantity part = device->channel.energy;
        if (!node || node == device)
            continue;
        part.flags |= jm_is_missing(part) ? JM_PARTIAL : 0;
        device->node_place = node->node_place;
        struct jm_quantity *sum = &job->nodes.at[node->node_place].energy;
        *sum = device->channel.in_total ? jm_quantity_sum(*sum, part) : *sum;
    }
    return status;
}

int jm_inventory_settle(struct jm_inventory *inventory, struct jm_result *job)
{
    choose_total(inventory);
    int status = add_nodes(inventory, job);
    size_t devices = inventory->devices.count - job->nodes.count;
    bool by_node = devices <= MOST_DEVICES && devices * inventory->most_regions <= MOST_FIGURES &&
                   job->nodes.count <= MOST_DEVICES;
    for (size_t i = 0; i < inventory->devices.count && status == 0; i++) {
        struct jm_device *device = &inventory->devices.at[i];
        device->assignment.column = JM_NO_COLUMN;
        if (!is_node(device) || device->channel.in_total)
            status = give_column(job, device, by_node);
    }
    inventory->columns = (uint32_t)job->channels.count;
    return status;
}
