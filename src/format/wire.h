/* The private binary form in which a profile's regions cross from one process to another. */
#ifndef JM_FORMAT_WIRE_H
#define JM_FORMAT_WIRE_H

#include "base/packing.h"
#include "result/result.h"

/* Names the directory in which instrumented programs leave their profiles for `joulemark run`. */
#define JM_COLLECT_VARIABLE "JOULEMARK_RUN_COLLECTS"
#define JM_COLLECT_PREFIX "profile-"

/* Afterwards its strings are borrowed, and "" where they were NULL. So write a copy. */
void jm_pack_channel(struct jm_packing *wire, struct jm_result_channel *channel);

void jm_wire_write(const struct jm_result *result, struct jm_text *bytes);

/* Reads one result into an empty one, and moves `bytes` past it. */
int jm_wire_read(struct jm_result *result, const char **bytes, const char *end);

/* The same through a file, which a reader sees whole or not at all. */
int jm_wire_save(const struct jm_result *result, const char *path);
int jm_wire_load(struct jm_result *result, const char *path);

#endif
