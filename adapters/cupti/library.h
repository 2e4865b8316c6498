/* Finds and loads NVIDIA's libcupti. Its functions return 0 for success. */
#ifndef JM_CUPTI_LIBRARY_H
#define JM_CUPTI_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void jm_cupti_callback_fn(void *user, int domain, uint32_t id, const void *data);
typedef void jm_cupti_request_fn(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void jm_cupti_complete_fn(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                  size_t valid_size);

extern struct jm_cupti {
    uint32_t version;
    int (*get_version)(uint32_t *version);
    int (*subscribe)(void **handle, jm_cupti_callback_fn *callback, void *user);
    int (*unsubscribe)(void *handle);
    int (*enable_callback)(uint32_t enable, void *handle, int domain, uint32_t id);
    int (*register_buffers)(jm_cupti_request_fn *request, jm_cupti_complete_fn *complete);
    int (*enable)(unsigned kind);
    int (*flush)(uint32_t flags);
    int (*next_record)(uint8_t *buffer, size_t valid_size, uint8_t **record);
    int (*count_dropped)(void *context, uint32_t stream, size_t *dropped);
    int (*timestamp)(uint64_t *nanoseconds);
    /* These may be NULL. */
    int (*register_clock)(uint64_t (*clock)(void));
    int (*result_name)(int result, const char **name);
} jm_cupti;

/*
 * Fills jm_cupti, or fails with a clause as the thread's error. If the adapter `is_injected`, the
 * driver is half started, and is not called.
 */
int jm_cupti_load(bool is_injected);

/* Asks the driver, which must have started. */
bool jm_cupti_ask_for_uuid(int ordinal, uint8_t *uuid);

#endif
