/* The table of kernels under the regions that launched them. */
#ifndef JM_REPORT_LAUNCHES_H
#define JM_REPORT_LAUNCHES_H

#include "report/page.h"

/* At most `most_regions`, down to `depth` levels or to all for 0, with `top` kernels in each. */
struct jm_launch_limits {
    size_t most_regions, depth, top;
};

int jm_launches_write(const struct jm_result *result, struct jm_launch_limits limits,
                      struct jm_page *page);

#endif
