#include "base/text_set.h"

#include <stdlib.h>
#include <string.h>

int jm_text_set_find(const struct jm_text_set *set, const char *text)
{
    uint32_t hash = jm_hash_string(text), item;
    for (size_t cursor = 0; jm_index_next(&set->index, hash, &cursor, &item);) {
        if (strcmp(set->texts.at[item], text) == 0)
            return (int)item;
    }
    return -1;
}

int jm_text_set_add(struct jm_text_set *set, const char *text)
{
    int found = jm_text_set_find(set, text);
    if (found >= 0)
        return found;
    if (jm_strings_add(&set->texts, strdup(text)) != 0)
        return -ENOMEM;
    if (jm_index_add(&set->index, jm_hash_string(text), set->texts.count - 1) != 0) {
        free(set->texts.at[--set->texts.count]);
        return -ENOMEM;
    }
    set->bytes += strlen(text);
    return (int)set->texts.count - 1;
}

void jm_text_set_free(struct jm_text_set *set)
{
    jm_strings_free(&set->texts);
    jm_index_free(&set->index);
    *set = (struct jm_text_set){0};
}
