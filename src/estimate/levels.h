/*
 * Which columns make up each activity's power:
 *     base + busy + the family of each path above + its key + its path + the zones that it is in.
 * Busy is common to all regions, and a path's family is common to all below it. Columns are
 * limited, so they go to what runs longest. An activity that lacks one has the sum of the others,
 * which shrinks its power towards its parent's.
 */
#ifndef JM_ESTIMATE_LEVELS_H
#define JM_ESTIMATE_LEVELS_H

#include "estimate/mesh.h"

/* Adds the columns that the mesh's activities need to the ledger, and gives each its level. */
int jm_mesh_choose_levels(struct jm_mesh *mesh);

/* Splits the zones in which these values of the columns show large steps. Says whether it did. */
bool jm_mesh_refine_zones(const struct jm_mesh *mesh, const double *mean);

#endif
