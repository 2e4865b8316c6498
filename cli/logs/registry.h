/* The list of the formats of logs. */
#ifndef JM_CLI_LOGS_REGISTRY_H
#define JM_CLI_LOGS_REGISTRY_H

#include "cli/logs/format.h"

/* The format of a log that begins with this text. A plain table, if no other. Never NULL. */
const struct jm_log_format *jm_log_format_of(const char *start);

#endif
