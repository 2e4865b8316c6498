#include "report/stream.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

int jm_stream_open(struct jm_stream *stream, const char *path)
{
    *stream = (struct jm_stream){
        .file = jm_descriptor_take(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666))};
    if (!stream->file.is_open)
        return jm_fail_errno("cannot write %s", path);
    if ((stream->path = strdup(path)))
        return 0;
    jm_descriptor_close(&stream->file);
    return jm_out_of_memory();
}

int jm_stream_flush(struct jm_stream *stream, size_t least)
{
    if (!stream->error && stream->rows.failed)
        stream->error = ENOMEM;
    if (stream->rows.length >= least) {
        int fd = stream->error
                     ? -1
                     : jm_descriptor_revive(&stream->file, stream->path, O_WRONLY | O_APPEND);
        if (!stream->error &&
            (fd < 0 || jm_write_all(fd, stream->rows.bytes, stream->rows.length) != 0))
            stream->error = errno;
        jm_text_truncate(&stream->rows, 0);
    }
    errno = stream->error;
    return stream->error ? jm_fail_errno("cannot write %s", stream->path) : 0;
}

int jm_stream_close(struct jm_stream *stream)
{
    if (!stream->path)
        return 0;
    int status = jm_stream_flush(stream, 0);
    if (jm_descriptor_close(&stream->file) != 0 && status == 0)
        status = jm_fail_errno("cannot write %s", stream->path);
    free(stream->path);
    jm_text_free(&stream->rows);
    *stream = (struct jm_stream){0};
    return status;
}
