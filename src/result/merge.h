/* Adding the regions of one result to those of another. */
#ifndef JM_RESULT_MERGE_H
#define JM_RESULT_MERGE_H

#include "result/result.h"

/*
 * Adds the regions, work and kernels of `from` under `parent`, matching paths, channels and gauges
 * by name. `flags` are set on the energies that come from it.
 */
int jm_result_merge(struct jm_result *into, uint32_t parent, const struct jm_result *from,
                    uint32_t flags);

/*
 * Adds a region's calls, times, work and gauges. `gauges` maps those of `added` to those of `sum`,
 * or to -1.
 */
int jm_result_region_add(struct jm_result_region *sum, const struct jm_result_region *added,
                         const int *gauges, size_t gauge_count, bool concurrent);

#endif
