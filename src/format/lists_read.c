#include "format/values_read.h"

#include "format/lists.h"

static void load_change_into(struct saved *saved, const json_t *object, jm_changes *changes)
{
    struct jm_change *line = NEW_ITEM(saved, *changes);
    if (!line)
        return;
    line->name = saved_name(saved, object, "name");
    saved_note(saved, jm_result_set(&line->module, saved_string(saved, object, "module")));
    if (saved_string(saved, object, "unit"))
        line->unit = saved_name(saved, object, "unit");
    line->amounts[0] = saved_number(saved, object, "amount_before");
    line->amounts[1] = saved_number(saved, object, "amount_after");
    line->depth = (uint32_t)saved_count(saved, object, "depth", 2048);
    for (int metric = 0; metric < JM_METRICS; metric++) {
        line->before[metric] = saved_quantity(saved, object, jm_change_keys[metric][0]);
        line->after[metric] = saved_quantity(saved, object, jm_change_keys[metric][1]);
        line->change[metric] = saved_quantity(saved, object, jm_change_keys[metric][2]);
    }
}

static void load_change(struct saved *saved, const json_t *object)
{
    load_change_into(saved, object, &saved->result->changes);
}

static void load_waveform(struct saved *saved, const json_t *object)
{
    const json_t *watts = saved_member(saved, object, "watts", JSON_ARRAY),
                 *uncertainty = saved_member(saved, object, "uncertainty", JSON_ARRAY);
    size_t bins = json_array_size(watts);
    if (bins == 0 || bins > JM_MAX_WAVEFORM_BINS)
        saved_refuse(saved, "a waveform has %zu bins", bins);
    struct jm_result_waveform *named = NEW_ITEM(saved, saved->result->waveforms);
    if (!named)
        return;
    named->name = saved_name(saved, object, "name");
    named->waveform =
        (struct jm_waveform){.bins = bins,
                             .bin_seconds = saved_number(saved, object, "bin_seconds"),
                             .resolution = saved_number(saved, object, "resolution_seconds")};
    for (size_t bin = 0; bin < bins; bin++) {
        named->waveform.watts[bin] = saved_item(saved, watts, bin);
        named->waveform.uncertainty[bin] = saved_item(saved, uncertainty, bin);
    }
}

static void load_counter(struct saved *saved, const json_t *object)
{
    struct jm_result_counter *counter = NEW_ITEM(saved, saved->result->counters);
    if (!counter)
        return;
    const struct {
        const char *key;
        char *text;
        size_t size;
    } fields[] = {{"group", counter->group, sizeof counter->group},
                  {"name", counter->name, sizeof counter->name},
                  {"unit", counter->unit, sizeof counter->unit},
                  {"device", counter->device, sizeof counter->device},
                  {"part", counter->part, sizeof counter->part},
                  {"reason", counter->reason, sizeof counter->reason}};
    for (size_t i = 0; i < JM_COUNT_OF(fields); i++) {
        const char *text = saved_string(saved, object, fields[i].key);
        jm_format_into(fields[i].text, fields[i].size, "%s", text ? text : "");
    }
    counter->state = (enum jm_counter_state)saved_choice(saved, object, "state",
                                                         jm_counter_state_names, JM_COUNTER_STATES);
    counter->value = saved_number(saved, object, "value");
    counter->counted = saved_number(saved, object, "counted");
}

static void load_node(struct saved *saved, const json_t *object)
{
    struct jm_result_node *node = NEW_ITEM(saved, saved->result->nodes);
    if (node)
        *node = (struct jm_result_node){saved_name(saved, object, "name"),
                                        (uint32_t)saved_count(saved, object, "ranks", UINT32_MAX),
                                        saved_quantity(saved, object, "energy")};
}

void saved_lists(struct saved *saved, const json_t *root)
{
    static const struct {
        const char *key;
        void (*load)(struct saved *saved, const json_t *object);
    } lists[] = {{"changes", load_change},
                 {"waveforms", load_waveform},
                 {"counters", load_counter},
                 {"nodes", load_node}};
    for (size_t l = 0; l < JM_COUNT_OF(lists); l++) {
        const json_t *list = saved_member(saved, root, lists[l].key, JSON_ARRAY);
        for (size_t i = 0; i < json_array_size(list) && saved->status == 0; i++)
            lists[l].load(saved, json_array_get(list, i));
    }
    for (size_t l = 0; l < JM_COMPARED_LISTS; l++) {
        const json_t *list = saved_member(saved, root, jm_row_change_keys[l], JSON_ARRAY);
        for (size_t i = 0; i < json_array_size(list) && saved->status == 0; i++)
            load_change_into(saved, json_array_get(list, i), &saved->result->row_changes[l]);
    }
}
