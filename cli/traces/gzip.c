#include "base/libraries.h"
#include "cli/traces/readers.h"

#include <stdlib.h>
#include <zlib.h>

#define FUNCTIONS(X)                                                                               \
    X(inflateInit2_)                                                                               \
    X(inflate)                                                                                     \
    X(inflateReset)                                                                                \
    X(inflateEnd)

struct functions {
    FUNCTIONS(JM_FUNCTION_MEMBER)
};

struct jm_gzip {
    struct functions zlib;
    struct jm_trace_input packed;
    const char *path;
    z_stream stream;
    bool is_between_members; /* files that were joined by cat have several */
    unsigned char bytes[1 << 16];
};

int jm_gzip_open(struct jm_gzip **opened, struct jm_trace_input packed, const char *path)
{
    static const struct jm_symbol symbols[] = {FUNCTIONS(JM_FUNCTION_SYMBOL)};
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };
    struct jm_gzip *gzip = *opened = calloc(1, sizeof *gzip);
    if (!gzip)
        return jm_out_of_memory();
    gzip->packed = packed;
    gzip->path = path;
    int status = jm_library_load(JM_ZLIB, symbols, JM_COUNT_OF(symbols), &gzip->zlib);
    if (status == 0 && gzip->zlib.inflateInit2_(&gzip->stream, GZIP_WINDOW_BITS, ZLIB_VERSION,
                                                sizeof gzip->stream) != Z_OK)
        return jm_out_of_memory();
    return status;
}

int jm_gzip_read(void *arg, unsigned char *bytes, size_t size, size_t *length)
{
    struct jm_gzip *gzip = arg;
    z_stream *stream = &gzip->stream;
    stream->next_out = bytes;
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0) {
        if (stream->avail_in == 0) {
            size_t count;
            int status =
                gzip->packed.read(gzip->packed.arg, gzip->bytes, sizeof gzip->bytes, &count);
            if (status != 0)
                return status;
            if (count == 0 && gzip->is_between_members)
                break;
            stream->next_in = gzip->bytes;
            stream->avail_in = (uInt)count;
        }
        int outcome = gzip->zlib.inflate(stream, Z_NO_FLUSH);
        if (outcome == Z_BUF_ERROR)
            return jm_fail(EINVAL, "%s is cut off: it was not written or copied to its end",
                           gzip->path);
        if (outcome != Z_OK && outcome != Z_STREAM_END)
            return jm_fail(EINVAL, "%s cannot be unpacked: %s", gzip->path,
                           stream->msg ? stream->msg : "it is damaged");
        if ((gzip->is_between_members = outcome == Z_STREAM_END))
            gzip->zlib.inflateReset(stream);
    }
    *length = size - stream->avail_out;
    return 0;
}

void jm_gzip_free(struct jm_gzip *gzip)
{
    if (gzip && gzip->stream.state)
        gzip->zlib.inflateEnd(&gzip->stream);
    free(gzip);
}
