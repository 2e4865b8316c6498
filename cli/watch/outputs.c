#include "cli/watch/outputs.h"

#include "base/file.h"
#include "report/report.h"

#include <stdlib.h>

int cli_row_outputs_check(const struct cli_row_outputs *outputs)
{
    int status = 0;
    for (size_t i = 0; i < outputs->paths->count && status == 0; i++)
        status = jm_row_format_of(outputs->paths->at[i])
                     ? jm_file_check_writable(outputs->paths->at[i])
                     : -EINVAL;
    return status;
}

int cli_row_outputs_open(struct cli_row_outputs *outputs)
{
    int status = JM_EXTEND(outputs->files, outputs->paths->count);
    for (size_t i = 0; i < outputs->files.count && status == 0; i++) {
        if (!jm_row_format_of(outputs->paths->at[i])->replaces)
            status = jm_row_file_open(&outputs->files.at[i], outputs->paths->at[i]);
    }
    return status;
}

static int write_file(struct cli_row_outputs *outputs, size_t i, const struct jm_row *row,
                      struct jm_row_style style)
{
    const struct jm_row_format *format = jm_row_format_of(outputs->paths->at[i]);
    struct jm_text text = {0};
    if (!format->replaces && style.is_last)
        return 0;
    format->write(row, style, format->replaces ? &text : &outputs->files.at[i].rows);
    int status = !format->replaces ? jm_row_file_flush(&outputs->files.at[i], 0)
                 : text.failed     ? jm_out_of_memory()
                               : jm_file_replace(outputs->paths->at[i], text.bytes, text.length);
    jm_text_free(&text);
    return status;
}

int cli_row_outputs_write(struct cli_row_outputs *outputs, const struct jm_row *row)
{
    struct jm_row_style style = {.is_first = outputs->rows++ == 0, .unix_time = outputs->unix_time};
    struct jm_text text = {0};
    int status = 0;
    for (size_t i = 0; i < outputs->files.count && status == 0; i++)
        status = write_file(outputs, i, row, style);
    if (status != 0 || !outputs->out)
        return status;
    if (!outputs->format) {
        cli_screen_add(&outputs->screen, row);
        return cli_screen_draw(&outputs->screen, row, false);
    }
    outputs->format->write(row, style, &text);
    return jm_report_print(&text, outputs->out);
}

int cli_row_outputs_close(struct cli_row_outputs *outputs, const struct jm_row *last)
{
    int status =
        last && outputs->screen.rows > 0 ? cli_screen_draw(&outputs->screen, last, true) : 0;
    for (size_t i = 0; i < outputs->files.count; i++) {
        int written =
            last ? write_file(outputs, i, last, (struct jm_row_style){.is_last = true}) : 0;
        int closed = jm_row_file_close(&outputs->files.at[i]);
        status = status != 0 ? status : written != 0 ? written : closed;
    }
    free(outputs->files.at);
    return status;
}
