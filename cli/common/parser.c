#include "cli/common/parser.h"

#include "base/text.h"
#include "cli/common/abbreviations.h"
#include "cli/common/help.h"
#include "cli/common/status.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long() returns for an operand, and for the first option if that has no letter. */
enum { OPERAND = 1, FIRST_WITHOUT_LETTER = 256 };

static int code_of(const struct cli_command *command, const struct cli_option *option)
{
    return option->letter ? option->letter
                          : FIRST_WITHOUT_LETTER + (int)(option - command->options);
}

/* Translates the table for getopt_long(). Returns its long options, for free(), or NULL. */
static struct option *translate(const struct cli_command *command, struct jm_text *letters)
{
    size_t count = 0;
    while (command->options[count].help)
        count++;
    struct option *names = calloc(count + 2, sizeof *names), *next = names;
    if (!names)
        return NULL;
    jm_text_add(letters, command->syntax == CLI_OPTIONS_FIRST       ? "+:h"
                         : command->syntax == CLI_OPERANDS_IN_ORDER ? "-:h"
                                                                    : ":h");
    CLI_FOR_EACH_OPTION (option, command->options) {
        if (option->letter)
            jm_text_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
        if (option->name)
            *next++ = (struct option){option->name, option->value ? required_argument : no_argument,
                                      NULL, code_of(command, option)};
    }
    *next = (struct option){"help", no_argument, NULL, 'h'};
    return names;
}

/* As getopt_long(), but of several options that begin with a word, the oldest is meant. */
static int next_code(const struct cli_command *command, int argc, char **argv, const char *letters,
                     const struct option *names)
{
    int code = getopt_long(argc, argv, letters, names, NULL);
    if (code != '?' || optopt != 0 || !jm_starts_with(argv[optind - 1], "--"))
        return code;
    char *word = argv[optind - 1] + 2, *equals = strchr(word, '=');
    const char *name = "";
    size_t length = cli_abbreviation_expand(command->name, word, strcspn(word, "="), &name);
    while (names->name &&
           (strlen(names->name) != length || strncmp(names->name, name, length) != 0))
        names++;
    if (!names->name || (names->has_arg == no_argument && equals))
        return '?';
    if (names->has_arg == no_argument)
        optarg = NULL;
    else if (equals || optind < argc)
        optarg = equals ? equals + 1 : argv[optind++];
    else
        return ':';
    return names->val;
}

static int refuse(const struct cli_command *command, char **argv, int code)
{
    char letter[] = {'-', (char)optopt, '\0'};
    /* Within a word such as -qx, only getopt knows which letter is wrong. */
    bool is_letter = optopt > 0 && optopt < FIRST_WITHOUT_LETTER && code == '?' &&
                     !jm_starts_with(argv[optind - 1], "--");
    return cli_fail(-EINVAL, "%s %s. See `joulemark %s --help`.",
                    is_letter ? letter : argv[optind - 1],
                    code == ':' ? "needs a value" : "is not an option here", command->name);
}

static int take(const struct cli_command *command, int code, char **argv, void *settings)
{
    char name[64];
    struct cli_argument argument = {name, optarg, &argv[optind]};
    if (code == 'h') {
        cli_print_help(command);
        return CLI_ANSWERED;
    }
    const struct cli_option *option = command->options;
    while (option->help && code_of(command, option) != code)
        option++;
    if (!option->take && code != OPERAND)
        return refuse(command, argv, code);
    if (option->name)
        jm_format_into(name, sizeof name, "--%s", option->name);
    else
        jm_format_into(name, sizeof name, "-%c", option->letter);
    int status = option->take ? option->take((char *)settings + option->field, &argument)
                              : command->take_operand(settings, &argument);
    optind = (int)(argument.rest - argv);
    return status < 0 ? cli_pass_on(status) : status;
}

int cli_command_parse(const struct cli_command *command, int argc, char **argv, void *settings,
                      char ***operands)
{
    struct jm_text letters = {0};
    struct option *names = translate(command, &letters);
    int status = names && !letters.failed ? 0 : jm_out_of_memory();
    if (status != 0)
        cli_pass_on(status);
    for (int code;
         status == 0 && (code = next_code(command, argc, argv, letters.bytes, names)) != -1;)
        status = take(command, code, argv, settings);
    *operands = &argv[optind];
    free(names);
    jm_text_free(&letters);
    return status;
}
