#include "cli/watch/outputs.h"

#include "base/file.h"
#include "report/report.h"

#include <stdlib.h>

int cli_outlets_check(const struct cli_outlets *outlets)
{
    int status = 0;
    for (size_t i = 0; i < outlets->paths->count && status == 0; i++)
        status = jm_row_format_of(outlets->paths->at[i])
                     ? jm_file_check_writable(outlets->paths->at[i])
                     : -EINVAL;
    return status;
}

int cli_outlets_open(struct cli_outlets *outlets)
{
    int status = JM_EXTEND(outlets->files, outlets->paths->count);
    for (size_t i = 0; i < outlets->files.count && status == 0; i++) {
        if (!jm_row_format_of(outlets->paths->at[i])->replaces)
            status = jm_row_file_open(&outlets->files.at[i], outlets->paths->at[i]);
    }
    return status;
}

static int write_file(struct cli_outlets *outlets, size_t i, const struct jm_row *row,
                      struct jm_row_style style)
{
    const struct jm_row_format *format = jm_row_format_of(outlets->paths->at[i]);
    struct jm_text text = {0};
    if (!format->replaces && style.is_last)
        return 0;
    format->write(row, style, format->replaces ? &text : &outlets->files.at[i].rows);
    int status = !format->replaces ? jm_row_file_flush(&outlets->files.at[i], 0)
                 : text.failed     ? jm_out_of_memory()
                               : jm_file_replace(outlets->paths->at[i], text.bytes, text.length);
    jm_text_free(&text);
    return status;
}

int cli_outlets_write(struct cli_outlets *outlets, const struct jm_row *row)
{
    struct jm_row_style style = {.is_first = outlets->rows++ == 0, .unix_time = outlets->unix_time};
    struct jm_text text = {0};
    int status = 0;
    for (size_t i = 0; i < outlets->files.count && status == 0; i++)
        status = write_file(outlets, i, row, style);
    if (status != 0 || !outlets->stream)
        return status;
    if (!outlets->format) {
        cli_screen_add(&outlets->screen, row);
        return cli_screen_draw(&outlets->screen, row, false);
    }
    outlets->format->write(row, style, &text);
    return jm_report_print(&text, outlets->stream);
}

int cli_outlets_close(struct cli_outlets *outlets, const struct jm_row *last)
{
    int status =
        last && outlets->screen.rows > 0 ? cli_screen_draw(&outlets->screen, last, true) : 0;
    for (size_t i = 0; i < outlets->files.count; i++) {
        int written =
            last ? write_file(outlets, i, last, (struct jm_row_style){.is_last = true}) : 0;
        int closed = jm_row_file_close(&outlets->files.at[i]);
        status = status != 0 ? status : written != 0 ? written : closed;
    }
    free(outlets->files.at);
    return status;
}
