#include "cli/commands.h"

#include <string.h>

#define COMMANDS(X)                                                                                \
    X(cli_run)                                                                                     \
    X(cli_profile)                                                                                 \
    X(cli_sensors)                                                                                 \
    X(cli_bench)                                                                                   \
    X(cli_watch)                                                                                   \
    X(cli_pcm_power)                                                                               \
    X(cli_analyze)                                                                                 \
    X(cli_report)

#define DECLARE(name) extern const struct cli_command name;
COMMANDS(DECLARE)

#define ADDRESS(name) &(name),
const struct cli_command *const cli_commands[] = {COMMANDS(ADDRESS) NULL};

const struct cli_command *cli_command_named(const char *name)
{
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
    }
    return strcmp(name, "analyse") == 0 ? &cli_analyze : NULL;
}
