/* The functions that have been sampled, numbered by their name and their module's. */
#ifndef CLI_PROFILE_SYMBOLS_CATALOGUE_H
#define CLI_PROFILE_SYMBOLS_CATALOGUE_H

#include "base/array.h"
#include "base/index.h"

struct cli_module;

struct cli_sampled_function {
    char *symbol;
    const char *module_name; /* borrowed */
    char *name;              /* for display; NULL until it is known */
    char *file;
    unsigned line;
    /* Where to look for the file and the line. NULL once that has been done. */
    struct cli_module *module;
    uint64_t address;
};

/* All zero is an empty one. */
struct cli_catalogue {
    JM_ARRAY(struct cli_sampled_function) functions;
    struct jm_index index;
};

/* Finds the function, or adds it. */
int cli_catalogue_number(struct cli_catalogue *catalogue, const char *module_name,
                         const char *symbol, uint32_t *number);

/* Keeps the first source that a function is given. `file` may be NULL. */
int cli_catalogue_set_source(struct cli_catalogue *catalogue, uint32_t number, const char *file,
                             unsigned line);
void cli_catalogue_free(struct cli_catalogue *catalogue);

/* A copy in which what is not UTF-8 is replaced, for free(). NULL if memory ran out. */
char *cli_valid_text(const char *text);

#endif
