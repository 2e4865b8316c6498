/* Which accounts get each element's energy. A path has it while any lane is inside that path. */
#ifndef JM_ESTIMATE_PORTIONS_H
#define JM_ESTIMATE_PORTIONS_H

#include "estimate/mesh.h"

/* Makes a list of portions for each activity, and then one for each followed call. */
int jm_mesh_list_portions(struct jm_mesh *mesh);

/* The accounts of one such list. Returns how many: none if it is empty, the inclusive one, or both.
 */
size_t jm_mesh_accounts(const struct jm_mesh *mesh, size_t list, size_t accounts[2]);

#endif
