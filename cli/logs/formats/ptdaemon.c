/*
 * SPEC's PTDaemon, as MLPerf uses it: "Time,03-14-2030 12:00:00.000,Watts,100.0,Volts,...". Each
 * reading is of a meter at the wall. One with several channels lists them after their sum.
 */
#include "cli/logs/format.h"

#include <string.h>

/* The cells keep their numbers, for --column. */
static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    enum { CELLS = 12 };
    const char *separators = strchr(line, ';') ? ";" : strchr(line, '\t') ? "\t" : ",";
    char word[128];
    (void)state;
    for (size_t place = 0; place < CELLS && strstr(line, "Watts"); place++)
        jm_text_printf(row, "%s%s", place > 0 ? "\t" : "",
                       jm_line_word(line, separators, place, word, sizeof word));
    return 0;
}

static const struct jm_column_rule columns[] = {{"Watts", "", JM_USUAL_POWER, 1}, {0}};

const struct jm_log_format jm_ptdaemon_format = {
    "PTDaemon", "Time[,;\t]+([!,;\t])[,;\t]Watts[,;\t][-0-9]*",
    translate,  "key\tTime\tkey\tWatts\tkey\tVolts\tkey\tAmps\tkey\tPF\tkey\tMark",
    columns,    .time = "Time"};
