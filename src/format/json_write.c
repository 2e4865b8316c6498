#include "format/json.h"

#include "format/benchmarks.h"
#include "format/derived.h"
#include "format/energy.h"
#include "format/history.h"
#include "format/kernels.h"
#include "format/lists.h"

struct writer {
    struct jm_emitter json;
    const struct jm_result *result;
    struct jm_derived derived;
    uint32_t open_regions;
};

static void write_energy(struct writer *writer, const char *key, const struct jm_energies *own,
                         enum jm_energy_kind kind)
{
    jm_energy_emit(&writer->json, writer->result, key, own, kind);
}

static void write_exact(struct writer *writer, const char *key, double value)
{
    jm_emit_quantity(&writer->json, key, jm_exactly(value), NULL, NULL);
}

static void write_time(struct writer *writer, const char *key, const struct jm_quantity *time)
{
    jm_figure_emit(&writer->json, key, *time, "it was not measured");
}

static void write_moments(struct writer *writer, const char *key, const struct jm_moments *moments)
{
    struct jm_emitter *json = &writer->json;
    jm_stats stats = jm_moments_to_stats(moments);
    jm_emit_open_inline(json, key, '{');
    jm_emit_count(json, "count", stats.count);
    jm_emit_number(json, "total", stats.total);
    jm_emit_number(json, "min", stats.min);
    jm_emit_number(json, "max", stats.max);
    jm_emit_number(json, "mean", stats.mean);
    jm_emit_number(json, "sum_square_deviation", stats.sum_square_deviation);
    jm_emit_number(json, "stddev", stats.count > 1 ? stats.stddev : NAN);
    jm_emit_close(json, '}');
}

static void write_fields(struct writer *writer, struct jm_fields fields, const void *record)
{
    struct jm_emitter *json = &writer->json;
    JM_FOR_EACH_FIELD (field, fields) {
        const void *value = jm_field_in(field, record);
        if (!field->key)
            continue;
        switch (field->type) {
        case JM_FIELD_TEXT:
            jm_emit_string(json, field->key, *(char *const *)value);
            break;
        case JM_FIELD_BOOL:
            jm_emit_bool(json, field->key, *(const bool *)value);
            break;
        case JM_FIELD_U32:
            jm_emit_count(json, field->key, *(const uint32_t *)value);
            break;
        case JM_FIELD_U64:
            jm_emit_count(json, field->key, *(const uint64_t *)value);
            break;
        case JM_FIELD_NUMBER:
            jm_emit_number(json, field->key, *(const double *)value);
            break;
        case JM_FIELD_OPTIONAL:
            if (*(const double *)value != 0)
                write_exact(writer, field->key, *(const double *)value);
            break;
        case JM_FIELD_EXACT:
            write_exact(writer, field->key, *(const double *)value);
            break;
        case JM_FIELD_MOMENTS:
            write_moments(writer, field->key, value);
            break;
        case JM_FIELD_ID:
            jm_emit_number(json, field->key,
                           *(const uint32_t *)value > 0 ? (double)*(const uint32_t *)value : NAN);
            break;
        case JM_FIELD_QUANTITY:
            write_time(writer, field->key, value);
            break;
        }
    }
}

static void write_gauges(struct writer *writer, const struct jm_result_region *region)
{
    struct jm_emitter *json = &writer->json;
    if (writer->result->gauges.count == 0)
        return;
    jm_emit_open(json, "gauges", '{');
    for (size_t g = 0; g < writer->result->gauges.count; g++) {
        jm_emit_open_inline(json, writer->result->gauges.at[g].name, '{');
        if (region) {
            jm_emit_number(json, "inclusive", region->gauges[g].inclusive);
            jm_emit_number(json, "exclusive", region->gauges[g].exclusive);
        } else {
            jm_emit_string(json, "unit", writer->result->gauges.at[g].unit);
        }
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, '}');
}

static void write_spread(struct jm_emitter *json, const char *key, const struct jm_spread *spread)
{
    bool any = spread->count > 0;
    jm_emit_open_inline(json, key, '{');
    jm_emit_count(json, "ranks", spread->count);
    jm_emit_number(json, "sum", any ? spread->sum : NAN);
    jm_emit_number(json, "min", any ? spread->min : NAN);
    jm_emit_number(json, "mean", jm_spread_mean(spread));
    jm_emit_number(json, "max", any ? spread->max : NAN);
    jm_emit_number(json, "min_rank", any ? (double)spread->min_rank : NAN);
    jm_emit_number(json, "max_rank", any ? (double)spread->max_rank : NAN);
    jm_emit_number(json, "imbalance", jm_spread_imbalance(spread));
    jm_emit_close(json, '}');
}

static void write_across(struct writer *writer, const struct jm_across_ranks *across)
{
    struct jm_emitter *json = &writer->json;
    jm_emit_count(json, "ranks", across->calls.count);
    jm_emit_open(json, "across_ranks", '{');
    JM_FOR_EACH_FIELD (field, jm_region_fields) {
        if (field->has_spread)
            write_spread(json, field->key, jm_field_spread(field, across));
    }
    jm_emit_open(json, "gauges", '{');
    for (size_t g = 0; g < writer->result->gauges.count; g++) {
        jm_emit_open(json, writer->result->gauges.at[g].name, '{');
        write_spread(json, "inclusive", &across->gauges[g][0]);
        write_spread(json, "exclusive", &across->gauges[g][1]);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, '}');
    jm_emit_close(json, '}');
}

static void write_nodes(struct writer *writer)
{
    struct jm_emitter *json = &writer->json;
    jm_emit_count(json, "ranks", writer->result->ranks);
    jm_emit_open_inline(json, "missing_ranks", '[');
    for (size_t i = 0; i < writer->result->missing_ranks.count; i++)
        jm_emit_count(json, NULL, writer->result->missing_ranks.at[i]);
    jm_emit_close(json, ']');
    jm_emit_open(json, "nodes", '[');
    for (size_t i = 0; i < writer->result->nodes.count; i++) {
        const struct jm_result_node *node = &writer->result->nodes.at[i];
        jm_emit_open_inline(json, NULL, '{');
        jm_emit_string(json, "name", node->name);
        jm_emit_count(json, "ranks", node->ranks);
        jm_emit_quantity(json, "energy", node->energy,
                         jm_is_missing(node->energy) ? "no sensor of this node was read" : NULL,
                         NULL);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}

static void write_rank(struct writer *writer)
{
    const struct jm_result *result = writer->result;
    struct jm_emitter *json = &writer->json;
    jm_emit_open(json, "job", '{');
    jm_emit_string(json, "id", result->rank.job);
    jm_emit_count(json, "rank", result->rank.number);
    jm_emit_count(json, "ranks", result->rank.ranks);
    jm_emit_string(json, "node", result->rank.node);
    jm_emit_string(json, "node_id", result->rank.node_id);
    jm_emit_rounded(json, "start", "%.6f", result->rank.start);
    jm_emit_open_inline(json, "uuids", '{');
    for (size_t c = 0; c < result->channels.count; c++) {
        if (result->channels.at[c].uuid)
            jm_emit_string(json, result->channels.at[c].name, result->channels.at[c].uuid);
    }
    jm_emit_close(json, '}');
    jm_emit_close(json, '}');
}

static void close_regions(struct writer *writer, uint32_t depth)
{
    for (; writer->open_regions > depth; writer->open_regions--) {
        jm_emit_close(&writer->json, ']');
        jm_emit_close(&writer->json, '}');
    }
}

static int write_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct writer *writer = arg;
    struct jm_emitter *json = &writer->json;
    close_regions(writer, depth);
    jm_emit_open(json, NULL, '{');
    jm_emit_string(json, "name", region->name);
    write_fields(writer, jm_region_fields, region);
    for (enum jm_energy_kind kind = 0; kind < JM_ENERGY_KINDS; kind++)
        write_energy(writer, jm_energy_keys[kind], region->energy, kind);
    jm_derived_emit(&writer->derived, (uint32_t)(region - writer->result->regions.at), json);
    write_gauges(writer, region);
    if (region->across)
        write_across(writer, region->across);
    jm_emit_open(json, "regions", '[');
    writer->open_regions++;
    return 0;
}

static void write_path(struct writer *writer, uint32_t region)
{
    const struct jm_result_region *regions = writer->result->regions.at;
    size_t depth = 0;
    for (uint32_t above = region; above != JM_TOP_LEVEL; above = regions[above].parent)
        depth++;
    jm_emit_open_inline(&writer->json, "parent", '[');
    while (depth-- > 0) {
        uint32_t above = region;
        for (size_t i = 0; i < depth; i++)
            above = regions[above].parent;
        jm_emit_string(&writer->json, NULL, regions[above].name);
    }
    jm_emit_close(&writer->json, ']');
}

/* Two functions may have one name, so a group also gives their places in the list. */
static void write_members(struct writer *writer, const struct jm_result_row *group)
{
    struct jm_emitter *json = &writer->json;
    jm_emit_open_inline(json, "names", '[');
    for (size_t i = 0; i < group->members.count; i++)
        jm_emit_string(json, NULL,
                       writer->result->rows[JM_FUNCTIONS].at[group->members.at[i]].name);
    jm_emit_close(json, ']');
    jm_emit_open_inline(json, "functions", '[');
    for (size_t i = 0; i < group->members.count; i++)
        jm_emit_count(json, NULL, group->members.at[i]);
    jm_emit_close(json, ']');
}

static void write_rows(struct writer *writer, enum jm_row_list list)
{
    const struct jm_result_rows *rows = &writer->result->rows[list];
    struct jm_emitter *json = &writer->json;
    for (const struct jm_result_row *row = rows->at; row < JM_END(*rows); row++) {
        jm_emit_open(json, NULL, '{');
        if (list == JM_FUNCTION_GROUPS) {
            write_members(writer, row);
        } else {
            jm_emit_string(json, "name", row->name);
            jm_emit_string(json, "kind", jm_row_kind_names[row->kind]);
        }
        write_fields(writer, jm_row_fields[list], row);
        write_energy(writer, "energy", row->energy, JM_SHARE);
        if (!jm_is_missing(row->inclusive_seconds)) {
            write_time(writer, "inclusive_seconds", &row->inclusive_seconds);
            write_energy(writer, "inclusive_energy", row->energy, JM_INCLUSIVE);
        }
        jm_emit_close(json, '}');
    }
}

/* A flat list, since parsers limit nesting and a stack can be thousands of calls deep. */
static void write_frames(struct writer *writer)
{
    const struct jm_result *result = writer->result;
    struct jm_emitter *json = &writer->json;
    jm_emit_open(json, "frames", '[');
    for (const struct jm_result_frame *frame = result->frames.at; frame < JM_END(result->frames);
         frame++) {
        jm_emit_open_inline(json, NULL, '{');
        jm_emit_count(json, "function", frame->function);
        jm_emit_number(json, "parent", frame->parent == JM_TOP_LEVEL ? NAN : (double)frame->parent);
        write_fields(writer, jm_frame_fields, frame);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}

static void write_profile(struct writer *writer)
{
    const struct jm_result *result = writer->result;
    struct jm_emitter *json = &writer->json;
    if (result->sampling.rate > 0) {
        jm_emit_open_inline(json, "sampling", '{');
        write_fields(writer, jm_sampling_fields, &result->sampling);
        jm_emit_close(json, '}');
    }
    for (enum jm_row_list list = 0; list < JM_ROW_LISTS; list++) {
        if (list == JM_FUNCTION_GROUPS || result->rows[list].count == 0)
            continue;
        jm_emit_open(json, jm_row_list_keys[list], '[');
        write_rows(writer, list);
        jm_emit_close(json, ']');
    }
    if (result->frames.count > 0)
        write_frames(writer);
}

static void write_groups(struct writer *writer)
{
    const struct jm_result *result = writer->result;
    struct jm_emitter *json = &writer->json;
    if (result->groups.count + result->rows[JM_FUNCTION_GROUPS].count +
            result->kernels.lists[JM_KERNEL_GROUPS].count ==
        0)
        return;
    jm_emit_open(json, "groups", '[');
    for (const struct jm_result_group *group = result->groups.at; group < JM_END(result->groups);
         group++) {
        jm_emit_open(json, NULL, '{');
        jm_emit_open_inline(json, "names", '[');
        for (size_t i = 0; i < group->count; i++)
            jm_emit_string(json, NULL, result->regions.at[group->regions[i]].name);
        jm_emit_close(json, ']');
        write_path(writer, group->sum.parent);
        write_energy(writer, "energy", group->sum.energy, JM_INCLUSIVE);
        jm_emit_close(json, '}');
    }
    write_rows(writer, JM_FUNCTION_GROUPS);
    jm_kernel_rows_emit(&writer->derived, JM_KERNEL_GROUPS, json);
    jm_emit_close(json, ']');
}

static void write_channels(struct writer *writer)
{
    struct jm_emitter *json = &writer->json;
    jm_emit_open(json, "channels", '{');
    for (size_t c = 0; c < writer->result->channels.count; c++) {
        const struct jm_result_channel *channel = &writer->result->channels.at[c];
        jm_emit_open_inline(json, channel->name, '{');
        write_fields(writer, jm_channel_fields, channel);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, '}');
}

static void write_heading(struct writer *writer)
{
    const struct jm_result *result = writer->result;
    struct jm_emitter *json = &writer->json;
    jm_emit_count(json, "schema", JM_SCHEMA);
    jm_emit_string(json, "kind", jm_result_kind_names[result->kind]);
    jm_emit_string(json, "version", result->version ? result->version : JOULEMARK_VERSION);
    jm_emit_bool(json, "finished", !result->is_unfinished);
    if (result->kind == JM_RESULT_ANALYSIS)
        jm_emit_string(json, "log", result->subject.count > 0 ? result->subject.at[0] : NULL);
    else if (result->kind != JM_RESULT_BENCH)
        jm_emit_strings(json, result->kind == JM_RESULT_COMPARISON ? "results" : "command",
                        result->subject.at, result->subject.count);
    if (result->interpretation.count > 0)
        jm_emit_strings(json, "interpretation", result->interpretation.at,
                        result->interpretation.count);
    jm_labels_emit(result, json);
    bool is_of_runs = result->kind == JM_RESULT_JOB && !isnan(result->user_seconds);
    if ((result->kind == JM_RESULT_RUN && !result->is_unfinished) || is_of_runs)
        jm_emit_count(json, "exit_status", (uint64_t)result->exit_status);
    write_exact(writer, "seconds", result->seconds);
    if (!isnan(result->user_seconds)) {
        write_exact(writer, "cpu_seconds", result->user_seconds + result->system_seconds);
        write_exact(writer, "user_seconds", result->user_seconds);
        write_exact(writer, "system_seconds", result->system_seconds);
    }
    if (!isnan(result->peak_memory))
        write_exact(writer, "peak_memory_bytes", result->peak_memory);
}

int jm_json_emit(const struct jm_result *result, struct jm_text *out)
{
    struct writer writer = {.json = {.out = out}, .result = result};
    struct jm_emitter *json = &writer.json;
    if (jm_derived_make(&writer.derived, result) != 0) {
        jm_derived_free(&writer.derived);
        return -ENOMEM;
    }
    jm_emit_open(json, NULL, '{');
    write_heading(&writer);
    write_energy(&writer, "energy", NULL, JM_INCLUSIVE);
    jm_derived_emit(&writer.derived, JM_TOP_LEVEL, json);
    write_channels(&writer);
    if (result->ranks > 0)
        write_nodes(&writer);
    if (result->rank.ranks > 0)
        write_rank(&writer);
    write_gauges(&writer, NULL);
    jm_emit_open(json, "regions", '[');
    int status = jm_result_walk(result, write_region, &writer);
    close_regions(&writer, 0);
    jm_emit_close(json, ']');
    jm_sums_emit(&writer.derived, json);
    write_profile(&writer);
    jm_kernels_emit(&writer.derived, json);
    write_groups(&writer);
    jm_benchmarks_emit(result, true, json);
    jm_changes_emit(result, json);
    jm_row_changes_emit(result, json);
    if (result->kind == JM_RESULT_BENCH || result->kind == JM_RESULT_COMPARISON)
        jm_emit_strings(json, "verdicts", result->verdicts.at, result->verdicts.count);
    jm_waveforms_emit(result, json);
    jm_counters_emit(&result->counters, false, json);
    jm_emit_strings(json, "warnings", result->warnings.at, result->warnings.count);
    jm_emit_open_inline(json, "machine", '{');
    jm_emit_string(json, "processor", result->processor);
    jm_emit_string(json, "kernel", result->kernel);
    jm_emit_string(json, "clock", result->clock);
    jm_emit_close(json, '}');
    jm_history_emit(result, true, json);
    jm_streams_emit(&result->streams, true, json);
    jm_emit_close(json, '}');
    jm_derived_free(&writer.derived);
    return status;
}
