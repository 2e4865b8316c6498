/*
 * The regions of a program as one GPU saw them. While kernels run, the device's time belongs to the
 * regions that launched them. While none runs, it belongs to the regions that are open on the host.
 * That is what waiting for the GPU at every edge would give, without the waiting.
 */
#ifndef JM_ATTRIBUTE_REGION_TIMELINE_H
#define JM_ATTRIBUTE_REGION_TIMELINE_H

#include "attribute/kernels.h"
#include "estimate/estimate.h"
#include "timeline/timeline.h"

/* Its paths are the host's moved up by one. Path 1 has the kernels from outside every region. */
struct jm_region_timeline {
    struct jm_timeline timeline;
    uint64_t channel_bit;
    /* For each lane, the stretch in which kernels of one origin have been running. */
    JM_ARRAY(struct jm_interval) runs;
    double busy_until;
};

/* Free it also when these fail. */
int jm_region_timeline_init(struct jm_region_timeline *regions, double begin, uint64_t channel_bit);
int jm_region_timeline_copy(struct jm_region_timeline *copy,
                            const struct jm_region_timeline *regions);
void jm_region_timeline_free(struct jm_region_timeline *regions);

/* Adds the time up to `until`, which the host's watermark has reached. The calls are in order. */
int jm_region_timeline_advance(struct jm_region_timeline *regions, const struct jm_timeline *host,
                               const struct jm_kernels *kernels, const jm_held_calls *calls,
                               double until);

/* Gives an estimate that was made on this timeline the host's numbers for its paths. */
void jm_region_timeline_renumber(struct jm_estimate *estimate);

#endif
