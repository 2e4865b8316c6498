/* A result's changes, waveforms and counters, in JSON. */
#ifndef JM_FORMAT_LISTS_H
#define JM_FORMAT_LISTS_H

#include "format/emitter.h"
#include "result/result.h"

/* In JSON: before, after and the change. */
extern const char *const jm_change_keys[JM_METRICS][3];
extern const char *const jm_row_change_keys[JM_COMPARED_LISTS];

void jm_changes_emit(const struct jm_result *result, struct jm_emitter *json);
void jm_row_changes_emit(const struct jm_result *result, struct jm_emitter *json);
void jm_waveforms_emit(const struct jm_result *result, struct jm_emitter *json);
void jm_counters_emit(const jm_result_counters *counters, bool only_open, struct jm_emitter *json);

struct saved;
struct json_t;

/* Reads all of those, and the nodes of a job. */
void saved_lists(struct saved *saved, const struct json_t *root);

#endif
