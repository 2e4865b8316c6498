/* What a command's table of options says to people, and to bash. Both go to stdout. */
#ifndef JM_CLI_COMMON_HELP_H
#define JM_CLI_COMMON_HELP_H

#include "cli/common/command.h"

void cli_print_help(const struct cli_command *command);

/* The command's options, one a line. With `after`, such as "--metric", the values of that option.
 */
void cli_print_completions(const struct cli_command *command, const char *after);

#endif
