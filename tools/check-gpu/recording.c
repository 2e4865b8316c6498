#include "recording.h"

#include "base/file.h"
#include "base/number.h"
#include "base/symbols.h"

#include <stdlib.h>
#include <string.h>

static const double POLL_INTERVAL = 0.002, BUFFER_INTERVAL = 0.5;

const char *const readout_names[CHECK_READOUTS] = {"counter", "usual", "instant", "average",
                                                   "buffer"};

int card_open(struct card *card, const struct check_host *host)
{
    static const struct jm_symbol samples = {offsetof(struct card, samples), "nvmlDeviceGetSamples",
                                             NULL, false};
    *card = (struct card){.host = host};
    int status = jm_nvml_load(&card->nvml), code;
    if (status != 0)
        return status;
    jm_symbols_load(card->nvml.library, &samples, 1, card);
    if (!card->nvml.by_uuid || !card->nvml.name || !card->nvml.shutdown)
        return jm_fail(ENOSYS, "this driver is too old to be checked");
    if ((code = card->nvml.init()) != 0)
        return jm_fail(ENODEV, "NVML does not start: %s", jm_nvml_error(&card->nvml, code));
    if ((code = card->nvml.by_uuid(host->uuid, &card->device)) == 0 &&
        (code = card->nvml.name(card->device, card->product, sizeof card->product)) == 0)
        return 0;
    card_close(card);
    return jm_fail(ENODEV, "NVML does not know CUDA's first device, which may be a MIG slice: %s",
                   jm_nvml_error(&card->nvml, code));
}

void card_close(struct card *card)
{
    card->nvml.shutdown();
}

void recording_begin(struct recording *recording, struct card *card)
{
    static const enum jm_reading_kind kinds[CHECK_READOUTS] = {
        JM_ENERGY_COUNTER, JM_USUAL_POWER, JM_INSTANT_POWER, JM_AVERAGE_POWER, JM_INSTANT_POWER};
    *recording = (struct recording){.card = card, .origin = card->host->now(), .kernels.lanes = 1};
    recording->failed = jm_text_set_add(&recording->kernels.names, "kernel") < 0;
    for (int readout = 0; readout < CHECK_READOUTS; readout++)
        recording->readouts[readout] =
            (struct jm_log_channel){.name = "gpu:0", .reading = kinds[readout], .in_total = true};
}

static double elapsed(const struct recording *recording)
{
    return recording->card->host->now() - recording->origin;
}

static void keep(struct recording *recording, int readout, double time, double value)
{
    recording->failed |= JM_APPEND(recording->readouts[readout].samples,
                                   (struct jm_sample){time, value / 1000}) != 0;
}

/* The driver stamps its samples with the wall clock. */
static int read_buffer(struct recording *recording)
{
    enum { GPU_POWER = 0, ROOM = 1024 };
    struct {
        unsigned long long microseconds;
        union {
            unsigned milliwatts;
            double widest;
        } value;
    } samples[ROOM];
    const struct card *card = recording->card;
    unsigned count = ROOM;
    int type, code = card->samples ? card->samples(card->device, GPU_POWER,
                                                   recording->newest_sample, &type, &count, samples)
                                   : JM_NVML_FUNCTION_NOT_FOUND;
    for (unsigned i = 0; code == 0 && i < count; i++) {
        double time = (double)samples[i].microseconds * 1e-6 - card->host->wall_clock_offset -
                      recording->origin;
        if (time >= 0 && samples[i].microseconds > recording->newest_sample)
            keep(recording, CHECK_BUFFER, time, samples[i].value.milliwatts);
        recording->newest_sample = samples[i].microseconds > recording->newest_sample
                                       ? samples[i].microseconds
                                       : recording->newest_sample;
    }
    return code;
}

static int read_instant(struct recording *recording, uint64_t *milliwatts)
{
    const struct card *card = recording->card;
    struct jm_nvml_field field = {.id = JM_NVML_INSTANT_POWER};
    int code =
        card->nvml.fields ? card->nvml.fields(card->device, 1, &field) : JM_NVML_FUNCTION_NOT_FOUND;
    *milliwatts = field.value.u32;
    recording->stamp_changes += field.timestamp_us != recording->last_stamp;
    recording->last_stamp = field.timestamp_us;
    return code != 0 ? code : field.status;
}

void recording_poll(struct recording *recording, unsigned readouts)
{
    const struct card *card = recording->card;
    for (int readout = 0; readout < CHECK_READOUTS; readout++) {
        uint64_t value = 0;
        double before = elapsed(recording);
        if (!(readouts & READOUT_BIT(readout)) ||
            (readout == CHECK_BUFFER && before < recording->buffer_read_at + BUFFER_INTERVAL))
            continue;
        int code = readout == CHECK_COUNTER ? jm_nvml_read_energy(&card->nvml, card->device, &value)
                   : readout == CHECK_USUAL ? jm_nvml_read_power(&card->nvml, card->device, &value)
                   : readout == CHECK_INSTANT ? read_instant(recording, &value)
                   : readout == CHECK_AVERAGE
                       ? jm_nvml_read_field(&card->nvml, card->device, JM_NVML_AVERAGE_POWER,
                                            JM_NVML_SCOPE_GPU, &value)
                       : read_buffer(recording);
        double after = elapsed(recording);
        recording->buffer_read_at = readout == CHECK_BUFFER ? after : recording->buffer_read_at;
        recording->failed |=
            code == 0 && JM_APPEND(recording->call_seconds[readout], after - before) != 0;
        if (code == 0 && readout != CHECK_BUFFER)
            keep(recording, readout, (before + after) / 2, (double)value);
    }
}

/* A slow poll may end after `seconds`, but the kernel does not: it times itself. */
void recording_run(struct recording *recording, unsigned readouts, double seconds, bool busy)
{
    const struct check_host *host = recording->card->host;
    if (busy)
        host->launch(seconds);
    double begin = elapsed(recording), end = begin + seconds;
    if (busy)
        recording->failed |= JM_APPEND(recording->kernels.intervals,
                                       (struct jm_interval){begin, end, 1, 1, .lane = 0}) != 0;
    while (elapsed(recording) < end - 1e-9) {
        recording_poll(recording, readouts);
        host->wait_until(recording->origin + jm_min(end, elapsed(recording) + POLL_INTERVAL));
    }
}

static int save(const struct recording *recording, const char *name, const char *part,
                struct jm_text *text)
{
    char *path = jm_format("%s/%s-%s.csv", recording->card->host->directory, name, part);
    int status = path && !text->failed ? jm_file_replace(path, text->bytes, text->length)
                                       : jm_out_of_memory();
    free(path);
    jm_text_free(text);
    return status;
}

int recording_finish(struct recording *recording, const char *name)
{
    static const char *const columns[CHECK_READOUTS] = {"energy [J]", "power.draw [W]",
                                                        "power.draw.instant [W]",
                                                        "power.draw.average [W]", "power [W]"};
    struct jm_text text = {0};
    jm_text_add(&text, "start,end\n");
    for (size_t i = 0; i < recording->kernels.intervals.count; i++)
        jm_text_printf(&text, "%.6f,%.6f\n", recording->kernels.intervals.at[i].begin,
                       recording->kernels.intervals.at[i].end);
    int status = save(recording, name, "kernels", &text);
    for (int readout = 0; readout < CHECK_READOUTS; readout++) {
        struct jm_log_channel *channel = &recording->readouts[readout];
        jm_text_printf(&text, "time,%s\n", columns[readout]);
        for (size_t i = 0; i < channel->samples.count; i++)
            jm_text_printf(&text, "%.6f,%.3f\n", channel->samples.at[i].time,
                           channel->samples.at[i].value);
        if (status == 0 && channel->samples.count > 0)
            status = save(recording, name, readout_names[readout], &text);
        jm_text_free(&text);
        free(channel->samples.at);
        free(recording->call_seconds[readout].at);
    }
    jm_marks_free(&recording->kernels);
    return recording->failed ? jm_out_of_memory() : status;
}
