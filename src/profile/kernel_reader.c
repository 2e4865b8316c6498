#include "profile/kernel_reader.h"

#include "base/number.h"
#include "sources/cuda.h"

#include <stdlib.h>

/* A GPU's stamps are mapped onto the host's clock after the fact, and can be a little ahead. */
static const double MOST_AHEAD = 1;

static double seconds_of(uint64_t nanoseconds)
{
    return 1e-9 * (double)nanoseconds;
}

void jm_kernel_reader_look(struct jm_kernel_reader *reader)
{
    if (!reader->log)
        return;
    reader->state = reader->log->state;
    reader->watermark = seconds_of(reader->log->watermark_ns);
    reader->head = reader->log->head;
}

static char *copy_of(const struct jm_lane_source *source, const char *text)
{
    return !text             ? NULL
           : source->segment ? jm_segment_copy_string(source->segment, text)
                             : strdup(text);
}

static int name_of(struct jm_kernel_reader *reader, const struct jm_lane_source *source,
                   struct jm_kernels *kernels, uint32_t theirs)
{
    if (theirs < reader->names.count && reader->names.at[theirs] > 0)
        return (int)reader->names.at[theirs] - 1;
    if (theirs >= JM_MOST_KERNEL_NAMES || JM_EXTEND(reader->names, theirs + 1) != 0)
        return -EBADMSG;
    char *text =
        theirs < reader->log->name_count ? copy_of(source, reader->log->names[theirs]) : NULL;
    int ours = jm_kernels_name(kernels, text ? text : JM_OTHER_KERNELS);
    free(text);
    reader->names.at[theirs] = ours >= 0 ? (uint32_t)ours + 1 : 0;
    return ours;
}

/*
 * A MIG instance has a UUID of its own, and some devices tell none. Either can only be on the card
 * that is split, or on the only card, if there is just one such.
 */
static const struct jm_channel *find_card(const struct jm_machine *machine, const char *uuid)
{
    const struct jm_channel *possible = NULL;
    size_t count = 0;
    for (const struct jm_channel *card = machine->channels.at; card < JM_END(machine->channels);
         card++) {
        if (card->kind != JM_KIND_GPU)
            continue;
        if (*uuid && strstr(card->uuid, uuid))
            return card;
        if (!card->hidden && (!*uuid || !*card->uuid || card->flags & JM_SHARED)) {
            possible = card;
            count++;
        }
    }
    return count == 1 ? possible : NULL;
}

static int add_device(const struct jm_kernel_round *round, const uint8_t *bytes, uint32_t number)
{
    static const uint8_t unknown[16];
    const struct jm_machine *machine = &round->session->machine;
    char uuid[JM_CUDA_UUID_SIZE] = "", label[32];
    if (memcmp(bytes, unknown, sizeof unknown) != 0)
        jm_cuda_spell_uuid(bytes, uuid, sizeof uuid);
    const struct jm_channel *card = find_card(machine, uuid);
    if (card && round->measured & JM_CHANNEL_BIT(card - machine->channels.at))
        return jm_kernels_device(round->kernels, card->name, NULL);
    if (card)
        return jm_kernels_device(round->kernels, card->name,
                                 card->reason ? card->reason : "that channel was not chosen");
    /* Ordinals differ between processes, so they name only the devices that have nothing else. */
    if (*uuid)
        jm_format_into(label, sizeof label, "GPU-%.8s", uuid);
    else
        jm_format_into(label, sizeof label, JM_UNKNOWN_DEVICE "%u", (unsigned)number);
    return jm_kernels_device(round->kernels, label,
                             *uuid ? "no channel that is measured has that device's UUID"
                                   : "the driver did not say which card that is");
}

static int device_of(struct jm_kernel_reader *reader, const struct jm_kernel_round *round,
                     uint32_t theirs)
{
    if (theirs >= JM_MOST_KERNEL_DEVICES)
        return -EBADMSG;
    if (reader->devices[theirs] == 0) {
        int ours = add_device(round, reader->log->uuids[theirs], theirs);
        reader->devices[theirs] = ours >= 0 ? (uint32_t)ours + 1 : 0;
    }
    return (int)reader->devices[theirs] - 1;
}

static uint32_t origin_of(const struct jm_lane_source *source, uint32_t theirs)
{
    if (!source->segment || theirs == JM_UNKNOWN_ORIGIN)
        return theirs;
    return theirs < source->imported.count ? source->imported.at[theirs] : 0;
}

static void take_record(struct jm_kernel_reader *reader, const struct jm_lane_source *source,
                        const struct jm_kernel_round *round, struct jm_kernel_record record)
{
    struct jm_kernels *kernels = round->kernels;
    struct jm_kernel_call call = {seconds_of(record.begin_ns), seconds_of(record.end_ns),
                                  .origin = origin_of(source, record.origin), record.stream};
    int name = name_of(reader, source, kernels, record.name);
    int device = device_of(reader, round, record.device);
    if (name < 0 || device < 0 || call.end < call.begin ||
        call.end > round->now.time + MOST_AHEAD) {
        jm_kernels_drop(kernels, 1);
        return;
    }
    call.name = (uint32_t)name;
    call.device = (uint32_t)device;
    if (call.origin == JM_UNKNOWN_ORIGIN) {
        kernels->unplaced_seconds += call.end - call.begin;
        call.origin = 0;
    }
    /* What was launched before a reset belongs to regions that are forgotten. */
    if (source->resets > 0 && call.begin < jm_instant_at(round->now, source->began_at).time)
        call.origin = 0;
    jm_kernels_add(kernels, call);
}

static void take_records(struct jm_kernel_reader *reader, const struct jm_lane_source *source,
                         const struct jm_kernel_round *round)
{
    if (reader->head - reader->cursor > (uint64_t)JM_KERNEL_CHUNKS * JM_CHUNK_RECORDS) {
        reader->state = JM_TRACING_ABANDONED; /* no writer can be that far ahead */
        return;
    }
    while (reader->cursor < reader->head) {
        uint64_t number = reader->cursor / JM_CHUNK_RECORDS, end = (number + 1) * JM_CHUNK_RECORDS;
        const struct jm_kernel_record *chunk = reader->log->chunks[number % JM_KERNEL_CHUNKS];
        if (source->segment)
            chunk = jm_segment_locate(source->segment, chunk, JM_CHUNK_RECORDS * sizeof *chunk);
        for (; reader->cursor < reader->head && reader->cursor < end; reader->cursor++) {
            if (chunk)
                take_record(reader, source, round, chunk[reader->cursor % JM_CHUNK_RECORDS]);
            else
                jm_kernels_drop(round->kernels, 1);
        }
        JM_RELEASE(reader->log->cursors[reader->number], reader->cursor);
    }
}

static void take_news(struct jm_kernel_reader *reader, const struct jm_lane_source *source,
                      struct jm_kernels *kernels)
{
    const struct jm_kernel_log *log = reader->log;
    uint64_t dropped = log->dropped;
    if (!reader->has_begun && log->is_late)
        kernels->untraced_until = jm_max(kernels->untraced_until, seconds_of(log->began_ns));
    kernels->lacks_origins |= !log->knows_origins;
    reader->has_begun = true;
    jm_kernels_drop(kernels, dropped > reader->dropped ? dropped - reader->dropped : 0);
    reader->dropped = dropped;
    for (; reader->warnings < log->warning_count && reader->warnings < JM_MOST_TRACER_WARNINGS;
         reader->warnings++) {
        char *sentence = copy_of(source, log->warnings[reader->warnings]);
        if (sentence)
            jm_kernels_warn(kernels, sentence);
        free(sentence);
    }
}

void jm_kernel_reader_take(struct jm_kernel_reader *reader, const struct jm_lane_source *source,
                           bool has_gone, struct jm_kernel_round *round)
{
    struct jm_kernels *kernels = round->kernels;
    take_news(reader, source, kernels);
    take_records(reader, source, round);
    if (reader->state == JM_TRACING_COMPLETE)
        return;
    if (reader->state == JM_TRACING && !has_gone) {
        round->watermark = jm_min(round->watermark, reader->watermark);
        return;
    }
    double from = jm_max(kernels->begin, jm_max(reader->watermark, reader->lost_until));
    reader->lost_until = source->ended_at != 0 && source->ended_at < round->now.ticks
                             ? jm_instant_at(round->now, source->ended_at).time
                             : round->now.time;
    kernels->lost_seconds += jm_max(0, reader->lost_until - from);
    if (reader->state != JM_TRACING)
        kernels->untraced_from = jm_min(kernels->untraced_from, reader->watermark);
}

bool jm_kernel_reader_places_all(const struct jm_kernel_reader *reader)
{
    return reader->log && reader->log->knows_origins && !reader->log->missed_regions &&
           reader->state != JM_TRACING_ABANDONED;
}

void jm_kernel_reader_forget(struct jm_kernel_reader *reader)
{
    free(reader->names.at);
    memset(&reader->names, 0, sizeof reader->names);
    memset(reader->devices, 0, sizeof reader->devices);
    reader->has_begun = false;
    reader->warnings = 0;
}
