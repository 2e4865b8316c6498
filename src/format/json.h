/* A result as it is saved. docs/formats.md describes it, and every key there is kept for good. */
#ifndef JM_FORMAT_JSON_H
#define JM_FORMAT_JSON_H

#include "result/result.h"

enum { JM_SCHEMA = 1 };

/*
 * Schema 1 gives every missing energy a reason, and this one where the result has none. The reader
 * turns it back into none, so it is part of the format and its words must never change.
 */
#define JM_NO_REASON "no reading covers this time"

/* A failed allocation shows in `out`. */
int jm_json_emit(const struct jm_result *result, struct jm_text *out);

/*
 * Fills an empty result. Free it also on failure. `name` is for the messages. The files *_read.c
 * need jansson, so they are built into the command and not the library.
 */
int jm_json_read(struct jm_result *result, const struct jm_text *json, const char *name);

#endif
