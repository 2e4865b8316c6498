/*
 * Searches for the sensor's filter. Periodic work gives the delay and the window several local
 * optima, and the sensor may be another variant than its model, so a few hypotheses are kept at
 * once.
 */
#ifndef JM_ESTIMATE_SEARCH_H
#define JM_ESTIMATE_SEARCH_H

#include "estimate/mesh.h"

enum { JM_REFINED = 1 };

/*
 * Fits the epoch and adds it to the ledger. Returns 0 or -ENOMEM, or JM_REFINED if it has only
 * split some zones: then build the mesh again and repeat the call.
 */
int jm_settle_fitted(const struct jm_mesh *mesh);

#endif
