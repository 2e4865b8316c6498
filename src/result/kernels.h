/* What ran on the GPUs: rows for kernels, for their sums, and for the regions that launched them.
 */
#ifndef JM_RESULT_KERNELS_H
#define JM_RESULT_KERNELS_H

#include "base/index.h"
#include "result/fields.h"
#include "result/kernel_kind.h"

/* Rows may be in any order, since the views sort them. */
enum jm_kernel_list {
    JM_KERNELS,       /* one for each name on a channel. With the idle row they add up to it */
    JM_KERNEL_SUMS,   /* the sum of each kind on a channel, with a ± of its own */
    JM_KERNEL_GROUPS, /* the sum of kernels that the readings cannot tell apart */
    JM_LAUNCHES,      /* the part of a kernel that one region launched itself */
    JM_KERNEL_LISTS
};

struct jm_result_kernel {
    char *name;      /* as it was reported, so possibly mangled */
    char *demangled; /* in JM_KERNELS, after jm_kernels_demangle(); else NULL */
    char *channel;   /* a channel's name, or any label for a device that none measures */
    enum jm_kernel_kind kind;
    uint32_t region;            /* of a launch; JM_TOP_LEVEL outside all, and in other lists */
    JM_ARRAY(uint32_t) members; /* of a group: places in JM_KERNELS, in ascending order */
    uint64_t calls;
    double seconds; /* of all its calls. In the idle row, the time in which no kernel ran */
    struct jm_quantity energy; /* its share of the channel */
};

struct jm_kernel_rows {
    struct jm_result_kernel *at;
    size_t count, capacity;
    struct jm_index index;
};

/* All zero is empty. */
struct jm_result_kernels {
    struct jm_kernel_rows lists[JM_KERNEL_LISTS];
    uint64_t dropped; /* records that were lost, whose energy is in other rows */
};

/*
 * These find the row, or add one with no calls and a missing energy. They return NULL without
 * memory. A row stays where it is until another is added to its list.
 */

/* A NULL name gives the channel's idle row. */
struct jm_result_kernel *jm_kernel_row(struct jm_result_kernels *kernels, const char *channel,
                                       const char *name);
struct jm_result_kernel *jm_kernel_sum(struct jm_result_kernels *kernels, const char *channel,
                                       enum jm_kernel_kind kind);
struct jm_result_kernel *jm_kernel_launch(struct jm_result_kernels *kernels, const char *channel,
                                          const char *name, uint32_t region);
/* Its members are on one channel, in any order. A new group has their calls and seconds. */
struct jm_result_kernel *jm_kernel_group(struct jm_result_kernels *kernels, const uint32_t *members,
                                         size_t count);

/* A row of JM_KERNELS or JM_KERNEL_SUMS by its name, or NULL. A NULL name is the idle row. */
const struct jm_result_kernel *jm_kernel_find(const struct jm_kernel_rows *rows,
                                              const char *channel, const char *name);

void jm_result_kernels_free(struct jm_result_kernels *kernels);

#endif
