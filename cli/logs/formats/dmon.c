/*
 * nvidia-smi dmon: two lines of headings that begin with '#' and recur, and a time only with -o DT.
 */
#include "cli/logs/format.h"

#include <string.h>

enum { GPU, POWER };

static const char BLANKS[] = " \t";

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    char word[64];
    if (*line == '#' && jm_line_find(line + 1, BLANKS, "gpu") != SIZE_MAX) {
        state->places[GPU] = jm_line_find(line + 1, BLANKS, "gpu");
        state->places[POWER] = jm_line_find(line + 1, BLANKS, "pwr");
        state->started = true;
        jm_text_printf(row, "%sindex\t%s", state->places[GPU] > 0 ? "timestamp\t" : "",
                       state->places[POWER] != SIZE_MAX ? "power.draw [W]" : "no pwr");
    }
    if (*line == '#' || !state->started ||
        !*jm_line_word(line, BLANKS, state->places[POWER], word, sizeof word))
        return 0;
    for (size_t place = 0; place < state->places[GPU]; place++)
        jm_text_printf(row, "%s%c", jm_line_word(line, BLANKS, place, word, sizeof word),
                       place + 1 < state->places[GPU] ? ' ' : '\t');
    jm_text_printf(row, "%s\t", jm_line_word(line, BLANKS, state->places[GPU], word, sizeof word));
    jm_text_add(row, jm_line_word(line, BLANKS, state->places[POWER], word, sizeof word));
    return 0;
}

const struct jm_log_format jm_dmon_format = {
    "nvidia-smi dmon", "#*( )?(Date+( ))?(Time+( ))gpu +( )@(pwr|sm|gtemp|temp|mclk|fb) *",
    translate, .usual_step = "1"};
