#include "logs/log.h"

#include "base/number.h"

#include <stdlib.h>

void jm_log_free(struct jm_log *log)
{
    for (size_t i = 0; i < log->channels.count; i++)
        free(log->channels.at[i].samples.at);
    free(log->channels.at);
    jm_strings_free(&log->warnings);
    *log = (struct jm_log){0};
}

static int by_time(const void *left, const void *right)
{
    const struct jm_sample *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static bool put_in_order(struct jm_log_channel *channel)
{
    for (size_t i = 1; i < channel->samples.count; i++) {
        if (channel->samples.at[i].time < channel->samples.at[i - 1].time) {
            qsort(channel->samples.at, channel->samples.count, sizeof *channel->samples.at,
                  by_time);
            return true;
        }
    }
    return false;
}

/* Rows that came faster than the stamps' last digit are spread evenly over it. */
static void spread_equal_stamps(struct jm_log_channel *channel, double resolution)
{
    struct jm_sample *samples = channel->samples.at;
    size_t count = channel->samples.count;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && samples[end].time == samples[first].time;)
            end++;
        double room = resolution > 0 ? resolution
                      : end < count  ? jm_min(1, samples[end].time - samples[first].time)
                                     : 0;
        for (size_t i = first + 1; i < end; i++)
            samples[i].time += room * (double)(i - first) / (double)(end - first);
    }
}

int jm_log_read(struct jm_log *log, const char *path, const struct jm_log_options *options)
{
    *log = (struct jm_log){.unit = 1};
    int status = jm_log_read_table(log, path, options);
    bool sorted = false;
    for (size_t i = 0; i < log->channels.count && status == 0; i++) {
        sorted |= put_in_order(&log->channels.at[i]);
        spread_equal_stamps(&log->channels.at[i], log->resolution);
    }
    if (!sorted)
        return status;
    return jm_strings_add(
        &log->warnings, jm_format("the log's time goes backwards, so its rows were sorted. If its "
                                  "clock was set back, the figures around that time are wrong."));
}
