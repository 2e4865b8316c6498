#include "cli/common/help.h"

#include "base/text.h"
#include "report/layout.h"

#include <stdio.h>
#include <string.h>

/* Where the text beside an option begins. */
enum { TEXT_COLUMN = 26 };

static const char *dashes_of(const struct cli_command *command)
{
    return command->syntax == CLI_SINGLE_DASH ? "-" : "--";
}

/* Such as "  -o, --output FILE". Long names stand under each other, with or without a letter. */
static void write_label(const struct cli_command *command, const struct cli_option *option,
                        struct jm_text *label)
{
    bool has_one_dash = command->syntax == CLI_SINGLE_DASH;
    jm_text_add(label, option->letter || has_one_dash ? "  " : "      ");
    if (option->letter)
        jm_text_printf(label, "-%c%s", option->letter, option->name ? ", " : "");
    if (option->name)
        jm_text_printf(label, "%s%s", dashes_of(command), option->name);
    if (option->value)
        jm_text_printf(label, "%c%s", option->name && has_one_dash ? '=' : ' ', option->value);
}

static void write_option(const struct cli_command *command, const struct cli_option *option,
                         struct jm_text *out)
{
    struct jm_text label = {0};
    write_label(command, option, &label);
    if (label.length + 2 > TEXT_COLUMN) {
        jm_text_printf(out, "%s\n", jm_text_string(&label));
        jm_text_truncate(&label, 0);
    }
    for (const char *rest = option->help; *rest; rest += *rest == '\n') {
        char line[512];
        jm_format_into(line, sizeof line, "%.*s", (int)strcspn(rest, "\n"), rest);
        rest += strlen(line);
        jm_text_repeat(&label, ' ', TEXT_COLUMN - label.length);
        jm_paragraph_write(out, jm_text_string(&label), line);
        jm_text_truncate(&label, 0);
    }
    jm_text_free(&label);
}

void cli_print_help(const struct cli_command *command)
{
    struct jm_text out = {0};
    jm_text_printf(&out, "%s%s", command->usage, command->options->take ? "\n" : "");
    for (const struct cli_option *option = command->options; option->help; option++) {
        if (option->take)
            write_option(command, option, &out);
        else
            jm_text_printf(&out, "\n%s\n", option->help);
    }
    printf("%s\n%s", jm_text_string(&out), command->notes);
    jm_text_free(&out);
}

void cli_print_completions(const struct cli_command *command, const char *after)
{
    CLI_FOR_EACH_OPTION (option, command->options) {
        char word[64] = {'-', option->letter};
        if (option->name)
            jm_format_into(word, sizeof word, "%s%s", dashes_of(command), option->name);
        if (!after)
            puts(word);
        else if (option->choices && (strcmp(after, word) == 0 ||
                                     strcmp(after, (char[]){'-', option->letter, '\0'}) == 0))
            puts(option->choices);
    }
    if (!after)
        puts("--help");
}
