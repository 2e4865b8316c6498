#include "sampler/node.h"

#include "base/index.h"
#include "base/shared_memory.h"
#include "joulemark.h"

#include <sys/stat.h>

/* Only the channels that are used take memory. */
struct jm_node {
    pthread_mutex_t lock; /* for adding one */
    _Atomic size_t count;
    struct jm_shared_channel channels[JM_MAX_CHANNELS];
};

static void set_up(void *node)
{
    jm_shared_lock_init(&((struct jm_node *)node)->lock);
}

struct jm_node *jm_node_join(uint64_t job, const struct jm_machine *machine)
{
    /* Polls are dated by the monotonic clock, which a container may have moved. */
    struct stat clock = {0};
    stat("/proc/self/ns/time", &clock);
    uint64_t name =
        jm_hash_more(jm_hash_more(job ^ clock.st_ino, JOULEMARK_VERSION), machine->root);
    return jm_shared_memory_join(name, sizeof(struct jm_node), set_up);
}

void jm_node_leave(struct jm_node *node)
{
    jm_shared_memory_leave(node);
}

/* Each rank may call its own card gpu:0, and one with fewer rights may read less of a device. */
static uint64_t identify(const struct jm_channel *channel, uint64_t driver)
{
    char readouts[64];
    jm_format_into(readouts, sizeof readouts, "%d %d %d %zu", (int)channel->kind,
                   channel->model.readout_count, channel->model.readouts[0].counter,
                   channel->input_counts[0]);
    return jm_hash_more(jm_hash_more(jm_hash_more(driver, readouts), channel->device),
                        *channel->uuid ? channel->uuid : channel->name);
}

struct jm_shared_channel *jm_node_channel(struct jm_node *node, const struct jm_channel *channel)
{
    if (!node || channel->source->has_private_counts)
        return NULL;
    uint64_t driver = jm_hash_more(0, channel->source->name), device = identify(channel, driver);
    size_t place = 0;
    jm_shared_lock(&node->lock);
    while (place < node->count && node->channels[place].device != device)
        place++;
    struct jm_shared_channel *shared = place < JM_MAX_CHANNELS ? &node->channels[place] : NULL;
    if (shared && place == node->count) {
        shared->device = device;
        shared->driver = driver;
        jm_duty_init(&shared->duty);
        jm_feed_store_init(&shared->store, channel);
        node->count++;
    }
    pthread_mutex_unlock(&node->lock);
    return shared;
}

unsigned jm_node_count_alike(const struct jm_node *node, const struct jm_shared_channel *channel)
{
    unsigned alike = 0;
    for (size_t i = 0; i < node->count; i++)
        alike += node->channels[i].driver == channel->driver;
    return alike;
}
