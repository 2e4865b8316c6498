/* AMD GPUs: the energy counter in gpu_metrics, and hwmon's power. */
#include "sources/rocm.h"

#include "base/read_log.h"
#include "sources/gpu_metrics.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The driver gives at most a page. */
enum { METRICS_BYTES = 4096 };

/* The selectors of inputs. */
enum { HWMON_FILE, METRICS_TABLE };

static int read_metrics(const char *path, struct jm_gpu_metrics *metrics)
{
    unsigned char bytes[METRICS_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : pread(fd, bytes, sizeof bytes, 0);
    jm_sysfs_note_trouble(length < 0 ? errno : 0);
    int status = length < 0 ? jm_fail_errno("cannot read %s", path) : 0;
    if (fd >= 0)
        close(fd);
    if (status != 0)
        return -EIO;
    jm_read_log_bytes(path, 0, bytes, (size_t)length);
    *metrics = jm_gpu_metrics_parse(bytes, (size_t)length);
    return 0;
}

static int read_input(struct jm_input *input, uint64_t *count)
{
    if (input->selector == HWMON_FILE)
        return jm_input_read_file(input, count);
    struct jm_gpu_metrics metrics;
    if (read_metrics(input->path, &metrics) != 0)
        return -EIO;
    *count = metrics.energy;
    return metrics.has_energy ? 0 : jm_fail(EIO, "%s holds no energy", input->path);
}

static int add_counter(struct jm_channel *channel, const struct jm_drm_card *card,
                       const struct jm_gpu_metrics *metrics)
{
    if (!metrics->has_energy || metrics->energy == 0)
        return 0;
    struct jm_input input = {.path = jm_format("%s/gpu_metrics", card->device),
                             .selector = METRICS_TABLE,
                             .counts_per_unit = 0x1p16,
                             .range = metrics->range};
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
static bool is_apu(const struct jm_drm_card *card, const struct jm_gpu_metrics *metrics)
{
    static const char mi300a[] = "0x74a0";
    char label[16];
    jm_sysfs_text(card->hwmons.at[0], "in1_label", label, sizeof label);
    return metrics->of_apu || strcmp(label, "vddnb") == 0 || has_id(card, mi300a);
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
    return jm_channel_refuse(
        channel, "The total includes it.",
        "it is the second die of a card, and the first die reports the energy of both");
}

static int note_partitions(struct jm_channel *channel)
{
    channel->flags |= JM_SHARED;
    channel->caveat =
        jm_format("%s is split into partitions and has one sensor for them all, so its "
                  "energy includes those that this program is not given",
                  channel->name);
    return channel->caveat ? 0 : jm_out_of_memory();
}

static int add_card(struct jm_machine *machine, const struct jm_drm_card *card, size_t place,
                    struct jm_rocm_card rocm)
{
    char state[16], *path = jm_format("%s/gpu_metrics", card->device);
    struct jm_gpu_metrics metrics = {0};
    if (!path)
        return jm_out_of_memory();
    jm_sysfs_text(card->device, "power/runtime_status", state, sizeof state);
    if (strcmp(state, "suspended") != 0)
        read_metrics(path, &metrics);
    free(path);
    bool apu = is_apu(card, &metrics);
    struct jm_channel *channel =
        jm_drm_add(machine, &jm_amdgpu_source, apu ? JM_KIND_MODULE : JM_KIND_GPU, card, "AMD");
    if (!channel)
        return -ENOMEM;
    channel->hidden = rocm.access == JM_ROCM_HIDDEN && !apu;
    channel->cuda_numbers = rocm.numbers;
    if (channel->reason)
        return 0;
    if (apu) {
        jm_format_into(channel->device, sizeof channel->device, "AMD APU, processor included");
        jm_machine_enclose(machine, JM_KIND_CPU, channel->index, channel->name);
    }
    if ((rocm.access == JM_ROCM_SOME_PARTITIONS && note_partitions(channel) != 0) ||
        add_counter(channel, card, &metrics) != 0 || add_power(channel, card->hwmons.at[0]) != 0)
        return -ENOMEM;
    return channel->model.readout_count > 0 ? 0 : refuse_silent(machine, channel, card, place > 0);
}

static int discover(struct jm_machine *machine)
{
    jm_drm_cards cards = {0};
    struct jm_rocm_card *rocm = NULL;
    bool has_nvidia = jm_machine_has(machine, JM_KIND_GPU, false);
    int status = jm_drm_list(machine, "amdgpu", &cards);
    if (status == 0 && cards.count > 0) {
        rocm = calloc(cards.count, sizeof *rocm);
        status = rocm ? jm_rocm_find_access(machine, &cards, rocm) : jm_out_of_memory();
    }
    for (size_t i = 0; rocm && i < cards.count && status == 0; i++) {
        rocm[i].numbers = has_nvidia ? 0 : rocm[i].numbers;
        status = add_card(machine, &cards.at[i], i, rocm[i]);
    }
    free(rocm);
    jm_drm_free(&cards);
    return status;
}

const struct jm_source jm_amdgpu_source = {
    .name = "amdgpu",
    .kinds = JM_KIND_BIT(JM_KIND_GPU) | JM_KIND_BIT(JM_KIND_MODULE),
    .blocks = true,
    .driver_lock = JM_LOCK_PER_DEVICE,
    .discover = discover,
    .read = read_input,
    .inspect = jm_drm_inspect,
};
