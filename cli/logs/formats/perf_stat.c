/*
 * perf stat -I: a line for each event, with the seconds so far and the joules of that interval.
 * With -x its cells have a separator. With -A a place such as "CPU16" follows the time, and with
 * --per-socket, --per-die or --per-node one such as "S0-D1" and a count of CPUs do.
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
    line = jm_skip_space(line);
    if (!channel || !unit || unit == line || !jm_scan_double(line, &seconds))
        return 0;
    const char separators[] = {unit[-1], '\0'};
    jm_line_word(line, separators, 1, place, sizeof place);
    bool has_place = *place >= 'A' && *place <= 'Z', is_platform = strcmp(channel, "platform") == 0;
    size_t first = !has_place                     ? 1
                   : jm_starts_with(place, "CPU") ? 2
                                                  : 3,
           last = jm_line_find(line, separators, "Joules"),
           number = has_place ? jm_translation_find(state, place) : 0;
    uint64_t socket;
    if (*place == 'S' && jm_parse_u64(place + 1, &socket))
        number = socket;
    /* The platform has one counter, however many places show it. */
    if (is_platform && number > 0)
        return 0;
    jm_text_printf(row, "%s\t%s", jm_line_word(line, separators, 0, time, sizeof time), channel);
    if (has_place && !is_platform)
        jm_text_printf(row, ":%zu", number);
    jm_text_printf(row, "\t%s", jm_line_word(line, separators, first, joules, sizeof joules));
    /* With -x, and a locale's decimal comma, the joules are two cells. */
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
