/*
 * Finds how much longer than usual each call is, as a logarithm, which is its `size`.
 *
 * A larger batch makes a call longer, and also changes its power. Its share of the readings then
 * grows together with that change, so the fit would take the one for the effect of the other. Each
 * key whose calls vary in size therefore has a column that lets its power follow their size.
 *
 * One name often stands for several pieces of work, such as the layers of a network. So a call is
 * compared only with those at the same `place` in the program: after the same keys on its lane.
 */
#ifndef JM_ESTIMATE_SIZES_H
#define JM_ESTIMATE_SIZES_H

#include "estimate/mesh.h"

/* The mesh must have its activities. Sets its `sizes`, and each key's `size_squares`. */
int jm_mesh_find_sizes(struct jm_mesh *mesh);

#endif
