/* Passes over the intervals once, from edge to edge, and makes the mesh's elements and slices. */
#ifndef JM_ESTIMATE_SWEEP_H
#define JM_ESTIMATE_SWEEP_H

#include "estimate/mesh.h"

/* The mesh must have its cells, activities and levels. */
int jm_mesh_sweep(struct jm_mesh *mesh);

#endif
