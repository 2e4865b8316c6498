/* Intel's discrete GPUs, through the i915 and xe drivers. An integrated one is part of RAPL. */
#include "sources/drm.h"

#include "sources/motion.h"

#include <string.h>

struct counter {
    const char *hwmon;
    char file[24], part[32]; /* the part is "" for the whole card */
};

enum { MAX_COUNTERS = 8 };

static size_t list_counters(const struct jm_drm_card *card, struct counter *counters)
{
    size_t count = 0;
    for (size_t h = 0; h < card->hwmons.count; h++) {
        for (int k = 1; k <= 2 && count < MAX_COUNTERS; k++) {
            char name[32], label[32];
            struct counter *counter = &counters[count];
            *counter = (struct counter){.hwmon = card->hwmons.at[h]};
            jm_format_into(counter->file, sizeof counter->file, "energy%d_input", k);
            if (!jm_sysfs_exists(counter->hwmon, counter->file))
                continue;
            jm_format_into(name, sizeof name, "energy%d_label", k);
            jm_sysfs_text(counter->hwmon, name, label, sizeof label);
            jm_sysfs_text(counter->hwmon, "name", name, sizeof name);
            if (strchr(name, '_'))
                jm_format_into(counter->part, sizeof counter->part, "%s", strchr(name, '_') + 1);
            else if (*label ? strcmp(label, "card") != 0 : k == 2)
                jm_format_into(counter->part, sizeof counter->part, "pkg");
            count++;
        }
    }
    return count;
}

/* 0 if it cannot be read. */
static uint64_t read_counter(const struct counter *counter)
{
    uint64_t count;
    return jm_sysfs_u64(counter->hwmon, counter->file, &count) == 0 ? count : 0;
}

/* Some boards have a counter for the card that their firmware never feeds. */
static bool is_dead(const struct counter *whole, const struct counter *part)
{
    uint64_t before = read_counter(whole);
    return (before == 0 && read_counter(part) > 0) ||
           (jm_counter_keeps_moving(part->hwmon, part->file) &&
            !jm_counter_keeps_moving(whole->hwmon, whole->file) && read_counter(whole) == before);
}

static int drop_dead_whole(struct jm_channel *channel, struct counter *counters, size_t *count)
{
    if (*count != 2 || counters[0].part[0] || strcmp(counters[1].part, "pkg") != 0 ||
        !is_dead(&counters[0], &counters[1]))
        return 0;
    counters[0] = counters[--*count];
    channel->caveat = jm_format("%s is measured without the rest of its card, because the counter "
                                "for the whole card stands still",
                                channel->name);
    return channel->caveat ? 0 : jm_out_of_memory();
}

static int add_file(struct jm_channel *channel, const struct counter *counter)
{
    if (channel->model.readout_count == 0)
        jm_channel_add_counter(channel, 0.001, 0x1p-14);
    return jm_channel_add_file(channel, 0, counter->hwmon, counter->file,
                               (struct jm_input){.counts_per_unit = 1e6},
                               "An administrator can make it readable.");
}

static int add_card(struct jm_machine *machine, const struct jm_drm_card *card)
{
    struct counter counters[MAX_COUNTERS];
    size_t count = list_counters(card, counters);
    if (count == 0)
        return 0;
    struct jm_channel *channel =
        jm_drm_add(machine, &jm_intel_gpu_source, JM_KIND_GPU, card, "Intel");
    if (!channel || channel->reason)
        return channel ? 0 : -ENOMEM;
    if (drop_dead_whole(channel, counters, &count) != 0)
        return -ENOMEM;
    bool has_whole = false;
    for (size_t i = 0; i < count; i++)
        has_whole |= !counters[i].part[0];
    int status = 0, index = channel->index;
    /* Without a counter for the whole card, its parts stand for it. */
    for (size_t i = 0; i < count && status == 0; i++)
        status = !has_whole || !counters[i].part[0] ? add_file(channel, &counters[i]) : 0;
    if (!has_whole)
        jm_format_into(channel->device, sizeof channel->device,
                       "Intel GPU, without the rest of its card");
    for (size_t i = 0; i < count && has_whole && status == 0; i++) {
        char owner[24];
        if (!counters[i].part[0])
            continue;
        jm_format_into(owner, sizeof owner, "gpu%d", index);
        struct jm_channel *part =
            jm_machine_add_other(machine, &jm_intel_gpu_source, owner, counters[i].part);
        if (!part)
            return -ENOMEM;
        jm_format_into(part->inside, sizeof part->inside, "gpu:%d", index);
        status = add_file(part, &counters[i]);
    }
    return status;
}

static int discover(struct jm_machine *machine)
{
    static const char *const drivers[] = {"i915", "xe"};
    int status = 0;
    for (size_t d = 0; d < JM_COUNT_OF(drivers) && status == 0; d++) {
        jm_drm_cards cards = {0};
        status = jm_drm_list(machine, drivers[d], &cards);
        for (size_t i = 0; i < cards.count && status == 0; i++)
            status = add_card(machine, &cards.at[i]);
        jm_drm_free(&cards);
    }
    return status;
}

const struct jm_source jm_intel_gpu_source = {
    .name = "intel-gpu",
    .kinds = JM_KIND_BIT(JM_KIND_GPU) | JM_KIND_BIT(JM_KIND_OTHER),
    .blocks = true,
    .driver_lock = JM_LOCK_PER_DEVICE,
    .discover = discover,
    .read = jm_input_read_file,
    .inspect = jm_drm_inspect,
};
