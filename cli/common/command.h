/*
 * A command and its table of options. The table is the only place where an option is stated: the
 * parser, the help, the man page (made from the help) and bash's completion all read it.
 */
#ifndef JM_CLI_COMMON_COMMAND_H
#define JM_CLI_COMMON_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

/* An option as it was given. */
struct cli_argument {
    const char *option; /* for messages, in its long form if it has one: "--runs" */
    const char *text;   /* its value, or NULL */
    char **rest;        /* the words after it, up to a NULL. Advance it to take more values */
};

/* Stores an argument in a field. Returns 0, a negative errno with a message, or CLI_ANSWERED. */
typedef int cli_take(void *field, struct cli_argument *argument);

/* The option has printed all that was asked for, as --help does, so the command has no more to do.
 */
enum { CLI_ANSWERED = 1 };

struct cli_option {
    const char *name;  /* without its dashes; NULL if it has only a letter */
    char letter;       /* 0 for none */
    const char *value; /* the help's word for its value; NULL if it has none */
    const char *help;  /* in sentences, which are wrapped to fit. A '\n' begins a new line */
    cli_take *take;
    size_t field;        /* the offset in the command's settings that `take` is given */
    const char *choices; /* values for bash to offer, with spaces between them; may be NULL */
};

enum cli_syntax {
    CLI_OPTIONS_ANYWHERE,  /* before and after the operands */
    CLI_OPTIONS_FIRST,     /* the first operand begins a program's own command line */
    CLI_OPERANDS_IN_ORDER, /* each goes to `take_operand`, where it stands among the options */
    CLI_SINGLE_DASH        /* -name=VALUE, as in pcm-power, which walks its table itself */
};

struct cli_command {
    const char *name, *summary;
    int (*run)(const struct cli_command *command, int argc, char **argv);
    const struct cli_option *options; /* ends with an empty one. --help need not be listed */
    enum cli_syntax syntax;
    cli_take *take_operand;
    const char *usage, *notes; /* the help above the options, and below them */
};

/* A line of the table that is no option, but the help's heading for those after it. */
#define CLI_HEADING(text)                                                                          \
    {                                                                                              \
        .help = (text)                                                                             \
    }

/* It passes over the headings. */
#define CLI_FOR_EACH_OPTION(option, table)                                                         \
    for (const struct cli_option *(option) = (table); (option)->help; (option)++)                  \
        if ((option)->take)

#endif
