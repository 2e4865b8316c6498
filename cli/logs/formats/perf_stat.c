/*
 * perf stat -I: a line for each event, with the seconds so far and the joules of that interval.
 * With -x its cells have a separator. With -A a place such as "CPU16" follows the time, and with
 * --per-socket, --per-die or --per-node one such as "S0-D1" and a count of CPUs do.
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <string.h>

static const char *const events[][2] = {{"energy-pkg", "cpu"},
                                        {"energy-ram", "dram"},
                                        {"energy-cores", "cores"},
                                        {"energy-gpu", "igpu"},
                                        {"energy-psys", "platform"}};

/* Each place has the poll in which it last had each event. Lines without one have theirs here. */
enum { POLLS, REPEATS, LAST_POLLS };

static size_t event_in(const char *line)
{
    size_t event = 0;
    while (event < JM_COUNT_OF(events) && !strstr(line, events[event][0]))
        event++;
    return event;
}

/* An event that is asked for twice has two lines. `last_poll` is that in which it last had one. */
static bool is_repeated(struct jm_translation *state, const char *time, double *last_poll)
{
    state->numbers[POLLS] += strcmp(time, state->stamp) != 0;
    jm_format_into(state->stamp, sizeof state->stamp, "%s", time);
    bool is_known = *last_poll == state->numbers[POLLS];
    *last_poll = state->numbers[POLLS];
    return is_known;
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    enum { MOST_PARTS = 4 };
    char time[32], place[32], joules[48];
    const char *unit = strstr(line, "Joules");
    size_t event = event_in(line);
    double seconds;
    line = jm_skip_space(line);
    if (event == JM_COUNT_OF(events) || !unit || unit == line || !jm_scan_double(line, &seconds))
        return 0;
    const char separators[] = {unit[-1], '\0'}, *channel = events[event][1];
    jm_line_word(line, separators, 0, time, sizeof time);
    jm_line_word(line, separators, 1, place, sizeof place);
    bool has_place = *place >= 'A' && *place <= 'Z', is_platform = strcmp(channel, "platform") == 0;
    size_t first = !has_place                     ? 1
                   : jm_starts_with(place, "CPU") ? 2
                                                  : 3,
           last = jm_line_find(line, separators, "Joules");
    /* The lines of --summary have no time. */
    if (last <= first || last == SIZE_MAX || !strpbrk(time, ".,"))
        return 0;
    size_t number = has_place ? jm_translation_find(state, place) : 0;
    double *last_polls = has_place ? state->entries[number].numbers : &state->numbers[LAST_POLLS];
    uint64_t socket;
    if (*place == 'S' && jm_parse_u64(place + 1, &socket))
        number = socket;
    /* The platform has one counter, however many places show it. */
    if (is_platform && number > 0)
        return 0;
    if (is_repeated(state, time, &last_polls[event]))
        return state->numbers[REPEATS]++ > 0
                   ? 0
                   : jm_log_warn(state->log,
                                 "%s is listed more than once in an interval, and is counted once.",
                                 events[event][0]);
    jm_text_printf(row, "%s\t%s", time, channel);
    if (has_place && !is_platform)
        jm_text_printf(row, ":%zu", number);
    jm_text_printf(row, "\t%s", jm_line_word(line, separators, first, joules, sizeof joules));
    /* A locale may part the joules by spaces, or with -x by its decimal comma. */
    for (size_t part = first + 1; part < last && part < first + MOST_PARTS; part++)
        jm_text_printf(row, "%c%s", *separators == ',' ? '.' : ' ',
                       jm_line_word(line, separators, part, joules, sizeof joules));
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
