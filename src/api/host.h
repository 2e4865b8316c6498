/*
 * What a copy of the library offers to adapters. An adapter links no copy. It finds this table
 * through a note, so that its ranges and kernels go to the copy that the program's own regions go
 * to, even a static one. It is private to one release, like private.h.
 */
#ifndef JM_API_HOST_H
#define JM_API_HOST_H

#include "api/kernel_sink.h"

struct jm_host {
    /* An adapter checks these two, so they stay as they are in every release. */
    char release[16];
    size_t size;

    const struct jm_kernel_sink *(*kernel_sink)(void);
};

#endif
