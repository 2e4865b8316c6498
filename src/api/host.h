/*
 * What a copy of the library offers to adapters. An adapter links no copy. It finds this table
 * through a note, so that its ranges and kernels go to the copy that the program's own regions go
 * to, even a static one. It is private to one release, like private.h.
 */
#ifndef JM_API_HOST_H
#define JM_API_HOST_H

#include "api/kernel_sink.h"
#include "base/name_table.h"

struct jm_host {
    /* An adapter checks these two, so they stay as they are in every release. */
    char release[16];
    size_t size;

    const struct jm_kernel_sink *(*kernel_sink)(void);
    bool (*traces_kernels)(void); /* a tracer has started, and has not stood down */

    /* The name to show for a range's text, which may be NULL. It lasts. NULL without memory. */
    struct jm_name *(*name)(const char *text);

    /*
     * Ranges that nest on this thread. Any address but NULL stands for a stack of them. Both return
     * the depth in it, from 0, and a pop with none open returns -1.
     */
    int (*push)(const void *stack, struct jm_name *name);
    int (*pop)(const void *stack);

    /* Ranges that may overlap and end on any thread. 0 is one that is not followed. */
    uint64_t (*start)(struct jm_name *name);
    void (*end)(uint64_t range);

    /* False unless a launcher of MPI has started the process. */
    bool (*rank)(uint64_t *rank);
};

#endif
