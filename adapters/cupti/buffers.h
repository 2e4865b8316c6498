/* The buffers that CUPTI fills, and what has been read from them for the tracer's thread to take.
 */
#ifndef JM_CUPTI_BUFFERS_H
#define JM_CUPTI_BUFFERS_H

#include "base/array.h"
#include "library.h"
#include "profile/kernel_record.h"

struct jm_delivery {
    /* With CUPTI's stamps, places in the list of names, and correlation ids as their origins. */
    JM_ARRAY(struct jm_kernel_record) records;
    uint64_t unread;        /* about how many records could not be read or kept, so far */
    uint64_t exchanges;     /* how often CUPTI has asked for a buffer or returned one */
    uint64_t oldest_buffer; /* when it asked for the oldest that it still has, or UINT64_MAX */
    uint64_t listed;        /* a bit for each device that has a UUID below */
    uint8_t uuids[JM_MOST_KERNEL_DEVICES][16];
};

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t jm_cupti_now(void);

/* CUPTI calls these, on any thread. */
jm_cupti_request_fn jm_buffers_give;
jm_cupti_complete_fn jm_buffers_read;

/* Replaces the last delivery, which is all zero at first, by the next. */
void jm_buffers_take(struct jm_delivery *delivery);

/* The text lasts as long as the process. */
const char *jm_buffers_name(uint32_t place);

/* From now on no buffer is given or read. It takes no lock, so a forked child may call it. */
void jm_buffers_close(void);

#endif
