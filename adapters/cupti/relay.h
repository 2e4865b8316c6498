/* The work of the tracer's thread: passing CUPTI's records on to the library, with their origins.
 */
#ifndef JM_CUPTI_RELAY_H
#define JM_CUPTI_RELAY_H

#include "api/kernel_sink.h"
#include "subscription.h"

/* `began` is a time before the subscription. Returns false if the library has no room. */
bool jm_relay_open(const struct jm_kernel_sink *sink, struct jm_subscription subscription,
                   uint64_t began);

/* Passes on what has finished. Returns false once it has closed the sink, as after the last. */
bool jm_relay_round(bool is_last);

#endif
