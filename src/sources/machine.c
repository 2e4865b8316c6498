#include "sources/machine.h"

#include "base/sysfs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where two find the same channel, the earlier one that can read it has it. */
static const struct jm_source *const sources[] = {
    &jm_powercap_source,
    &jm_nvml_source,
};

struct jm_machine_options jm_machine_options_from_environment(void)
{
    return (struct jm_machine_options){
        .sysroot = secure_getenv("JOULEMARK_SYSROOT"),
        .channels = getenv("JOULEMARK_CHANNELS"),
        .visible_devices = getenv("CUDA_VISIBLE_DEVICES"),
        .device_order = getenv("CUDA_DEVICE_ORDER"),
    };
}

static void close_channel(struct jm_channel *channel)
{
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++) {
        for (size_t i = 0; i < channel->input_counts[stream]; i++) {
            if (channel->inputs[stream][i].fd >= 0)
                close(channel->inputs[stream][i].fd);
            free(channel->inputs[stream][i].path);
        }
    }
    free(channel->reason);
    free(channel->remedy);
    free(channel->caveat);
}

static size_t rank(const struct jm_channel *channel)
{
    size_t place = 0;
    while (sources[place] != channel->source)
        place++;
    return place + (channel->reason ? JM_COUNT_OF(sources) : 0);
}

static int by_kind_index_and_rank(const void *left, const void *right)
{
    const struct jm_channel *a = left, *b = right;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (int)rank(a) - (int)rank(b);
}

static void keep_one_route_each(struct jm_machine *machine)
{
    struct jm_channel *channels = machine->channels.at;
    size_t kept = 0;
    if (machine->channels.count > 1)
        qsort(channels, machine->channels.count, sizeof *channels, by_kind_index_and_rank);
    for (size_t i = 0; i < machine->channels.count; i++) {
        bool repeated = kept > 0 && channels[kept - 1].kind == channels[i].kind &&
                        channels[kept - 1].index == channels[i].index;
        if (repeated || kept == JM_MAX_CHANNELS)
            close_channel(&channels[i]);
        else
            channels[kept++] = channels[i];
    }
    machine->channels.count = kept;
}

static int set_root(struct jm_machine *machine, const char *sysroot)
{
    struct stat status;
    if (sysroot && *sysroot && (stat(sysroot, &status) != 0 || !S_ISDIR(status.st_mode)))
        return jm_fail(ENOTDIR, "JOULEMARK_SYSROOT is %s, which is not a directory", sysroot);
    /* Absolute, because files are opened again after the program may have changed directory. */
    machine->root = sysroot && *sysroot ? realpath(sysroot, NULL) : strdup("");
    if (!machine->root)
        return jm_fail_errno("cannot use JOULEMARK_SYSROOT");
    if (strcmp(machine->root, "/") == 0)
        machine->root[0] = '\0';
    return 0;
}

int jm_machine_open(struct jm_machine *machine, const struct jm_machine_options *options)
{
    *machine = (struct jm_machine){.options = *options};
    if (!options->channels || !*options->channels)
        machine->options.channels = "all";
    int kinds = jm_selection_kinds(machine->options.channels);
    int status = kinds < 0 ? kinds : set_root(machine, options->sysroot);
    machine->switched_off = kinds == 0;
    for (size_t i = 0; i < JM_COUNT_OF(sources) && status == 0; i++) {
        if (sources[i]->kinds & (unsigned)kinds)
            status = sources[i]->discover(machine);
    }
    keep_one_route_each(machine);
    if (status == 0)
        jm_machine_select(machine, machine->options.channels);
    machine->options = (struct jm_machine_options){0};
    return status;
}

void jm_machine_close(struct jm_machine *machine)
{
    for (size_t i = 0; i < machine->channels.count; i++)
        close_channel(&machine->channels.at[i]);
    for (size_t i = 0; i < JM_COUNT_OF(sources); i++) {
        if (sources[i]->close)
            sources[i]->close(machine);
    }
    for (size_t i = 0; i < machine->absences.count; i++)
        free(machine->absences.at[i].reason);
    free(machine->channels.at);
    free(machine->absences.at);
    free(machine->root);
    *machine = (struct jm_machine){0};
}

jm_channel_set jm_machine_readable(const struct jm_machine *machine)
{
    jm_channel_set set = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].selected && !machine->channels.at[i].reason)
            set |= JM_CHANNEL_BIT(i);
    }
    return set;
}

void jm_machine_explain_absence(const struct jm_machine *machine, struct jm_text *reason,
                                struct jm_text *remedy)
{
    if (machine->switched_off) {
        jm_text_add(reason, "energy is switched off (the channels are \"none\")");
        return;
    }
    jm_text_add(reason, machine->channels.count > 0 ? "none of the chosen channels makes a total"
                                                    : "no energy sensor was found");
    for (size_t i = 0; i < machine->absences.count; i++)
        jm_text_printf(reason, "%s%s", i == 0 ? ": " : "; ", machine->absences.at[i].reason);
    jm_text_add(remedy, "`joulemark sensors` shows what was tried, and what may help.");
}
