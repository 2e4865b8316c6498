#include "cli/logs/twins.h"

/* Whether two devices have the same readings in one column. `varies` says if those ever change. */
static bool read_alike(const struct jm_log_channel *a, const struct jm_log_channel *b, bool *varies)
{
    size_t count = a->samples.count < b->samples.count ? a->samples.count : b->samples.count;
    bool are_alike = a->value == b->value && count > 1;
    *varies = false;
    for (size_t i = 0; i < count && are_alike; i++) {
        are_alike = a->samples.at[i].value == b->samples.at[i].value;
        *varies |= a->samples.at[i].value != a->samples.at->value;
    }
    return are_alike;
}

/* Whether a column headed as a total is clearly more than the other columns of its own row. */
static bool exceeds_its_row(const struct jm_table *table, const struct jm_log_channel *total)
{
    const double least_excess = 1.25;
    double watts = 0;
    JM_FOR_EACH_LOG_CHANNEL (part, table->log)
        watts += part != total && part->device == total->device ? jm_log_high_watts(part) : 0;
    return watts > 0 && jm_log_high_watts(total) > least_excess * watts;
}

/* "total_w" and "total_gpu_w" may be of all a host's devices. "total board power" is of one. */
static bool may_be_total_of_host(const struct jm_table *table, const struct jm_log_channel *channel)
{
    const struct jm_value *value = jm_value_of(table, channel);
    const char *subject = value->heading.subject;
    return value->heading.is_total && !value->is_nvidia && !table->interpretation.format->name &&
           (!subject[1] || jm_words_are(subject, "gpu|gpus|cpu|cpus", ""));
}

/* In a row for each device, a column for the whole host is the same in all of them. */
static bool repeats(const struct jm_table *table, const struct jm_log_channel *channel,
                    const struct jm_log_channel *earlier)
{
    if (earlier->value != channel->value || !jm_have_one_host(table, earlier, channel))
        return false;
    struct jm_device_place place = jm_device_place(table, channel->device);
    bool varies;

    if (place.kind == JM_KEY_GPU && (channel->kind == JM_KIND_CPU || channel->kind == JM_KIND_NODE))
        return true;
    /* A socket may also be one in the wall, with a machine of its own. */
    if (place.kind == JM_KEY_SOCKET && channel->kind == JM_KIND_NODE)
        return read_alike(earlier, channel, &varies);
    return jm_value_of(table, channel)->heading.is_total && read_alike(earlier, channel, &varies) &&
           ((varies && may_be_total_of_host(table, channel) &&
             channel->reading != JM_ENERGY_COUNTER) ||
            exceeds_its_row(table, earlier) || exceeds_its_row(table, channel));
}

void jm_drop_repeats_of_host(struct jm_table *table)
{
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        for (struct jm_log_channel *other = table->log->channels.at;
             other < channel && !channel->is_dropped; other++) {
            channel->is_dropped = repeats(table, channel, other);
            other->is_of_host |= channel->is_dropped;
        }
    }
    jm_log_remove_dropped(table->log);
}

static int refuse_twins(const struct jm_table *table, const struct jm_log_channel *first)
{
    const struct jm_interpretation *interpretation = &table->interpretation;
    size_t key = 0;
    while (key + 1 < interpretation->keys.count && interpretation->keys.at[key].kind == JM_KEY_HOST)
        key++;
    return jm_refuse(interpretation,
                     "\"%s\" is the same in the row of each device, so it may be the total of them "
                     "all. If it is, count it once with --where %s=%s. If each device has its own, "
                     "add them up with --sum %s",
                     first->column,
                     jm_column_argument(interpretation, interpretation->keys.at[key].column).text,
                     jm_text_argument(first->key).text,
                     jm_value_argument(interpretation, jm_value_of(table, first)).text);
}

/* No two sensors agree to the last digit in every row, unless they read a steady power. */
int jm_check_twins(const struct jm_table *table, bool has_one_column)
{
    struct jm_log *log = table->log;
    /* Beside other columns, a total that is not more than they are is their sum. */
    bool may_refuse = has_one_column && !table->interpretation.options->sum &&
                      table->interpretation.keys.count > 0 && table->turns <= 1;
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        bool varies;
        for (const struct jm_log_channel *other = log->channels.at;
             other < channel && channel->in_total; other++) {
            if (!other->in_total || !read_alike(other, channel, &varies) ||
                !(varies || jm_value_of(table, channel)->heading.is_total))
                continue;
            if (may_refuse && may_be_total_of_host(table, channel) &&
                jm_have_one_host(table, other, channel))
                return refuse_twins(table, other);
            return jm_log_warn(log,
                               "%s and %s have the same readings in every row, and both are in "
                               "the total. If they are one sensor, keep one with --where.",
                               other->name, channel->name);
        }
    }
    return 0;
}
