#include "report/row_file.h"

#include "base/error.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

int jm_row_file_open(struct jm_row_file *out, const char *path)
{
    *out = (struct jm_row_file){
        .file = jm_descriptor_take(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666))};
    if (!out->file.is_open)
        return jm_fail_errno("cannot write %s", path);
    if ((out->path = strdup(path)))
        return 0;
    jm_descriptor_close(&out->file);
    return jm_out_of_memory();
}

int jm_row_file_flush(struct jm_row_file *out, size_t least)
{
    if (!out->error && out->rows.failed)
        out->error = ENOMEM;
    if (out->rows.length >= least) {
        int fd = out->error ? -1 : jm_descriptor_revive(&out->file, out->path, O_WRONLY | O_APPEND);
        if (!out->error && (fd < 0 || jm_write_all(fd, out->rows.bytes, out->rows.length) != 0))
            out->error = errno;
        jm_text_truncate(&out->rows, 0);
    }
    errno = out->error;
    return out->error ? jm_fail_errno("cannot write %s", out->path) : 0;
}

int jm_row_file_close(struct jm_row_file *out)
{
    if (!out->path)
        return 0;
    int status = jm_row_file_flush(out, 0);
    if (jm_descriptor_close(&out->file) != 0 && status == 0)
        status = jm_fail_errno("cannot write %s", out->path);
    free(out->path);
    jm_text_free(&out->rows);
    *out = (struct jm_row_file){0};
    return status;
}
