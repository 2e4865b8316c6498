/*
 * The regions of a program as one GPU saw them. While kernels run, the device's time belongs to the
 * regions that launched them. While none runs, it belongs to the regions that are open on the host.
 * That is what waiting for the GPU at every edge would give, without the waiting.
 */
#ifndef JM_ATTRIBUTE_REGION_TIMELINE_H
#define JM_ATTRIBUTE_REGION_TIMELINE_H

#include "attribute/kernels.h"
#include "estimate/estimate.h"
#include "result/result.h"
#include "timeline/timeline.h"

/* The stretches in which a path's kernels ran, on a clock that stands while the device is idle. */
struct jm_stretches {
    double begin, end; /* of the latest */
    double busy_seconds, mingled_seconds;
};

struct jm_path_stretches {
    struct jm_stretches own, all; /* without and with the paths below */
};

/* Its paths are the host's moved up by one. Path 1 has the kernels from outside every region. */
struct jm_region_timeline {
    struct jm_timeline timeline;
    uint64_t channel_bit;
    /* For each lane, the stretch in which kernels of one origin have been running. */
    JM_ARRAY(struct jm_interval) runs;
    double busy_until;
    double resolution; /* the seconds that the sensor blurs together */
    JM_ARRAY(struct jm_path_stretches) stretches;
};

/* Free it also when these fail. */
int jm_region_timeline_init(struct jm_region_timeline *regions, double begin, uint64_t channel_bit,
                            double resolution);
int jm_region_timeline_copy(struct jm_region_timeline *copy,
                            const struct jm_region_timeline *regions);
void jm_region_timeline_free(struct jm_region_timeline *regions);

/* Adds the time up to `until`, which the host's watermark has reached. The calls are in order. */
int jm_region_timeline_advance(struct jm_region_timeline *regions, const struct jm_timeline *host,
                               const struct jm_kernels *kernels, const jm_held_calls *calls,
                               double until);

struct jm_kernel_seconds {
    double busy;    /* in which any of the kernels ran */
    double mingled; /* of those, what the sensor cannot tell from other regions' kernels */
};

/* Of the kernels that one of the host's paths launched. The kind is inclusive or exclusive. */
struct jm_kernel_seconds jm_region_timeline_seconds(const struct jm_region_timeline *regions,
                                                    uint32_t origin, enum jm_energy_kind kind);

/* Gives an estimate that was made on this timeline the host's numbers for its paths. */
void jm_region_timeline_renumber(struct jm_estimate *estimate);

#endif
