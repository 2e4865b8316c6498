/* Makes the interpretation of a log's table from its first rows. */
#ifndef JM_CLI_LOGS_INTERPRETER_H
#define JM_CLI_LOGS_INTERPRETER_H

#include "cli/logs/interpretation.h"

/* Leaves `rows` before the first row of data. Free it also when this fails. */
int jm_interpret(struct jm_interpretation *interpretation, struct jm_rows *rows,
                 const struct jm_log_options *options, struct jm_log *log);

#endif
