/* An epoch with no edge needs no fit: its energy all goes to whatever was open. */
#ifndef JM_ESTIMATE_QUIET_H
#define JM_ESTIMATE_QUIET_H

#include "estimate/mesh.h"

/* Integrates the readings and adds the epoch to the ledger. */
int jm_settle_quiet(const struct jm_mesh *mesh);

#endif
