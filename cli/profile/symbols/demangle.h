/* The names that C++, Rust and Fortran compilers encode in symbols. */
#ifndef CLI_PROFILE_SYMBOLS_DEMANGLE_H
#define CLI_PROFILE_SYMBOLS_DEMANGLE_H

#include "cli/profile/symbols/demangle_cxx.h"

/* Appends the name, or the symbol as it is if it is not understood. */
void cli_demangle(struct cli_cxx_demangler *cxx, const char *symbol, struct jm_text *name);

#endif
