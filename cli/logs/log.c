#include "cli/logs/log.h"

#include "base/number.h"
#include "sensor/plateau.h"

#include <math.h>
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
    free(log->remedy);
    jm_strings_free(&log->interpretation);
    jm_strings_free(&log->warnings);
    *log = (struct jm_log){0};
}

double jm_log_spacing(const struct jm_log_channel *channel, bool of_changes)
{
    double steps[ROWS_FOR_SPACING];
    const struct jm_sample *samples = channel->samples.at, *last = samples;
    struct jm_levels_seen levels = {0};
    size_t count = 0;
    for (size_t i = 1; i < channel->samples.count && count < ROWS_FOR_SPACING; i++) {
        if (of_changes && samples[i].value == last->value)
            continue;
        jm_levels_seen_add(&levels, samples[i].value);
        if (samples[i].time > last->time && (!of_changes || last > samples))
            steps[count++] = samples[i].time - last->time;
        last = &samples[i];
    }
    if (of_changes && channel->reading != JM_ENERGY_COUNTER && jm_levels_follow_load(&levels))
        return 0;
    /* A steady load repeats its reading, so the shorter times between changes say more. */
    return count < (of_changes ? 4U : 1U) ? 0 : jm_quantile(steps, count, of_changes ? 0.3 : 0.5);
}

double jm_log_high_watts(const struct jm_log_channel *channel)
{
    double watts[ROWS_FOR_SPACING];
    const struct jm_sample *samples = channel->samples.at;
    size_t count = 0, stride = channel->samples.count / ROWS_FOR_SPACING + 1;
    bool is_counter = channel->reading == JM_ENERGY_COUNTER;
    for (size_t i = is_counter ? stride : 0, from = 0; i < channel->samples.count; i += stride) {
        if (!is_counter) {
            watts[count++] = samples[i].value;
        } else if (samples[i].value != samples[from].value &&
                   samples[i].time > samples[from].time) {
            watts[count++] = jm_max(0, samples[i].value - samples[from].value) /
                             (samples[i].time - samples[from].time);
            from = i;
        }
    }
    /* Of few readings, a higher quantile would be the one spike among them. */
    return count > 0 ? jm_quantile(watts, count, count > 20 ? 0.9 : 0.5) : 0;
}

double jm_log_mean(const struct jm_log_channel *channel)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < channel->samples.count; i++) {
        if (!isnan(channel->samples.at[i].value)) {
            sum += channel->samples.at[i].value;
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

void jm_log_remove_dropped(struct jm_log *log)
{
    size_t kept = 0;
    for (size_t c = 0; c < log->channels.count; c++) {
        if (log->channels.at[c].is_dropped)
            free(log->channels.at[c].samples.at);
        else
            log->channels.at[kept++] = log->channels.at[c];
    }
    log->channels.count = kept;
}

double jm_log_longest_step(const struct jm_log_channel *channel)
{
    return channel->has_no_gaps ? INFINITY : jm_max(1.5, 5 * jm_log_spacing(channel, false));
}
