/*
 * What the bits of a jm_place mean. It carries its path, so that it is still of use as a parent
 * when the call that it names has ended and nothing is kept of that.
 */
#ifndef JM_PROFILE_PLACE_H
#define JM_PROFILE_PLACE_H

#include "joulemark.h"

/*
 * From the lowest bits up: the path; the number of the branch (spans.h); how often that branch had
 * been used, which tells a span that has ended from its successor; and the profile's tag.
 */
enum { JM_PATH_BITS = 21, JM_BRANCH_BITS = 19, JM_USE_BITS = 16, JM_TAG_BITS = 8 };
_Static_assert(JM_PATH_BITS + JM_BRANCH_BITS + JM_USE_BITS + JM_TAG_BITS == 64,
               "they fill a place");

/* From a profile's id, which changes in a forked child. Never 0, the tag of JM_TOP and JM_HERE. */
static inline uint64_t jm_place_tag(uint64_t profile_id)
{
    return (1 + profile_id % ((1U << JM_TAG_BITS) - 1)) << (64 - JM_TAG_BITS);
}

static inline jm_place jm_place_make(uint64_t tag, uint32_t path, uint32_t branch, uint16_t use)
{
    return tag | (uint64_t)use << (JM_PATH_BITS + JM_BRANCH_BITS) |
           (uint64_t)branch << JM_PATH_BITS | path;
}

static inline uint32_t jm_place_branch(jm_place place)
{
    return place >> JM_PATH_BITS & ((1U << JM_BRANCH_BITS) - 1);
}

/* 0 for a place of another profile. A caller may have made it up, so check it against the count. */
static inline uint32_t jm_place_path(jm_place place, uint64_t tag)
{
    return (place ^ tag) >> (64 - JM_TAG_BITS) ? 0 : place & ((1U << JM_PATH_BITS) - 1);
}

#endif
