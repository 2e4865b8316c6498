/* AMD GPUs: the energy counter in gpu_metrics, and hwmon's power. */
#include "sources/drm.h"

#include "base/number.h"
#include "base/read_log.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { METRICS_BYTES = 104, MAX_CARDS = 64 };

/* Where the counter lies in each revision of format 1. Other formats are those of APUs. */
static const uint8_t energy_offsets[] = {
    [1] = 24, [2] = 24, [3] = 24, [4] = 24, [5] = 88, [6] = 16};

struct metrics {
    unsigned char bytes[METRICS_BYTES];
    size_t length;
};

static size_t energy_offset(const struct metrics *metrics)
{
    size_t revision = metrics->bytes[3];
    size_t offset =
        metrics->length >= 4 && metrics->bytes[2] == 1 && revision < sizeof energy_offsets
            ? energy_offsets[revision]
            : 0;
    return offset + sizeof(uint64_t) <= metrics->length ? offset : 0;
}

static int read_metrics(const char *path, struct metrics *metrics)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : pread(fd, metrics->bytes, sizeof metrics->bytes, 0);
    jm_sysfs_note_trouble(length < 0 ? errno : 0);
    int status = length < 0 ? jm_fail_errno("cannot read %s", path) : 0;
    if (fd >= 0)
        close(fd);
    metrics->length = length < 0 ? 0 : (size_t)length;
    if (status == 0)
        jm_read_log_bytes(path, 0, metrics->bytes, metrics->length);
    return status == 0 ? 0 : -EIO;
}

static int read_input(struct jm_input *input, uint64_t *count)
{
    if (input->selector == 0)
        return jm_input_read_file(input, count);
    struct metrics metrics = {0};
    if (read_metrics(input->path, &metrics) != 0)
        return -EIO;
    memcpy(count, &metrics.bytes[input->selector], sizeof *count);
    return energy_offset(&metrics) == input->selector && *count != UINT64_MAX
               ? 0
               : jm_fail(EIO, "%s holds no energy", input->path);
}

static int add_counter(struct jm_channel *channel, const char *path, const struct metrics *metrics)
{
    uint64_t count = 0;
    size_t offset = energy_offset(metrics);
    memcpy(&count, &metrics->bytes[offset], sizeof count);
    if (offset == 0 || count == 0 || count == UINT64_MAX)
        return 0;
    struct jm_input input = {.path = strdup(path), .selector = offset, .counts_per_unit = 0x1p16};
    return input.path ? jm_channel_add_input(channel,
                                             jm_channel_add_counter(channel, 0.001, 0x1p-16), input)
                      : jm_out_of_memory();
}

static int add_power(struct jm_channel *channel, const char *hwmon)
{
    static const char *const files[] = {"power1_input", "power1_average"};
    for (size_t i = 0; i < JM_COUNT_OF(files); i++) {
        uint64_t microwatts;
        if (jm_sysfs_u64(hwmon, files[i], &microwatts) == 0 && microwatts > 0)
            return jm_channel_add_file(channel, jm_channel_add_power(channel, 0.002, 1), hwmon,
                                       files[i], (struct jm_input){.counts_per_unit = 1e6}, "");
    }
    return 0;
}

static bool has_id(const struct jm_drm_card *card, const char *ids)
{
    char id[16];
    return jm_sysfs_text(card->device, "device", id, sizeof id) == 0 && strlen(id) == 6 &&
           strstr(ids, id);
}

/* An APU's power includes its processor's. Only they have a northbridge voltage. */
static bool is_apu(const struct jm_drm_card *card, const struct metrics *metrics)
{
    static const char mi300a[] = "0x74a0";
    char label[16];
    jm_sysfs_text(card->hwmons.at[0], "in1_label", label, sizeof label);
    return (metrics->length >= 4 && metrics->bytes[2] > 1) || strcmp(label, "vddnb") == 0 ||
           has_id(card, mi300a);
}

/* On an MI250 the first die reports both, and the second nothing. */
static int refuse_silent(struct jm_machine *machine, struct jm_channel *channel,
                         const struct jm_drm_card *card, bool follows_another)
{
    static const char mi250[] = "0x7408 0x740c";
    struct jm_channel *sibling = jm_machine_find(machine, JM_KIND_GPU, channel->index - 1);
    if (!follows_another || !sibling || sibling->reason || !has_id(card, mi250))
        return jm_channel_refuse(channel, "A newer kernel may help.",
                                 "the card reports neither energy nor power in %s", card->device);
    sibling->hidden &= channel->hidden;
    jm_format_into(sibling->device + strlen(sibling->device),
                   sizeof sibling->device - strlen(sibling->device), ", both dies");
    jm_format_into(channel->inside, sizeof channel->inside, "%s", sibling->name);
    return jm_channel_refuse(channel, "The total includes it.",
                             "it is the second die of a card whose first reports both");
}

static int add_card(struct jm_machine *machine, const struct jm_drm_card *card, size_t place,
                    bool visible)
{
    char path[PATH_MAX], state[16];
    struct metrics metrics = {0};
    jm_format_into(path, sizeof path, "%s/gpu_metrics", card->device);
    jm_sysfs_text(card->device, "power/runtime_status", state, sizeof state);
    if (strcmp(state, "suspended") != 0)
        read_metrics(path, &metrics);
    bool apu = is_apu(card, &metrics);
    struct jm_channel *channel =
        jm_drm_add(machine, &jm_amdgpu_source, apu ? JM_KIND_MODULE : JM_KIND_GPU, card, "AMD");
    if (!channel)
        return -ENOMEM;
    channel->hidden = !visible && !apu;
    if (channel->reason)
        return 0;
    if (apu) {
        jm_format_into(channel->device, sizeof channel->device, "AMD APU, processor included");
        jm_machine_enclose(machine, JM_KIND_CPU, channel->index, channel->name);
    }
    if (add_counter(channel, path, &metrics) != 0 || add_power(channel, card->hwmons.at[0]) != 0)
        return -ENOMEM;
    return channel->model.readout_count > 0 ? 0 : refuse_silent(machine, channel, card, place > 0);
}

/* Narrows `order` to a list of places in it. A list of anything but numbers leaves it alone. */
static void narrow(size_t *order, size_t *count, const char *list)
{
    size_t chosen[MAX_CARDS], kept = 0;
    if (!list || list[strspn(list, "0123456789, -")])
        return;
    for (uint64_t place;
         kept < MAX_CARDS && (list = jm_scan_u64(jm_skip_space(list), &place)) && place < *count;
         list += *list == ',')
        chosen[kept++] = order[place];
    memcpy(order, chosen, kept * sizeof *order);
    *count = kept;
}

static int discover(struct jm_machine *machine)
{
    jm_drm_cards cards = {0};
    size_t order[MAX_CARDS], count = 0;
    int status = jm_drm_list(machine, "amdgpu", &cards);
    for (; count < cards.count && count < MAX_CARDS; count++)
        order[count] = count;
    narrow(order, &count, machine->options.rocm_devices);
    narrow(order, &count, machine->options.hip_devices);
    for (size_t i = 0; i < cards.count && status == 0; i++) {
        bool visible = false;
        for (size_t k = 0; k < count; k++)
            visible |= order[k] == i;
        status = add_card(machine, &cards.at[i], i, visible);
    }
    jm_drm_free(&cards);
    return status;
}

const struct jm_source jm_amdgpu_source = {
    .name = "amdgpu",
    .kinds = JM_KIND_BIT(JM_KIND_GPU) | JM_KIND_BIT(JM_KIND_MODULE),
    .blocks = true,
    .discover = discover,
    .read = read_input,
    .inspect = jm_drm_inspect,
};
