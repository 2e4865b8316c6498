#include "report/report.h"

#include "base/file.h"

#include <string.h>

struct format {
    const char *extension;
    jm_format_fn *write;
};

#define ENTRY(extension, write) {extension, write},
static const struct format formats[] = {JM_FORMATS(ENTRY)};

static const struct format *find_format(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (!strchr(name, '.'))
        return &formats[0];
    struct jm_text known = {0};
    for (size_t i = 0; i < JM_COUNT_OF(formats); i++) {
        if (jm_ends_with_any_case(name, formats[i].extension)) {
            jm_text_free(&known);
            return &formats[i];
        }
        jm_text_printf(&known, "%s%s", i > 0 ? ", " : "", formats[i].extension);
    }
    jm_error_set("cannot write %s: its extension names no format. Use one of %s", path,
                 jm_text_string(&known));
    jm_text_free(&known);
    return NULL;
}

int jm_report_check(const char *path)
{
    return !path ? 0 : find_format(path) ? jm_file_check_writable(path) : -EINVAL;
}

int jm_report_print(struct jm_text *text, FILE *file)
{
    int status = text->failed ? jm_out_of_memory() : 0;
    fflush(file);
    int fd = fileno(file);
    if (status == 0 && text->length > 0 &&
        (fd >= 0 ? jm_write_all(fd, text->bytes, text->length) != 0
                 : fwrite(text->bytes, text->length, 1, file) != 1))
        status = jm_fail_errno("cannot write the report");
    jm_text_free(text);
    return status;
}

int jm_report_render(const struct jm_result *result, const char *path,
                     const struct jm_report_options *options, struct jm_text *text)
{
    const struct format *format = find_format(options->format ? options->format : path ? path : "");
    return format ? format->write(result, options, text) : -EINVAL;
}

int jm_report_write(const struct jm_result *result, const char *path,
                    const struct jm_report_options *options)
{
    struct jm_text text = {0};
    int status = jm_report_render(result, path, options, &text);
    if (status == 0 && !path)
        return jm_report_print(&text, stderr);
    if (status == 0)
        status = text.failed ? jm_out_of_memory() : jm_file_replace(path, text.bytes, text.length);
    jm_text_free(&text);
    return status;
}
