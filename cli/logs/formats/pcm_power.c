/* pcm-power's lines, which have the length of each interval and no time stamp. */
#include "cli/logs/format.h"

#include "base/number.h"

#include <string.h>

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    static const char *const labels[][2] = {{"Consumed Joules: ", "cpu"},
                                            {"Consumed DRAM Joules: ", "dram"}};
    double milliseconds;
    if (jm_starts_with(line, "Time elapsed: ") &&
        jm_scan_double(line + strlen("Time elapsed: "), &milliseconds))
        state->time += milliseconds / 1000;
    for (size_t i = 0; i < JM_COUNT_OF(labels) && *line == 'S'; i++) {
        const char *label = strstr(line, labels[i][0]),
                   *joules = label ? label + strlen(labels[i][0]) : NULL;
        /* A line that was cut short lacks the semicolon. */
        if (joules && strchr(joules, ';'))
            jm_text_printf(row, "%.3f\t%s:%.*s\t%.*s", state->time, labels[i][1],
                           (int)strcspn(line + 1, ";"), line + 1, (int)strcspn(joules, ";"),
                           joules);
    }
    return 0;
}

const struct jm_log_format jm_pcm_power_format = {"pcm-power",
                                                  "S+([0-9]); Consumed energy units: *",
                                                  translate,
                                                  "time (s)\tdevice\tenergy (J)",
                                                  .values = JM_SINCE_THE_LAST_ROW,
                                                  .begins_at_zero = true,
                                                  .names_channels = true};
