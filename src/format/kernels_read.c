#include "format/values_read.h"

#include "format/history.h"
#include "format/kernels.h"

#include <stdlib.h>

static enum jm_kernel_kind load_kind(struct saved *saved, const json_t *object, int kinds)
{
    return saved_string(saved, object, "kind")
               ? (enum jm_kernel_kind)saved_choice(saved, object, "kind", jm_kernel_kind_names,
                                                   kinds)
               : JM_KERNEL_OTHER;
}

static const char *load_channel(struct saved *saved, const json_t *object)
{
    const char *channel = saved_string(saved, object, "channel");
    if (!channel)
        saved_refuse(saved, "a kernel or a stream has no channel");
    return channel ? channel : "";
}

static struct jm_result_kernel *add_kernel(struct saved *saved, const json_t *object)
{
    const char *name = saved_string(saved, object, "name");
    struct jm_result_kernel *row =
        jm_kernel_row(&saved->result->kernels, load_channel(saved, object), name ? name : "");
    if (row && saved_string(saved, object, "kind"))
        row->kind = load_kind(saved, object, JM_KERNEL_KINDS);
    if (row)
        saved_note(saved, jm_result_set(&row->demangled, saved_string(saved, object, "demangled")));
    return row;
}

static struct jm_result_kernel *add_group(struct saved *saved, const json_t *object)
{
    struct jm_result_kernels *kernels = &saved->result->kernels;
    const json_t *places = saved_member(saved, object, "kernels", JSON_ARRAY);
    JM_ARRAY(uint32_t) members = {0};
    if (json_array_size(places) == 0)
        saved_refuse(saved, "one of its groups has no kernels");
    for (size_t i = 0; i < json_array_size(places); i++) {
        uint32_t place = saved_place(saved, json_array_get(places, i),
                                     kernels->lists[JM_KERNELS].count, "a kernel");
        saved_note(saved, JM_APPEND(members, place));
    }
    struct jm_result_kernel *group =
        saved->status == 0 ? jm_kernel_group(kernels, members.at, members.count) : NULL;
    free(members.at);
    return group;
}

static struct jm_result_kernel *add_launch(struct saved *saved, const json_t *object)
{
    struct jm_result_kernels *kernels = &saved->result->kernels;
    const json_t *number = saved_member(saved, object, "region", JSON_REAL);
    uint32_t region = number ? saved_place(saved, number, saved->result->regions.count, "a region")
                             : JM_TOP_LEVEL,
             place = saved_place(saved, json_object_get(object, "kernel"),
                                 kernels->lists[JM_KERNELS].count, "a kernel");
    if (saved->status != 0)
        return NULL;
    const struct jm_result_kernel *kernel = &kernels->lists[JM_KERNELS].at[place];
    return jm_kernel_launch(kernels, kernel->channel, kernel->name, region);
}

static void load_row(struct saved *saved, const json_t *object, enum jm_kernel_list list)
{
    struct jm_result_kernels *kernels = &saved->result->kernels;
    size_t count = kernels->lists[list].count;
    struct jm_result_kernel *row = list == JM_KERNELS         ? add_kernel(saved, object)
                                   : list == JM_KERNEL_GROUPS ? add_group(saved, object)
                                   : list == JM_LAUNCHES
                                       ? add_launch(saved, object)
                                       : jm_kernel_sum(kernels, load_channel(saved, object),
                                                       load_kind(saved, object, JM_KERNEL_KINDS));
    if (!row) {
        saved_note(saved, -ENOMEM);
        return;
    }
    if (kernels->lists[list].count == count)
        saved_refuse(saved, "a row of \"%s\" repeats an earlier one", jm_kernel_list_keys[list]);
    row->calls = saved_count(saved, object, "calls", UINT64_MAX);
    row->seconds = saved_quantity(saved, object, "seconds").value;
    row->energy =
        saved_quantity(saved, saved_member(saved, object, "energy", JSON_OBJECT), "total");
}

static void load_stream(struct saved *saved, const json_t *object)
{
    struct jm_streams *streams = &saved->result->streams;
    const json_t *curves = saved_member(saved, object, "curves", JSON_ARRAY);
    size_t count = streams->streams.count;
    struct jm_stream *stream =
        jm_streams_stream(streams, load_channel(saved, object),
                          (uint32_t)saved_count(saved, object, "number", UINT32_MAX));
    if (streams->streams.count == count)
        saved_refuse(saved, "it repeats a stream, or has more than %d", JM_MOST_STREAMS);
    for (size_t i = 0; i < json_array_size(curves) && saved->status == 0; i++) {
        const json_t *curve = json_array_get(curves, i);
        saved_spans(saved, curve, &stream->busy[load_kind(saved, curve, JM_KERNEL_IDLE)]);
    }
}

static void load_calls(struct saved *saved, const json_t *history)
{
    struct jm_streams *streams = &saved->result->streams;
    const json_t *calls = saved_member(saved, history, "calls", JSON_ARRAY);
    jm_strings names = {0};
    saved_strings(saved, history, "names", &names);
    streams->most_calls = saved_count(saved, history, "limit", SIZE_MAX);
    streams->dropped_calls = saved_count(saved, history, "dropped", UINT64_MAX);
    for (size_t i = 0; i < json_array_size(calls) && saved->status == 0; i++) {
        const json_t *call = json_array_get(calls, i);
        uint32_t name = saved_place(saved, json_array_get(call, 0), names.count, "a kernel"),
                 stream = saved_place(saved, json_array_get(call, 1), streams->streams.count,
                                      "a stream");
        double begin = saved_item(saved, call, 2), end = saved_item(saved, call, 3);
        if (!saved_is_span(begin, end))
            saved_refuse(saved, "a kernel ran from %g to %g s", begin, end);
        if (saved->status == 0)
            jm_streams_add_call(streams, &streams->streams.at[stream], names.at[name], begin, end);
    }
    jm_strings_free(&names);
}

void saved_kernels(struct saved *saved, const json_t *root)
{
    for (enum jm_kernel_list list = 0; list < JM_KERNEL_LISTS; list++) {
        const json_t *rows = saved_member(saved, root, jm_kernel_list_keys[list], JSON_ARRAY);
        for (size_t i = 0; i < json_array_size(rows) && saved->status == 0; i++) {
            const json_t *object = json_array_get(rows, i);
            if (list != JM_KERNEL_GROUPS || json_object_get(object, "kernels"))
                load_row(saved, object, list);
        }
    }
    saved->result->kernels.dropped = saved_count(saved, root, "dropped_kernels", UINT64_MAX);

    const json_t *history = saved_member(saved, root, "gpu_history", JSON_OBJECT),
                 *streams = saved_member(saved, history, "streams", JSON_ARRAY);
    saved->result->streams.lacks_streams = json_is_true(json_object_get(history, "lacks_streams"));
    for (size_t i = 0; i < json_array_size(streams) && saved->status == 0; i++)
        load_stream(saved, json_array_get(streams, i));
    load_calls(saved, history);
}
