#include "cli/logs/log.h"

#include "base/number.h"

#include <stdlib.h>

enum { ROWS_FOR_SPACING = 1001 };

void jm_log_free(struct jm_log *log)
{
    for (size_t i = 0; i < log->channels.count; i++)
        free(log->channels.at[i].samples.at);
    for (size_t i = 0; i < log->markers.count; i++)
        free(log->markers.at[i].name);
    free(log->channels.at);
    free(log->markers.at);
    jm_strings_free(&log->warnings);
    *log = (struct jm_log){0};
}

int jm_log_warn(struct jm_log *log, const char *format, ...)
{
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    return jm_strings_add(&log->warnings, jm_text_take(&text));
}

double jm_log_spacing(const struct jm_log_channel *channel, bool of_changes)
{
    double steps[ROWS_FOR_SPACING];
    const struct jm_sample *samples = channel->samples.at, *last = samples;
    size_t count = 0;
    for (size_t i = 1; i < channel->samples.count && count < ROWS_FOR_SPACING; i++) {
        if (of_changes && samples[i].value == last->value)
            continue;
        if (samples[i].time > last->time && (!of_changes || last > samples))
            steps[count++] = samples[i].time - last->time;
        last = &samples[i];
    }
    /* A steady load repeats its reading, so the shorter times between changes say more. */
    return count < (of_changes ? 4U : 1U) ? 0 : jm_quantile(steps, count, of_changes ? 0.3 : 0.5);
}

double jm_log_longest_step(const struct jm_log_channel *channel)
{
    return jm_max(1.5, 5 * jm_log_spacing(channel, false));
}
