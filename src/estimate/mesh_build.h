/* Builds an epoch's mesh: the cells and activities here, and then levels, sweep and portions. */
#ifndef JM_ESTIMATE_MESH_BUILD_H
#define JM_ESTIMATE_MESH_BUILD_H

#include "estimate/mesh.h"

/* Free it also when this fails. A quiet epoch gets one cell, and no levels. */
int jm_mesh_build(struct jm_mesh *mesh, const struct jm_epoch *epoch);
void jm_mesh_free(struct jm_mesh *mesh);

#endif
