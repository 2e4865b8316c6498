#include "cli/common/cli.h"

#include <errno.h>
#include <string.h>

static const struct cli_command *const commands[] = {
    &cli_run, &cli_sensors, &cli_bench, &cli_watch, &cli_pcm_power, &cli_analyze, &cli_report};

static void print_help(FILE *out)
{
    fputs("joulemark: the time and energy of programs, with their uncertainty.\n\n"
          "Usage: joulemark COMMAND [OPTION]...\n\n",
          out);
    for (size_t i = 0; i < JM_COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  joulemark run -- gzip -9 -k big.tar\n"
          "  joulemark run -o result.json --require gpu -- python train.py\n"
          "  joulemark sensors\n"
          "  joulemark bench --fail-above 3% ./solver-old ./solver-new\n"
          "  joulemark watch -i 100ms -o power.csv\n"
          "  joulemark analyze smi.csv --marks kernels.csv --sensor a100\n"
          "  joulemark report result.json -o result.html\n\n"
          "`joulemark COMMAND --help` lists a command's options. --version prints the version.\n",
          out);
}

static const struct cli_command *find_command(const char *name)
{
    for (size_t i = 0; i < JM_COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    }
    return strcmp(name, "analyse") == 0 ? &cli_analyze : NULL;
}

int main(int argc, char **argv)
{
    if (strcmp(program_invocation_short_name, "pcm-power") == 0 ||
        strcmp(program_invocation_short_name, "pcm-power.x") == 0)
        return cli_pcm_power.run(argc, argv);
    if (argc < 2) {
        print_help(stderr);
        return CLI_BAD_INPUT;
    }
    const struct cli_command *command = find_command(argv[1]);
    if (command)
        return command->run(argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        printf("joulemark %s\n", jm_version());
    else if (strcmp(argv[1], "help") == 0 && argc > 2 && (command = find_command(argv[2])))
        fputs(command->help, stdout);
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
