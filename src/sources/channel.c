/* How back ends add channels and inputs. */
#include "sources/machine.h"

#include "base/sysfs.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct jm_channel *jm_machine_add(struct jm_machine *machine, const struct jm_source *source,
                                  enum jm_kind kind, int index)
{
    if (JM_EXTEND(machine->channels, machine->channels.count + 1) != 0)
        return NULL;
    struct jm_channel *channel = &machine->channels.at[machine->channels.count - 1];
    channel->source = source;
    channel->kind = kind;
    channel->index = index;
    channel->gain_error = NAN;
    bool single = kind == JM_KIND_NODE || kind == JM_KIND_PLATFORM || kind == JM_KIND_BATTERY ||
                  kind == JM_KIND_ESTIMATE;
    jm_format_into(channel->name, sizeof channel->name, single && index == 0 ? "%s" : "%s:%d",
                   jm_kind_name(kind), index);
    return channel;
}

struct jm_channel *jm_machine_find(const struct jm_machine *machine, enum jm_kind kind, int index)
{
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].kind == kind && machine->channels.at[i].index == index)
            return &machine->channels.at[i];
    }
    return NULL;
}

int jm_machine_explain(struct jm_machine *machine, const struct jm_source *source,
                       const char *remedy, const char *format, ...)
{
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    struct jm_absence absence = {source, jm_text_take(&text), remedy};
    if (absence.reason && JM_APPEND(machine->absences, absence) == 0)
        return 0;
    free(absence.reason);
    return jm_out_of_memory();
}

int jm_channel_refuse(struct jm_channel *channel, const char *remedy, const char *format, ...)
{
    if (channel->reason)
        return 0;
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    channel->reason = jm_text_take(&text);
    channel->remedy = strdup(remedy);
    return channel->reason && channel->remedy ? 0 : jm_out_of_memory();
}

int jm_channel_add_input(struct jm_channel *channel, int stream, struct jm_input input)
{
    if (channel->input_counts[stream] < JM_MAX_INPUTS) {
        channel->inputs[stream][channel->input_counts[stream]++] = input;
        return 0;
    }
    if (input.fd >= 0)
        close(input.fd);
    free(input.path);
    return jm_channel_refuse(channel, "Please report this machine.", "it has more than %d parts",
                             JM_MAX_INPUTS);
}

int jm_channel_add_file(struct jm_channel *channel, int stream, const char *directory,
                        const char *name, struct jm_input input, const char *remedy_if_denied)
{
    input.path = jm_format("%s/%s", directory, name);
    if (!input.path)
        return jm_out_of_memory();
    input.fd = open(input.path, O_RDONLY | O_CLOEXEC);
    int error = errno, status = 0;
    if (input.fd < 0 && (error == EACCES || error == EPERM))
        status = jm_channel_refuse(channel, remedy_if_denied, "permission denied: %s", input.path);
    else if (input.fd < 0)
        status = jm_channel_refuse(channel, "Check that the driver is loaded.",
                                   "cannot open %s: %s", input.path, strerror(error));
    return jm_channel_add_input(channel, stream, input) != 0 ? -ENOMEM : status;
}

int jm_input_read_file(struct jm_input *input, uint64_t *count)
{
    int status = jm_sysfs_reread_u64(input->fd, count);
    if (status != 0 || *count == input->last_count) {
        /* A reloaded driver leaves the open file dead, and a mirror of sysfs may replace it. */
        if (input->fd >= 0 && status != -EBADF)
            close(input->fd);
        input->fd = open(input->path, O_RDONLY | O_CLOEXEC);
        status = input->fd < 0 ? -errno : jm_sysfs_reread_u64(input->fd, count);
    }
    if (status == 0) {
        input->last_count = *count;
        return 0;
    }
    return jm_fail(status == -ENODEV ? EIO : -status, "cannot read %s: %s", input->path,
                   status == -EBADMSG ? "it does not hold a number" : strerror(-status));
}
