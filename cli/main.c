/* Finds the command that was asked for, and runs it. */
#include "base/error.h"
#include "base/libraries.h"
#include "cli/commands.h"
#include "cli/common/help.h"
#include "cli/common/status.h"

#include <errno.h>
#include <joulemark.h>
#include <stdio.h>
#include <string.h>

static void print_help(FILE *out)
{
    fputs(
        "joulemark shows where the time and energy of a program go, and how far to trust that.\n\n"
        "Usage: joulemark COMMAND [OPTION]...\n\n",
        out);
    for (const struct cli_command *const *command = cli_commands; *command; command++)
        fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  joulemark run -- gzip -9 -k big.tar\n"
          "  joulemark profile -o profile.html -- ./solver\n"
          "  joulemark run -o result.json --require gpu -- python train.py\n"
          "  joulemark sensors\n"
          "  joulemark bench --fail-above 3% ./solver-old ./solver-new\n"
          "  joulemark watch -i 100ms -o power.csv\n"
          "  joulemark analyze smi.csv --marks kernels.csv --sensor a100\n"
          "  joulemark report result.json -o result.html\n\n"
          "`joulemark COMMAND --help` lists a command's options. --version prints the version.\n",
          out);
}

/* Scripts read the standard output, so what this build lacks goes to the other. */
static void print_version(void)
{
    printf("joulemark %s\n", jm_version());
    fflush(stdout);
    for (enum jm_library library = 0; library < JM_LIBRARIES; library++) {
        if (jm_library_load(library, NULL, 0, NULL) != 0)
            fprintf(stderr, "%s.\n", jm_error_message());
    }
}

/* `joulemark --complete [COMMAND [OPTION]]` lists what may follow, for the scripts in packaging/.
 */
static void print_completions(char **words)
{
    const struct cli_command *command = words[0] ? cli_command_named(words[0]) : NULL;
    if (command)
        cli_print_completions(command, words[1]);
    for (size_t i = 0; !words[0] && cli_commands[i]; i++)
        puts(cli_commands[i]->name);
}

int main(int argc, char **argv)
{
    const struct cli_command *command = cli_command_named("pcm-power");
    if (strcmp(program_invocation_short_name, "pcm-power") == 0 ||
        strcmp(program_invocation_short_name, "pcm-power.x") == 0)
        return command->run(command, argc, argv);
    if (argc < 2) {
        print_help(stderr);
        return CLI_BAD_INPUT;
    }
    if ((command = cli_command_named(argv[1])))
        return command->run(command, argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        print_version();
    else if (strcmp(argv[1], "help") == 0 && argc > 2 && (command = cli_command_named(argv[2])))
        cli_print_help(command);
    else if (strcmp(argv[1], "--complete") == 0)
        print_completions(&argv[2]);
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
             strcmp(argv[1], "help") == 0)
        print_help(stdout);
    else
        return cli_fail(CLI_BAD_INPUT,
                        "there is no command \"%s\". To measure a program, use `joulemark run -- "
                        "%s`; --help lists the commands.",
                        argv[1], argv[1]);
    return 0;
}
