/* Rust's two forms of symbol: the legacy one, and v0. */
#ifndef CLI_PROFILE_SYMBOLS_DEMANGLE_RUST_H
#define CLI_PROFILE_SYMBOLS_DEMANGLE_RUST_H

#include "base/text.h"

/* Appends the name without its hashes. On failure it may have appended a part. */
bool cli_demangle_rust(const char *symbol, struct jm_text *name);

#endif
