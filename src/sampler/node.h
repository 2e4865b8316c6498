/*
 * The feeds that the ranks of one job share on a node, so that each device is polled once for all.
 * Ranks may see different devices, so each device has its own feed and its own duty.
 */
#ifndef JM_SAMPLER_NODE_H
#define JM_SAMPLER_NODE_H

#include "sampler/duty.h"
#include "sampler/feed.h"

struct jm_node;

struct jm_shared_channel {
    uint64_t device, driver;
    struct jm_duty duty;
    struct jm_feed_store store;
};

/* NULL if no memory can be shared. Then each rank polls for itself. */
struct jm_node *jm_node_join(uint64_t job, const struct jm_machine *machine);
void jm_node_leave(struct jm_node *node);

/* Finds the channel, or adds it. NULL if it cannot be shared, or if the node is NULL. */
struct jm_shared_channel *jm_node_channel(struct jm_node *node, const struct jm_channel *channel);

/* How many of the node's channels are read through the same back end. */
unsigned jm_node_count_alike(const struct jm_node *node, const struct jm_shared_channel *channel);

#endif
