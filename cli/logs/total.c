#include "cli/logs/total.h"

#include "base/number.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The numbers of windows and of repetitions are not those of devices. */
static bool numbers_a_device(const char *subject)
{
    return jm_words_have(subject, "#") && !jm_words_have(subject, "s|ms|sec|m|h|run|trial|rep");
}

/* The number of the host in a heading such as "node2_cpu_w", plus one. 0 if it has none. */
static uint32_t host_in_heading(const char *subject)
{
    static const char *const hosts[] = {" node ", " host ", " server ", " machine "};
    for (size_t i = 0; i < JM_COUNT_OF(hosts) && numbers_a_device(subject); i++) {
        const char *word = strstr(subject, hosts[i]);
        if (word && jm_is_digit(word[strlen(hosts[i])]))
            return (uint32_t)strtoul(word + strlen(hosts[i]), NULL, 10) + 1;
    }
    return 0;
}

/* Devices that each have a meter for the whole machine are machines, whatever names them. */
static bool are_devices_hosts(const struct jm_table *table)
{
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        for (const struct jm_log_channel *other = table->log->channels.at;
             other < channel && channel->kind == JM_KIND_NODE; other++) {
            if (other->value == channel->value && jm_have_one_host(table, other, channel))
                return true;
        }
    }
    return false;
}

/* Gives each channel its host. Returns whether there are several, and every channel is in one. */
static bool find_hosts(const struct jm_table *table)
{
    const struct jm_log_format *format = table->interpretation.format;
    struct jm_log_channel *channels = table->log->channels.at;
    bool by_device = are_devices_hosts(table), are_several = false, are_all_placed = true;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        const struct jm_log_channel *first = channels;
        while (first->device != channel->device &&
               (by_device || !jm_have_one_host(table, first, channel)))
            first++;
        channel->host = (uint32_t)(first - channels) + 1;
        are_several |= first != channels;
    }
    if (are_several)
        return true;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        channel->host = format->columns || format->names_channels
                            ? 0
                            : host_in_heading(jm_value_of(table, channel)->heading.subject);
        are_several |= channel->host != channels->host;
        are_all_placed &= channel->host != 0;
    }
    return are_several && are_all_placed;
}

/*
 * As on a live machine, the total is the modules, or else the CPUs, memory and GPUs. A sensor for
 * the whole node or its battery is preferred to those if there is no CPU, and so is a node's that
 * is headed as its total, or any node's with `prefers_node`.
 */
static void choose_by_kind(const struct jm_table *table, bool prefers_node)
{
    struct jm_log *log = table->log;
    const unsigned parts =
        JM_KIND_BIT(JM_KIND_CPU) | JM_KIND_BIT(JM_KIND_DRAM) | JM_KIND_BIT(JM_KIND_GPU);
    unsigned present = 0;
    bool has_node_total = false;
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        present |= channel->samples.count > 0 ? JM_KIND_BIT(channel->kind) : 0;
        has_node_total |= channel->samples.count > 0 && channel->kind == JM_KIND_NODE &&
                          (prefers_node || jm_value_of(table, channel)->heading.is_total);
    }
    unsigned chosen = has_node_total                           ? JM_KIND_BIT(JM_KIND_NODE)
                      : present & JM_KIND_BIT(JM_KIND_MODULE)  ? JM_KIND_BIT(JM_KIND_MODULE)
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
        if (!numbers_a_device(stems[i]))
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
    const char *known = table->interpretation.format->total;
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
                   table->interpretation.metric != JM_NO_COLUMN;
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

static size_t count_numbers(const char *words)
{
    size_t count = 0;
    for (; *words; words++)
        count += *words == ' ' && jm_is_digit(words[1]);
    return count;
}

/* "total_gpu_power" holds "gpu0_power" and "gpu1_power", or the "gpu_power" of each card's row. */
static bool is_part_of(const struct jm_table *table, const struct jm_log_channel *part,
                       const struct jm_log_channel *whole)
{
    if (part->kind != whole->kind || part->value == whole->value)
        return false;
    return whole->is_of_host
               ? jm_have_one_host(table, part, whole)
               : part->device == whole->device && (whole->host == 0 || whole->host == part->host) &&
                     count_numbers(jm_value_of(table, part)->heading.subject) >
                         count_numbers(jm_value_of(table, whole)->heading.subject);
}

static void take_subtotals(const struct jm_table *table)
{
    JM_FOR_EACH_LOG_CHANNEL (whole, table->log) {
        const struct jm_heading *heading = &jm_value_of(table, whole)->heading;
        /* The number in "node1_total_gpu_w" is the host's, and that in "gpu1_total_w" a card's. */
        if (!heading->is_total ||
            count_numbers(heading->subject) > (host_in_heading(heading->subject) != 0))
            continue;
        JM_FOR_EACH_LOG_CHANNEL (part, table->log)
            part->in_total &= !is_part_of(table, part, whole);
    }
}

static int leave_without_total(const struct jm_table *table)
{
    struct jm_text list = {0};
    size_t count = 0;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        channel->in_total = false;
        const struct jm_log_channel *first = table->log->channels.at;
        while (first->value != channel->value)
            first++;
        if (first == channel && count++ < 16)
            jm_text_printf(
                &list, "%s%s", count > 1 ? "," : "",
                jm_value_argument(&table->interpretation, jm_value_of(table, channel)).text);
    }
    table->log->remedy = list.failed
                             ? NULL
                             : jm_format("Choose one with --column, or add those that do not "
                                         "overlap with --sum: they are %s%s",
                                         jm_text_string(&list), count > 16 ? " and more." : ".");
    jm_text_free(&list);
    return table->log->remedy ? 0 : jm_out_of_memory();
}

/* How the channels of a total were found, the surest first. */
enum choice { BY_HEADINGS, BY_NUMBERS, NOT_FOUND };

static enum choice choose_channels(const struct jm_table *table, bool has_one_column,
                                   bool prefers_node)
{
    const struct jm_log_format *format = table->interpretation.format;
    struct jm_log *log = table->log;
    const struct jm_value *total = format->columns && !format->total ? NULL : find_total(table);
    bool has_total = false, has_card = false;
    choose_by_kind(table, prefers_node);
    if (log->channels.count == 1 || table->interpretation.options->sum || total ||
        (has_one_column && !format->names_channels)) {
        JM_FOR_EACH_LOG_CHANNEL (channel, log)
            channel->in_total = !total || table->interpretation.options->sum ||
                                jm_value_of(table, channel) == total;
        return BY_HEADINGS;
    }
    take_subtotals(table);
    JM_FOR_EACH_LOG_CHANNEL (channel, log) {
        has_total |= channel->in_total;
        has_card |= jm_value_of(table, channel)->is_nvidia && jm_starts_with(channel->name, "gpu:");
    }
    if (has_total &&
        (format->columns || format->names_channels || has_card || are_parts_clear(table)))
        return BY_HEADINGS;
    if (format->columns || !are_numbered_alike(table))
        return NOT_FOUND;
    JM_FOR_EACH_LOG_CHANNEL (channel, log)
        channel->in_total = true;
    return BY_NUMBERS;
}

/* Whether it is all of its host, as far as its heading says. */
static bool is_whole(const struct jm_table *table, const struct jm_log_channel *channel)
{
    const struct jm_value *value = jm_value_of(table, channel);
    return channel->kind == JM_KIND_NODE || channel->kind == JM_KIND_BATTERY ||
           (!value->heading.subject[1] && !value->is_nvidia &&
            (value->heading.is_total || channel->kind == JM_KIND_UNKNOWN));
}

static bool is_counted_whole(const struct jm_table *table, const struct jm_log_channel *channel)
{
    return channel->in_total && channel->samples.count > 0 && is_whole(table, channel);
}

/* An empty column for the whole must not keep a host's parts out of the total. */
static bool has_say(const struct jm_table *table, const struct jm_log_channel *channel,
                    uint32_t host)
{
    return channel->host == host && (channel->samples.count > 0 || !is_whole(table, channel));
}

/* Chooses as if the log had only this host. `room` is for copies of its channels. */
static enum choice choose_for_host(const struct jm_table *table, uint32_t host, bool has_one_column,
                                   bool prefers_node, struct jm_log_channel *room)
{
    struct jm_log own = {.channels.at = room};
    struct jm_table view = *table;
    bool has_readings = false;
    view.log = &own;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        if (has_say(table, channel, host)) {
            room[own.channels.count++] = *channel;
            has_readings |= channel->samples.count > 0;
        }
    }
    enum choice choice =
        has_readings ? choose_channels(&view, has_one_column, prefers_node) : BY_HEADINGS;
    /* A host without readings is in the total, so that the total is seen to lack it. */
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        if (channel->host == host)
            channel->in_total =
                !has_readings || (has_say(table, channel, host) && room++->in_total);
    }
    return choice;
}

static bool is_first_of_host(const struct jm_log *log, const struct jm_log_channel *channel)
{
    const struct jm_log_channel *first = log->channels.at;
    while (first->host != channel->host)
        first++;
    return first == channel;
}

/* Once one host is counted as a whole, so is every other that can be. */
static enum choice choose_for_hosts(const struct jm_table *table, bool has_one_column,
                                    struct jm_log_channel *room)
{
    enum choice choice = BY_HEADINGS;
    bool has_whole = false;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        if (is_first_of_host(table->log, channel))
            choose_for_host(table, channel->host, has_one_column, false, room);
        has_whole |= is_counted_whole(table, channel);
    }
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        if (!is_first_of_host(table->log, channel))
            continue;
        enum choice own = choose_for_host(table, channel->host, has_one_column, has_whole, room);
        choice = own > choice ? own : choice;
    }
    return choice;
}

/* Beside hosts that are measured whole, one that has only parts makes the total partial. */
static int check_hosts_alike(const struct jm_table *table)
{
    const struct jm_log_channel *whole = NULL, *part = NULL;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log)
        whole = !whole && is_counted_whole(table, channel) ? channel : whole;
    JM_FOR_EACH_LOG_CHANNEL (channel, table->log) {
        channel->lacks_whole = whole && channel->host != 0 && channel->samples.count > 0;
        JM_FOR_EACH_LOG_CHANNEL (other, table->log) {
            if (channel->lacks_whole && (other->host == 0 || other->host == channel->host))
                channel->lacks_whole = !is_counted_whole(table, other);
        }
        part = channel->lacks_whole && (!part || !part->in_total) ? channel : part;
    }
    return !part ? 0
                 : jm_log_warn(table->log,
                               "the total is partial: %s is all of its host, but the host of %s "
                               "is not counted as a whole. To count the same of every host, "
                               "choose with --column or --sum.",
                               whole->name, part->name);
}

/* Whether a name is the other with one more level, as "intel-rapl:0:1" is "intel-rapl:0". */
static bool is_name_inside(const char *inner, const char *outer)
{
    size_t length = 0;
    while (outer[length] && outer[length] == inner[length])
        length++;
    return length > 0 && outer[length - 1] != '\n' && inner[length] &&
           strchr(":/", inner[length]) && strlen(inner) > strlen(outer) &&
           strcmp(inner + strlen(inner) - strlen(outer + length), outer + length) == 0;
}

static int leave_out_inner_devices(const struct jm_table *table)
{
    char *const *names = table->devices.texts.at;
    const struct jm_log_channel *first_inner = NULL, *its_outer = NULL;
    JM_FOR_EACH_LOG_CHANNEL (inner, table->log) {
        JM_FOR_EACH_LOG_CHANNEL (outer, table->log) {
            if (!inner->in_total || !outer->in_total || inner->value != outer->value ||
                inner->kind != outer->kind || outer->samples.count == 0 ||
                !is_name_inside(names[inner->device], names[outer->device]) ||
                !jm_have_one_host(table, inner, outer))
                continue;
            inner->in_total = false;
            its_outer = first_inner ? its_outer : outer;
            first_inner = first_inner ? first_inner : inner;
        }
    }
    return !first_inner
               ? 0
               : jm_log_warn(
                     table->log,
                     "devices that are named as parts of others, as \"%s\" is of \"%s\", are not "
                     "in the total. If one lies outside, as RAPL's zone for the memory does, "
                     "choose the rows with --where and add them up with --sum %s.",
                     first_inner->key, its_outer->key,
                     jm_value_argument(&table->interpretation, jm_value_of(table, first_inner))
                         .text);
}

int jm_choose_total(const struct jm_table *table, bool has_one_column)
{
    struct jm_log *log = table->log;
    bool is_given = table->interpretation.options->sum;
    enum choice choice = BY_HEADINGS;
    if (log->channels.count == 0)
        return 0;
    if (find_hosts(table) && !is_given) {
        struct jm_log_channel *room = calloc(log->channels.count, sizeof *room);
        if (!room)
            return jm_out_of_memory();
        choice = choose_for_hosts(table, has_one_column, room);
        free(room);
    } else {
        choice = choose_channels(table, has_one_column, false);
    }
    if (choice == NOT_FOUND)
        return leave_without_total(table);
    if (choice == BY_NUMBERS &&
        jm_log_warn(log,
                    "the columns differ only in their numbers, so they are taken as separate "
                    "devices and added up. If they overlap, choose with --column or --sum.") != 0)
        return -ENOMEM;
    if (is_given)
        return 0;
    int status = table->interpretation.format->names_channels ? 0 : leave_out_inner_devices(table);
    return status == 0 ? check_hosts_alike(table) : status;
}
