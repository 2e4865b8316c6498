#include "result/rows.h"

#include <stdlib.h>

const char *const jm_row_kind_names[JM_ROW_KINDS] = {"code", "kernel", "idle", "lost"};

const char *const jm_row_list_keys[JM_ROW_LISTS] = {"functions", "processes", "modules", "groups"};
const char *const jm_row_nouns[JM_ROW_LISTS] = {"function", "process", "module", "group"};

#define ROW(member) .offset = offsetof(struct jm_result_row, member)
#define FRAME(member) .offset = offsetof(struct jm_result_frame, member)
#define SAMPLING(member) .offset = offsetof(struct jm_result_sampling, member)

static const struct jm_field function_fields[] = {
    {"module", JM_FIELD_TEXT, ROW(module)},
    {"file", JM_FIELD_TEXT, ROW(file)},
    {"line", JM_FIELD_ID, ROW(line)},
    {"samples", JM_FIELD_U64, ROW(samples)},
    {"seconds", JM_FIELD_QUANTITY, ROW(seconds)},
};

static const struct jm_field process_fields[] = {
    {"pid", JM_FIELD_ID, ROW(pid)},
    {"processes", JM_FIELD_U32, ROW(processes)},
    {"samples", JM_FIELD_U64, ROW(samples)},
    {"cpu_seconds", JM_FIELD_QUANTITY, ROW(seconds)},
};

static const struct jm_field sum_fields[] = {
    {"samples", JM_FIELD_U64, ROW(samples)},
    {"seconds", JM_FIELD_QUANTITY, ROW(seconds)},
};

static const struct jm_field frame_fields[] = {
    {"samples", JM_FIELD_U64, FRAME(samples)},
    {"seconds", JM_FIELD_NUMBER, FRAME(seconds)},
    {"joules", JM_FIELD_NUMBER, FRAME(joules)},
};

static const struct jm_field sampling_fields[] = {
    {"rate", JM_FIELD_NUMBER, SAMPLING(rate)},
    {"samples", JM_FIELD_U64, SAMPLING(samples)},
    {"lost_samples", JM_FIELD_U64, SAMPLING(lost_samples)},
};

const struct jm_fields jm_row_fields[JM_ROW_LISTS] = {
    [JM_FUNCTIONS] = {function_fields, JM_COUNT_OF(function_fields)},
    [JM_PROCESSES] = {process_fields, JM_COUNT_OF(process_fields)},
    [JM_MODULES] = {sum_fields, JM_COUNT_OF(sum_fields)},
    [JM_FUNCTION_GROUPS] = {sum_fields, JM_COUNT_OF(sum_fields)}};
const struct jm_fields jm_frame_fields = {frame_fields, JM_COUNT_OF(frame_fields)};
const struct jm_fields jm_sampling_fields = {sampling_fields, JM_COUNT_OF(sampling_fields)};

void jm_result_row_free(struct jm_result_row *row)
{
    free(row->name);
    free(row->module);
    free(row->file);
    free(row->members.at);
    free(row->energy);
}

void jm_result_rows_free(struct jm_result_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        jm_result_row_free(&rows->at[i]);
    free(rows->at);
    jm_index_free(&rows->index);
    *rows = (struct jm_result_rows){0};
}
