#include "cli/profile/symbols/catalogue.h"

#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

int cli_catalogue_number(struct cli_catalogue *catalogue, const char *module_name,
                         const char *symbol, uint32_t *number)
{
    uint32_t hash = jm_hash_under(jm_hash_string(symbol), jm_hash_string(module_name));
    for (size_t cursor = 0; jm_index_next(&catalogue->index, hash, &cursor, number);) {
        const struct cli_sampled_function *known = &catalogue->functions.at[*number];
        if (strcmp(known->symbol, symbol) == 0 && strcmp(known->module_name, module_name) == 0)
            return 0;
    }
    size_t count = catalogue->functions.count;
    char *copy = strdup(symbol);
    if (!copy || JM_RESERVE(catalogue->functions, count + 1) != 0 ||
        jm_index_add(&catalogue->index, hash, count) != 0) {
        free(copy);
        return jm_out_of_memory();
    }
    catalogue->functions.at[catalogue->functions.count++] =
        (struct cli_sampled_function){.symbol = copy, .module_name = module_name};
    *number = (uint32_t)count;
    return 0;
}

int cli_catalogue_set_source(struct cli_catalogue *catalogue, uint32_t number, const char *file,
                             unsigned line)
{
    struct cli_sampled_function *function = &catalogue->functions.at[number];
    function->module = NULL;
    if (function->file || !file)
        return 0;
    function->file = cli_valid_text(file);
    function->line = line;
    return function->file ? 0 : jm_out_of_memory();
}

void cli_catalogue_free(struct cli_catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->functions.count; i++) {
        free(catalogue->functions.at[i].symbol);
        free(catalogue->functions.at[i].name);
        free(catalogue->functions.at[i].file);
    }
    free(catalogue->functions.at);
    jm_index_free(&catalogue->index);
    *catalogue = (struct cli_catalogue){0};
}

char *cli_valid_text(const char *text)
{
    struct jm_text valid = {0};
    jm_text_add(&valid, "");
    while (*text)
        jm_utf8_add(&valid, jm_utf8_next(&text));
    return jm_text_take(&valid);
}
