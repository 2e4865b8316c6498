/* The CUDA driver, as far as the program has started it. Nothing here creates a context. */
#ifndef JM_SOURCES_CUDA_H
#define JM_SOURCES_CUDA_H

#include <stdbool.h>
#include <stddef.h>

struct jm_cuda {
    int (*init)(unsigned flags);
    int (*error_name)(int result, const char **name);
    int (*device_count)(int *count);
    int (*device)(int *device, int ordinal);
    int (*uuid)(unsigned char *bytes, int device);
    int (*current_context)(void **context);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*primary_state)(int device, unsigned *flags, int *active);
    int (*primary_retain)(void **context, int device);
    int (*primary_release)(int device);
    int (*synchronise)(void);
    int (*is_capturing)(void *stream, int *status);
    int (*event_create)(void **event, unsigned flags);
    int (*event_record)(void *event, void *stream);
    int (*event_query)(void *event);
    int (*event_synchronise)(void *event);
    int (*event_destroy)(void *event);
    int (*event_elapsed)(float *milliseconds, void *start, void *end);
};

/* The driver, if it is loaded and initialised in this process; else NULL. */
const struct jm_cuda *jm_cuda_running(void);

/* Loads and initialises it. Only for a process of our own. */
const struct jm_cuda *jm_cuda_start(void);

/* The UUID of a visible device as NVML spells it, without the "GPU-" or "MIG-" in front. */
bool jm_cuda_uuid(const struct jm_cuda *cuda, int ordinal, char *text, size_t size);

#endif
