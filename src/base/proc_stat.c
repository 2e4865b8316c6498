#include "base/proc_stat.h"

#include "base/number.h"

#include <string.h>

/* The text begins "pid (name) ", and the name may hold anything, spaces and brackets too. */
const char *jm_stat_field(const char *text, enum jm_stat_field field)
{
    const char *before = strrchr(text, ')');
    for (unsigned i = JM_STAT_STATE; before && i <= field; i++)
        before = strchr(before + 1, ' ');
    return before ? before + 1 : NULL;
}

uint64_t jm_stat_number(const char *text, enum jm_stat_field field)
{
    const char *digits = jm_stat_field(text, field);
    uint64_t number;
    return digits && jm_scan_u64(digits, &number) ? number : 0;
}
