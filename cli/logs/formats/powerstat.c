/* powerstat: a row for each interval that begins with the time of day, and then a summary. */
#include "cli/logs/format.h"

#include "base/number.h"

#include <string.h>

enum { WATTS };

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    char word[32];
    bool is_heading = strstr(line, "Ctxt/s");
    if (is_heading)
        state->places[WATTS] = jm_line_find(line, " ", "Watts");
    /* Some options add columns after the watts, whose headings have spaces in them. */
    for (size_t place = 0; (is_heading || jm_is_digit(*line)) && place <= state->places[WATTS] &&
                           *jm_line_word(line, " ", place, word, sizeof word);
         place++)
        jm_text_printf(row, "%s%s", place > 0 ? "\t" : "", word);
    return 0;
}

static const struct jm_column_rule columns[] = {{"Watts", "", JM_USUAL_POWER, 1}, {0}};

const struct jm_log_format jm_powerstat_format = {
    "powerstat",    "*( )Time+( )User+( )Nice *Ctxt/s *Watts*",
    translate,      .columns = columns,
    .time = "Time", .values = JM_SINCE_THE_LAST_ROW};
