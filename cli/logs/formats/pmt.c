/*
 * The Power Measurement Toolkit's dump: Unix time and watts, and lines such as `M 10.098 "start"`.
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <string.h>

static int add_marker(struct jm_translation *state, const char *line)
{
    double time;
    const char *name = jm_scan_double(jm_skip_space(line + 1), &time);
    if (!name)
        return 0;
    name += strspn(name, " \t\"");
    return jm_translation_mark(state, name, strcspn(name, "\""), time,
                               state->time - state->first_time);
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    if (jm_starts_with(line, "M "))
        return add_marker(state, line);
    if (jm_scan_double(line, &state->time) && !state->started) {
        state->first_time = state->time;
        state->started = true;
    }
    jm_text_add(row, line);
    return 0;
}

static const struct jm_column_rule columns[] = {{"gpu_instant", "gpu:0", JM_INSTANT_POWER, 1},
                                                {"gpu_average", "gpu:0", JM_AVERAGE_POWER, 1},
                                                {"package-*", "cpu:", JM_USUAL_POWER, 1},
                                                {"*", "", JM_USUAL_POWER, 1},
                                                {0}};

const struct jm_log_format jm_pmt_format = {"PMT", "timestamp+( +([a-z0-9_-]))*( )", translate,
                                            .columns = columns, .time = "timestamp"};
