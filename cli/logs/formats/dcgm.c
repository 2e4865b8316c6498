/*
 * NVIDIA's DCGM. `dcgmi dmon` has headings after "#Entity" that recur, and rows that begin "GPU 0".
 * It writes no time, though a wrapper such as `ts` may put one first. Tables made of DCGM's fields
 * have their names, such as DCGM_FI_DEV_POWER_USAGE, and no units.
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <string.h>

static const char BLANKS[] = " \t";

static const char *const fields[][2] = {
    {"POWER", "power (W)"}, {"POWINST", "instant power (W)"}, {"TOTEC", "cumulative energy (mJ)"}};

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    const char *headings = strstr(line, "Entity"), *card = strstr(line, "GPU ");
    char word[64];
    if (headings && !state->started) {
        state->started = true;
        jm_text_add(row, "timestamp\tgpu");
        for (size_t i = 0; i < JM_COUNT_OF(fields); i++) {
            state->places[i] = jm_line_find(headings, BLANKS, fields[i][0]);
            if (state->places[i] != SIZE_MAX)
                jm_text_printf(row, "\t%s", fields[i][1]);
        }
    }
    if (headings || !card || !state->started || !jm_is_digit(card[4]))
        return 0;
    size_t lead = strspn(line, "[");
    jm_text_printf(
        row, "%.*s\t%s",
        (int)jm_min((double)strcspn(line + lead, "]\t,"), (double)(card - line) - (double)lead),
        line + lead, jm_line_word(card + 4, BLANKS, 0, word, sizeof word));
    for (size_t i = 0; i < JM_COUNT_OF(fields); i++) {
        if (state->places[i] != SIZE_MAX)
            jm_text_printf(row, "\t%s",
                           jm_line_word(card + 4, BLANKS, state->places[i], word, sizeof word));
    }
    return 0;
}

const struct jm_log_format jm_dcgmi_format = {"dcgmi dmon", "*#*( )Entity+([ \t])[A-Z]*", translate,
                                              .usual_step = "1"};

const struct jm_log_format jm_dcgm_csv_format = {"a table of DCGM's fields", "*DCGM_FI_DEV_*",
                                                 .energy_unit = 1e-3};
