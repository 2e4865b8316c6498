/* What the injected adapters share. Each holds a copy of this code, and links libc alone. */
#ifndef JM_ADAPTERS_COMMON_ADAPTER_H
#define JM_ADAPTERS_COMMON_ADAPTER_H

#include "api/host.h"
#include "base/adapters.h"

/* Marks an entry point. Everything else is hidden. */
#define JM_ADAPTER_API __attribute__((visibility("default")))

/*
 * The first copy of the library of this release in the process, or else the one beside this
 * adapter, which is then loaded. If there is neither, it tells of the failure and returns NULL.
 * `hook` is as below.
 */
const struct jm_host *jm_adapter_host(const char *hook);

/*
 * Tells `joulemark profile`, if the process runs under one. `hook` is "nvtx", "itt", "kokkos",
 * "mpi" or "cupti". The reason is a clause without a full stop, to follow "kernels are missing,
 * because", and is NULL for JM_HOOK_FIRED. It opens a file, so call it once and not for each range.
 */
void jm_adapter_tell(const char *hook, enum jm_hook_event event, const char *reason);

/* As jm_adapter_host(), at each range. The first call tells that the hook has fired. */
const struct jm_host *jm_adapter_fire(const char *hook);

/* Tells, once, that a table of slots (slots.h) was full. */
void jm_adapter_tell_of_crowding(const char *hook);

#endif
