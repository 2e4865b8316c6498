#include "cli/profile/symbols/lookup.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* Code whose functions have no known bounds is grouped in pieces of this size. */
enum { PIECE = 4096 };
/* Templates and iterators nest a few dozen deep. */
enum { MOST_INLINED = 64 };
/* About 12 MB. Beyond it the module's sites are looked up anew. */
enum { MOST_SITES = 1 << 17 };
/* The code at an entry point is a few instructions, and the dynamic linker's has no rule. */
enum { ENTRY_SIZE = 80 };

/* Returns the function's number in `function`, and notes where to look for its source. */
static int number_at(struct cli_catalogue *catalogue, struct cli_module *module, const char *symbol,
                     uint64_t address, uint32_t *function)
{
    size_t before = catalogue->functions.count;
    int status = cli_catalogue_number(catalogue, module->name, symbol, function);
    if (status == 0 && *function >= before) {
        catalogue->functions.at[*function].module = module;
        catalogue->functions.at[*function].address = address;
    }
    return status;
}

int cli_lookup_function(struct cli_catalogue *catalogue, struct cli_module *module,
                        const struct cli_mapped_at *mapped, uint64_t offset, uint32_t *function)
{
    if (cli_module_need_table(module, mapped) != 0)
        return -ENOMEM;
    const struct cli_table *table = &module->table;
    uint64_t address = offset;
    bool is_loaded = cli_table_address(table, offset, &address);
    struct cli_extent *named = is_loaded ? cli_extents_find(&table->named, address) : NULL;
    struct cli_extent *extent =
        named || !is_loaded ? named : cli_extents_find(&table->unnamed, address);
    if (extent && extent->function_plus_one != 0) {
        *function = extent->function_plus_one - 1;
        return 0;
    }
    if (!named && table->is_stripped && module->path[0] == '/' && module->faults == 0)
        module->faults = CLI_MODULE_STRIPPED;
    char place[4 * NAME_MAX];
    if (!extent) {
        uint64_t first = address / PIECE * PIECE;
        jm_format_into(place, sizeof place, "%s+0x%" PRIx64 "..0x%" PRIx64, module->name, first,
                       first + (PIECE - 1));
        return cli_catalogue_number(catalogue, module->name, place, function);
    }
    jm_format_into(place, sizeof place, "%s+0x%" PRIx64, module->name, extent->start);
    int status = number_at(catalogue, module, named ? table->names.bytes + named->item : place,
                           extent->start, function);
    if (status == 0)
        extent->function_plus_one = *function + 1;
    return status;
}

static int add_inlined(struct cli_catalogue *catalogue, struct cli_module *module,
                       const struct cli_declaration *inlined)
{
    /* A lambda has no other name than this, so its place must tell it from the others. */
    char lambda[NAME_MAX + 32];
    const char *name = inlined->name;
    if (inlined->file && jm_starts_with(name, "operator()")) {
        const char *slash = strrchr(inlined->file, '/');
        jm_format_into(lambda, sizeof lambda, "operator() at %s:%u",
                       slash ? slash + 1 : inlined->file, inlined->line);
        name = lambda;
    }
    uint32_t function;
    if (cli_catalogue_number(catalogue, module->name, name, &function) != 0 ||
        cli_catalogue_set_source(catalogue, function, inlined->file, inlined->line) != 0)
        return -ENOMEM;
    return JM_APPEND(module->sites.functions, function);
}

static int add_site(struct cli_catalogue *catalogue, struct cli_module *module,
                    const struct cli_mapped_at *mapped, uint64_t offset)
{
    struct cli_sites *sites = &module->sites;
    struct cli_declaration declared[MOST_INLINED];
    struct cli_frame_rule rule = {.kind = CLI_FRAME_UNKNOWN};
    size_t depth = 0;
    uint32_t outermost;
    uint64_t address;
    int status = cli_lookup_function(catalogue, module, mapped, offset, &outermost);
    if (status == 0 && cli_table_address(&module->table, offset, &address)) {
        cli_module_need_rules(module, mapped);
        cli_module_need_debug_info(module, mapped);
        cli_frame_rules_find(module->rules, address, &rule);
        depth = cli_debug_info_find(module->debug_info, address, declared, MOST_INLINED);
        if (rule.kind == CLI_FRAME_UNKNOWN && module->table.entry != 0 &&
            address - module->table.entry < ENTRY_SIZE)
            rule.kind = CLI_FRAME_ROOT;
    }
    struct cli_site site = {offset,
                            (uint32_t)sites->functions.count,
                            (uint32_t)sites->recoveries.count,
                            0,
                            (uint8_t)rule.count,
                            rule.kind};
    for (size_t i = depth; status == 0 && i > 1; i--) {
        if (declared[i - 1].name)
            status = add_inlined(catalogue, module, &declared[i - 1]);
    }
    if (status == 0 && depth > 0)
        status = cli_catalogue_set_source(catalogue, outermost, declared[0].file, declared[0].line);
    if (status == 0)
        status = JM_APPEND(sites->functions, outermost);
    for (size_t i = 0; status == 0 && i < rule.count; i++)
        status = JM_APPEND(sites->recoveries, rule.recoveries[i]);
    site.function_count = (uint8_t)(sites->functions.count - site.first_function);
    return status == 0 ? JM_APPEND(sites->all, site) : status;
}

int cli_lookup_site(struct cli_catalogue *catalogue, struct cli_module *module,
                    const struct cli_mapped_at *mapped, uint64_t offset,
                    const struct cli_site **site)
{
    struct cli_sites *sites = &module->sites;
    uint32_t hash = (uint32_t)(offset * 0x9E3779B97F4A7C15 >> 32), item;
    for (size_t cursor = 0; jm_index_next(&sites->index, hash, &cursor, &item);) {
        *site = &sites->all.at[item];
        if ((*site)->offset == offset)
            return 0;
    }
    if (sites->all.count >= MOST_SITES)
        cli_module_forget_sites(module);
    if (add_site(catalogue, module, mapped, offset) != 0)
        return -ENOMEM;
    *site = &sites->all.at[sites->all.count - 1];
    return jm_index_add(&sites->index, hash, sites->all.count - 1);
}

int cli_lookup_sources(struct cli_catalogue *catalogue, struct cli_module *module)
{
    int status = 0;
    cli_module_need_debug_info(module, &(struct cli_mapped_at){0});
    for (uint32_t i = 0; status == 0 && i < catalogue->functions.count; i++) {
        struct cli_declaration declared = {0};
        if (catalogue->functions.at[i].module != module)
            continue;
        cli_debug_info_find(module->debug_info, catalogue->functions.at[i].address, &declared, 1);
        status = cli_catalogue_set_source(catalogue, i, declared.file, declared.line);
    }
    if (module->users == 0)
        cli_module_forget(module);
    return status;
}
