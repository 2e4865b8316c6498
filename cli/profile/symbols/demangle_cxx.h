/*
 * C++ names, by the C++ runtime's own __cxa_demangle, if one is installed. That runs in a child
 * process with a time limit: a symbol can refer back to its own parts, so that a damaged one of 300
 * bytes can stand for a name of terabytes.
 */
#ifndef CLI_PROFILE_SYMBOLS_DEMANGLE_CXX_H
#define CLI_PROFILE_SYMBOLS_DEMANGLE_CXX_H

#include "base/text.h"

#include <sys/types.h>

/* All zero is one that has not been used. */
struct cli_cxx_demangler {
    char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);
    bool is_missing;
    pid_t child; /* 0 if there is none */
    int socket;
    int failures;
};

/* Appends the name, if it can. */
bool cli_demangle_cxx(struct cli_cxx_demangler *cxx, const char *symbol, struct jm_text *name);
void cli_cxx_demangler_close(struct cli_cxx_demangler *cxx);

#endif
