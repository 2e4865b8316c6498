/* A profile's kernels: the log of this process, and reading that and the logs of others. */
#ifndef JM_PROFILE_TRACING_H
#define JM_PROFILE_TRACING_H

#include "profile/import.h"

/* All zero is a profile without kernels. */
struct jm_tracing {
    struct jm_kernel_log *log; /* of this process, or NULL. The paths' lock guards it */
    /* Of the thread that last launched a kernel inside a region, or NULL. */
    _Atomic(struct jm_lane *) leader;

    /* The profile's `estimating` guards the rest. */
    struct jm_kernel_reader own;
    struct jm_kernel_round round; /* its kernels are NULL until a log has been seen */
    bool lacks_memory;
};

/* Frees the kernels so far. The logs can then be read on, for a span that begins anew. */
void jm_tracing_clear(struct jm_tracing *tracing);

/*
 * The path to charge for a launch by a thread, whose lane is NULL if it has never marked a region.
 * Such a thread, like the one that runs PyTorch's backward pass, is taken to work for the leader.
 * It takes no lock, and `tracing` may be NULL.
 */
uint32_t jm_tracing_origin(struct jm_tracing *tracing, struct jm_lane *lane);

/* With the paths locked. `reads_own` says that the log is not just left to `joulemark run`. */
void jm_tracing_add(struct jm_tracing *tracing, struct jm_paths *paths, struct jm_export *export,
                    bool reads_own, const struct jm_kernel_record *records, size_t count);

/*
 * A round of reading, in this order. The first two are part of a drain. The last allocates in this
 * process, so the paths must not be locked. The round's kernels and watermark are set here.
 */
void jm_tracing_begin_round(struct jm_tracing *tracing, struct jm_kernel_round round,
                            bool reads_own);
void jm_tracing_take_import(struct jm_tracing *tracing, struct jm_import *import);
void jm_tracing_end_round(struct jm_tracing *tracing, const struct jm_lane_source *own,
                          const struct jm_call_log *calls);

#endif
