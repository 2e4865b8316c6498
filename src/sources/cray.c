/* HPE Cray's pm_counters: the whole node, and those parts of it that nothing else measures. */
#include "sources/source.h"

#include "base/number.h"
#include "base/sysfs.h"

#include <limits.h>
#include <string.h>

enum { MAX_ACCELERATORS = 16 };

/* A file holds "1360621494 J", and on newer systems a time stamp after that. */
static int read_input(struct jm_input *input, uint64_t *count)
{
    char text[64];
    int status = jm_sysfs_text(input->path, NULL, text, sizeof text);
    const char *unit = status == 0 ? jm_scan_u64(text, count) : NULL;
    if (unit && jm_starts_with(unit, " J"))
        return 0;
    return jm_fail(EIO, "cannot read %s: %s", input->path,
                   status == 0 ? "it does not hold joules" : strerror(-status));
}

/* `prefix` is that of the part's files, such as "cpu_". */
static int add_counter(struct jm_channel *channel, const char *directory, const char *prefix,
                       const char *device)
{
    char file[32], text[64];
    uint64_t hertz, cap;
    if (!channel)
        return -ENOMEM;
    if (jm_sysfs_u64(directory, "raw_scan_hz", &hertz) != 0 || hertz == 0)
        hertz = 10;
    jm_format_into(file, sizeof file, "%spower_cap", prefix);
    if (jm_sysfs_text(directory, file, text, sizeof text) == 0 && jm_scan_u64(text, &cap))
        channel->limit_watts = (double)cap;
    jm_format_into(channel->device, sizeof channel->device, "%s", device);
    jm_format_into(file, sizeof file, "%senergy", prefix);
    return jm_channel_add_file(channel, jm_channel_add_counter(channel, 1 / (double)hertz, 1),
                               directory, file, (struct jm_input){.counts_per_unit = 1},
                               "An administrator can make it readable.");
}

static bool has_part(const char *directory, const char *prefix)
{
    char file[32];
    jm_format_into(file, sizeof file, "%senergy", prefix);
    return jm_sysfs_exists(directory, file);
}

/*
 * One counter covers every socket, so it cannot be mixed with another source's. Modules such as the
 * GH200 hold the processors and their memory, so beside those it is only shown.
 */
static int add_all_of(struct jm_machine *machine, enum jm_kind kind, const char *directory,
                      const char *prefix, const char *device)
{
    if (jm_machine_has(machine, kind, true) || !has_part(directory, prefix))
        return 0;
    if (jm_machine_has(machine, JM_KIND_MODULE, true))
        return add_counter(
            jm_machine_add_other(machine, &jm_cray_source, "cray", jm_kind_name(kind)), directory,
            prefix, device);
    jm_machine_drop(machine, kind);
    return add_counter(jm_machine_add(machine, &jm_cray_source, kind, 0), directory, prefix,
                       device);
}

/* Which accelerator is which GPU is not known, so beside a GPU's own sensor they are only shown. */
static int add_accelerators(struct jm_machine *machine, const char *directory)
{
    bool beside =
        jm_machine_has(machine, JM_KIND_GPU, true) || jm_machine_has(machine, JM_KIND_MODULE, true);
    int status = 0, added = 0;
    for (int number = -1; number < MAX_ACCELERATORS && status == 0; number++) {
        char name[16] = "accel", prefix[24];
        if (number >= 0)
            jm_format_into(name, sizeof name, "accel%d", number);
        jm_format_into(prefix, sizeof prefix, "%s_", name);
        if (!has_part(directory, prefix))
            continue;
        if (!beside && added == 0)
            jm_machine_drop(machine, JM_KIND_GPU);
        status = add_counter(beside ? jm_machine_add_other(machine, &jm_cray_source, "cray", name)
                                    : jm_machine_add(machine, &jm_cray_source, JM_KIND_GPU, added),
                             directory, prefix, name);
        added++;
    }
    return status;
}

static int discover(struct jm_machine *machine)
{
    char directory[PATH_MAX];
    jm_format_into(directory, sizeof directory, "%s/sys/cray/pm_counters", machine->root);
    if (!has_part(directory, ""))
        return 0;
    if (add_counter(jm_machine_add(machine, &jm_cray_source, JM_KIND_NODE, 0), directory, "",
                    "whole node") != 0 ||
        add_all_of(machine, JM_KIND_CPU, directory, "cpu_", "all processors") != 0 ||
        add_all_of(machine, JM_KIND_DRAM, directory, "memory_", "all memory") != 0)
        return -ENOMEM;
    return add_accelerators(machine, directory);
}

const struct jm_source jm_cray_source = {
    .name = "cray",
    .kinds = JM_KIND_BIT(JM_KIND_NODE) | JM_KIND_BIT(JM_KIND_CPU) | JM_KIND_BIT(JM_KIND_DRAM) |
             JM_KIND_BIT(JM_KIND_GPU) | JM_KIND_BIT(JM_KIND_OTHER),
    .discover = discover,
    .read = read_input,
};
