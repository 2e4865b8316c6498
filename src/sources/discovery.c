#include "sources/discovery.h"

#include "base/launcher.h"
#include "base/read_log.h"
#include "base/sysfs.h"
#include "sensor/judge.h"
#include "sources/selection.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A meter that averages over longer than this would show most runs only after their report. */
static const double SLOWEST_TOTAL = 10;

#define ADDRESS(name) &(name),
static const struct jm_source *const sources[] = {JM_SOURCES(ADDRESS)};

struct jm_machine_options jm_machine_options_from_environment(void)
{
    struct jm_launcher_job job = jm_launcher_job();
    unsigned neighbours = jm_launcher_neighbours();
    bool has_company = neighbours > 1 || (neighbours == 0 && job.ranks > 1);
    return (struct jm_machine_options){
        .sysroot = secure_getenv("JOULEMARK_SYSROOT"),
        .channels = getenv("JOULEMARK_CHANNELS"),
        .visible_devices = getenv("CUDA_VISIBLE_DEVICES"),
        .device_order = getenv("CUDA_DEVICE_ORDER"),
        .rocm_devices = getenv("ROCR_VISIBLE_DEVICES"),
        .hip_devices = getenv("HIP_VISIBLE_DEVICES"),
        .watts_per_core = getenv("JOULEMARK_WATTS_PER_CORE"),
        .estimate = getenv("JOULEMARK_ESTIMATE"),
        .neighbours = neighbours,
        .job = has_company ? job.id | 1 : 0,
    };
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
        if (kept > 0 && channels[kept - 1].kind == channels[i].kind &&
            channels[kept - 1].index == channels[i].index)
            jm_channel_close(&channels[i]);
        else
            channels[kept++] = channels[i];
    }
    machine->channels.count = kept;
}

enum need { NOT_NEEDED, WANTED, MAY_BE_IN_TOTAL };

static enum need need_for(const struct jm_machine *machine, const struct jm_channel *channel)
{
    bool is_named = jm_selection_names(machine->options.channels, channel);
    if (!is_named && (channel->hidden || !(machine->kinds & JM_KIND_BIT(channel->kind))))
        return NOT_NEEDED;
    return is_named || jm_kind_is_component(channel->kind) || jm_kind_is_whole(channel->kind)
               ? MAY_BE_IN_TOTAL
               : WANTED;
}

/* Drops the last of the least needed channels. One that the total would need stays to say so. */
static int drop_excess_channels(struct jm_machine *machine)
{
    struct jm_channel *channels = machine->channels.at;
    size_t lacking = 0;
    for (enum need need = NOT_NEEDED; need <= MAY_BE_IN_TOTAL; need++) {
        for (size_t i = machine->channels.count;
             i-- > 0 && machine->channels.count > JM_MAX_CHANNELS;) {
            if (need_for(machine, &channels[i]) != need)
                continue;
            lacking += need == MAY_BE_IN_TOTAL;
            machine->dropped_channels += need != NOT_NEEDED;
            jm_channel_close(&channels[i]);
            memmove(&channels[i], &channels[i + 1],
                    (--machine->channels.count - i) * sizeof *channels);
        }
    }
    if (lacking == 0)
        return 0;
    struct jm_channel *last = &channels[JM_MAX_CHANNELS - 1];
    free(last->reason);
    free(last->remedy);
    last->reason = last->remedy = NULL;
    last->beside_total = true;
    machine->dropped_channels = 0;
    return jm_channel_refuse(last, "Choose fewer with JOULEMARK_CHANNELS.",
                             "it and %zu more are left out, since there can be at most %d channels",
                             lacking, JM_MAX_CHANNELS);
}

/* A whole that fails here is never the total, so all runs on the machine add up the same things. */
static int check_whole(struct jm_channel *channel)
{
    const struct jm_filter *filter = &channel->model.readouts[0];
    struct jm_judgement judgement = {0};
    char cause[256] = "";
    uint64_t count;
    if (filter->period > SLOWEST_TOTAL)
        jm_format_into(cause, sizeof cause, "it averages over %s",
                       jm_period_text(filter->period).text);
    else if (!filter->counter && channel->input_counts[0] == 1 &&
             channel->source->read(&channel->inputs[0][0], &count) == 0 &&
             !jm_judge_power(&judgement, channel->range,
                             (double)count / channel->inputs[0][0].counts_per_unit))
        jm_judgement_describe(&judgement, channel->range, false, cause, sizeof cause);
    channel->distrusted = cause[0];
    if (!channel->distrusted || channel->caveat)
        return 0;
    channel->caveat = jm_format("%s is not trusted for the total, since %s", channel->name, cause);
    return channel->caveat ? 0 : jm_out_of_memory();
}

static int set_ranges(struct jm_machine *machine)
{
    int status = 0;
    for (size_t i = 0; i < machine->channels.count && status == 0; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        channel->range = jm_range_of(channel->kind, channel->limit_watts, channel->device);
        if (jm_kind_is_whole(channel->kind) && !channel->reason && !channel->hidden)
            status = check_whole(channel);
    }
    return status;
}

static void note_hiding(struct jm_machine *machine)
{
    const struct jm_machine_options *options = &machine->options;
    const char *const variables[][2] = {{"CUDA_VISIBLE_DEVICES", options->visible_devices},
                                        {"ROCR_VISIBLE_DEVICES", options->rocm_devices},
                                        {"HIP_VISIBLE_DEVICES", options->hip_devices}};
    for (size_t i = 0; i < JM_COUNT_OF(variables); i++) {
        size_t length = strlen(machine->hiding);
        if (variables[i][1])
            jm_format_into(machine->hiding + length, sizeof machine->hiding - length,
                           "%s%s=\"%.24s\"", length > 0 ? " or " : "", variables[i][0],
                           variables[i][1]);
    }
}

static bool has_channel(const struct jm_machine *machine, const char *name)
{
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (strcmp(machine->channels.at[i].name, name) == 0)
            return true;
    }
    return false;
}

/* What no back end has placed lies inside the widest sensor that is known to cover it. */
static void nest(struct jm_machine *machine)
{
    const char *whole = jm_machine_find(machine, JM_KIND_NODE, 0)      ? "node"
                        : jm_machine_find(machine, JM_KIND_BATTERY, 0) ? "battery"
                                                                       : "";
    for (size_t i = 0; i < machine->channels.count; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        if (has_channel(machine, channel->inside))
            continue;
        bool on_platform =
            channel->kind == JM_KIND_CPU && jm_machine_find(machine, JM_KIND_PLATFORM, 0);
        bool is_part = jm_kind_is_component(channel->kind) || channel->kind == JM_KIND_MODULE ||
                       channel->kind == JM_KIND_PLATFORM;
        jm_format_into(channel->inside, sizeof channel->inside, "%s",
                       on_platform ? "platform"
                       : is_part   ? whole
                                   : "");
    }
}

/* Ranks that each see one of several GPUs are taken to be spread evenly over them. */
static void count_readers(struct jm_machine *machine)
{
    double gpus = 0, seen = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        gpus += machine->channels.at[i].kind == JM_KIND_GPU;
        seen += machine->channels.at[i].kind == JM_KIND_GPU && machine->channels.at[i].selected;
    }
    for (size_t i = 0; i < machine->channels.count; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        channel->readers =
            machine->options.neighbours * (channel->kind == JM_KIND_GPU ? seen / gpus : 1);
    }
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

/*
 * A transient error, such as running out of descriptors, may hide a channel, which the total would
 * then lack in silence. So it fails the discovery.
 */
static int discover(struct jm_machine *machine, const struct jm_source *source)
{
    jm_sysfs_take_trouble();
    int status = source->discover(machine), error = jm_sysfs_take_trouble();
    /* Drivers behind hwmon also answer EIO for a sensor that they do not have. */
    if (status != 0 || error == 0 ||
        (error == EIO && source != &jm_powercap_source && source != &jm_perf_source))
        return status;
    return jm_fail(error, "cannot look for %s sensors: %s", source->name, strerror(error));
}

int jm_machine_open(struct jm_machine *machine, const struct jm_machine_options *options)
{
    *machine = (struct jm_machine){.options = *options, .may_start_cuda = options->may_start_cuda};
    if (!options->channels || !*options->channels)
        machine->options.channels = "all";
    int kinds = jm_selection_kinds(machine->options.channels);
    int status = kinds < 0 ? kinds : set_root(machine, options->sysroot);
    machine->switched_off = kinds == 0;
    machine->kinds = kinds > 0 ? (unsigned)kinds : 0;
    note_hiding(machine);
    jm_read_log_start(status == 0 ? options->record : NULL, machine->root);
    for (size_t i = 0; i < JM_COUNT_OF(sources) && status == 0; i++) {
        if (sources[i]->kinds & (unsigned)kinds)
            status = discover(machine, sources[i]);
    }
    jm_read_log_start(NULL, NULL);
    keep_one_route_each(machine);
    int fitted = drop_excess_channels(machine);
    nest(machine);
    if (status == 0 && (status = fitted) == 0 && (status = set_ranges(machine)) == 0 &&
        (status = jm_machine_settle_cuda_numbers(machine, machine->options.channels)) == 0)
        jm_machine_select(machine, machine->options.channels);
    count_readers(machine);
    machine->options = (struct jm_machine_options){0};
    return status;
}

void jm_machine_close(struct jm_machine *machine)
{
    for (size_t i = 0; i < machine->channels.count; i++)
        jm_channel_close(&machine->channels.at[i]);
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
