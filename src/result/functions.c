#include "result/functions.h"

#include <stdlib.h>
#include <string.h>

static const char *name_of(enum jm_row_kind kind, const char *name)
{
    static const char *const usual[JM_ROW_KINDS] = {"", "[kernel]", "[idle and other programs]",
                                                    "[lost samples]"};
    return name ? name : usual[kind];
}

static uint32_t hash_of(const char *name, const char *module)
{
    return jm_hash_under(jm_hash_string(name), jm_hash_string(module ? module : ""));
}

int jm_result_add_row(struct jm_result *result, enum jm_row_list list, enum jm_row_kind kind,
                      const char *name, const char *module)
{
    struct jm_result_rows *rows = &result->rows[list];
    struct jm_result_row row = {.name = strdup(name_of(kind, name)),
                                .kind = kind,
                                .seconds = JM_MISSING,
                                .inclusive_seconds = JM_MISSING,
                                .energy = calloc(result->channels.count + 1, sizeof *row.energy)};
    if (!row.name || !row.energy || jm_result_set(&row.module, module) != 0 ||
        JM_RESERVE(*rows, rows->count + 1) != 0 ||
        jm_index_add(&rows->index, hash_of(row.name, module), rows->count) != 0) {
        jm_result_row_free(&row);
        return jm_out_of_memory();
    }
    for (size_t c = 0; c < result->channels.count; c++)
        row.energy[c] = (struct jm_energies){{JM_MISSING, JM_MISSING, JM_MISSING}};
    rows->at[rows->count] = row;
    return (int)rows->count++;
}

int jm_result_find_row(const struct jm_result *result, enum jm_row_list list, enum jm_row_kind kind,
                       const char *name, const char *module)
{
    const struct jm_result_rows *rows = &result->rows[list];
    name = name_of(kind, name);
    uint32_t hash = hash_of(name, module), item, first = UINT32_MAX;
    for (size_t cursor = 0; jm_index_next(&rows->index, hash, &cursor, &item);) {
        const struct jm_result_row *row = &rows->at[item];
        if (item < first && row->kind == kind && strcmp(row->name, name) == 0 &&
            strcmp(row->module ? row->module : "", module ? module : "") == 0)
            first = item;
    }
    return first == UINT32_MAX ? -ENOENT : (int)first;
}

int jm_result_row(struct jm_result *result, enum jm_row_list list, enum jm_row_kind kind,
                  const char *name, const char *module)
{
    int found = jm_result_find_row(result, list, kind, name, module);
    return found >= 0 ? found : jm_result_add_row(result, list, kind, name, module);
}

int jm_result_add_function_group(struct jm_result *result, const uint32_t *functions, size_t count)
{
    int index = jm_result_add_row(result, JM_FUNCTION_GROUPS, JM_ROW_CODE,
                                  result->rows[JM_FUNCTIONS].at[functions[0]].name, NULL);
    for (size_t i = 0; index >= 0 && i < count; i++) {
        if (JM_APPEND(result->rows[JM_FUNCTION_GROUPS].at[index].members, functions[i]) != 0)
            return -ENOMEM;
    }
    return index;
}

int jm_result_frame(struct jm_result *result, uint32_t parent, uint32_t function)
{
    /* An odd multiplier other than the parent's, so that neighbours do not cluster in the index. */
    uint32_t hash = jm_hash_under(function * 0x85EBCA6BU, parent), item;
    size_t count = result->frames.count;
    for (size_t cursor = 0; jm_index_next(&result->frame_index, hash, &cursor, &item);) {
        if (result->frames.at[item].parent == parent &&
            result->frames.at[item].function == function)
            return (int)item;
    }
    if (JM_RESERVE(result->frames, count + 1) != 0 ||
        jm_index_add(&result->frame_index, hash, count) != 0)
        return jm_out_of_memory();
    result->frames.at[result->frames.count++] =
        (struct jm_result_frame){.function = function, .parent = parent, .joules = NAN};
    return (int)count;
}
