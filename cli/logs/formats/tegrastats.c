/*
 * tegrastats on a Jetson: perhaps a date, "RAM 1000/8000MB ...", and at the end each rail with its
 * present and mean power, as "VDD_IN 4522mW/4522mW" or, in older versions, "POM_5V_IN 922/922".
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <fnmatch.h>
#include <string.h>

#define INPUT_RAILS "@(VDD_IN|POM_5V_IN|VIN)"

static bool is_rail(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

/* Writes the rails' names or their powers. A board without an input rail gets their sum. */
static void write_rails(const char *line, bool as_headings, struct jm_text *row)
{
    double sum = 0, milliwatts;
    bool has_input = false;
    char name[48] = "", word[sizeof name];
    for (; *(line += strspn(line, " ")); line += strcspn(line, " ")) {
        const char *rest =
            jm_scan_double(jm_line_word(line, " ", 0, word, sizeof word), &milliwatts);
        if (rest &&
            (jm_starts_with(rest, "mW") || (*rest == '/' && !rest[strspn(rest, "/0123456789")])) &&
            strcmp(name, "NC") != 0) {
            has_input |= is_rail(INPUT_RAILS, name);
            /* On AGX Orin, the memory's rail is fed from VIN_SYS_5V0. */
            sum += is_rail("VDDQ_VDD2_1V8AO", name) ? 0 : milliwatts;
            if (as_headings)
                jm_text_printf(row, "\t%s", name);
            else
                jm_text_printf(row, "\t%.0f", milliwatts);
        }
        memcpy(name, word, sizeof name);
    }
    if (!has_input && as_headings)
        jm_text_add(row, "\tall_rails");
    else if (!has_input)
        jm_text_printf(row, "\t%.0f", sum);
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    const char *memory = strstr(line, "RAM ");
    if (!memory)
        return 0;
    if (!state->started) {
        state->started = true;
        jm_text_add(row, "date");
        write_rails(memory, true, row);
        jm_text_add(row, "\n");
    }
    jm_text_printf(row, "%.*s", (int)(memory - line), line);
    write_rails(memory, false, row);
    return 0;
}

static const struct jm_column_rule columns[] = {{"VDD_IN", "module:0", JM_USUAL_POWER, 1e-3},
                                                {"POM_5V_IN", "module:0", JM_USUAL_POWER, 1e-3},
                                                {"VIN", "module:0", JM_USUAL_POWER, 1e-3},
                                                {"all_rails", "module:0", JM_USUAL_POWER, 1e-3},
                                                {"*", "", JM_USUAL_POWER, 1e-3},
                                                {0}};

const struct jm_log_format jm_tegrastats_format = {"tegrastats",   "?(* )RAM +([0-9])/+([0-9])MB *",
                                                   translate,      .columns = columns,
                                                   .time = "date", .usual_step = "1"};
