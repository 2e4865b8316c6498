#include "cli/watch/outputs.h"

#include "base/file.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

static bool is_dash(const char *path)
{
    return strcmp(path, "-") == 0;
}

void cli_row_outputs_choose(struct cli_row_outputs *outputs, bool quiet, bool has_command)
{
    bool has_dash = false, is_taken = false;
    for (size_t i = 0; i < outputs->paths->count; i++) {
        has_dash |= is_dash(outputs->paths->at[i]);
        is_taken |= jm_file_is_stdout(outputs->paths->at[i]);
    }
    outputs->out = has_dash                          ? stdout
                   : quiet                           ? NULL
                   : has_command && !outputs->format ? stderr
                   : is_taken                        ? NULL
                                                     : stdout;
    if (!outputs->format && (has_command || has_dash || !cli_screen_is_possible()))
        outputs->format = jm_row_format_named("txt");
}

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
        const char *path = outputs->paths->at[i];
        if (!is_dash(path) && (!jm_row_format_of(path)->replaces || jm_file_is_stream(path)))
            status = jm_row_file_open(&outputs->files.at[i], path);
    }
    return status;
}

static int write_file(struct cli_row_outputs *outputs, size_t i, const struct jm_row *row,
                      struct jm_row_style style)
{
    const char *path = outputs->paths->at[i];
    const struct jm_row_format *format = jm_row_format_of(path);
    struct jm_row_file *file = &outputs->files.at[i];
    if (file->path && !style.is_last) {
        format->write(row, style, &file->rows);
        return jm_row_file_flush(file, 0);
    }
    if (file->path || !format->replaces)
        return 0;
    struct jm_text text = {0};
    style.follows_another = false;
    format->write(row, style, &text);
    int status = text.failed ? jm_out_of_memory() : jm_file_replace(path, text.bytes, text.length);
    jm_text_free(&text);
    return status;
}

int cli_row_outputs_write(struct cli_row_outputs *outputs, const struct jm_row *row)
{
    struct jm_row_style style = {.is_first = outputs->rows++ == 0, .unix_time = outputs->unix_time};
    style.follows_another = !style.is_first;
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
