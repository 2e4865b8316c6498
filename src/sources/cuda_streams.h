/*
 * The CUDA streams that the program's threads and meters have named. CUDA tells of a capture on a
 * non-blocking stream only when asked about that stream, so every thread must know them all.
 */
#ifndef JM_SOURCES_CUDA_STREAMS_H
#define JM_SOURCES_CUDA_STREAMS_H

#include <stdbool.h>

/* All zero names no stream. Only its owner may use it. */
struct jm_named_stream {
    void *stream;
    struct jm_stream_entry *entry;
};

/* NULL forgets the stream, and cannot fail. The program may then destroy it. */
int jm_stream_name(struct jm_named_stream *named, void *stream);

/* Whether `test` holds for any named stream. It takes no lock. */
bool jm_streams_any(bool (*test)(void *stream, const void *arg), const void *arg);

#endif
