/* Region names. Each is stored once, until the process ends. */
#ifndef JM_PROFILE_REGION_H
#define JM_PROFILE_REGION_H

#include "joulemark.h"

/* Bounds the memory that a program can lose by making up names. */
enum { JM_MAX_REGIONS = 1 << 20 };

struct jm_region {
    uint32_t hash;
    char name[];
};

/* Sets `region`, or fails with -EINVAL, -ENOSPC or -ENOMEM. */
int jm_region_intern(const char *name, const struct jm_region **region);

#endif
