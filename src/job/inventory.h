/* The distinct devices of a job, and how many ranks share each. */
#ifndef JM_JOB_INVENTORY_H
#define JM_JOB_INVENTORY_H

#include "result/result.h"

struct jm_node_name {
    const char *identity; /* the same for all ranks on a node */
    const char *label;    /* for the reader */
};

#define JM_NO_COLUMN UINT32_MAX

/* What a rank needs to know of one of its devices. */
struct jm_assignment {
    uint32_t column;  /* the job's channel that it goes into */
    uint32_t sharers; /* the ranks whose regions are charged for it */
    uint32_t tracers; /* those that traced kernels on it. If any did, only they are charged */
    uint32_t longest; /* the rank with the longest span */
    double traced;    /* the joules that the tracers gave their kernels, each seeing only its own */
};

/* A device, or with an empty id the node itself. */
struct jm_device {
    char *node, *label, *id;
    struct jm_result_channel channel; /* as the rank with the longest span saw it */
    double seconds;                   /* of that span */
    uint32_t ranks;
    uint32_t node_place; /* among the job's nodes, once the inventory is settled */
    struct jm_assignment assignment;
};

/* Places in an inventory, in the order in which one rank or subtree listed its devices. */
typedef JM_ARRAY(uint32_t) jm_inventory_places;

/* All zero is an empty one. */
struct jm_inventory {
    JM_ARRAY(struct jm_device) devices;
    struct jm_index index;
    uint64_t most_regions; /* of any rank */
    uint32_t columns;
    double seconds; /* the longest span; known once it is settled, or answered */
};

void jm_inventory_free(struct jm_inventory *inventory);

/* Adds a rank's channels, and then its node. */
int jm_inventory_add_own(struct jm_inventory *inventory, const struct jm_result *own, uint32_t rank,
                         struct jm_node_name node, jm_inventory_places *places);

/* Whether a rank's regions are charged for one of its channels. */
bool jm_rank_shares(const struct jm_result *own, size_t channel);

/* Whether it traced kernels there. Its regions then have only the energy of those. */
bool jm_rank_traces(const struct jm_result *own, size_t channel);

/* The joules of those kernels. */
double jm_rank_traced_joules(const struct jm_result *own, size_t channel);

/* NULL if there is none. */
struct jm_device *jm_inventory_find(const struct jm_inventory *inventory, const char *node,
                                    const char *id);

/* Towards rank 0. */
void jm_inventory_write(const struct jm_inventory *inventory, struct jm_text *bytes);
int jm_inventory_absorb(struct jm_inventory *inventory, const struct jm_text *bytes,
                        jm_inventory_places *places);

/* And back. */
void jm_inventory_answer(const struct jm_inventory *inventory, const jm_inventory_places *places,
                         struct jm_text *bytes);
int jm_inventory_take_answer(struct jm_inventory *inventory, const struct jm_text *bytes);

/* channels.c: at rank 0, gives an empty job its channels and nodes, and each device its column. */
int jm_inventory_settle(struct jm_inventory *inventory, struct jm_result *job);

#endif
