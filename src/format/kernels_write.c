#include "format/kernels.h"

#include "format/energy.h"
#include "format/history.h"

#include <stdlib.h>
#include <string.h>

const char *const jm_kernel_list_keys[JM_KERNEL_LISTS] = {"kernels", "kernel_kinds", "groups",
                                                          "launches"};

/* A kernel runs on one device, which is therefore its total. */
static void emit_figures(const struct jm_result_kernel *row, struct jm_emitter *json)
{
    static const char reason[] = "no reading of its device covers it";
    jm_emit_string(json, "channel", row->channel);
    jm_emit_count(json, "calls", row->calls);
    jm_figure_emit(json, "seconds", jm_exactly(row->seconds), "other processes used the device");
    jm_emit_open_inline(json, "energy", '{');
    jm_figure_emit(json, "total", row->energy, reason);
    if (strcmp(row->channel, "total") != 0)
        jm_figure_emit(json, row->channel, row->energy, reason);
    jm_emit_close(json, '}');
}

static void emit_members(const struct jm_kernel_rows *kernels, const struct jm_result_kernel *group,
                         struct jm_emitter *json)
{
    jm_emit_open_inline(json, "names", '[');
    for (size_t i = 0; i < group->members.count; i++)
        jm_emit_string(json, NULL, kernels->at[group->members.at[i]].name);
    jm_emit_close(json, ']');
    jm_emit_open_inline(json, "kernels", '[');
    for (size_t i = 0; i < group->members.count; i++)
        jm_emit_count(json, NULL, group->members.at[i]);
    jm_emit_close(json, ']');
}

/* A full name can take kilobytes, so a launch gives its kernel's place and only the short one. */
static void emit_launch(const struct jm_derived *derived, const struct jm_result_kernel *launch,
                        const uint32_t *places, struct jm_emitter *json)
{
    const struct jm_kernel_rows *kernels = &derived->result->kernels.lists[JM_KERNELS];
    size_t kernel = (size_t)(jm_kernel_find(kernels, launch->channel, launch->name) - kernels->at);
    bool is_inside = launch->region != JM_TOP_LEVEL;
    struct jm_text path = {0};
    jm_result_path(derived->result, launch->region, &path);
    jm_emit_count(json, "kernel", kernel);
    jm_emit_string(json, "short_name", derived->kernel_names.at[kernel]);
    jm_emit_number(json, "region", is_inside ? (double)places[launch->region] : NAN);
    jm_emit_string(json, "path", is_inside ? jm_text_string(&path) : NULL);
    json->out->failed |= path.failed;
    jm_text_free(&path);
}

void jm_kernel_rows_emit(const struct jm_derived *derived, enum jm_kernel_list list,
                         struct jm_emitter *json)
{
    const struct jm_kernel_rows *lists = derived->result->kernels.lists;
    uint32_t *places = lists[list].count > 0 ? jm_result_places(derived->result) : NULL;
    json->out->failed |= lists[list].count > 0 && !places;
    for (size_t i = 0; places && i < lists[list].count; i++) {
        const struct jm_result_kernel *row = &lists[list].at[i];
        jm_emit_open(json, NULL, '{');
        if (list == JM_KERNELS) {
            jm_emit_string(json, "name", row->name);
            if (row->demangled)
                jm_emit_string(json, "demangled", row->demangled);
            jm_emit_string(json, "short_name", derived->kernel_names.at[i]);
        }
        if (list == JM_KERNEL_GROUPS)
            emit_members(&lists[JM_KERNELS], row, json);
        else if (list == JM_LAUNCHES)
            emit_launch(derived, row, places, json);
        else
            jm_emit_string(json, "kind", jm_kernel_kind_names[row->kind]);
        emit_figures(row, json);
        jm_emit_close(json, '}');
    }
    free(places);
}

void jm_kernels_emit(const struct jm_derived *derived, struct jm_emitter *json)
{
    const struct jm_result_kernels *kernels = &derived->result->kernels;
    for (enum jm_kernel_list list = 0; list < JM_KERNEL_LISTS; list++) {
        if (list == JM_KERNEL_GROUPS || kernels->lists[list].count == 0)
            continue;
        jm_emit_open(json, jm_kernel_list_keys[list], '[');
        jm_kernel_rows_emit(derived, list, json);
        jm_emit_close(json, ']');
    }
    if (kernels->dropped > 0)
        jm_emit_count(json, "dropped_kernels", kernels->dropped);
}

static void emit_stream(const struct jm_stream *stream, struct jm_emitter *json)
{
    jm_emit_open(json, NULL, '{');
    jm_emit_string(json, "channel", stream->channel);
    jm_emit_count(json, "number", stream->number);
    jm_emit_open(json, "curves", '[');
    for (size_t kind = 0; kind < JM_KERNEL_IDLE; kind++) {
        if (stream->busy[kind].spans.count == 0)
            continue;
        jm_emit_open(json, NULL, '{');
        jm_emit_string(json, "kind", jm_kernel_kind_names[kind]);
        jm_spans_emit(&stream->busy[kind], json);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
    jm_emit_close(json, '}');
}

static void emit_calls(const struct jm_streams *streams, struct jm_emitter *json)
{
    jm_emit_count(json, "limit", streams->most_calls);
    jm_emit_count(json, "dropped", streams->dropped_calls);
    jm_emit_strings(json, "names", streams->names.texts.at, streams->names.texts.count);
    jm_emit_open(json, "calls", '[');
    for (const struct jm_stream_call *call = streams->calls.at; call < JM_END(streams->calls);
         call++)
        jm_call_emit(call->name, call->stream, call->begin, call->end, json);
    jm_emit_close(json, ']');
}

void jm_streams_emit(const struct jm_streams *streams, bool with_calls, struct jm_emitter *json)
{
    if (streams->streams.count == 0)
        return;
    jm_emit_open(json, "gpu_history", '{');
    jm_emit_bool(json, "lacks_streams", streams->lacks_streams);
    jm_emit_open(json, "streams", '[');
    for (size_t i = 0; i < streams->streams.count; i++)
        emit_stream(&streams->streams.at[i], json);
    jm_emit_close(json, ']');
    if (with_calls && streams->most_calls > 0)
        emit_calls(streams, json);
    jm_emit_close(json, '}');
}
