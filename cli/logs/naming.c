#include "cli/logs/naming.h"

#include "base/number.h"
#include "cli/logs/total.h"
#include "cli/logs/twins.h"

#include <stdlib.h>
#include <string.h>

static enum jm_kind part_of_device(const struct jm_device_place *place,
                                   const struct jm_log_channel *channel)
{
    char words[JM_WORDS_SIZE];
    jm_heading_words(place->own, words, sizeof words);
    /* Among the rows of its cards, a host's own have none. */
    if (place->kind == JM_KEY_GPU && !place->own[0] && !channel->product[0])
        return JM_KIND_UNKNOWN;
    return place->kind == JM_KEY_GPU || jm_sensor_find(channel->product) ? JM_KIND_GPU
           : place->kind == JM_KEY_SOCKET                                ? JM_KIND_CPU
           /* A bare "device" with numbers is CUDA's and ROCm's word for a card. */
           : place->kind == JM_KEY_DEVICE && jm_is_digit(*place->own) ? JM_KIND_GPU
                                                                      : jm_subject_part(words);
}

/* The number in a text such as "1", "gpu1" or " gpu 1 ", or else `otherwise`. */
static size_t number_in(const char *text, size_t otherwise)
{
    const char *digits = text + strcspn(text, "0123456789");
    size_t length = strspn(digits, "0123456789");
    return length > 0 && length < 5 && !*jm_skip_space(digits + length) ? strtoul(digits, NULL, 10)
                                                                        : otherwise;
}

struct naming {
    const struct jm_table *table;
    bool has_hosts; /* more than one */
    size_t columns; /* the most that a device has */
    bool has_nvidia_field;
};

/* A heading such as "dram:0 W", or one of a tool that we know, may hold one of our names. */
static bool has_our_name(const struct naming *naming, const struct jm_log_channel *channel,
                         char *name, size_t size)
{
    bool is_known = naming->table->interpretation.format->columns;
    jm_format_into(name, size, "%.*s", (int)strcspn(channel->column, " "), channel->column);
    for (char *letter = name; *letter && is_known; letter++)
        *letter = jm_lower(*letter);
    return jm_kind_parse(name) != JM_KIND_UNKNOWN && (is_known || strchr(name, ':'));
}

/* Whether a column in a row for each card or socket is not of that, but of its host. */
static bool is_of_host(const struct jm_device_place *place, const char *subject)
{
    enum jm_kind part = jm_subject_part(subject);
    return (part == JM_KIND_NODE && (place->kind == JM_KEY_GPU || place->kind == JM_KEY_SOCKET)) ||
           (part == JM_KIND_CPU && place->kind == JM_KEY_GPU && jm_words_have(subject, "cpu|cpus"));
}

static void name_channel(const struct naming *naming, struct jm_log_channel *channel)
{
    const struct jm_table *table = naming->table;
    const struct jm_value *value = jm_value_of(table, channel);
    struct jm_device_place place = jm_device_place(table, channel->device);
    const char *subject = value->heading.subject;
    enum jm_kind of_device = part_of_device(&place, channel), of_column = jm_subject_part(subject);
    bool is_alone = naming->columns == 1, has_devices = table->devices.texts.count > 1;
    char name[sizeof channel->name];
    jm_format_into(channel->key, sizeof channel->key, "%s", place.own);
    if (table->interpretation.format->names_channels || value->channel[0]) {
        jm_format_into(name, sizeof name, "%s", value->channel[0] ? value->channel : place.own);
        channel->kind = jm_kind_parse(name);
    } else if (is_alone && is_of_host(&place, subject)) {
        channel->kind = of_column;
        channel->may_be_sum = true;
        jm_format_into(name, sizeof name, "%.62s", channel->column);
    } else if ((value->is_nvidia && of_column != JM_KIND_CPU && of_column != JM_KIND_NODE &&
                (is_alone || !subject[1])) ||
               (is_alone && of_device != JM_KIND_UNKNOWN &&
                (of_column != JM_KIND_DRAM || of_device == JM_KIND_GPU))) {
        channel->kind = value->is_nvidia ? JM_KIND_GPU : of_device;
        jm_format_into(name, sizeof name, "%s:%zu", jm_kind_name(channel->kind),
                       number_in(place.own, channel->device));
    } else if (has_our_name(naming, channel, name, sizeof name)) {
        channel->kind = jm_kind_parse(name);
    } else {
        bool is_of_card = of_device == JM_KIND_GPU;
        /*
         * In a card's row, "memory power" is a part of it. "socket power" is the card's own, unless
         * that is there under NVIDIA's name.
         */
        bool is_own =
            is_of_card &&
            jm_words_are(subject, naming->has_nvidia_field ? "board" : "socket|package|board", "");
        channel->kind = table->interpretation.format->columns     ? JM_KIND_UNKNOWN
                        : value->heading.is_nvidia_field          ? JM_KIND_GPU
                        : !subject[1]                             ? of_device
                        : is_own                                  ? JM_KIND_GPU
                        : is_of_card && of_column == JM_KIND_DRAM ? JM_KIND_OTHER
                                                                  : of_column;
        if (is_alone)
            jm_format_into(name, sizeof name, "%s%s",
                           has_devices && jm_is_digit(*place.own) ? "device " : "",
                           place.own[0] && has_devices ? place.own
                           : naming->has_hosts         ? ""
                                                       : "power");
        else
            jm_format_into(name, sizeof name, "%.62s%s%.16s", channel->column,
                           has_devices && place.own[0] ? " of " : "", has_devices ? place.own : "");
        channel->may_be_sum =
            !place.own[0] && !jm_words_have(subject, "#") && value->source == JM_UNIT_STATED;
    }
    jm_format_into(channel->name, sizeof channel->name, "%.47s%s%s",
                   naming->has_hosts ? place.host : "", naming->has_hosts && *name ? "/" : "",
                   name);
}

/* It was named after the device in whose row it first stood. */
static void name_as_of_host(const struct naming *naming, struct jm_log_channel *channel)
{
    struct jm_device_place place = jm_device_place(naming->table, channel->device);
    jm_format_into(channel->name, sizeof channel->name, "%.47s%s%.62s",
                   naming->has_hosts ? place.host : "", naming->has_hosts ? "/" : "",
                   channel->column);
    channel->key[0] = '\0';
    channel->may_be_sum = true;
    channel->limit_watts = 0;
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

int jm_name_channels(struct jm_table *table)
{
    struct jm_log *log = table->log;
    struct naming naming = {.table = table};
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        size_t columns = 0;
        JM_FOR_EACH_LOG_CHANNEL (other, log)
            columns += other->device == channel->device;
        naming.columns = columns > naming.columns ? columns : naming.columns;
        naming.has_nvidia_field |= jm_value_of(table, channel)->heading.is_nvidia_field;
        naming.has_hosts |= strcmp(jm_device_place(table, channel->device).host,
                                   jm_device_place(table, 0).host) != 0;
    }
    JM_FOR_EACH_LOG_CHANNEL (channel, log)
        name_channel(&naming, channel);
    if (!table->interpretation.options->sum)
        jm_drop_repeats_of_host(table);
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        if (channel->is_of_host)
            name_as_of_host(&naming, channel);
    }
    for (size_t c = 0; c < log->channels.count; c++)
        make_unique(log, c);
    int status = jm_choose_total(table, naming.columns == 1);
    return status == 0 ? jm_check_twins(table, naming.columns == 1) : status;
}
