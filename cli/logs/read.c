#include "cli/logs/read.h"

#include "cli/logs/judging.h"
#include "cli/logs/registry.h"
#include "cli/logs/repairs.h"
#include "cli/logs/table_log.h"

#include <string.h>

static int begin_at_zero(struct jm_log_channel *channel, double time)
{
    size_t count = channel->samples.count;
    if (count == 0 || channel->reading != JM_ENERGY_COUNTER || channel->samples.at[0].time <= time)
        return 0;
    if (JM_EXTEND(channel->samples, count + 1) != 0)
        return -ENOMEM;
    memmove(channel->samples.at + 1, channel->samples.at, count * sizeof *channel->samples.at);
    channel->samples.at[0] = (struct jm_sample){time, 0};
    return 0;
}

static bool only_grows(const struct jm_log_channel *channel)
{
    size_t falls = 0;
    for (size_t i = 1; i < channel->samples.count; i++)
        falls += channel->samples.at[i].value < channel->samples.at[i - 1].value;
    return falls <= channel->samples.count / 20;
}

static int finish_channel(struct jm_log *log, struct jm_log_channel *channel, const char *path,
                          const struct jm_log_format *format, const struct jm_log_options *options)
{
    /* A log whose start was cut off does not begin at 0 any more. */
    double step = jm_log_spacing(channel, false),
           first = channel->samples.count > 0 ? channel->samples.at[0].time + log->origin : 0;
    bool from_zero =
        format->begins_at_zero && options->interval == 0 && (step == 0 || first < 1.5 * step);
    if (format->values == JM_SINCE_THE_LAST_ROW)
        return jm_log_accumulate(channel, from_zero ? first : options->interval);
    if (channel->reading == JM_ENERGY_COUNTER && !only_grows(channel))
        return jm_fail(EINVAL,
                       "%s: \"%s\" falls too often to be a running total of energy. Choose a power "
                       "column with --column",
                       path, channel->column);
    channel->is_exact = format->columns && channel->reading == JM_ENERGY_COUNTER;
    return from_zero ? begin_at_zero(channel, -log->origin) : 0;
}

int jm_log_read_lines(struct jm_log *log, struct jm_lines *lines,
                      const struct jm_log_options *options)
{
    const struct jm_log_format *format = jm_log_format_of(jm_text_string(&lines->ahead));
    *log = (struct jm_log){.unit = 1};
    int status = jm_log_read_table(log, lines, format, options);
    if (status == 0 && (status = jm_log_separate_cards(log)) == 0)
        status = jm_log_order_rows(log);
    for (size_t c = 0; c < log->channels.count && status == 0; c++)
        status = finish_channel(log, &log->channels.at[c], lines->path, format, options);
    for (size_t c = 0; c < log->channels.count && status == 0; c++)
        jm_log_judge(&log->channels.at[c]);
    return status;
}

int jm_log_read(struct jm_log *log, const char *path, const struct jm_log_options *options)
{
    struct jm_lines lines;
    *log = (struct jm_log){0};
    int status = jm_lines_open(&lines, path);
    if (status == 0)
        status = jm_log_read_lines(log, &lines, options);
    jm_lines_close(&lines);
    return status;
}
