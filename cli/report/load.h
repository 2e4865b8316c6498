/* Loads a saved result, unless it is too large for this machine. */
#ifndef JM_CLI_REPORT_LOAD_H
#define JM_CLI_REPORT_LOAD_H

#include "result/result.h"

/* "-" is the standard input. */
int cli_result_load(struct jm_result *result, const char *path);

#endif
