/* A result's kernels and streams, in JSON and in the wire form. */
#ifndef JM_FORMAT_KERNELS_H
#define JM_FORMAT_KERNELS_H

#include "base/packing.h"
#include "format/emitter.h"
#include "result/derived.h"

/* In JSON. The groups of kernels share their list with those of regions and functions. */
extern const char *const jm_kernel_list_keys[JM_KERNEL_LISTS];

/* Every list but the groups. */
void jm_kernels_emit(const struct jm_derived *derived, struct jm_emitter *json);
/* The rows of one list, into an array that is open. */
void jm_kernel_rows_emit(const struct jm_derived *derived, enum jm_kernel_list list,
                         struct jm_emitter *json);
void jm_streams_emit(const struct jm_streams *streams, bool with_calls, struct jm_emitter *json);

struct saved;
struct json_t;

/* Reads all of those, once the regions are there. */
void saved_kernels(struct saved *saved, const struct json_t *root);

void jm_kernels_pack(struct jm_packing *wire, const struct jm_result *result);
/* Damage shows in `wire`, and a lack of memory in the status. */
int jm_kernels_unpack(struct jm_packing *wire, struct jm_result *result);

#endif
