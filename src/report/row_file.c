#include "report/row_file.h"

#include "base/error.h"
#include "base/file.h"

#include <stdlib.h>
#include <string.h>

int jm_row_file_open(struct jm_row_file *out, const char *path)
{
    int fd = jm_file_open(path, false);
    *out = (struct jm_row_file){.file = jm_descriptor_take(fd)};
    if (!out->file.is_open)
        return fd < 0 ? fd : jm_fail_errno("cannot write %s", path);
    if ((out->path = strdup(path)))
        return 0;
    jm_descriptor_close(&out->file);
    return jm_out_of_memory();
}

/* The host may have closed the descriptor. */
static int revive(struct jm_row_file *out)
{
    int fd = jm_descriptor_number(&out->file);
    if (fd >= 0 || (fd = jm_file_open(out->path, true)) < 0)
        return fd;
    out->file = jm_descriptor_take(fd);
    return out->file.is_open ? out->file.fd : -EBADF;
}

int jm_row_file_flush(struct jm_row_file *out, size_t least)
{
    if (!out->error && out->rows.failed)
        out->error = ENOMEM;
    if (out->rows.length >= least) {
        int fd = out->error ? -out->error : revive(out);
        out->error = fd < 0                                                     ? -fd
                     : jm_write_all(fd, out->rows.bytes, out->rows.length) != 0 ? errno
                                                                                : 0;
        jm_text_truncate(&out->rows, 0);
    }
    errno = out->error;
    return out->error ? jm_file_fail(out->path) : 0;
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
