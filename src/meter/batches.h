/*
 * The spread of energy over a meter's cycles, in bounded memory. Cycles wait here, short ones in
 * batches, until the reconstructed power of every channel has passed over them.
 */
#ifndef JM_METER_BATCHES_H
#define JM_METER_BATCHES_H

#include "estimate/fit.h"
#include "stats/moments.h"

/* Cycles so close together that no sensor could tell them apart. */
struct jm_batch {
    double begin, end;
    struct jm_moments seconds;
    double joules;
};

typedef JM_ARRAY(struct jm_batch) jm_batch_list;

int jm_batch_list_add_cycle(jm_batch_list *list, double begin, double end);

struct jm_batches {
    jm_batch_list waiting;
    struct jm_moments joules; /* of the cycles that have been settled */
    double open_begin;        /* of the cycle that is running; infinite if none is */
    double open_joules;
};

/* Takes in finished cycles, and the start of the one that is now running. */
int jm_batches_add(struct jm_batches *batches, const jm_batch_list *finished, double open_begin);

/* A jm_fit_sink's `piece`, with the batches as its argument. */
void jm_batches_take_piece(void *batches, const struct jm_piece *piece);

/* Settles the batches that end by `time`. */
void jm_batches_settle(struct jm_batches *batches, double time);

/* The energy of a cycle that is still waiting: its part, by time, of its batch's. Else 0. */
double jm_batches_joules(const struct jm_batches *batches, double begin, double end);

/* Of all the finished cycles. */
double jm_batches_total(const struct jm_batches *batches);

int jm_batches_copy(struct jm_batches *copy, const struct jm_batches *batches);

#endif
