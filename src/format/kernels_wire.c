#include "format/kernels.h"

#include <stdlib.h>

/* These have no padding, which would cross the wire unset. */
struct row_figures {
    uint64_t calls;
    double seconds, joules, uncertainty;
    uint32_t flags, kind, region, members;
};

struct streams_header {
    uint64_t streams, lacks_streams, most_calls, dropped_calls, names, calls;
};

struct curve_header {
    uint64_t spans;
    double grain;
};

static void pack_row(struct jm_packing *wire, const struct jm_result_kernel *row)
{
    struct row_figures figures = {
        row->calls,        row->seconds, row->energy.value, row->energy.uncertainty,
        row->energy.flags, row->kind,    row->region,       (uint32_t)row->members.count};
    JM_PACK(wire, figures);
    jm_pack_string(wire, row->channel);
    jm_pack_string(wire, row->name);
    jm_pack_string(wire, row->demangled);
    for (size_t i = 0; i < row->members.count; i++)
        JM_PACK(wire, row->members.at[i]);
}

static void pack_streams(struct jm_packing *wire, const struct jm_streams *streams)
{
    struct streams_header header = {streams->streams.count,     streams->lacks_streams,
                                    streams->most_calls,        streams->dropped_calls,
                                    streams->names.texts.count, streams->calls.count};
    JM_PACK(wire, header);
    for (struct jm_stream *stream = streams->streams.at; stream < JM_END(streams->streams);
         stream++) {
        jm_pack_string(wire, stream->channel);
        JM_PACK(wire, stream->number);
        for (struct jm_curve *curve = stream->busy; curve < &stream->busy[JM_KERNEL_IDLE];
             curve++) {
            struct curve_header about = {curve->spans.count, curve->grain};
            JM_PACK(wire, about);
            for (size_t i = 0; i < curve->spans.count; i++)
                JM_PACK(wire, curve->spans.at[i]);
        }
    }
    for (size_t i = 0; i < streams->names.texts.count; i++)
        jm_pack_string(wire, streams->names.texts.at[i]);
    for (size_t i = 0; i < streams->calls.count; i++)
        JM_PACK(wire, streams->calls.at[i]);
}

void jm_kernels_pack(struct jm_packing *wire, const struct jm_result *result)
{
    uint64_t dropped = result->kernels.dropped;
    JM_PACK(wire, dropped);
    for (size_t list = 0; list < JM_KERNEL_LISTS; list++) {
        uint64_t count = result->kernels.lists[list].count;
        JM_PACK(wire, count);
        for (size_t i = 0; i < count; i++)
            pack_row(wire, &result->kernels.lists[list].at[i]);
    }
    pack_streams(wire, &result->streams);
}

static struct jm_result_kernel *unpack_group(struct jm_packing *wire,
                                             struct jm_result_kernels *kernels, uint32_t count)
{
    size_t known = kernels->lists[JM_KERNELS].count;
    wire->damaged |= count == 0 || count > (size_t)(wire->end - wire->in);
    uint32_t *members = wire->damaged ? NULL : calloc(count, sizeof *members);
    for (size_t i = 0; members && i < count; i++) {
        JM_PACK(wire, members[i]);
        wire->damaged |= members[i] >= known;
    }
    struct jm_result_kernel *group =
        members && !wire->damaged ? jm_kernel_group(kernels, members, count) : NULL;
    free(members);
    return group;
}

static int unpack_row(struct jm_packing *wire, struct jm_result *result, enum jm_kernel_list list)
{
    struct jm_result_kernels *kernels = &result->kernels;
    struct row_figures figures = {0};
    JM_PACK(wire, figures);
    const char *channel = jm_pack_string(wire, NULL), *name = jm_pack_string(wire, NULL),
               *demangled = jm_pack_string(wire, NULL);
    wire->damaged |= figures.kind >= JM_KERNEL_KINDS ||
                     (figures.region != JM_TOP_LEVEL && figures.region >= result->regions.count);
    if (wire->damaged)
        return 0;
    struct jm_result_kernel *row =
        list == JM_KERNELS       ? jm_kernel_row(kernels, channel, name)
        : list == JM_KERNEL_SUMS ? jm_kernel_sum(kernels, channel, figures.kind)
        : list == JM_LAUNCHES    ? jm_kernel_launch(kernels, channel, name, figures.region)
                                 : unpack_group(wire, kernels, figures.members);
    if (!row)
        return wire->damaged ? 0 : jm_out_of_memory();
    row->kind = figures.kind;
    row->calls = figures.calls;
    row->seconds = figures.seconds;
    row->energy = (struct jm_quantity){figures.joules, figures.uncertainty, figures.flags};
    return jm_result_set(&row->demangled, demangled);
}

static int unpack_stream(struct jm_packing *wire, struct jm_streams *streams)
{
    const char *channel = jm_pack_string(wire, NULL);
    uint32_t number = 0;
    JM_PACK(wire, number);
    struct jm_stream *stream = jm_streams_stream(streams, channel, number);
    int status = stream ? 0 : jm_out_of_memory();
    for (size_t kind = 0; kind < JM_KERNEL_IDLE && status == 0; kind++) {
        struct curve_header about = {0};
        JM_PACK(wire, about);
        wire->damaged |= !(about.grain >= 0);
        stream->busy[kind].grain = about.grain;
        for (; about.spans > 0 && status == 0 && !wire->damaged; about.spans--) {
            struct jm_span span = {0};
            JM_PACK(wire, span);
            status = JM_APPEND(stream->busy[kind].spans, span);
        }
    }
    return status;
}

static int unpack_streams(struct jm_packing *wire, struct jm_streams *streams)
{
    struct streams_header header = {0};
    JM_ARRAY(const char *) names = {0};
    int status = 0;
    JM_PACK(wire, header);
    wire->damaged |= header.streams > JM_MOST_STREAMS;
    streams->lacks_streams = header.lacks_streams;
    streams->most_calls = header.most_calls;
    streams->dropped_calls = header.dropped_calls;
    for (; header.streams > 0 && status == 0 && !wire->damaged; header.streams--)
        status = unpack_stream(wire, streams);
    for (; header.names > 0 && status == 0 && !wire->damaged; header.names--) {
        const char *name = jm_pack_string(wire, NULL);
        status = JM_APPEND(names, name);
    }
    for (; header.calls > 0 && status == 0 && !wire->damaged; header.calls--) {
        struct jm_stream_call call = {0};
        JM_PACK(wire, call);
        wire->damaged |= call.stream >= streams->streams.count || call.name >= names.count;
        if (!wire->damaged)
            jm_streams_add_call(streams, &streams->streams.at[call.stream], names.at[call.name],
                                call.begin, call.end);
    }
    free(names.at);
    return status;
}

int jm_kernels_unpack(struct jm_packing *wire, struct jm_result *result)
{
    int status = 0;
    JM_PACK(wire, result->kernels.dropped);
    for (enum jm_kernel_list list = 0; list < JM_KERNEL_LISTS; list++) {
        uint64_t count = 0;
        JM_PACK(wire, count);
        for (; count > 0 && status == 0 && !wire->damaged; count--)
            status = unpack_row(wire, result, list);
    }
    return status == 0 ? unpack_streams(wire, &result->streams) : status;
}
