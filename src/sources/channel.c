#include "sources/channel.h"

#include "base/number.h"
#include "base/read_log.h"
#include "base/sysfs.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

int jm_channel_refuse_denied(struct jm_channel *channel, const char *remedy, const char *what)
{
    if (!channel->reason)
        channel->fault = JM_FAULT_DENIED;
    return jm_channel_refuse(channel, remedy, "permission denied: %s", what);
}

int jm_channel_refuse_asleep(struct jm_channel *channel)
{
    if (!channel->reason)
        channel->fault = JM_FAULT_ASLEEP;
    return jm_channel_refuse(channel,
                             "To measure it all the same, name it: JOULEMARK_CHANNELS=all,gpu.",
                             "the card is asleep, and reading it would wake it");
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
        status = jm_channel_refuse_denied(channel, remedy_if_denied, input.path);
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
