/* Which AMD cards ROCm gives this process. */
#ifndef JM_SOURCES_ROCM_H
#define JM_SOURCES_ROCM_H

#include "sources/drm.h"

enum jm_rocm_access { JM_ROCM_HIDDEN, JM_ROCM_SOME_PARTITIONS, JM_ROCM_WHOLE };

struct jm_rocm_card {
    enum jm_rocm_access access;
    uint64_t numbers; /* a bit for each of HIP's, which PyTorch calls "cuda:N" too */
};

/* Fills in one entry of `found` for each card. Fails only for lack of memory. */
int jm_rocm_find_access(const struct jm_machine *machine, const jm_drm_cards *cards,
                        struct jm_rocm_card *found);

#endif
