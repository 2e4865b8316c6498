/* The list of commands. */
#ifndef JM_CLI_COMMANDS_H
#define JM_CLI_COMMANDS_H

#include "cli/common/command.h"

/* In the order of the help, with a NULL after them. */
extern const struct cli_command *const cli_commands[];

/* NULL if there is none of that name. */
const struct cli_command *cli_command_named(const char *name);

#endif
