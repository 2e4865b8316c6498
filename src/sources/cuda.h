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
    int (*context_id)(void *context, unsigned long long *id);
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

/* Loads it, which starts nothing. */
bool jm_cuda_is_installed(void);

/* Loads and initialises it. Only for a process of our own. */
const struct jm_cuda *jm_cuda_start(void);

/* Whether the program has a context on some device, and so may have work queued there. */
bool jm_cuda_in_use(void);

/*
 * Whether a graph is being captured in the current context, as far as can be told: on `stream`,
 * which may be NULL, on the thread's default stream, or on any stream that blocks.
 */
bool jm_cuda_is_capturing(const struct jm_cuda *cuda, void *stream);

/* The same for any stream that a thread or a meter has named. A wait would break the capture. */
bool jm_cuda_is_any_capturing(const struct jm_cuda *cuda);

struct jm_cuda_wait {
    bool (*is_wanted)(const char *uuid, void *arg); /* whether to wait for this device */
    void *arg;
};

/* Waits for the work in the program's contexts. False if some may be left, as during a capture. */
bool jm_cuda_synchronise(const struct jm_cuda_wait *wait);

/* Records the failure of a call, with the driver's name for it, and returns -EIO. */
int jm_cuda_fail(const struct jm_cuda *cuda, const char *what, int result);

/* NULL if this thread has none. */
void *jm_cuda_current_context(const struct jm_cuda *cuda);

/*
 * cudaDeviceReset() keeps a context's handle, but not this number. 0 for a context that is gone. A
 * driver older than CUDA 12 has no such numbers, and then it is always 1.
 */
unsigned long long jm_cuda_context_id(const struct jm_cuda *cuda, void *context);

enum { JM_CUDA_UUID_SIZE = 40 };

/* Spells 16 bytes as NVML does, without the "GPU-" or "MIG-" in front. */
void jm_cuda_spell_uuid(const unsigned char *bytes, char *text, size_t size);

/* The UUID of a visible device, spelled so. */
bool jm_cuda_uuid(const struct jm_cuda *cuda, int ordinal, char *text, size_t size);

#endif
