/* From a ledger to energies with their ±. */
#ifndef JM_ESTIMATE_UNCERTAINTY_H
#define JM_ESTIMATE_UNCERTAINTY_H

#include "estimate/estimate.h"
#include "estimate/ledger.h"
#include "estimate/options.h"
#include "timeline/timeline.h"

/* The only place where a ± is formed. Fills in the estimate, which must be all zero. */
int jm_ledger_evaluate(const struct jm_ledger *ledger, const struct jm_timeline *timeline,
                       const struct jm_model *model, const struct jm_question *question,
                       struct jm_estimate *estimate);

#endif
