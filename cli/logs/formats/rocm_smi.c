/*
 * rocm-smi in a loop: its concise table, the lines of --showpower, or the CSV of that or of
 * --showenergycounter. It writes no time, so that comes from a line of `date` before each poll.
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <fnmatch.h>
#include <string.h>

enum { READING_PLACE };

static const char *const POWER_HEADING = "@(Average|Current Socket) Graphics Package Power (W)*";
static const char *const ENERGY_HEADING = "Accumulated Energy (uJ)*";

/* In the concise table a row's first cell in watts, or N/A, after its temperature is the power. */
static const char *power_in_table(const char *line, char *word, size_t size)
{
    for (size_t place = 1; *jm_line_word(line, " ", place, word, size); place++) {
        if (jm_is_digit(*word) && jm_ends_with_any_case(word, "c") && strchr(word, '.'))
            return jm_line_word(line, " ", place + 1, word, size);
    }
    return NULL;
}

static int take_reading(struct jm_translation *state, const char *line, const char *heading,
                        struct jm_text *row)
{
    const char *card = line, *reading = NULL;
    char word[64];
    if (jm_starts_with(line, "device,")) {
        for (size_t place = 1; *jm_line_word(line, ",", place, word, sizeof word); place++) {
            if (fnmatch(heading, word, FNM_EXTMATCH) == 0)
                state->places[READING_PLACE] = place;
        }
    } else if (jm_starts_with(line, "card") && state->places[READING_PLACE] > 0) {
        card += strlen("card");
        reading = jm_line_word(line, ",", state->places[READING_PLACE], word, sizeof word);
    } else if (jm_starts_with(line, "GPU[") && strstr(line, ": ")) {
        card += strlen("GPU[");
        if (fnmatch(heading, strstr(line, ": ") + 2, FNM_EXTMATCH) == 0)
            reading = jm_line_word(strrchr(line, ':') + 1, " ", 0, word, sizeof word);
    } else if (!jm_translation_take_stamp(state, line) && jm_is_digit(*line)) {
        reading = power_in_table(line, word, sizeof word);
    }
    if (reading)
        jm_text_printf(row, "%s\t%.*s\t%s", state->stamp, (int)strspn(card, "0123456789"), card,
                       reading);
    return 0;
}

static int translate_power(struct jm_translation *state, const char *line, struct jm_text *row)
{
    return take_reading(state, line, POWER_HEADING, row);
}

static int translate_energy(struct jm_translation *state, const char *line, struct jm_text *row)
{
    return take_reading(state, line, ENERGY_HEADING, row);
}

static const char USUAL_STEP[] = "the loop's sleep, plus the time that a call takes";

const struct jm_log_format jm_rocm_smi_format = {
    "rocm-smi", "@(=*= ROCm System Management Interface =*|device,*Graphics Package Power*)",
    translate_power, "date\tGPU\tpower (W)", .usual_step = USUAL_STEP};

const struct jm_log_format jm_rocm_smi_energy_format = {
    "rocm-smi", "device,*Accumulated Energy (uJ)*", translate_energy,
    "date\tGPU\taccumulated energy (uJ)", .usual_step = USUAL_STEP};
