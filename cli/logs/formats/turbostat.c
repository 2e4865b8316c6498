/* turbostat: for each interval, a row for the whole machine and then one for each CPU. */
#include "cli/logs/format.h"

#include <string.h>

/* The column that has "-" in the whole machine's row. With --Summary there is none. */
enum { WHERE };

static const char SEPARATORS[] = " \t;\"";

static const char *separators_of(const char *line)
{
    return strpbrk(line, "\t;") || !strchr(line, ',') ? SEPARATORS : " ,\"";
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    static const char *const places[] = {"Package", "Core", "CPU"};
    const char *separators = separators_of(line), *cells = line + strspn(line, "\"");
    char word[8];
    if (jm_line_find(cells, separators, "PkgWatt") != SIZE_MAX ||
        jm_line_find(cells, separators, "Pkg_J") != SIZE_MAX) {
        state->places[WHERE] = SIZE_MAX;
        for (size_t i = 0; i < JM_COUNT_OF(places) && state->places[WHERE] == SIZE_MAX; i++)
            state->places[WHERE] = jm_line_find(cells, separators, places[i]);
        state->started = true;
        jm_text_add(row, line);
        return 0;
    }
    bool is_whole =
        state->places[WHERE] == SIZE_MAX ||
        strcmp(jm_line_word(cells, separators, state->places[WHERE], word, sizeof word), "-") == 0;
    jm_text_add(row, state->started && is_whole ? line : "");
    return 0;
}

static const struct jm_column_rule columns[] = {{"PkgWatt", "cpu", JM_USUAL_POWER, 1},
                                                {"RAMWatt", "dram", JM_USUAL_POWER, 1},
                                                {"CorWatt", "cores", JM_USUAL_POWER, 1},
                                                {"GFXWatt", "igpu", JM_USUAL_POWER, 1},
                                                {"SysWatt", "platform", JM_USUAL_POWER, 1},
                                                {"Pkg_J", "cpu", JM_ENERGY_COUNTER, 1},
                                                {"RAM_J", "dram", JM_ENERGY_COUNTER, 1},
                                                {"Cor_J", "cores", JM_ENERGY_COUNTER, 1},
                                                {"GFX_J", "igpu", JM_ENERGY_COUNTER, 1},
                                                {"Sys_J", "platform", JM_ENERGY_COUNTER, 1},
                                                {0}};

const struct jm_log_format jm_turbostat_format = {"turbostat",
                                                  "?(*[ \t;,\"])@(PkgWatt|Pkg_J)?([ \t;,\"]*)",
                                                  translate,
                                                  .columns = columns,
                                                  .time = "Time_Of_Day_Seconds",
                                                  .values = JM_SINCE_THE_LAST_ROW,
                                                  .usual_step = "5"};
