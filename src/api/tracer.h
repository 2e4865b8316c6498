/* The library's side of a tracer of kernels. They all go to the global profile. */
#ifndef JM_API_TRACER_H
#define JM_API_TRACER_H

#include "api/kernel_sink.h"
#include "profile/profile.h"

/* For a tracer that the driver has loaded. `find(NULL)` is to make the global profile. */
const struct jm_kernel_sink *jm_tracer_sink(struct jm_profile *(*find)(struct jm_profile *));

/* Loads the adapter, and starts it. */
int jm_tracer_start(struct jm_profile *global);

/* Has the tracer, if there is one, add what has finished. No profile may be locked. */
void jm_tracer_flush(bool is_last);

bool jm_tracer_is_running(void);

#endif
