#include "cli/logs/naming.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* Ranks the columns of one card. The least filtered is best, unless it is stuck or mostly empty. */
static int merit(const struct jm_log_channel *channel, size_t rows)
{
    static const int merits[] = {[JM_AVERAGE_POWER] = 1,
                                 [JM_USUAL_POWER] = 2,
                                 [JM_INSTANT_POWER] = 3,
                                 [JM_ENERGY_COUNTER] = 4};
    bool stuck =
        channel->reading == JM_ENERGY_COUNTER && channel->samples.count > 0 &&
        channel->samples.at[0].value == channel->samples.at[channel->samples.count - 1].value;
    return stuck || 2 * channel->samples.count < rows ? 0 : merits[channel->reading];
}

static bool is_same_sensor(const struct jm_power_column *a, const struct jm_power_column *b)
{
    return (a->nvidia && b->nvidia) || (a->channel[0] && strcmp(a->channel, b->channel) == 0);
}

bool jm_column_is_used(const struct jm_log_channel *own, const struct jm_headings *headings,
                       size_t column, size_t rows)
{
    const struct jm_power_column *self = &headings->power[column];
    for (size_t p = 0; p < headings->power_count; p++) {
        const struct jm_power_column *other = &headings->power[p];
        int advantage = merit(&own[p], rows) - merit(&own[column], rows);
        if (is_same_sensor(self, other)
                ? advantage > 0 || (advantage == 0 && p < column)
                /* A running total beside a power is most likely made from it. */
                : other->nvidia ||
                      (!self->nvidia && !self->channel[0] && self->reading == JM_ENERGY_COUNTER &&
                       other->reading != JM_ENERGY_COUNTER))
            return false;
    }
    return true;
}

struct naming {
    const struct jm_headings *headings;
    const struct jm_log_format *format;
    size_t devices, device, used_columns;
};

/* Sets its name and what it measures. A heading such as "dram:0 W" holds one of our names. */
static void name_channel(const struct naming *naming, const struct jm_power_column *column,
                         struct jm_log_channel *channel)
{
    uint64_t index;
    bool alone = naming->used_columns == 1;
    if (naming->format->names_channels || column->channel[0]) {
        jm_format_into(channel->name, sizeof channel->name, "%.62s",
                       column->channel[0] ? column->channel : channel->key);
    } else if (column->nvidia || (alone && (naming->headings->device != JM_NO_COLUMN ||
                                            jm_sensor_find(channel->product)))) {
        jm_format_into(channel->name, sizeof channel->name, "gpu:%zu",
                       jm_parse_u64(channel->key, &index) && index < 4096 ? (size_t)index
                                                                          : naming->device);
    } else if (naming->devices > 1) {
        jm_format_into(channel->name, sizeof channel->name, "%.40s of %.16s", channel->column,
                       channel->key);
        channel->in_total = alone;
        return;
    } else {
        jm_format_into(channel->name, sizeof channel->name, "%.*s",
                       (int)strcspn(channel->column, " "), channel->column);
        for (char *letter = channel->name; *letter && naming->format->columns; letter++)
            *letter = jm_lower(*letter);
        if (jm_kind_parse(channel->name) == JM_KIND_UNKNOWN ||
            !(naming->format->columns || strchr(channel->name, ':'))) {
            jm_format_into(channel->name, sizeof channel->name, "%.62s",
                           alone ? "power" : channel->column);
            channel->in_total = alone;
            return;
        }
    }
    channel->kind = jm_kind_parse(channel->name);
}

/*
 * As on a live machine, the total is the modules, or else the CPUs, memory and GPUs. Without a CPU,
 * a sensor for the whole node or its battery is preferred to those.
 */
static void choose_total(struct jm_log *log)
{
    const unsigned parts =
        JM_KIND_BIT(JM_KIND_CPU) | JM_KIND_BIT(JM_KIND_DRAM) | JM_KIND_BIT(JM_KIND_GPU);
    unsigned present = 0;
    for (size_t c = 0; c < log->channels.count; c++)
        present |=
            log->channels.at[c].samples.count > 0 ? JM_KIND_BIT(log->channels.at[c].kind) : 0;
    unsigned chosen = present & JM_KIND_BIT(JM_KIND_MODULE)    ? JM_KIND_BIT(JM_KIND_MODULE)
                      : present & JM_KIND_BIT(JM_KIND_CPU)     ? parts
                      : present & JM_KIND_BIT(JM_KIND_NODE)    ? JM_KIND_BIT(JM_KIND_NODE)
                      : present & JM_KIND_BIT(JM_KIND_BATTERY) ? JM_KIND_BIT(JM_KIND_BATTERY)
                                                               : parts;
    for (size_t c = 0; c < log->channels.count; c++)
        log->channels.at[c].in_total |=
            log->channels.count == 1 || JM_KIND_BIT(log->channels.at[c].kind) & chosen;
}

/* Two columns can have one heading, and a result cannot have two channels of one name. */
static void make_unique(struct jm_log *log, size_t c)
{
    char *name = log->channels.at[c].name, plain[sizeof log->channels.at->name];
    bool is_taken = !*name || strcmp(name, "total") == 0;
    for (size_t earlier = 0; earlier < c; earlier++)
        is_taken |= strcmp(log->channels.at[earlier].name, name) == 0;
    memcpy(plain, name, sizeof plain);
    if (is_taken)
        jm_format_into(name, sizeof plain, "%.50s #%zu", plain, c + 1);
}

void jm_columns_to_channels(struct jm_log *log, const struct jm_headings *headings,
                            const struct jm_log_format *format, const size_t *device_rows)
{
    struct naming naming = {headings, format, log->channels.count / headings->power_count, 0, 0};
    size_t kept = 0;
    for (; naming.device < naming.devices; naming.device++) {
        struct jm_log_channel *own = &log->channels.at[naming.device * headings->power_count];
        bool is_used[JM_MAX_POWER_COLUMNS] = {0};
        naming.used_columns = 0;
        for (size_t p = 0; p < headings->power_count; p++)
            naming.used_columns += is_used[p] =
                jm_column_is_used(own, headings, p, device_rows[naming.device]);
        for (size_t p = 0; p < headings->power_count; p++) {
            if (!is_used[p]) {
                free(own[p].samples.at);
                continue;
            }
            name_channel(&naming, &headings->power[p], &own[p]);
            log->channels.at[kept++] = own[p];
        }
    }
    log->channels.count = kept;
    choose_total(log);
    for (size_t c = 0; c < kept; c++)
        make_unique(log, c);
}
