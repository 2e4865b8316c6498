/* Energies in JSON: a quantity for the total, and one for each channel. */
#ifndef JM_FORMAT_ENERGY_H
#define JM_FORMAT_ENERGY_H

#include "format/emitter.h"
#include "result/result.h"

/* `own` is NULL for the whole result. */
void jm_energy_emit(struct jm_emitter *json, const struct jm_result *result, const char *key,
                    const struct jm_energies *own, enum jm_energy_kind kind);

/* A quantity with the reason that it has if it is missing. */
void jm_figure_emit(struct jm_emitter *json, const char *key, struct jm_quantity figure,
                    const char *reason);

#endif
