/*
 * `amd-smi monitor`: cells such as "100 W" or "100/750 W" between spaces, under headings that
 * recur. With --watch a TIMESTAMP comes first. Its CSV is a plain table.
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <string.h>

enum { GPU, PARTITION, POWER };

static const char BLANKS[] = " \t";

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    size_t *places = state->places;
    char card[16], word[sizeof state->stamp];
    if (jm_line_find(line, BLANKS, "POWER") != SIZE_MAX) {
        places[GPU] = jm_line_find(line, BLANKS, "GPU");
        places[PARTITION] = jm_line_find(line, BLANKS, "XCP");
        places[POWER] = jm_line_find(line, BLANKS, "POWER");
        state->started = true;
        return 0;
    }
    /* Every partition of a card has a row, and the first has the power of the whole. */
    if (jm_translation_take_stamp(state, line) || !state->started ||
        !jm_is_digit(*jm_line_word(line, BLANKS, places[GPU], card, sizeof card)) ||
        strpbrk(jm_line_word(line, BLANKS, places[PARTITION], word, sizeof word), "123456789"))
        return 0;
    jm_text_printf(
        row, "%s\t%s\t",
        places[GPU] > 0 ? jm_line_word(line, BLANKS, 0, word, sizeof word) : state->stamp, card);
    jm_text_add(row, jm_line_word(line, BLANKS, places[POWER], word, sizeof word));
    return 0;
}

const struct jm_log_format jm_amd_smi_format = {
    "amd-smi monitor", "*( )?(TIMESTAMP+( ))GPU+( )?(XCP+( ))POWER?( +([A-Z_% ]))", translate,
    "TIMESTAMP\tGPU\tPOWER (W)", .usual_step = "that of its --watch"};
