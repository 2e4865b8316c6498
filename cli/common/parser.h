/* Reads a command line by the command's table of options. */
#ifndef JM_CLI_COMMON_PARSER_H
#define JM_CLI_COMMON_PARSER_H

#include "cli/common/command.h"

/*
 * Reads the options into `settings`. Returns 0 with the operands that are left, CLI_ANSWERED, or a
 * negative errno after it has printed the mistake.
 */
int cli_command_parse(const struct cli_command *command, int argc, char **argv, void *settings,
                      char ***operands);

#endif
