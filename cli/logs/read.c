#include "cli/logs/read.h"

#include "base/number.h"
#include "cli/logs/alternatives.h"
#include "cli/logs/counters.h"
#include "cli/logs/description.h"
#include "cli/logs/durations.h"
#include "cli/logs/judging.h"
#include "cli/logs/naming.h"
#include "cli/logs/odd_devices.h"
#include "cli/logs/periods.h"
#include "cli/logs/registry.h"
#include "cli/logs/repairs.h"
#include "cli/logs/standstills.h"
#include "cli/logs/table_log.h"
#include "cli/logs/turns.h"
#include "cli/logs/unit_checks.h"
#include "cli/logs/wraps.h"

#include <math.h>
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

/* A counter that is new in every row was read at its row's time, give or take one update. */
static void rate_counter(const struct jm_table *table, struct jm_log_channel *channel)
{
    /* Cards and BMCs update their counters about ten times a second, and RAPL every millisecond. */
    static const double USUAL_PERIOD = 0.1;
    const struct jm_value *value = jm_value_of(table, channel);
    const struct jm_sample *samples = channel->samples.at;
    size_t repeats = 0;
    double least_rise = INFINITY;
    for (size_t i = 1; i < channel->samples.count; i++) {
        double rise = samples[i].value - samples[i - 1].value;
        repeats += rise == 0;
        least_rise = rise > 0 ? jm_min(least_rise, rise) : least_rise;
    }
    channel->is_exact =
        table->interpretation.format->columns || 100 * repeats <= channel->samples.count;
    if (table->interpretation.format->columns)
        return;
    bool is_rapl = channel->kind == JM_KIND_CPU || channel->kind == JM_KIND_DRAM ||
                   (channel->kind != JM_KIND_GPU && value->unit.scale == 1e-6);
    channel->period = is_rapl ? 0 : jm_min(USUAL_PERIOD, jm_log_spacing(channel, false));
    channel->digit = jm_min(least_rise, value->unit.scale * pow(10, -value->decimals));
    channel->step = channel->is_exact || isinf(least_rise) ? channel->digit : least_rise;
}

/* Makes a power or a running total of it. */
static int finish_channel(const struct jm_table *table, struct jm_log_channel *channel)
{
    const struct jm_log *log = table->log;
    enum jm_value_kind kind = jm_value_of(table, channel)->kind;
    double interval = table->interpretation.options->interval;
    /* A log whose start was cut off does not begin at 0 any more. */
    double step = jm_log_spacing(channel, false),
           first = channel->samples.count > 0 ? channel->samples.at[0].time + log->origin : 0;
    bool from_zero = table->interpretation.format->begins_at_zero && interval == 0 &&
                     (step == 0 || first < 1.5 * step);
    bool has_durations = table->interpretation.time.duration != JM_NO_COLUMN;
    channel->has_no_gaps = log->has_one_kernel || has_durations;
    if (jm_stamp_at_ends(table, channel) != 0)
        return -ENOMEM;
    if (jm_covers_time(kind))
        return jm_log_accumulate(channel, from_zero || has_durations ? first : interval);
    if (channel->reading == JM_ENERGY_COUNTER) {
        channel->may_wrap = channel->wrap == 0;
        rate_counter(table, channel);
    }
    return from_zero ? begin_at_zero(channel, -log->origin) : 0;
}

static int judge_channel(const struct jm_table *table, struct jm_log_channel *channel)
{
    jm_log_judge(channel);
    if (jm_value_of(table, channel)->kind != JM_VALUE_RUNNING_TOTAL)
        return 0;
    size_t rows = channel->samples.count;
    int status = jm_check_hidden_wraps(table, channel);
    if (status == 0)
        status = jm_mend_standstills(table->log, channel);
    /* The rows that have gone made it look slower than it is. */
    if (channel->samples.count < rows)
        rate_counter(table, channel);
    return status;
}

static int check_turns(struct jm_table *table)
{
    /* Periods that do not overlap are one device's. So is the saw-tooth of a counter's wraps. */
    if (table->periods.count > 0)
        return 0;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        if (jm_find_frequent_wrap(table, channel).is_certain)
            return 0;
    }
    return jm_check_turns(table);
}

static int finish(struct jm_table *table)
{
    struct jm_log *log = table->log;
    int status;
    if ((status = jm_check_odd_devices(table)) != 0 || (status = jm_check_periods(table)) != 0 ||
        (status = check_turns(table)) != 0 || (status = jm_order_rows(table)) != 0 ||
        (status = jm_check_time_unit(table)) != 0 || (status = jm_check_durations(table)) != 0)
        return status;
    if ((status = jm_check_options_apply(table)) != 0 ||
        (status = jm_mark_alternatives(table)) != 0 || (status = jm_settle_counters(table)) != 0)
        return status;
    jm_log_remove_dropped(log);
    status = jm_name_channels(table);
    for (size_t c = 0; c < log->channels.count && status == 0; c++) {
        struct jm_log_channel *channel = &log->channels.at[c];
        if ((status = finish_channel(table, channel)) == 0 &&
            (status = jm_check_value_unit(table, channel)) == 0)
            status = judge_channel(table, channel);
    }
    if (status == 0)
        status = jm_describe_table(table);
    return status == 0 ? jm_describe_periods(table) : status;
}

int jm_log_read_lines(struct jm_log *log, struct jm_lines *lines,
                      const struct jm_log_options *options)
{
    struct jm_table table;
    *log = (struct jm_log){.unit = 1};
    int status =
        jm_table_read(&table, log, lines, jm_log_format_of(jm_text_string(&lines->ahead)), options);
    if (status == 0)
        status = finish(&table);
    jm_table_free(&table);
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
