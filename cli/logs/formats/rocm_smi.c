/*
 * rocm-smi in a loop: its concise table, the lines of --showpower, or those with --csv. It writes
 * no time, so that comes from a line of `date` before each poll.
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <fnmatch.h>
#include <string.h>

enum { POWER_PLACE };

static const char *const POWER_HEADING = "@(Average|Current Socket) Graphics Package Power (W)*";

/* In the concise table a row's first cell in watts, or N/A, after its temperature is the power. */
static const char *power_in_table(const char *line, char *word, size_t size)
{
    for (size_t place = 1; *jm_line_word(line, " ", place, word, size); place++) {
        if (jm_is_digit(*word) && jm_ends_with_any_case(word, "c") && strchr(word, '.'))
            return jm_line_word(line, " ", place + 1, word, size);
    }
    return NULL;
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    const char *card = line, *watts = NULL;
    char word[64];
    if (jm_starts_with(line, "device,")) {
        for (size_t place = 1; *jm_line_word(line, ",", place, word, sizeof word); place++) {
            if (fnmatch(POWER_HEADING, word, FNM_EXTMATCH) == 0)
                state->places[POWER_PLACE] = place;
        }
    } else if (jm_starts_with(line, "card") && state->places[POWER_PLACE] > 0) {
        card += strlen("card");
        watts = jm_line_word(line, ",", state->places[POWER_PLACE], word, sizeof word);
    } else if (jm_starts_with(line, "GPU[") && strstr(line, ": ")) {
        card += strlen("GPU[");
        if (fnmatch(POWER_HEADING, strstr(line, ": ") + 2, FNM_EXTMATCH) == 0)
            watts = jm_line_word(strrchr(line, ':') + 1, " ", 0, word, sizeof word);
    } else if (!jm_translation_take_stamp(state, line) && jm_is_digit(*line)) {
        watts = power_in_table(line, word, sizeof word);
    }
    if (watts)
        jm_text_printf(row, "%s\t%.*s\t%s", state->stamp, (int)strspn(card, "0123456789"), card,
                       watts);
    return 0;
}

const struct jm_log_format jm_rocm_smi_format = {
    "rocm-smi", "@(=*= ROCm System Management Interface =*|device,*Graphics Package Power*)",
    translate, "date\tGPU\tpower (W)",
    .usual_step = "the loop's sleep, plus the time that a call takes"};
