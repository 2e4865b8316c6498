/* Reads a power log of any format: finds the format, reads the table, and repairs the rows. */
#ifndef JM_CLI_LOGS_READ_H
#define JM_CLI_LOGS_READ_H

#include "cli/logs/lines.h"
#include "cli/logs/log.h"

/* Samples come in order of time. Free the log also when these fail. */
int jm_log_read(struct jm_log *log, const char *path, const struct jm_log_options *options);
int jm_log_read_lines(struct jm_log *log, struct jm_lines *lines,
                      const struct jm_log_options *options);

#endif
