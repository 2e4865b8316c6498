#include "result/result.h"

#include "base/workspace.h"

#include <stdlib.h>
#include <string.h>

const char *const jm_result_kind_names[JM_RESULT_KINDS] = {"profile", "run", "analysis",
                                                           "bench",   "job", "comparison"};

void jm_result_init(struct jm_result *result, enum jm_result_kind kind)
{
    *result = (struct jm_result){.kind = kind,
                                 .outside_seconds = NAN,
                                 .user_seconds = NAN,
                                 .system_seconds = NAN,
                                 .peak_memory = NAN,
                                 .idle_watts = JM_MISSING};
}

int jm_result_channel_own(struct jm_result_channel *channel)
{
    int status = 0;
    JM_FOR_EACH_FIELD (field, jm_channel_fields) {
        if (field->type != JM_FIELD_TEXT)
            continue;
        char **text = jm_field_in(field, channel);
        const char *borrowed = *text;
        *text = NULL;
        if (jm_result_set(text, borrowed) != 0)
            status = -ENOMEM;
    }
    return status;
}

void jm_result_channel_free(struct jm_result_channel *channel)
{
    JM_FOR_EACH_FIELD (field, jm_channel_fields) {
        if (field->type == JM_FIELD_TEXT)
            free(*(char **)jm_field_in(field, channel));
    }
}

void jm_result_forget_regions(struct jm_result *result)
{
    for (size_t i = 0; i < result->regions.count; i++) {
        free(result->regions.at[i].name);
        free(result->regions.at[i].energy);
        free(result->regions.at[i].across);
        jm_work_free(&result->regions.at[i].work);
    }
    for (size_t i = 0; i < result->groups.count; i++)
        free(result->groups.at[i].sum.energy);
    result->regions.count = result->groups.count = 0;
    result->forecast = (struct jm_result_forecast){0};
    jm_index_free(&result->region_index);
    jm_history_free(&result->history);
    jm_work_free(&result->work);
    jm_result_kernels_free(&result->kernels);
    jm_streams_free(&result->streams);
    result->outside_seconds = NAN;
}

void jm_labels_free(struct jm_labels *labels)
{
    for (size_t i = 0; i < labels->tags.count; i++) {
        free(labels->tags.at[i].key);
        free(labels->tags.at[i].value);
    }
    free(labels->tags.at);
    *labels = (struct jm_labels){0};
}

static void free_changes(jm_changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->at[i].name);
        free(changes->at[i].module);
        free(changes->at[i].unit);
    }
    free(changes->at);
}

void jm_result_free(struct jm_result *result)
{
    for (size_t c = 0; c < result->channels.count; c++)
        jm_result_channel_free(&result->channels.at[c]);
    for (size_t i = 0; i < result->nodes.count; i++)
        free(result->nodes.at[i].name);
    for (size_t i = 0; i < result->gauges.count; i++) {
        free(result->gauges.at[i].name);
        free(result->gauges.at[i].unit);
    }
    for (size_t i = 0; i < result->benchmarks.count; i++)
        jm_benchmark_free(&result->benchmarks.at[i]);
    for (size_t i = 0; i < result->waveforms.count; i++)
        free(result->waveforms.at[i].name);
    jm_result_forget_regions(result);
    for (size_t list = 0; list < JM_ROW_LISTS; list++)
        jm_result_rows_free(&result->rows[list]);
    free(result->frames.at);
    jm_index_free(&result->frame_index);
    free_changes(&result->changes);
    for (size_t list = 0; list < JM_COMPARED_LISTS; list++)
        free_changes(&result->row_changes[list]);
    jm_labels_free(&result->labels);
    jm_strings_free(&result->interpretation);
    free(result->version);
    free(result->counters.at);
    free(result->nodes.at);
    free(result->missing_ranks.at);
    free(result->rank.job);
    free(result->rank.node_id);
    free(result->rank.node);
    free(result->benchmarks.at);
    free(result->waveforms.at);
    jm_strings_free(&result->verdicts);
    free(result->channels.at);
    free(result->gauges.at);
    free(result->regions.at);
    free(result->groups.at);
    free(result->processor);
    free(result->kernel);
    free(result->clock);
    free(result->reason);
    free(result->remedy);
    jm_strings_free(&result->subject);
    jm_strings_free(&result->warnings);
    jm_result_init(result, result->kind);
}

int jm_result_set(char **field, const char *text)
{
    char *copy = NULL;
    if (text && *text && !(copy = strdup(text)))
        return jm_out_of_memory();
    free(*field);
    *field = copy;
    return 0;
}

int jm_result_add_channel(struct jm_result *result, const struct jm_result_channel *channel)
{
    if (JM_APPEND(result->channels, *channel) != 0)
        return -ENOMEM;
    return jm_result_channel_own(&result->channels.at[result->channels.count - 1]);
}

bool jm_result_channel_is_cuda(const struct jm_result_channel *channel, const char *name)
{
    for (const char *at = channel->cuda; at && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (strncmp(at, name, length) == 0 && !name[length])
            return true;
        at += length;
    }
    return false;
}

int jm_result_find_channel(const struct jm_result *result, const char *name)
{
    for (size_t i = 0; i < result->channels.count; i++) {
        if (strcmp(result->channels.at[i].name, name) == 0 ||
            jm_result_channel_is_cuda(&result->channels.at[i], name))
            return (int)i;
    }
    return -ENOENT;
}

int jm_result_find_gauge(const struct jm_result *result, const char *name)
{
    for (size_t i = 0; i < result->gauges.count; i++) {
        if (strcmp(result->gauges.at[i].name, name) == 0)
            return (int)i;
    }
    return -ENOENT;
}

int jm_result_gauge(struct jm_result *result, const char *name, const char *unit)
{
    int found = jm_result_find_gauge(result, name);
    if (found >= 0)
        return found;
    if (result->gauges.count == JM_MAX_GAUGES)
        return jm_fail(ENOSPC, "no room for the gauge \"%s\": a result holds at most %d", name,
                       JM_MAX_GAUGES);
    struct jm_result_gauge gauge = {strdup(name), strdup(unit)};
    if (gauge.name && gauge.unit && JM_APPEND(result->gauges, gauge) == 0)
        return (int)result->gauges.count - 1;
    free(gauge.name);
    free(gauge.unit);
    return jm_out_of_memory();
}

const struct jm_result_region *jm_result_find_region(const struct jm_result *result,
                                                     uint32_t parent, const char *name)
{
    uint32_t hash = jm_hash_under(jm_hash_string(name), parent), item;
    for (size_t cursor = 0; jm_index_next(&result->region_index, hash, &cursor, &item);) {
        if (result->regions.at[item].parent == parent &&
            strcmp(result->regions.at[item].name, name) == 0)
            return &result->regions.at[item];
    }
    return NULL;
}

int jm_result_region(struct jm_result *result, uint32_t parent, const char *name)
{
    const struct jm_result_region *found = jm_result_find_region(result, parent, name);
    return found ? (int)(found - result->regions.at) : jm_result_add_region(result, parent, name);
}

int jm_result_add_region(struct jm_result *result, uint32_t parent, const char *name)
{
    uint32_t hash = jm_hash_under(jm_hash_string(name), parent);
    size_t count = result->regions.count;
    struct jm_result_region region = {.name = strdup(name), .parent = parent, .wall_seconds = NAN};
    region.energy = calloc(result->channels.count + 1, sizeof *region.energy);
    region.across = result->ranks > 0 ? calloc(1, sizeof *region.across) : NULL;
    if (!region.name || !region.energy || (result->ranks > 0 && !region.across) ||
        JM_RESERVE(result->regions, count + 1) != 0 ||
        jm_index_add(&result->region_index, hash, count) != 0) {
        free(region.name);
        free(region.energy);
        free(region.across);
        return jm_out_of_memory();
    }
    for (size_t c = 0; c < result->channels.count; c++)
        region.energy[c] = (struct jm_energies){{JM_MISSING, JM_MISSING, JM_MISSING}};
    for (size_t g = 0; g < JM_MAX_GAUGES; g++)
        region.gauges[g] = (struct jm_gauge_change){NAN, NAN};
    result->regions.at[result->regions.count++] = region;
    return (int)count;
}

void jm_result_path(const struct jm_result *result, uint32_t region, struct jm_text *path)
{
    const struct jm_result_region *regions = result->regions.at;
    size_t length = 0;
    for (uint32_t at = region; at != JM_TOP_LEVEL; at = regions[at].parent)
        length += strlen(regions[at].name) + (at != region);
    jm_text_repeat(path, '/', length);
    size_t end = path->length;
    for (uint32_t at = region; at != JM_TOP_LEVEL && length > 0 && !path->failed;
         at = regions[at].parent) {
        size_t size = strlen(regions[at].name);
        memcpy(path->bytes + end - size, regions[at].name, size);
        end -= size + 1;
    }
}

struct jm_short_path jm_result_short_path(const struct jm_result *result, uint32_t region)
{
    struct jm_short_path shortened;
    struct jm_text path = {0};
    jm_result_path(result, region, &path);
    const char *whole = path.failed ? result->regions.at[region].name : jm_text_string(&path),
               *end = whole;
    size_t length = strlen(whole), room = sizeof shortened.text - sizeof "…";
    if (length > room)
        end += length - room;
    while (end > whole && (*end & 0xC0) == 0x80)
        end++;
    jm_format_into(shortened.text, sizeof shortened.text, "%s%s", end > whole ? "…" : "", end);
    jm_text_free(&path);
    return shortened;
}

struct jm_result_group *jm_result_add_group(struct jm_result *result, const uint32_t *regions,
                                            size_t count)
{
    struct jm_result_group group = {.sum.parent = result->regions.at[regions[0]].parent};
    group.sum.energy = calloc(result->channels.count + 1, sizeof *group.sum.energy);
    if (!group.sum.energy || JM_RESERVE(result->groups, result->groups.count + 1) != 0) {
        free(group.sum.energy);
        jm_error_set("out of memory");
        return NULL;
    }
    for (size_t c = 0; c < result->channels.count; c++)
        group.sum.energy[c] = (struct jm_energies){{JM_MISSING, JM_MISSING, JM_MISSING}};
    for (; group.count < count; group.count++) {
        uint32_t place = group.count, region = regions[place];
        for (; place > 0 && group.regions[place - 1] > region; place--)
            group.regions[place] = group.regions[place - 1];
        group.regions[place] = region;
        group.sum.calls += result->regions.at[region].calls;
    }
    result->groups.at[result->groups.count] = group;
    return &result->groups.at[result->groups.count++];
}

bool jm_result_has_warning(const struct jm_result *result, const char *beginning)
{
    for (size_t i = 0; i < result->warnings.count; i++) {
        if (jm_starts_with(result->warnings.at[i], beginning))
            return true;
    }
    return false;
}

int jm_result_warn(struct jm_result *result, const char *format, ...)
{
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    char *warning = jm_text_take(&text);
    for (size_t i = 0; warning && i < result->warnings.count; i++) {
        if (strcmp(result->warnings.at[i], warning) == 0) {
            free(warning);
            return 0;
        }
    }
    return jm_strings_add(&result->warnings, warning);
}

struct jm_quantity jm_result_total(const struct jm_result *result,
                                   const struct jm_result_region *region, enum jm_energy_kind kind)
{
    return jm_result_total_of(result, region ? region->energy : NULL, kind);
}

struct jm_quantity jm_result_total_of(const struct jm_result *result,
                                      const struct jm_energies *energy, enum jm_energy_kind kind)
{
    struct jm_quantity total = JM_MISSING;
    bool lacking = result->missing_ranks.count > 0;
    for (size_t c = 0; c < result->channels.count; c++) {
        struct jm_quantity part = energy ? energy[c].of[kind] : result->channels.at[c].energy;
        lacking |= result->channels.at[c].lacking;
        if (!result->channels.at[c].in_total || part.flags & JM_NOT_CHARGED)
            continue;
        lacking |= jm_is_missing(part);
        total = jm_quantity_sum(total, part);
    }
    if (jm_is_missing(total))
        return JM_MISSING;
    total.flags |= lacking ? JM_PARTIAL : 0;
    return total;
}

bool jm_result_is_estimated(const struct jm_result *result)
{
    for (size_t c = 0; c < result->channels.count; c++) {
        if (result->channels.at[c].in_total && result->channels.at[c].kind == JM_KIND_ESTIMATE)
            return true;
    }
    return false;
}

const struct jm_result_channel *jm_result_total_cause(const struct jm_result *result)
{
    for (size_t c = 0; c < result->channels.count; c++) {
        if (result->channels.at[c].in_total && result->channels.at[c].reason)
            return &result->channels.at[c];
    }
    return NULL;
}

int jm_result_walk(const struct jm_result *result,
                   int (*visit)(const struct jm_result_region *region, uint32_t depth, void *arg),
                   void *arg)
{
    /* Links hold an index plus 1, and place 0 is the top level. */
    struct link {
        uint32_t first_child, next_sibling;
    } *links = jm_workspace_new((result->regions.count + 1) * sizeof *links, NULL);
    if (!links)
        return -ENOMEM;
    for (uint32_t i = (uint32_t)result->regions.count; i > 0; i--) {
        struct link *parent = &links[(uint32_t)(result->regions.at[i - 1].parent + 1)];
        links[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
    int status = 0;
    for (uint32_t at = links[0].first_child, depth = 0; at != 0 && status == 0;) {
        status = visit(&result->regions.at[at - 1], depth, arg);
        if (links[at].first_child) {
            at = links[at].first_child;
            depth++;
            continue;
        }
        for (; at != 0 && !links[at].next_sibling; depth--)
            at = result->regions.at[at - 1].parent + 1;
        at = links[at].next_sibling;
    }
    jm_workspace_free(links);
    return status;
}

struct numbering {
    const struct jm_result *result;
    uint32_t *places, count;
};

static int number_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct numbering *numbering = arg;
    (void)depth;
    numbering->places[region - numbering->result->regions.at] = numbering->count++;
    return 0;
}

uint32_t *jm_result_places(const struct jm_result *result)
{
    struct numbering numbering = {result, calloc(result->regions.count + 1, sizeof(uint32_t)), 0};
    if (numbering.places && jm_result_walk(result, number_region, &numbering) == 0)
        return numbering.places;
    free(numbering.places);
    return NULL;
}
