#include "cli/logs/naming.h"

#include "base/number.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* A device's cells in the key columns. */
struct place {
    char host[48], own[64]; /* the second is the first other key, or its turn */
    enum jm_key_kind kind;  /* of that */
};

static struct place place_of(const struct jm_table *table, size_t device)
{
    struct place place = {.kind = JM_KEY_UNKNOWN};
    const char *text = table->devices.texts.at[device];
    for (size_t i = 0; i < table->reading.keys.count; i++) {
        enum jm_key_kind kind = table->reading.keys.at[i].kind;
        int length = (int)strcspn(text, "\n");
        if (kind == JM_KEY_HOST && !place.host[0]) {
            jm_format_into(place.host, sizeof place.host, "%.*s", length, text);
        } else if (kind != JM_KEY_HOST && !place.own[0]) {
            jm_format_into(place.own, sizeof place.own, "%.*s", length, text);
            place.kind = kind;
        }
        text += length + (text[length] != '\0');
    }
    if (*text && !place.own[0])
        jm_format_into(place.own, sizeof place.own, "%s", text);
    return place;
}

static enum jm_kind part_of_device(const struct place *place, const struct jm_log_channel *channel)
{
    char words[JM_WORDS_SIZE];
    jm_heading_words(place->own, words, sizeof words);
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
};

/* A heading such as "dram:0 W", or one of a tool that we know, may hold one of our names. */
static bool has_our_name(const struct naming *naming, const struct jm_log_channel *channel,
                         char *name, size_t size)
{
    bool is_known = naming->table->reading.format->columns;
    jm_format_into(name, size, "%.*s", (int)strcspn(channel->column, " "), channel->column);
    for (char *letter = name; *letter && is_known; letter++)
        *letter = jm_lower(*letter);
    return jm_kind_parse(name) != JM_KIND_UNKNOWN && (is_known || strchr(name, ':'));
}

/* Whether a column in a row for each card or socket is not of that, but of its host. */
static bool is_of_host(const struct place *place, const char *subject)
{
    enum jm_kind part = jm_subject_part(subject);
    return (part == JM_KIND_NODE && (place->kind == JM_KEY_GPU || place->kind == JM_KEY_SOCKET)) ||
           (part == JM_KIND_CPU && place->kind == JM_KEY_GPU && jm_words_have(subject, "cpu|cpus"));
}

static void name_channel(const struct naming *naming, struct jm_log_channel *channel)
{
    const struct jm_table *table = naming->table;
    const struct jm_value *value = jm_value_of(table, channel);
    struct place place = place_of(table, channel->device);
    const char *subject = value->heading.subject;
    enum jm_kind of_device = part_of_device(&place, channel), of_column = jm_subject_part(subject);
    bool is_alone = naming->columns == 1, has_devices = table->devices.texts.count > 1;
    char name[sizeof channel->name];
    jm_format_into(channel->key, sizeof channel->key, "%s", place.own);
    if (table->reading.format->names_channels || value->channel[0]) {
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
        /* In a card's row, "socket power" is the card's own, and "memory power" a part of it. */
        channel->kind = table->reading.format->columns ? JM_KIND_UNKNOWN
                        : !subject[1]                  ? of_device
                        : is_of_card && jm_words_are(subject, "socket|package|board", "")
                            ? JM_KIND_GPU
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
    jm_format_into(channel->name, sizeof channel->name, "%s%s%s",
                   naming->has_hosts ? place.host : "", naming->has_hosts && *name ? "/" : "",
                   name);
}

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

/* In a row for each device, a column for the whole host is the same in all of them. */
static bool repeats(const struct jm_table *table, const struct jm_log_channel *channel,
                    const struct jm_log_channel *earlier)
{
    if (earlier->value != channel->value)
        return false;
    struct place place = place_of(table, channel->device);
    bool varies;
    if (strcmp(place_of(table, earlier->device).host, place.host) != 0)
        return false;
    if (place.kind == JM_KEY_GPU && (channel->kind == JM_KIND_CPU || channel->kind == JM_KIND_NODE))
        return true;
    /* A socket may also be one in the wall, with a machine of its own. */
    if (place.kind == JM_KEY_SOCKET && channel->kind == JM_KIND_NODE)
        return read_alike(earlier, channel, &varies);
    return jm_value_of(table, channel)->heading.is_total && read_alike(earlier, channel, &varies) &&
           (exceeds_its_row(table, earlier) || exceeds_its_row(table, channel));
}

static void drop_repeats_of_host(struct jm_table *table)
{
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        for (const struct jm_log_channel *other = table->log->channels.at;
             other < channel && !channel->is_dropped; other++)
            channel->is_dropped = repeats(table, channel, other);
    }
    jm_log_remove_dropped(table->log);
}

/*
 * As on a live machine, the total is the modules, or else the CPUs, memory and GPUs. Without a CPU,
 * a sensor for the whole node or its battery is preferred to those.
 */
static void choose_by_kind(struct jm_log *log)
{
    const unsigned parts =
        JM_KIND_BIT(JM_KIND_CPU) | JM_KIND_BIT(JM_KIND_DRAM) | JM_KIND_BIT(JM_KIND_GPU);
    unsigned present = 0;
    JM_FOR_EACH_LOG_CHANNEL (channel, log)
        present |= channel->samples.count > 0 ? JM_KIND_BIT(channel->kind) : 0;
    unsigned chosen = present & JM_KIND_BIT(JM_KIND_MODULE)    ? JM_KIND_BIT(JM_KIND_MODULE)
                      : present & JM_KIND_BIT(JM_KIND_CPU)     ? parts
                      : present & JM_KIND_BIT(JM_KIND_NODE)    ? JM_KIND_BIT(JM_KIND_NODE)
                      : present & JM_KIND_BIT(JM_KIND_BATTERY) ? JM_KIND_BIT(JM_KIND_BATTERY)
                                                               : parts;
    JM_FOR_EACH_LOG_CHANNEL (channel, log)
        channel->in_total = JM_KIND_BIT(channel->kind) & chosen;
}

static bool have_same_stem(const struct jm_value *a, const struct jm_value *b)
{
    char stems[2][JM_WORDS_SIZE];
    size_t words[2] = {0};
    for (int i = 0; i < 2; i++) {
        memcpy(stems[i], (i == 0 ? a : b)->heading.subject, sizeof stems[i]);
        /* The numbers of windows and of repetitions are not those of devices. */
        if (!jm_words_have(stems[i], "#") || jm_words_have(stems[i], "s|ms|sec|m|h|run|trial|rep"))
            return false;
        for (const char *letter = stems[i]; *letter; letter++)
            words[i] += *letter == ' ';
        jm_words_remove(stems[i], "#");
    }
    /* "intel-rapl:0:1" lies inside "intel-rapl:0". */
    return words[0] == words[1] && strcmp(stems[0], stems[1]) == 0 &&
           strcmp(a->heading.subject, b->heading.subject) != 0;
}

/* The value that is headed as the sum of all the others, if just one is. */
static const struct jm_value *find_total(const struct jm_table *table)
{
    const char *known = table->reading.format->total;
    const struct jm_value *found = NULL;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        const struct jm_value *value = jm_value_of(table, channel);
        bool is_total =
            known ? fnmatch(known, value->name, 0) == 0
                  : value->heading.is_total && !value->heading.subject[1] && !value->is_nvidia;
        if (is_total && found && found != value)
            return NULL;
        found = is_total ? value : found;
    }
    return found;
}

/* Whether the headings say enough to know that what choose_by_kind() adds does not overlap. */
static bool are_parts_clear(const struct jm_table *table)
{
    unsigned kinds = 0;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        const struct jm_value *value = jm_value_of(table, channel);
        kinds |= JM_KIND_BIT(channel->kind);
        for (const struct jm_log_channel *other = table->log->channels.at; other < channel;
             other++) {
            if (other->device == channel->device && other->kind == channel->kind &&
                channel->in_total && other->in_total &&
                !have_same_stem(value, jm_value_of(table, other)))
                return false;
        }
    }
    /* A card has a core and a package too. Only beside RAPL's other domains are they a CPU's. */
    bool is_rapl = kinds & (JM_KIND_BIT(JM_KIND_DRAM) | JM_KIND_BIT(JM_KIND_IGPU)) ||
                   table->reading.metric != JM_NO_COLUMN;
    return !(kinds & JM_KIND_BIT(JM_KIND_UNKNOWN)) &&
           (is_rapl || !(kinds & JM_KIND_BIT(JM_KIND_CORE)));
}

static bool are_numbered_alike(const struct jm_table *table)
{
    const struct jm_value *first = jm_value_of(table, table->log->channels.at);
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        if (jm_value_of(table, channel) != first &&
            !have_same_stem(first, jm_value_of(table, channel)))
            return false;
    }
    return true;
}

/* "total_gpu_power" holds "gpu0_power" and "gpu1_power". */
static void take_subtotals(const struct jm_table *table)
{
    JM_FOR_EACH_LOG_CHANNEL (whole, table->log) {
        const struct jm_heading *heading = &jm_value_of(table, whole)->heading;
        if (!heading->is_total || jm_words_have(heading->subject, "#"))
            continue;
        JM_FOR_EACH_LOG_CHANNEL (part, table->log)
            part->in_total &= part->device != whole->device || part->kind != whole->kind ||
                              !jm_words_have(jm_value_of(table, part)->heading.subject, "#");
    }
}

static int leave_without_total(const struct jm_table *table)
{
    struct jm_text list = {0};
    size_t count = 0;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        channel->in_total = false;
        if (channel->device == 0 && count++ < 16)
            jm_text_printf(&list, "%s%s", count > 1 ? "," : "",
                           jm_value_argument(&table->reading, jm_value_of(table, channel)).text);
    }
    table->log->remedy = list.failed
                             ? NULL
                             : jm_format("Choose one with --column, or add those that do not "
                                         "overlap with --sum: they are %s%s",
                                         jm_text_string(&list), count > 16 ? " and more." : ".");
    jm_text_free(&list);
    return table->log->remedy ? 0 : jm_out_of_memory();
}

static int choose_total(const struct naming *naming)
{
    const struct jm_table *table = naming->table;
    const struct jm_log_format *format = table->reading.format;
    struct jm_log *log = table->log;
    const struct jm_value *total = format->columns && !format->total ? NULL : find_total(table);
    bool has_total = false, has_card = false;
    choose_by_kind(log);
    if (log->channels.count == 1 || table->reading.options->sum || total ||
        (naming->columns == 1 && !format->names_channels)) {
        JM_FOR_EACH_LOG_CHANNEL (channel, log)
            channel->in_total =
                !total || table->reading.options->sum || jm_value_of(table, channel) == total;
        return 0;
    }
    take_subtotals(table);
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        has_total |= channel->in_total;
        has_card |= jm_value_of(table, channel)->is_nvidia && jm_starts_with(channel->name, "gpu:");
    }
    if (has_total &&
        (format->columns || format->names_channels || has_card || are_parts_clear(table)))
        return 0;
    if (format->columns || !are_numbered_alike(table))
        return leave_without_total(table);
    JM_FOR_EACH_LOG_CHANNEL (channel, log)
        channel->in_total = true;
    return jm_log_warn(log,
                       "the columns differ only in their numbers, so they are taken as separate "
                       "devices and added up. If they overlap, choose with --column or --sum.");
}

/* No two sensors agree to the last digit in every row, unless they read a steady power. */
static int warn_of_twins(const struct jm_table *table)
{
    struct jm_log *log = table->log;
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        bool varies;
        for (const struct jm_log_channel *other = log->channels.at;
             other < channel && channel->in_total; other++) {
            if (other->in_total && read_alike(other, channel, &varies) &&
                (varies || jm_value_of(table, channel)->heading.is_total))
                return jm_log_warn(log,
                                   "%s and %s have the same readings in every row, and both are in "
                                   "the total. If they are one sensor, keep one with --where.",
                                   other->name, channel->name);
        }
    }
    return 0;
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
    struct naming naming = {table, false, 0};
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        size_t columns = 0;
        JM_FOR_EACH_LOG_CHANNEL (other, log)
            columns += other->device == channel->device;
        naming.columns = columns > naming.columns ? columns : naming.columns;
        naming.has_hosts |=
            strcmp(place_of(table, channel->device).host, place_of(table, 0).host) != 0;
    }
    JM_FOR_EACH_LOG_CHANNEL (channel, log)
        name_channel(&naming, channel);
    if (!table->reading.options->sum)
        drop_repeats_of_host(table);
    for (size_t c = 0; c < log->channels.count; c++)
        make_unique(log, c);
    int status = log->channels.count > 0 ? choose_total(&naming) : 0;
    return status == 0 ? warn_of_twins(table) : status;
}
