#include "cli/logs/interpreter.h"

#include "cli/logs/key_columns.h"
#include "cli/logs/time_column.h"
#include "cli/logs/value_columns.h"

#include <string.h>

static bool passes_filters(const struct jm_preview *preview, size_t row, const void *arg)
{
    const struct jm_interpretation *interpretation = arg;
    for (size_t i = 0; i < interpretation->filters.count; i++) {
        const struct jm_filter_on_column *filter = &interpretation->filters.at[i];
        if (!jm_filter_passes(filter, jm_preview_cell(preview, row, filter->column)))
            return false;
    }
    return true;
}

static int find_filters(struct jm_interpretation *interpretation)
{
    for (size_t i = 0; i < interpretation->options->where.count; i++) {
        const char *text = interpretation->options->where.at[i], *equals = strchr(text, '=');
        char name[JM_HEADING_SIZE];
        size_t column;
        if (!equals)
            return jm_fail(EINVAL, "--where %s: give COLUMN=VALUE, such as gpu=0", text);
        jm_format_into(name, sizeof name, "%.*s", (int)(equals - text), text);
        int status = jm_column_named(interpretation, name, &column);
        if (status != 0 ||
            (status = JM_APPEND(interpretation->filters,
                                (struct jm_filter_on_column){column, equals + 1})) != 0)
            return status;
    }
    jm_preview_keep(&interpretation->preview, passes_filters, interpretation);
    return 0;
}

int jm_interpret(struct jm_interpretation *interpretation, struct jm_rows *rows,
                 const struct jm_log_options *options, struct jm_log *log)
{
    *interpretation = (struct jm_interpretation){rows->lines->path,
                                                 rows->format,
                                                 options,
                                                 .time = {.column = JM_NO_COLUMN,
                                                          .duration = JM_NO_COLUMN,
                                                          .date = JM_NO_COLUMN,
                                                          .end = JM_NO_COLUMN,
                                                          .end_date = JM_NO_COLUMN},
                                                 .product = JM_NO_COLUMN,
                                                 .unit = JM_NO_COLUMN,
                                                 .limit = JM_NO_COLUMN,
                                                 .metric = JM_NO_COLUMN};
    int status = jm_preview_open(&interpretation->preview, rows);
    interpretation->separator = rows->separator;
    if (status == 0)
        status = find_filters(interpretation);
    if (status == 0)
        status = jm_find_values(interpretation, log);
    if (status == 0)
        status = jm_find_time(interpretation, log);
    return status == 0 ? jm_find_keys(interpretation, log) : status;
}
