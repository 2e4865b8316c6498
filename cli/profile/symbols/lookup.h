/* What lies at an address of one module. */
#ifndef CLI_PROFILE_SYMBOLS_LOOKUP_H
#define CLI_PROFILE_SYMBOLS_LOOKUP_H

#include "cli/profile/symbols/catalogue.h"
#include "cli/profile/symbols/module.h"

/* `offset` is in the file. */
int cli_lookup_function(struct cli_catalogue *catalogue, struct cli_module *module,
                        const struct cli_mapped_at *mapped, uint64_t offset, uint32_t *function);

/* The site is borrowed until the next call. */
int cli_lookup_site(struct cli_catalogue *catalogue, struct cli_module *module,
                    const struct cli_mapped_at *mapped, uint64_t offset,
                    const struct cli_site **site);

/* Gives files and lines to all the module's functions, so that it is read only once. */
int cli_lookup_sources(struct cli_catalogue *catalogue, struct cli_module *module);

#endif
