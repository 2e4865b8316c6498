/*
 * nvidia-smi's usual table, appended in a loop: a date, and for each card its name and "97W /
 * 300W".
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <string.h>

/* "|   0  NVIDIA A40      On  | ..." */
static bool take_card(struct jm_translation *state, const char *line)
{
    uint64_t index;
    const char *name = jm_scan_u64(jm_skip_space(line + 1), &index);
    if (!name || *name != ' ' || !strchr(name, ':'))
        return false;
    name = jm_skip_space(name);
    const char *end = strstr(name, "  ");
    jm_format_into(state->key, sizeof state->key, "%u", (unsigned)index);
    jm_format_into(state->product, sizeof state->product, "%.*s",
                   (int)(end ? (size_t)(end - name) : strcspn(name, "|")), name);
    return true;
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    if (*line != '|') {
        jm_translation_take_stamp(state, line);
        return 0;
    }
    const char *slash = strstr(line, " / ");
    if (!slash || !state->key[0]) {
        take_card(state, line);
        return 0;
    }
    const char *watts = slash;
    while (watts > line && watts[-1] != ' ')
        watts--;
    jm_text_printf(row, "%s\t%s\t%s\t%.*s", state->stamp, state->key, state->product,
                   (int)(slash - watts), watts);
    state->key[0] = '\0';
    return 0;
}

const struct jm_log_format jm_smi_table_format = {"nvidia-smi's table", "| NVIDIA-SMI *", translate,
                                                  .headings =
                                                      "timestamp\tindex\tname\tpower.draw [W]"};
