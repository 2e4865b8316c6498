/* Tells a trace from a table of marks by its first bytes, and reads it. */
#ifndef JM_CLI_TRACES_TRACE_FILE_H
#define JM_CLI_TRACES_TRACE_FILE_H

#include "cli/logs/log.h"
#include "cli/traces/trace.h"

#include <stdio.h>

/*
 * Gives a nested trace, to be freed also on failure. If the file is no trace, *trace is NULL and
 * the file is still at its start. The path must outlive the trace.
 */
int jm_trace_read(struct jm_trace **trace, FILE *file, const char *path,
                  struct jm_progress progress);

#endif
