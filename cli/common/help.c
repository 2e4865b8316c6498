#include "cli/common/help.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { USUAL_COLUMN = 23 };

static const char *dashes_of(const struct cli_command *command)
{
    return command->syntax == CLI_SINGLE_DASH ? "-" : "--";
}

/* Prints "-o, --output FILE", and returns its width. */
static int print_label(const struct cli_command *command, const struct cli_option *option)
{
    int width = 0;
    if (option->letter)
        width += printf("-%c%s", option->letter, option->name ? ", " : "");
    if (option->name)
        width += printf("%s%s", dashes_of(command), option->name);
    if (option->value && *option->value)
        width += printf("%c%s", option->name && command->syntax == CLI_SINGLE_DASH ? '=' : ' ',
                        option->value);
    return width;
}

static void print_option(const struct cli_command *command, const struct cli_option *option)
{
    int column = command->help_column > 0 ? (int)command->help_column : USUAL_COLUMN;
    if (!strstr(option->help, "{}")) {
        /* Long names stand under each other, with or without a letter before them. */
        int width = option->letter || command->syntax == CLI_SINGLE_DASH ? 2 : 6;
        printf("\n%*s", width, "");
        width += print_label(command, option);
        if (*option->help && *option->help != '\n')
            printf("%*s", width < column ? column - width : 3, "");
    }
    for (const char *text = option->help; *text; text++) {
        if (jm_starts_with(text, "{}")) {
            print_label(command, option);
            text++;
        } else {
            printf("%c%*s", *text, *text == '\n' ? column : 0, "");
        }
    }
}

void cli_print_help(const struct cli_command *command)
{
    fputs(command->usage, stdout);
    CLI_FOR_EACH_OPTION (option, command->options) {
        if (option->help)
            print_option(command, option);
    }
    printf("\n\n%s", command->notes);
}

void cli_print_completions(const struct cli_command *command, const char *after)
{
    CLI_FOR_EACH_OPTION (option, command->options) {
        char word[64] = {'-', option->letter};
        if (option->name)
            jm_format_into(word, sizeof word, "%s%s", dashes_of(command), option->name);
        if (!after && option->help)
            puts(word);
        else if (after && option->choices && strcmp(after, word) == 0)
            puts(option->choices);
    }
    if (!after)
        puts("--help");
}
