/* Explains what went wrong at the edges of regions, where there was only time to set a bit. */
#ifndef JM_ILE_PROBLEMS_H
#define JM_ILE_PROBLEMS_H

#include "result/result.h"

/* Adds a warning for each bit of a lane's `problems` (lane.h), other than those of gauges. */
int jm_problems_warn(uint32_t problems, struct jm_result *result);

#endif
