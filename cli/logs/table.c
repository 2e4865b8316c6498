#include "cli/logs/table.h"

#include <string.h>

struct jm_device_place jm_device_place(const struct jm_table *table, size_t device)
{
    struct jm_device_place place = {.kind = JM_KEY_UNKNOWN};
    const char *text = table->devices.texts.at[device];
    for (size_t i = 0; i < table->interpretation.keys.count; i++) {
        enum jm_key_kind kind = table->interpretation.keys.at[i].kind;
        int length = (int)strcspn(text, "\n");
        if (kind == JM_KEY_HOST && !place.host[0]) {
            jm_format_into(place.host, sizeof place.host, "%.*s", length, text);
        } else if (kind != JM_KEY_HOST && !place.own[0]) {
            jm_format_into(place.own, sizeof place.own, "%.*s", length, text);
            place.kind = kind;
        }
        text += length + (text[length] != '\0');
    }
    if (*text && !place.own[0])
        jm_format_into(place.own, sizeof place.own, "%s", text);
    return place;
}

bool jm_have_one_host(const struct jm_table *table, const struct jm_log_channel *a,
                      const struct jm_log_channel *b)
{
    return strcmp(jm_device_place(table, a->device).host, jm_device_place(table, b->device).host) ==
           0;
}
