#include "result/rows.h"

#include <stdlib.h>

const char *const jm_row_kind_names[JM_ROW_KINDS] = {"code", "kernel", "idle", "lost"};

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
