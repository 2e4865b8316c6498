/* What a rank's own result must say of itself, so that it can be merged later. */
#ifndef JM_JOB_RANK_H
#define JM_JOB_RANK_H

#include "job/inventory.h"

#include <sys/utsname.h>

struct jm_host_names {
    struct utsname names;
    char boot[64];
};

/* Its strings are borrowed from `host`, which is zeroed, or from the environment. */
struct jm_node_name jm_node_name_find(struct jm_host_names *host);

/* Fills in result->rank, if this process is a rank of a job of known size. */
int jm_result_note_rank(struct jm_result *result);

#endif
