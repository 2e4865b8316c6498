/*
 * What the estimator remembers of the blocks that it has finished, in bounded memory.
 *
 * The unknowns that outlast a block (each region's usual power, the sensor's true delay) sit in
 * slots. An energy is kept as a linear function of them, so that what later blocks reveal still
 * corrects the earlier ones.
 */
#ifndef JM_ESTIMATE_LEDGER_H
#define JM_ESTIMATE_LEDGER_H

#include "base/array.h"
#include "estimate/model.h"

#include <stdint.h>

enum jm_slot {
    JM_SLOT_BASE,   /* power common to all the time; the next five are watts above it */
    JM_SLOT_IDLE,   /* long stretches in no region */
    JM_SLOT_PAUSE,  /* short ones, in which a device has no time to settle */
    JM_SLOT_BEYOND, /* before and after the measured span */
    JM_SLOT_POOL,   /* regions with too little time in a block to get a slot */
    JM_SLOT_DELAY,  /* per stream: seconds more than the model says */
    JM_SLOT_STRETCH = JM_SLOT_DELAY + JM_MAX_STREAMS, /* per stream: window or lag, relative */
    JM_SLOT_GAIN = JM_SLOT_STRETCH + JM_MAX_STREAMS,  /* of the second stream against the first */
    JM_SLOT_REGIONS,
    JM_REGION_SLOTS = 32,
    JM_SLOTS = JM_SLOT_REGIONS + JM_REGION_SLOTS
};

static inline bool jm_is_level(size_t slot)
{
    return slot < JM_SLOT_DELAY || slot >= JM_SLOT_REGIONS;
}

/* The stream that a delay or a stretch belongs to. */
static inline int jm_corrected_stream(size_t slot)
{
    return (int)(slot - JM_SLOT_DELAY) % JM_MAX_STREAMS;
}

/* The kinds of variation whose size is learned from the readings. */
enum jm_group {
    JM_GROUP_NOISE, /* per stream: of a reading, or of the instant at which a counter updates */
    JM_GROUP_ROUGHNESS = JM_GROUP_NOISE + JM_MAX_STREAMS, /* of the power, between updates */
    JM_GROUP_BACKGROUND,                                  /* per octave: load that has no region */
    JM_OCTAVES = 6,
    JM_GROUP_DRIFT = JM_GROUP_BACKGROUND + JM_OCTAVES, /* of a slot's power, between blocks */
    JM_GROUP_CALL,                                     /* per slot: between calls */
    JM_GROUP_WANDER = JM_GROUP_CALL + JM_SLOTS,        /* per slot: within a call */
    JM_GROUPS = JM_GROUP_WANDER + JM_SLOTS,
    JM_GROUP_HABIT = JM_GROUPS /* the shape that calls share: each basis has its own variance */
};

/* Evidence on a variance: a sum of squares and its degrees of freedom. */
struct jm_evidence {
    double squares, freedom;
};

struct jm_account {
    double joules;      /* plus slopes . unknowns */
    double *slopes;     /* JM_SLOTS of them, or NULL for none */
    double variance;    /* of errors that are independent between blocks */
    double doubt;       /* standard deviation of errors that may not be */
    double plain;       /* the readings integrated with no model */
    double onset_watts; /* the rise of power at the start of each long call, summed */
    double seconds;
};

struct jm_node_accounts {
    struct jm_account inclusive, exclusive;
    double others_share; /* joules of `inclusive` that fall to other threads' time */
    bool shared, missed;
    int8_t slot;           /* 0 for none */
    uint32_t block, index; /* where the node stands in the block of that number */
};

/* One call whose energy is wanted on its own. */
struct jm_watch {
    double begin, end;
    struct jm_account account;
    bool missed;
};

enum { JM_WATCHES = 2, JM_SHAPES = 6 };

struct jm_stream_state {
    double period;  /* the latest that was measured; 0 if none */
    double spacing; /* between the updates that are seen */
    int shape;      /* the variant of the model's filter that fits best */
    double shape_scores[JM_SHAPES];
    bool search_is_owed; /* the last that was due found no change in the readings */
};

struct jm_rhythm {
    double beat;  /* the time after which a slot's calls repeat */
    double doubt; /* from 0 to 1, of its contrast with the rest of the beat */
};

struct jm_ledger {
    double position;      /* the time before this is accounted for */
    double counter_value; /* at `position`; NaN if that is not on an update */
    uint32_t blocks, fitted_blocks;
    double offset, peak; /* watts: the prior mean of the base, and the most seen */
    struct jm_stream_state streams[JM_MAX_STREAMS];
    int primary; /* the stream that sets the scale; those before it are not to be trusted */
    bool concurrent;
    bool unmarked; /* the last block that was fitted was mostly load without known edges */

    double prior_sigma[JM_SLOTS]; /* 0 for a slot not in use */
    double information[JM_SLOTS][JM_SLOTS], score[JM_SLOTS];
    struct jm_rhythm rhythms[JM_SLOTS];
    uint32_t slot_node[JM_SLOTS], slot_used_in[JM_SLOTS];
    struct jm_evidence evidence[JM_GROUPS];

    JM_ARRAY(struct jm_node_accounts) nodes;
    struct jm_watch watches[JM_WATCHES];
};

struct jm_posterior {
    double mean[JM_SLOTS];
    double covariance[JM_SLOTS][JM_SLOTS];
};

void jm_ledger_init(struct jm_ledger *ledger);
int jm_ledger_copy(struct jm_ledger *copy, const struct jm_ledger *ledger);
void jm_ledger_free(struct jm_ledger *ledger);

void jm_ledger_solve(const struct jm_ledger *ledger, struct jm_posterior *posterior);

/* Gives a node the slot that has gone unused for longest, settling its last owner's debts. */
void jm_ledger_assign_slot(struct jm_ledger *ledger, uint32_t node);

/* Adds `factor` times an account. */
int jm_account_add(struct jm_account *account, const struct jm_account *added, double factor);

double jm_account_joules(const struct jm_account *account, const struct jm_posterior *posterior);
double jm_account_variance(const struct jm_account *account, const struct jm_posterior *posterior);

#endif
