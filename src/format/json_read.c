#include "format/json.h"

#include "format/benchmarks.h"
#include "format/history.h"
#include "format/kernels.h"
#include "format/lists.h"
#include "format/values_read.h"
#include "result/functions.h"
#include "result/labels.h"

#include <stdlib.h>
#include <string.h>

static struct jm_moments load_moments(struct saved *saved, const json_t *object)
{
    struct jm_moments moments = {saved_count(saved, object, "count", UINT64_MAX),
                                 saved_number(saved, object, "total"),
                                 saved_number(saved, object, "min"),
                                 saved_number(saved, object, "max"),
                                 saved_number(saved, object, "mean"),
                                 saved_number(saved, object, "sum_square_deviation")};
    return moments.count > 0 ? moments : (struct jm_moments){0};
}

/* Strings are borrowed from the object. */
static void load_fields(struct saved *saved, const json_t *object, struct jm_fields fields,
                        void *record)
{
    JM_FOR_EACH_FIELD (field, fields) {
        void *value = jm_field_in(field, record);
        const char *key = field->key;
        if (!key)
            continue;
        switch (field->type) {
        case JM_FIELD_TEXT:
            *(const char **)value = saved_string(saved, object, key);
            break;
        case JM_FIELD_BOOL:
            *(bool *)value = json_is_true(json_object_get(object, key));
            break;
        case JM_FIELD_U32:
        case JM_FIELD_ID:
            *(uint32_t *)value = (uint32_t)saved_count(saved, object, key, UINT32_MAX);
            break;
        case JM_FIELD_U64:
            *(uint64_t *)value = saved_count(saved, object, key, UINT64_MAX);
            break;
        case JM_FIELD_NUMBER:
            *(double *)value = saved_number(saved, object, key);
            break;
        case JM_FIELD_OPTIONAL:
            *(double *)value =
                json_object_get(object, key) ? saved_quantity(saved, object, key).value : 0;
            break;
        case JM_FIELD_EXACT:
            *(double *)value = saved_quantity(saved, object, key).value;
            break;
        case JM_FIELD_QUANTITY:
            *(struct jm_quantity *)value = saved_quantity(saved, object, key);
            break;
        case JM_FIELD_MOMENTS:
            *(struct jm_moments *)value =
                load_moments(saved, saved_member(saved, object, key, JSON_OBJECT));
            break;
        }
    }
}

static const char *own_reason(struct saved *saved, const json_t *quantity)
{
    const char *reason = saved_string(saved, quantity, "reason");
    return reason && strcmp(reason, JM_NO_REASON) != 0 ? reason : NULL;
}

/* Schema 1 keeps the kind only in the name, which in a job is such as "node3/gpu:0#2". */
static enum jm_kind kind_of(const struct jm_result *result, const char *name)
{
    const char *slash = result->ranks > 0 ? strrchr(name, '/') : NULL;
    char plain[64];
    name = slash ? slash + 1 : name;
    jm_format_into(plain, sizeof plain, "%.*s", (int)strcspn(name, "# "), name);
    return jm_kind_parse(plain);
}

static void load_channel(struct saved *saved, const json_t *root, const char *name)
{
    const json_t *energies = json_object_get(root, "energy"),
                 *energy = saved_member(saved, energies, name, JSON_OBJECT);
    const json_t *about =
        saved_member(saved, saved_member(saved, root, "channels", JSON_OBJECT), name, JSON_OBJECT);
    struct jm_result_channel channel = {.name = (char *)name,
                                        .kind = kind_of(saved->result, name),
                                        .reason = (char *)own_reason(saved, energy),
                                        .remedy = (char *)saved_string(saved, energy, "remedy"),
                                        .energy = saved_quantity(saved, energies, name)};
    const json_t *job = saved_member(saved, root, "job", JSON_OBJECT);
    load_fields(saved, about, jm_channel_fields, &channel);
    channel.uuid =
        (char *)saved_string(saved, saved_member(saved, job, "uuids", JSON_OBJECT), name);
    channel.in_total |= !about && jm_kind_is_component(channel.kind);
    if (!*name)
        saved_refuse(saved, "a channel has no name");
    else
        saved_note(saved, jm_result_add_channel(saved->result, &channel));
}

/* Where one channel makes the whole total, an energy need not repeat it. */
static const char *key_of(const struct jm_result *result, size_t channel, const json_t *energies)
{
    bool is_alone = json_object_size(energies) == 1;
    for (size_t c = 0; c < result->channels.count; c++)
        is_alone &= (c == channel) == (result->channels.at[c].in_total &&
                                       !jm_is_missing(result->channels.at[c].energy));
    return is_alone && json_is_number(json_object_get(json_object_get(energies, "total"), "value"))
               ? "total"
               : result->channels.at[channel].name;
}

/* A total is not kept, but added up again. */
static void check_total(struct saved *saved, const json_t *object, const char *name,
                        const struct jm_energies *own, enum jm_energy_kind kind)
{
    struct jm_quantity total = saved_quantity(saved, json_object_get(object, "energy"), "total"),
                       sum = jm_result_total_of(saved->result, own, kind);
    if (jm_is_missing(total) != jm_is_missing(sum) ||
        fabs(total.value - sum.value) > 1e-3 * fabs(sum.value))
        saved_refuse(saved, "the total of %.60s is %g J, but its channels add up to %g J", name,
                     total.value, sum.value);
}

static void load_channels(struct saved *saved, json_t *root)
{
    struct jm_result *result = saved->result;
    json_t *energies = saved_member(saved, root, "energy", JSON_OBJECT);
    const json_t *total = saved_member(saved, energies, "total", JSON_OBJECT);
    bool has_total = false;
    if (!total)
        saved_refuse(saved, "it has no energy.total");
    for (void *at = json_object_iter(energies); at && saved->status == 0;
         at = json_object_iter_next(energies, at)) {
        if (strcmp(json_object_iter_key(at), "total") != 0)
            load_channel(saved, root, json_object_iter_key(at));
    }
    struct jm_result_channel all = {"all", .period = NAN, .gain_error = NAN, .in_total = true,
                                    .energy = saved_quantity(saved, energies, "total")};
    if (result->channels.count == 0 && !jm_is_missing(all.energy))
        saved_note(saved, jm_result_add_channel(result, &all));
    for (size_t c = 0; c < result->channels.count; c++)
        has_total |= result->channels.at[c].in_total;
    if (!has_total && saved_note(saved, jm_result_set(&result->reason, own_reason(saved, total))))
        saved_note(saved, jm_result_set(&result->remedy, saved_string(saved, total, "remedy")));
    check_total(saved, root, "the whole", NULL, JM_INCLUSIVE);
}

static void load_gauges(struct saved *saved, const json_t *root)
{
    json_t *gauges = saved_member(saved, root, "gauges", JSON_OBJECT);
    for (void *at = json_object_iter(gauges); at; at = json_object_iter_next(gauges, at)) {
        const char *unit = saved_string(saved, json_object_iter_value(at), "unit");
        saved_note(saved,
                   jm_result_gauge(saved->result, json_object_iter_key(at), unit ? unit : ""));
    }
}

static struct jm_spread load_spread(struct saved *saved, const json_t *holder, const char *key)
{
    const json_t *object = saved_member(saved, holder, key, JSON_OBJECT);
    struct jm_spread spread = {saved_number(saved, object, "sum"),
                               saved_number(saved, object, "min"),
                               saved_number(saved, object, "max"),
                               (uint32_t)saved_count(saved, object, "ranks", UINT32_MAX),
                               (uint32_t)saved_count(saved, object, "min_rank", UINT32_MAX),
                               (uint32_t)saved_count(saved, object, "max_rank", UINT32_MAX),
                               0};
    return spread.count > 0 ? spread : (struct jm_spread){0};
}

static void load_across(struct saved *saved, const json_t *object, struct jm_across_ranks *across)
{
    JM_FOR_EACH_FIELD (field, jm_region_fields) {
        if (field->has_spread)
            *jm_field_spread(field, across) = load_spread(saved, object, field->key);
    }
    for (size_t g = 0; g < saved->result->gauges.count; g++) {
        const json_t *gauge =
            saved_member(saved, saved_member(saved, object, "gauges", JSON_OBJECT),
                         saved->result->gauges.at[g].name, JSON_OBJECT);
        across->gauges[g][0] = load_spread(saved, gauge, "inclusive");
        across->gauges[g][1] = load_spread(saved, gauge, "exclusive");
    }
}

static void load_energies(struct saved *saved, const json_t *object, const char *name,
                          enum jm_energy_kind kind, struct jm_energies *own)
{
    const json_t *energies = saved_member(saved, object, name, JSON_OBJECT);
    for (size_t c = 0; c < saved->result->channels.count; c++) {
        struct jm_quantity *energy = &own[c].of[kind];
        const char *key = key_of(saved->result, c, energies);
        *energy = saved_quantity(saved, energies, key);
        energy->flags |= energies && !json_object_get(energies, key) ? JM_NOT_CHARGED : 0;
    }
}

static void load_work(struct saved *saved, const json_t *object, jm_work_amounts *work)
{
    json_t *units = saved_member(saved, object, "work", JSON_OBJECT);
    for (void *at = json_object_iter(units); at; at = json_object_iter_next(units, at)) {
        const char *unit = json_object_iter_key(at);
        double amount = saved_number(saved, units, unit);
        if (amount < 0)
            saved_refuse(saved, "its amount of \"%.60s\" is negative", unit);
        saved_note(saved, jm_work_add(work, unit, amount));
    }
}

static void load_outside(struct saved *saved, const json_t *root)
{
    struct jm_result *result = saved->result;
    const json_t *outside = saved_member(saved, root, "outside_regions", JSON_OBJECT),
                 *energies = saved_member(saved, outside, "energy", JSON_OBJECT);
    result->outside_seconds = saved_quantity(saved, outside, "seconds").value;
    for (size_t c = 0; c < result->channels.count; c++)
        result->channels.at[c].outside =
            saved_quantity(saved, energies, result->channels.at[c].name);
    load_work(saved, root, &result->work);
}

static void load_figures(struct saved *saved, const json_t *object, struct jm_result_region *region)
{
    const struct jm_result *result = saved->result;
    load_fields(saved, object, jm_region_fields, region);
    load_work(saved, object, &region->work);
    for (enum jm_energy_kind kind = 0; kind < JM_ENERGY_KINDS; kind++)
        load_energies(saved, object, jm_energy_keys[kind], kind, region->energy);
    for (size_t g = 0; g < result->gauges.count; g++) {
        const json_t *gauge =
            saved_member(saved, saved_member(saved, object, "gauges", JSON_OBJECT),
                         result->gauges.at[g].name, JSON_OBJECT);
        region->gauges[g] = (struct jm_gauge_change){saved_number(saved, gauge, "inclusive"),
                                                     saved_number(saved, gauge, "exclusive")};
    }
    if (region->across)
        load_across(saved, saved_member(saved, object, "across_ranks", JSON_OBJECT),
                    region->across);
    check_total(saved, object, region->name, region->energy, JM_INCLUSIVE);
}

/* Parents come before their children, which is the order by which curves and calls number them. */
static void load_regions(struct saved *saved, const json_t *root)
{
    JM_ARRAY(struct level {
        const json_t *list;
        size_t next;
        uint32_t parent;
    })
    open = {0};
    saved_note(saved,
               JM_APPEND(open, (struct level){saved_member(saved, root, "regions", JSON_ARRAY), 0,
                                              JM_TOP_LEVEL}));
    while (open.count > 0 && saved->status == 0) {
        struct level *level = &open.at[open.count - 1];
        const json_t *object = json_array_get(level->list, level->next++);
        if (!object) {
            open.count--;
            continue;
        }
        const char *name = saved_string(saved, object, "name");
        int index = jm_result_add_region(saved->result, level->parent, name ? name : "");
        if (!saved_note(saved, index))
            break;
        load_figures(saved, object, &saved->result->regions.at[index]);
        saved_note(saved, JM_APPEND(open, (struct level){
                                              saved_member(saved, object, "regions", JSON_ARRAY), 0,
                                              (uint32_t)index}));
    }
    free(open.at);
}

static uint32_t find_member(struct saved *saved, uint32_t parent, const json_t *name)
{
    const struct jm_result_region *region =
        json_is_string(name) ? jm_result_find_region(saved->result, parent, json_string_value(name))
                             : NULL;
    if (!region)
        saved_refuse(saved, "one of its groups names a region that it does not have");
    return region ? (uint32_t)(region - saved->result->regions.at) : JM_TOP_LEVEL;
}

static void load_group(struct saved *saved, const json_t *object)
{
    const json_t *path = saved_member(saved, object, "parent", JSON_ARRAY);
    const json_t *names = saved_member(saved, object, "names", JSON_ARRAY);
    uint32_t parent = JM_TOP_LEVEL, regions[JM_MOST_GROUP_MEMBERS];
    size_t count = json_array_size(names);
    if (count == 0 || count > JM_MOST_GROUP_MEMBERS)
        saved_refuse(saved, "one of its groups has %zu names, not 1 to %d", count,
                     JM_MOST_GROUP_MEMBERS);
    for (size_t i = 0; i < json_array_size(path); i++)
        parent = find_member(saved, parent, json_array_get(path, i));
    for (size_t i = 0; i < count && saved->status == 0; i++)
        regions[i] = find_member(saved, parent, json_array_get(names, i));
    struct jm_result_group *group =
        saved->status == 0 ? jm_result_add_group(saved->result, regions, count) : NULL;
    if (group)
        load_energies(saved, object, "energy", JM_INCLUSIVE, group->sum.energy);
    else
        saved_note(saved, -ENOMEM);
}

static void load_members(struct saved *saved, const json_t *object, struct jm_result_row *group)
{
    const json_t *members = saved_member(saved, object, "functions", JSON_ARRAY);
    if (json_array_size(members) == 0)
        saved_refuse(saved, "one of its groups has no functions");
    for (size_t i = 0; i < json_array_size(members); i++) {
        uint32_t function = saved_place(saved, json_array_get(members, i),
                                        saved->result->rows[JM_FUNCTIONS].count, "a function");
        saved_note(saved, JM_APPEND(group->members, function));
    }
}

static void load_row(struct saved *saved, const json_t *object, enum jm_row_list list)
{
    struct jm_result_row read = {0};
    load_fields(saved, object, jm_row_fields[list], &read);
    int kind = saved_choice(saved, object, "kind", jm_row_kind_names, JM_ROW_KINDS);
    int index = jm_result_add_row(saved->result, list, (enum jm_row_kind)kind,
                                  saved_string(saved, object, "name"), read.module);
    if (!saved_note(saved, index))
        return;
    struct jm_result_row *row = &saved->result->rows[list].at[index];
    const char *file = read.file;
    read.name = row->name;
    read.kind = row->kind;
    read.module = row->module;
    read.file = NULL;
    read.energy = row->energy;
    read.inclusive_seconds = saved_quantity(saved, object, "inclusive_seconds");
    *row = read;
    saved_note(saved, jm_result_set(&row->file, file));
    load_energies(saved, object, "energy", JM_SHARE, row->energy);
    load_energies(saved, object, "inclusive_energy", JM_INCLUSIVE, row->energy);
    check_total(saved, object, row->name, row->energy, JM_SHARE);
    if (list == JM_FUNCTION_GROUPS)
        load_members(saved, object, row);
}

static void load_frame(struct saved *saved, const json_t *object)
{
    struct jm_result *result = saved->result;
    const json_t *caller = saved_member(saved, object, "parent", JSON_REAL);
    size_t count = result->frames.count;
    uint32_t parent = caller ? saved_place(saved, caller, count, "an earlier frame") : JM_TOP_LEVEL,
             function = saved_place(saved, json_object_get(object, "function"),
                                    result->rows[JM_FUNCTIONS].count, "a function");
    if (saved->status != 0 || !saved_note(saved, jm_result_frame(result, parent, function)))
        return;
    if (result->frames.count == count)
        saved_refuse(saved, "frame %zu repeats an earlier one", count);
    else
        load_fields(saved, object, jm_frame_fields, &result->frames.at[count]);
}

static void load_profile(struct saved *saved, const json_t *root)
{
    const json_t *sampling = saved_member(saved, root, "sampling", JSON_OBJECT),
                 *frames = saved_member(saved, root, "frames", JSON_ARRAY);
    if (sampling)
        load_fields(saved, sampling, jm_sampling_fields, &saved->result->sampling);
    for (enum jm_row_list list = 0; list < JM_ROW_LISTS; list++) {
        const json_t *rows = saved_member(saved, root, jm_row_list_keys[list], JSON_ARRAY);
        for (size_t i = 0; i < json_array_size(rows) && saved->status == 0; i++) {
            const json_t *object = json_array_get(rows, i);
            if (list != JM_FUNCTION_GROUPS || json_object_get(object, "functions"))
                load_row(saved, object, list);
            else if (!json_object_get(object, "kernels"))
                load_group(saved, object);
        }
    }
    for (size_t i = 0; i < json_array_size(frames) && saved->status == 0; i++)
        load_frame(saved, json_array_get(frames, i));
}

static void load_labels(struct saved *saved, const json_t *root)
{
    struct jm_labels *labels = &saved->result->labels;
    json_t *tags = saved_member(saved, root, "tags", JSON_OBJECT);
    const char *date = saved_string(saved, root, "date");
    double grams = saved_number(saved, root, "carbon_grams_per_kwh"),
           pue = saved_number(saved, root, "pue");
    if (date && !jm_date_parse(date, &saved->result->date))
        saved_refuse(saved, "its date \"%.60s\" is not like 2026-03-01T14:05:09Z", date);
    if (grams < 0 || pue < 1)
        saved_refuse(saved, "its carbon intensity is below 0, or its PUE below 1");
    labels->has_carbon = !isnan(grams);
    labels->grams_per_kwh = grams;
    labels->pue = fmax(0, pue);
    for (void *at = json_object_iter(tags); at; at = json_object_iter_next(tags, at)) {
        const char *key = json_object_iter_key(at), *value = saved_string(saved, tags, key);
        saved_note(saved, jm_labels_set_tag(labels, key, value ? value : ""));
    }
}

static void load_heading(struct saved *saved, const json_t *root)
{
    struct jm_result *result = saved->result;
    const json_t *machine = saved_member(saved, root, "machine", JSON_OBJECT);
    const char *log = saved_string(saved, root, "log");
    result->kind = (enum jm_result_kind)saved_choice(saved, root, "kind", jm_result_kind_names,
                                                     JM_RESULT_KINDS);
    result->is_unfinished = json_is_false(json_object_get(root, "finished"));
    result->exit_status = (int)saved_count(saved, root, "exit_status", 255);
    result->ranks = (uint32_t)saved_count(saved, root, "ranks", UINT32_MAX);
    result->seconds = saved_quantity(saved, root, "seconds").value;
    result->user_seconds = saved_quantity(saved, root, "user_seconds").value;
    result->system_seconds = saved_quantity(saved, root, "system_seconds").value;
    result->peak_memory = saved_quantity(saved, root, "peak_memory_bytes").value;
    result->idle_watts = saved_quantity(saved, root, "idle_watts");
    saved_note(saved, jm_result_set(&result->version, saved_string(saved, root, "version")));
    saved_note(saved, jm_result_set(&result->processor, saved_string(saved, machine, "processor")));
    saved_note(saved, jm_result_set(&result->kernel, saved_string(saved, machine, "kernel")));
    saved_note(saved, jm_result_set(&result->clock, saved_string(saved, machine, "clock")));
    saved_note(saved, log ? jm_strings_add(&result->subject, strdup(log)) : 0);
    saved_strings(saved, root, result->kind == JM_RESULT_COMPARISON ? "results" : "command",
                  &result->subject);
    saved_strings(saved, root, "interpretation", &result->interpretation);
    saved_strings(saved, root, "verdicts", &result->verdicts);
    saved_strings(saved, root, "warnings", &result->warnings);
}

static void load_ranks(struct saved *saved, const json_t *root)
{
    struct jm_result *result = saved->result;
    const json_t *job = saved_member(saved, root, "job", JSON_OBJECT),
                 *missing = saved_member(saved, root, "missing_ranks", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(missing) && saved->status == 0; i++) {
        uint32_t rank = saved_place(saved, json_array_get(missing, i), result->ranks, "a rank");
        saved_note(saved, JM_APPEND(result->missing_ranks, rank));
    }
    if (!job)
        return;
    result->rank = (struct jm_result_rank){(uint32_t)saved_count(saved, job, "rank", UINT32_MAX),
                                           (uint32_t)saved_count(saved, job, "ranks", UINT32_MAX),
                                           saved_name(saved, job, "id"),
                                           saved_name(saved, job, "node_id"),
                                           saved_name(saved, job, "node"),
                                           saved_number(saved, job, "start")};
    if (result->rank.number >= result->rank.ranks || isnan(result->rank.start))
        saved_refuse(saved, "its \"job\" has no start, or a rank beyond its ranks");
}

static int check_schema(const json_t *root, const char *name)
{
    const json_t *schema = json_object_get(root, "schema");
    const char *version = json_string_value(json_object_get(root, "version"));
    if (json_object_get(root, "traceEvents"))
        return jm_fail(EINVAL,
                       "%s is a trace, which holds only a part of a result. Give a file that was "
                       "saved as .json, and not as .trace.json",
                       name);
    if (json_number_value(schema) > JM_SCHEMA)
        return jm_fail(ENOTSUP,
                       "%s has schema %g, from a newer joulemark (%.20s). This is %s, which reads "
                       "up to schema %d. Upgrade joulemark to open it",
                       name, json_number_value(schema), version ? version : "unknown",
                       JOULEMARK_VERSION, JM_SCHEMA);
    return json_number_value(schema) == JM_SCHEMA
               ? 0
               : jm_fail(EINVAL, "%s is not a result of joulemark: it has no \"schema\" number",
                         name);
}

int jm_json_read(struct jm_result *result, const struct jm_text *json, const char *name)
{
    json_error_t error;
    if (jm_jansson_load() != 0)
        return -ENOSYS;
    json_t *root = json_loadb(jm_text_string(json), json->length, 0, &error);
    if (!root)
        return jm_fail(
            EINVAL,
            "%s, line %d: this is not whole JSON (%s). It may be cut short, or not be a result. "
            "Results are saved with -o FILE.json. For a power log, use `joulemark analyze`",
            name, error.line, error.text);
    struct saved saved = {name, result, check_schema(root, name)};
    if (saved.status == 0) {
        load_heading(&saved, root);
        load_labels(&saved, root);
        load_ranks(&saved, root);
        load_channels(&saved, root);
        load_gauges(&saved, root);
        load_regions(&saved, root);
        load_outside(&saved, root);
        load_profile(&saved, root);
        saved_kernels(&saved, root);
        saved_history(&saved, root);
        saved_benchmarks(&saved, root);
        saved_lists(&saved, root);
    }
    json_delete(root);
    return saved.status;
}
