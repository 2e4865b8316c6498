#include "cli/traces/cards.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { UNDECIDED = -2 };

struct matching {
    const struct jm_aligned_trace *aligned;
    const struct jm_trace *trace;
    const struct jm_log *log;
    int *channels;
};

#define FOR_EACH_USED_DEVICE(d, trace)                                                             \
    for (size_t d = 0; (d) < (trace)->devices.count; (d)++)                                        \
        if ((trace)->devices.at[d].is_used)

static bool has_several_processes(const struct jm_trace *trace)
{
    const struct jm_trace_device *first = NULL;
    FOR_EACH_USED_DEVICE (d, trace) {
        first = first ? first : &trace->devices.at[d];
        if (trace->devices.at[d].pid != first->pid)
            return true;
    }
    return false;
}

static void write_key(const struct jm_trace *trace, size_t d, struct jm_text *text)
{
    if (has_several_processes(trace))
        jm_text_printf(text, "%u:", trace->devices.at[d].pid);
    jm_text_printf(text, "%u", trace->devices.at[d].number);
}

void jm_trace_device_label(const struct jm_trace *trace, size_t device, char *label, size_t size)
{
    struct jm_text key = {0};
    write_key(trace, device, &key);
    jm_format_into(label, size, "device %s", jm_text_string(&key));
    jm_text_free(&key);
}

/* A log of one column may not say what it measures. */
static bool may_be_card(const struct jm_log *log, size_t c)
{
    enum jm_kind kind = log->channels.at[c].kind;
    return kind == JM_KIND_GPU || kind == JM_KIND_UNKNOWN;
}

/* Counts the log's GPUs, or without any the channels that may be one. */
static size_t count_cards(const struct jm_log *log, int *last)
{
    size_t count = 0;
    for (int pass = 0; pass < 2 && count == 0; pass++) {
        for (size_t c = 0; c < log->channels.count; c++) {
            if (pass == 0 ? log->channels.at[c].kind == JM_KIND_GPU : may_be_card(log, c)) {
                count++;
                *last = (int)c;
            }
        }
    }
    return count;
}

static int channel_named(const struct jm_log *log, const char *name)
{
    for (size_t c = 0; c < log->channels.count; c++) {
        if (strcmp(log->channels.at[c].name, name) == 0)
            return (int)c;
    }
    return UNDECIDED;
}

static int channel_numbered(const struct jm_log *log, uint64_t number)
{
    char name[32];
    jm_format_into(name, sizeof name, "gpu:%llu", (unsigned long long)number);
    return channel_named(log, name);
}

/* Over the rows in a span and one beyond each edge. NaN if there are too few. */
static double mean_watts(const struct jm_log_channel *channel, struct span span)
{
    double joules = 0, seconds = 0;
    for (size_t i = 1; i < channel->samples.count && channel->samples.at[i - 1].time < span.end;
         i++) {
        const struct jm_sample *row = &channel->samples.at[i];
        if (row->time <= span.begin)
            continue;
        seconds += row->time - row[-1].time;
        joules += channel->reading == JM_ENERGY_COUNTER ? jm_max(0, row->value - row[-1].value)
                                                        : row->value * (row->time - row[-1].time);
    }
    return seconds > 0 ? joules / seconds : NAN;
}

/* The busy cards are the likely ones. */
static void write_cards(const struct matching *matching, struct jm_text *text)
{
    enum { MOST_LISTED = 16, LONGEST_UPDATE_MS = 250 };
    const struct jm_log *log = matching->log;
    struct span span = matching->aligned->span;
    span.end += 1e-3 * LONGEST_UPDATE_MS;
    for (size_t c = 0, listed = 0; c < log->channels.count && listed < MOST_LISTED; c++) {
        double watts = mean_watts(&log->channels.at[c], span);
        if (!may_be_card(log, c))
            continue;
        jm_text_printf(text, "%s%s", listed++ > 0 ? ", " : "", log->channels.at[c].name);
        if (!isnan(watts))
            jm_text_printf(text, " (%.0f W)", watts);
    }
}

static int refuse(const struct matching *matching, const char *problem)
{
    struct jm_text form = {0}, cards = {0};
    FOR_EACH_USED_DEVICE (d, matching->trace) {
        jm_text_add(&form, form.length > 0 ? "," : "");
        write_key(matching->trace, d, &form);
        jm_text_add(&form, "=CHANNEL");
    }
    write_cards(matching, &cards);
    jm_error_set("%s. Give --trace-gpus %s, where each CHANNEL is none or one of the log's. During "
                 "the trace those were: %s",
                 problem, jm_text_string(&form), cards.length > 0 ? cards.bytes : "no GPU");
    jm_text_free(&form);
    jm_text_free(&cards);
    return -EINVAL;
}

/* "1=gpu:3" or "4711:1=3". A bare channel is for the device whose number is its place. */
static int take_item(const struct matching *matching, const char *item, uint64_t place)
{
    const char *equals = strchr(item, '='), *name = jm_skip_space(equals ? equals + 1 : item);
    uint64_t pid = 0, number = place, index;
    const char *rest = equals ? jm_scan_u64(jm_skip_space(item), &number) : NULL;
    if (rest && *rest == ':') {
        pid = number;
        rest = jm_scan_u64(rest + 1, &number);
    }
    int channel = strcmp(name, "none") == 0    ? JM_NO_CHANNEL
                  : jm_parse_u64(name, &index) ? channel_numbered(matching->log, index)
                                               : channel_named(matching->log, name);
    bool is_needed = equals && rest != equals;
    FOR_EACH_USED_DEVICE (d, matching->trace) {
        const struct jm_trace_device *device = &matching->trace->devices.at[d];
        if (device->number == number && (pid == 0 || device->pid == pid)) {
            matching->channels[d] = channel;
            is_needed = true;
        }
    }
    if (!is_needed || (channel != UNDECIDED && rest == equals))
        return 0;
    char problem[160];
    jm_format_into(problem, sizeof problem,
                   rest == equals ? "--trace-gpus: \"%.80s\" names no channel of the log"
                                  : "--trace-gpus: \"%.80s\" does not begin with a device's number",
                   item);
    return refuse(matching, problem);
}

static bool is_decided(const struct matching *matching)
{
    FOR_EACH_USED_DEVICE (d, matching->trace) {
        if (matching->channels[d] == UNDECIDED)
            return false;
    }
    return true;
}

static int match_as_chosen(const struct matching *matching, const char *choice)
{
    char *copy = strdup(choice), *rest = copy;
    int status = copy ? 0 : jm_out_of_memory();
    for (uint64_t place = 0; rest && status == 0; place++)
        status = take_item(matching, strsep(&rest, ","), place);
    free(copy);
    return status == 0 && !is_decided(matching)
               ? refuse(matching, "--trace-gpus leaves out a device that ran kernels")
               : status;
}

/* Tools differ in whether a UUID has "GPU-" before it, and in a bus id's leading zeros. */
static bool is_same_card(const struct jm_trace_device *device, const char *id)
{
    const char *uuid = device->uuid + (jm_starts_with(device->uuid, "GPU-") ? 4 : 0);
    return (*uuid && jm_ends_with_any_case(id, uuid)) ||
           (*device->bus && jm_ends_with_any_case(id, device->bus));
}

static bool is_card_id(const char *key)
{
    return jm_starts_with(key, "GPU-") || (strchr(key, ':') && jm_ends_with_any_case(key, ".0"));
}

/* Returns whether both files name their cards, which settles it. */
static bool match_by_id(const struct matching *matching)
{
    const struct jm_log *log = matching->log;
    bool has_match = false, log_has_ids = true;
    for (size_t c = 0; c < log->channels.count; c++)
        log_has_ids &= !may_be_card(log, c) || is_card_id(log->channels.at[c].key);
    FOR_EACH_USED_DEVICE (d, matching->trace) {
        const struct jm_trace_device *device = &matching->trace->devices.at[d];
        matching->channels[d] = *device->uuid ? JM_NO_CHANNEL : UNDECIDED;
        for (size_t c = 0; c < log->channels.count; c++) {
            if (may_be_card(log, c) && is_same_card(device, log->channels.at[c].key)) {
                matching->channels[d] = (int)c;
                has_match = true;
            }
        }
    }
    return log_has_ids && has_match && is_decided(matching);
}

/* Two processes that each have a device 0 may or may not mean the same card. */
static bool uses_one_card(const struct jm_trace *trace)
{
    const struct jm_trace_device *first = NULL;
    FOR_EACH_USED_DEVICE (d, trace) {
        const struct jm_trace_device *device = &trace->devices.at[d];
        if (first && !(*first->bus && strcmp(first->bus, device->bus) == 0))
            return false;
        first = device;
    }
    return true;
}

/* Whether the log has ids of a kind that the trace has too. */
static bool can_compare_ids(const struct matching *matching)
{
    const struct jm_log *log = matching->log;
    FOR_EACH_USED_DEVICE (d, matching->trace) {
        const struct jm_trace_device *device = &matching->trace->devices.at[d];
        for (size_t c = 0; c < log->channels.count; c++) {
            const char *key = log->channels.at[c].key;
            if (is_card_id(key) && (jm_starts_with(key, "GPU-") ? *device->uuid : *device->bus))
                return true;
        }
    }
    return false;
}

/* Without a bus id nothing is known of what a process saw, so the others' devices count too. */
static bool is_seen_with(const struct jm_trace_device *device, const struct jm_trace_device *other)
{
    return other->pid == device->pid || !*device->bus;
}

static size_t count_visible(const struct jm_trace *trace, const struct jm_trace_device *device)
{
    size_t visible = 0;
    for (const struct jm_trace_device *other = trace->devices.at; other < JM_END(trace->devices);
         other++) {
        if (is_seen_with(device, other) && other->number >= visible)
            visible = (size_t)other->number + 1;
    }
    return visible;
}

/*
 * A device's place among those that its process saw, in nvidia-smi's order, or -1 if that is not
 * known. nvidia-smi goes by the bus. CUDA puts the fastest first, and equal cards by the bus.
 */
static int64_t place_on_bus(const struct jm_trace *trace, const struct jm_trace_device *device)
{
    int64_t earlier = 0;
    for (const struct jm_trace_device *other = trace->devices.at; other < JM_END(trace->devices);
         other++) {
        if (other == device || !is_seen_with(device, other))
            continue;
        if (*device->bus)
            earlier += strcasecmp(other->bus, device->bus) < 0;
        else if (strcmp(other->product, device->product) != 0 ||
                 (other->is_used && other->number == device->number))
            return -1;
    }
    return *device->bus ? earlier : device->number;
}

/* If the program could see as many cards as the log has, none was hidden from it. */
static bool match_by_order(const struct matching *matching, size_t cards)
{
    const struct jm_trace *trace = matching->trace;
    FOR_EACH_USED_DEVICE (d, trace) {
        int64_t place = place_on_bus(trace, &trace->devices.at[d]);
        matching->channels[d] = place >= 0 && count_visible(trace, &trace->devices.at[d]) == cards
                                    ? channel_numbered(matching->log, (uint64_t)place)
                                    : UNDECIDED;
    }
    return is_decided(matching);
}

/* A log of card 0 alone is not that of a program which saw eight cards and ran on the fourth. */
static bool may_be_only_card(const struct matching *matching, const struct jm_log_channel *card)
{
    const struct jm_trace *trace = matching->trace;
    uint64_t index;
    FOR_EACH_USED_DEVICE (d, trace) {
        const struct jm_trace_device *device = &trace->devices.at[d];
        if (jm_parse_u64(card->key, &index) && count_visible(trace, device) > 1 &&
            place_on_bus(trace, device) != (int64_t)index)
            return false;
    }
    return uses_one_card(trace);
}

/* Sets `how` to the end of a sentence that says how it was done. */
static int match_unasked(const struct matching *matching, const char **how)
{
    int only = JM_NO_CHANNEL;
    size_t cards = count_cards(matching->log, &only);
    *how = "by UUID or bus id";
    if (match_by_id(matching))
        return 0;
    if (can_compare_ids(matching))
        return refuse(matching, "the trace's GPUs have other UUIDs or bus ids than the log's. "
                                "Check that the two files are of one machine");
    if (cards == 0 ||
        (cards == 1 && may_be_only_card(matching, &matching->log->channels.at[only]))) {
        FOR_EACH_USED_DEVICE (d, matching->trace)
            matching->channels[d] = only;
        *how = cards == 0 ? "as the log has no GPU" : "as each file has only one";
        return 0;
    }
    *how = "by their order. If CUDA_VISIBLE_DEVICES changed that, give --trace-gpus";
    return match_by_order(matching, cards)
               ? 0
               : refuse(matching, "the files do not say which of the log's GPUs ran the trace's "
                                  "kernels, since CUDA numbers only those that a program may see");
}

static int warn_of_other_product(const struct matching *matching, size_t d, const char *label,
                                 struct jm_result *result)
{
    const struct jm_log_channel *channel = &matching->log->channels.at[matching->channels[d]];
    const char *product = matching->trace->devices.at[d].product;
    const struct jm_sensor *traced = jm_sensor_find(product),
                           *logged = jm_sensor_find(channel->product);
    if (!traced || !logged || traced == logged)
        return 0;
    return jm_result_warn(result,
                          "the trace's %s is \"%s\", but the log's %s is \"%s\". Check that the "
                          "two files are of one run, and see --trace-gpus.",
                          label, product, channel->name, channel->product);
}

static int tell(const struct matching *matching, const char *how, struct jm_result *result)
{
    struct jm_text line = {0};
    int status = 0;
    FOR_EACH_USED_DEVICE (d, matching->trace) {
        char label[40];
        int c = matching->channels[d];
        jm_trace_device_label(matching->trace, d, label, sizeof label);
        jm_text_printf(&line, "%s%s is %s, ", line.length > 0 ? "" : "The trace's ", label,
                       c >= 0 ? matching->log->channels.at[c].name : "not measured");
        if (status == 0 && c >= 0)
            status = warn_of_other_product(matching, d, label, result);
    }
    jm_text_printf(&line, "%s.", how);
    int added = jm_strings_add(&result->interpretation, jm_text_take(&line));
    return status == 0 ? added : status;
}

int jm_trace_match_cards(const struct jm_aligned_trace *aligned, const struct jm_log *log,
                         const char *choice, int *channels, struct jm_result *result)
{
    struct matching matching = {aligned, aligned->trace, log, channels};
    for (size_t d = 0; d < aligned->trace->devices.count; d++)
        channels[d] = aligned->trace->devices.at[d].is_used ? UNDECIDED : JM_NO_CHANNEL;
    if (aligned->trace->kernels.count == 0)
        return 0;
    const char *how = "as --trace-gpus says";
    int status = choice ? match_as_chosen(&matching, choice) : match_unasked(&matching, &how);
    return status == 0 ? tell(&matching, how, result) : status;
}
