/* How back ends add channels and inputs. */
#include "sources/machine.h"

#include "base/number.h"
#include "base/read_log.h"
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

struct jm_channel *jm_machine_add_other(struct jm_machine *machine, const struct jm_source *source,
                                        const char *owner, const char *label)
{
    struct jm_channel *channel = jm_machine_add(machine, source, JM_KIND_OTHER,
                                                jm_machine_next_index(machine, JM_KIND_OTHER));
    if (!channel)
        return NULL;
    char *name = channel->name;
    jm_format_into(channel->device, sizeof channel->device, "%s %s", owner, label);
    jm_format_into(name, sizeof channel->name - 4, "hwmon:%s-%s", owner, label);
    for (char *letter = name + strlen("hwmon:"); *letter; letter++) {
        *letter = jm_lower(*letter);
        if (!jm_is_digit(*letter) && (*letter < 'a' || *letter > 'z') && *letter != '_')
            *letter = '-';
    }
    for (const struct jm_channel *other = machine->channels.at; other < channel; other++) {
        if (strcmp(other->name, name) == 0)
            jm_format_into(name + strlen(name), 4, "-%d", channel->index);
    }
    return channel;
}

int jm_machine_next_index(const struct jm_machine *machine, enum jm_kind kind)
{
    int next = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].kind == kind && machine->channels.at[i].index >= next)
            next = machine->channels.at[i].index + 1;
    }
    return next;
}

bool jm_machine_has(const struct jm_machine *machine, enum jm_kind kind, bool readable)
{
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].kind == kind && !(readable && machine->channels.at[i].reason))
            return true;
    }
    return false;
}

void jm_machine_enclose(struct jm_machine *machine, enum jm_kind kind, int index,
                        const char *inside)
{
    for (size_t i = 0; i < machine->channels.count; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        if (channel->kind == kind && channel->index == index)
            jm_format_into(channel->inside, sizeof channel->inside, "%s", inside);
    }
}

void jm_channel_close(struct jm_channel *channel)
{
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++) {
        for (size_t i = 0; i < channel->input_counts[readout]; i++) {
            jm_descriptor_close(&channel->inputs[readout][i].file);
            free(channel->inputs[readout][i].path);
        }
    }
    free(channel->reason);
    free(channel->remedy);
    free(channel->caveat);
}

void jm_machine_drop(struct jm_machine *machine, enum jm_kind kind)
{
    size_t kept = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].kind == kind)
            jm_channel_close(&machine->channels.at[i]);
        else
            machine->channels.at[kept++] = machine->channels.at[i];
    }
    machine->channels.count = kept;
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

int jm_channel_refuse_asleep(struct jm_channel *channel)
{
    return jm_channel_refuse(channel,
                             "To measure it all the same, name it: JOULEMARK_CHANNELS=all,gpu.",
                             "the card is asleep, and asking it would wake it");
}

int jm_channel_add_counter(struct jm_channel *channel, double period, double step_joules)
{
    channel->model.readouts[channel->model.readout_count] =
        (struct jm_filter){.counter = true, .average = 1, .period = period, .step = step_joules};
    return channel->model.readout_count++;
}

int jm_channel_add_power(struct jm_channel *channel, double period, double step_watts)
{
    channel->model.readouts[channel->model.readout_count] = (struct jm_filter){
        .guessed = true, .average = 1, .period = period, .window = period, .step = step_watts};
    return channel->model.readout_count++;
}

int jm_channel_add_input(struct jm_channel *channel, int readout, struct jm_input input)
{
    if (channel->input_counts[readout] < JM_MAX_INPUTS) {
        channel->inputs[readout][channel->input_counts[readout]++] = input;
        return 0;
    }
    jm_descriptor_close(&input.file);
    free(input.path);
    return jm_channel_refuse(channel, "Please report this machine.", "it has more than %d parts",
                             JM_MAX_INPUTS);
}

int jm_channel_add_file(struct jm_channel *channel, int readout, const char *directory,
                        const char *name, struct jm_input input, const char *remedy_if_denied)
{
    input.path = jm_format("%s/%s", directory, name);
    if (!input.path)
        return jm_out_of_memory();
    int error = jm_descriptor_revive(&input.file, input.path, O_RDONLY) < 0 ? errno : 0, status = 0;
    if (jm_read_log_is_on())
        jm_sysfs_text(input.path, NULL, (char[64]){0}, 64);
    if (error == EACCES || error == EPERM)
        status = jm_channel_refuse(channel, remedy_if_denied, "permission denied: %s", input.path);
    else if (error != 0)
        status = jm_channel_refuse(channel, "Check that the driver is loaded.",
                                   "cannot open %s: %s", input.path, strerror(error));
    return jm_channel_add_input(channel, readout, input) != 0 ? -ENOMEM : status;
}

/* Checked afterwards, since the host may take the number at any moment. */
static int reread(const struct jm_descriptor *file, uint64_t *count)
{
    int status = file->is_open ? jm_sysfs_reread_u64(file->fd, count) : -EBADF;
    return status == 0 && jm_descriptor_number(file) < 0 ? -EBADF : status;
}

int jm_input_read_file(struct jm_input *input, uint64_t *count)
{
    int status = reread(&input->file, count);
    if (status != 0 || *count == input->last_count) {
        /* A reloaded driver leaves the open file dead, and a mirror of sysfs may replace it. */
        jm_descriptor_close(&input->file);
        status = jm_descriptor_revive(&input->file, input->path, O_RDONLY) < 0
                     ? -errno
                     : reread(&input->file, count);
    }
    if (status == 0) {
        input->last_count = *count;
        return 0;
    }
    return jm_fail(status == -ENODEV ? EIO : -status, "cannot read %s: %s", input->path,
                   status == -EBADMSG ? "it does not hold a number" : strerror(-status));
}
