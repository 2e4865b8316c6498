#ifndef JM_ESTIMATE_STATEMENT_H
#define JM_ESTIMATE_STATEMENT_H

#include "estimate/fit.h"
#include "estimate/ledger.h"

/* Turns a ledger into energies that add up and are never negative. Spends the ledger. */
int jm_statement_draw_up(struct jm_ledger *ledger, const struct jm_model *model,
                         const struct jm_timeline *timeline, const struct jm_quantity *counted,
                         struct jm_estimate *estimate);

#endif
