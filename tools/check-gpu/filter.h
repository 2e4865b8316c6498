#ifndef CHECK_GPU_FILTER_H
#define CHECK_GPU_FILTER_H

#include "cli/logs/marks.h"
#include "sensor/updates.h"

/*
 * Names the window or lag that best explains the updates, alone or in a mean such as `averaged`
 * gives. It searches, and asks no table.
 */
int describe_filter(const jm_updates *updates, const struct jm_marks *kernels,
                    struct jm_filter averaged, char *text, size_t size);

#endif
