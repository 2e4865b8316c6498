/* When each CUDA stream was busy, in bounded memory, and its single kernels if asked for. */
#ifndef JM_RESULT_STREAMS_H
#define JM_RESULT_STREAMS_H

#include "base/text_set.h"
#include "result/curve.h"
#include "result/kernel_kind.h"

/* A program that makes a stream for every task would otherwise fill the page, and the memory. */
enum { JM_MOST_STREAMS = 64 };

struct jm_stream {
    char *channel; /* as in the rows of kernels */
    uint32_t number;
    struct jm_curve busy[JM_KERNEL_IDLE]; /* for each kind of kernel, as a region's */
};

struct jm_stream_call {
    double begin, end;
    uint32_t stream, name; /* places in the lists */
};

/* All zero is an empty one. */
struct jm_streams {
    JM_ARRAY(struct jm_stream) streams;
    bool lacks_streams; /* there were too many to follow, or no memory */

    size_t most_calls; /* 0 if calls are not recorded */
    JM_ARRAY(struct jm_stream_call) calls;
    uint64_t dropped_calls;
    struct jm_text_set names; /* of the kernels in those calls */
};

/* One execution of a kernel. Its strings are borrowed. */
struct jm_stream_kernel {
    double begin, end; /* in seconds since the result began */
    const char *channel, *name;
    uint32_t stream;
    enum jm_kernel_kind kind;
};

/* In any order, though it is fastest roughly in order of time. What has no room is noted. */
void jm_streams_add(struct jm_streams *streams, const struct jm_stream_kernel *kernel);

/* Adds a copy of `from`, moved by `shift`, without what then comes after `until`. */
void jm_streams_merge(struct jm_streams *into, const struct jm_streams *from, double shift,
                      double until);

/* Finds the stream, or adds it. NULL if there is no room. Valid until the next is added. */
struct jm_stream *jm_streams_stream(struct jm_streams *streams, const char *channel,
                                    uint32_t number);
/* Keeps a call, or counts it as dropped, and leaves the curves as they are. */
void jm_streams_add_call(struct jm_streams *streams, const struct jm_stream *stream,
                         const char *name, double begin, double end);

void jm_streams_free(struct jm_streams *streams);

#endif
