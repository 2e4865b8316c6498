/* Labels and work in JSON, and the figures that are worked out from a result as it is saved. */
#ifndef JM_FORMAT_DERIVED_H
#define JM_FORMAT_DERIVED_H

#include "format/emitter.h"
#include "result/derived.h"

/* The date, the tags and the figures for carbon. */
void jm_labels_emit(const struct jm_result *result, struct jm_emitter *json);

/* The work, figures per unit and energy above idle of a region, or of JM_TOP_LEVEL. */
void jm_derived_emit(const struct jm_derived *derived, uint32_t region, struct jm_emitter *json);

/* What lies outside the regions, and their sums by name. */
void jm_sums_emit(const struct jm_derived *derived, struct jm_emitter *json);

#endif
