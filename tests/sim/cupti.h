/* The simulated libcupti, for its own files. It is written from NVIDIA's headers, not from ours. */
#ifndef SIM_CUPTI_H
#define SIM_CUPTI_H

#include "sim/cuda_driver.h"
#include "sim/cupti_faults.h"

enum { SIM_MEMCPY = 1, SIM_MEMSET, SIM_DEVICE = 8, SIM_CONCURRENT_KERNEL = 10, SIM_MEMCPY2 = 22 };

struct sim_record {
    uint32_t kind, device, correlation, graph;
    struct sim_work work;
    unsigned char uuid[16]; /* these three are of a device */
    bool is_visible, is_mig;
};

typedef void sim_request_fn(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void sim_complete_fn(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                             size_t valid_size);

extern struct sim_cupti {
    struct sim_cupti_faults faults;
    struct sim_machine *machine;
    sim_request_fn *_Atomic request;
    sim_complete_fn *_Atomic complete;
    uint64_t (*_Atomic clock)(void);
    _Atomic size_t dropped;
} sim_cupti;

size_t sim_record_size(uint32_t kind);

/* Starts the thread that delivers full buffers, and ends it. */
void sim_buffers_open(void);
void sim_buffers_close(void);

void sim_buffers_add(const struct sim_record *record);
void sim_buffers_flush(bool is_forced);

/* Forgets the work in the buffers that have not been delivered. */
void sim_buffers_wipe(void);

#endif
