/* The values of the options that say how to read a log. */
#ifndef JM_CLI_ANALYZE_READING_OPTIONS_H
#define JM_CLI_ANALYZE_READING_OPTIONS_H

#include "cli/common/command.h"

/* In the order of enum jm_value_kind. */
#define CLI_VALUE_KINDS "power mean total per-row"

/* The first takes a whole jm_log_options, and each of the others the field of its name. */
cli_take cli_take_units, cli_take_kind, cli_take_wrap, cli_take_decimal;

#endif
