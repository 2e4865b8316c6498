/* Reads a result that was saved as JSON. */
#ifndef JM_CLI_SAVED_LOAD_H
#define JM_CLI_SAVED_LOAD_H

#include "result/result.h"

/* Fills an empty result. Free it also on failure. `name` is for the messages. */
int cli_result_parse(struct jm_result *result, const struct jm_text *json, const char *name);

#endif
