/*
 * perf stat -I: a line for each event, with the seconds so far and the joules of that interval.
 * With -x its cells have a separator, and with --per-socket "S0" and a count of CPUs follow the
 * time.
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <string.h>

static const char *channel_of(const char *event)
{
    static const char *const names[][2] = {{"energy-pkg", "cpu"},
                                           {"energy-ram", "dram"},
                                           {"energy-cores", "cores"},
                                           {"energy-gpu", "igpu"},
                                           {"energy-psys", "platform"}};
    for (size_t i = 0; i < JM_COUNT_OF(names); i++) {
        if (strstr(event, names[i][0]))
            return names[i][1];
    }
    return NULL;
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    char time[32], place[32], joules[48];
    const char *channel = channel_of(line), *unit = strstr(line, "Joules");
    double seconds;
    (void)state;
    line = jm_skip_space(line);
    if (!channel || !unit || unit == line || !jm_scan_double(line, &seconds))
        return 0;
    const char separators[] = {unit[-1], '\0'};
    jm_line_word(line, separators, 1, place, sizeof place);
    /* With -x, and a locale's decimal comma, the joules are two cells. */
    size_t first = *place == 'S' ? 3 : 1, last = jm_line_find(line, separators, "Joules");
    jm_text_printf(row, "%s\t%s", jm_line_word(line, separators, 0, time, sizeof time), channel);
    if (*place == 'S' && strcmp(channel, "platform") != 0)
        jm_text_printf(row, ":%s", place + 1);
    jm_text_printf(row, "\t%s", jm_line_word(line, separators, first, joules, sizeof joules));
    if (last == first + 2 && *separators == ',')
        jm_text_printf(row, ".%s",
                       jm_line_word(line, separators, first + 1, joules, sizeof joules));
    return 0;
}

const struct jm_log_format jm_perf_stat_format = {
    "perf stat -I",
    "*( )+([0-9])[.,]+([0-9])[ ,;\t]*[0-9>]*Joules[ ,;\t]*power/energy-*",
    translate,
    "time (s)\tdevice\tenergy (J)",
    .values = JM_SINCE_THE_LAST_ROW,
    .begins_at_zero = true,
    .names_channels = true};
