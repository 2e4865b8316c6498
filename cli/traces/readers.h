/* The readers of traces, and the bytes that they read. absent.c stands in for those not built. */
#ifndef JM_CLI_TRACES_READERS_H
#define JM_CLI_TRACES_READERS_H

#include "cli/traces/trace.h"

#include <stdio.h>

/* A file's bytes, unpacked. Zero bytes are read only at the end. */
struct jm_trace_input {
    int (*read)(void *arg, unsigned char *bytes, size_t size, size_t *length);
    void *arg;
};

/* Unpacks a gzipped file. Free it also when opening fails, which leaves the file open. */
struct jm_gzip;
int jm_gzip_open(struct jm_gzip **gzip, struct jm_trace_input packed, const char *path);
int jm_gzip_read(void *gzip, unsigned char *bytes, size_t size, size_t *length);
void jm_gzip_free(struct jm_gzip *gzip);

/* The JSON of torch.profiler. */
int jm_torch_read(struct jm_trace *trace, struct jm_trace_input input);

/* The database that `nsys export --type sqlite` writes, at the trace's own path. */
int jm_nsight_read(struct jm_trace *trace);

#endif
