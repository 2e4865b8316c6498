#include "format/wire.h"

#include "base/file.h"
#include "format/kernels.h"
#include "result/labels.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first bytes name the layout. They also read differently in the other byte order. */
static const uint64_t LAYOUT = 0x06455249574D4A00U;

/*
 * Programs that were linked with release 0.1 still write its layout. It has only the names of the
 * channels, these fields of a region, and no groups.
 */
static const uint64_t LAYOUT_0_1 = 0x03455249574D4A00U;
static const char *const FIELDS_0_1[] = {
    "threads",     "calls", "open_calls", "seconds", "exclusive_seconds", "longest_thread_seconds",
    "call_seconds"};

/* The present layout, with the tables of fields mixed in, so that a new field changes it. */
static uint64_t present_layout(void)
{
    uint32_t hash = (uint32_t)jm_channel_fields.count;
    JM_FOR_EACH_FIELD (field, jm_region_fields)
        hash = jm_hash_under(jm_hash_string(field->key), hash);
    return LAYOUT ^ hash;
}

static void pack_quantity(struct jm_packing *wire, struct jm_quantity *quantity)
{
    JM_PACK(wire, quantity->value);
    JM_PACK(wire, quantity->uncertainty);
    JM_PACK(wire, quantity->flags);
}

static void pack_curve(struct jm_packing *wire, struct jm_history *history, struct jm_curve written,
                       size_t regions, size_t channels)
{
    struct {
        uint64_t kind, subject, count;
        double grain;
    } header = {written.kind, written.subject, written.spans.count, written.grain};
    JM_PACK(wire, header);
    wire->damaged |= header.kind >= JM_CURVE_KINDS ||
                     header.subject >= (header.kind == JM_CURVE_REGION ? regions : channels) ||
                     !(header.grain >= 0);
    struct jm_curve *read =
        wire->out || wire->damaged
            ? NULL
            : jm_history_curve(history, (enum jm_curve_kind)header.kind, (uint32_t)header.subject);
    for (uint64_t i = 0; i < header.count && !wire->damaged; i++) {
        struct jm_span span = i < written.spans.count ? written.spans.at[i] : (struct jm_span){0};
        JM_PACK(wire, span);
        history->lacks_memory |= read && jm_curve_add(read, span, SIZE_MAX) != 0;
    }
    if (read)
        read->grain = header.grain;
}

static void pack_history(struct jm_packing *wire, struct jm_history *history, size_t regions,
                         size_t channels)
{
    struct {
        uint64_t curves, calls, most_calls, dropped_calls, lacks_regions, lacks_memory;
    } header = {history->curves.count,  history->calls.count,   history->most_calls,
                history->dropped_calls, history->lacks_regions, history->lacks_memory};
    JM_PACK(wire, header);
    if (!wire->out)
        *history = (struct jm_history){.lacks_regions = header.lacks_regions,
                                       .lacks_memory = header.lacks_memory,
                                       .most_calls = header.most_calls,
                                       .dropped_calls = header.dropped_calls};
    for (uint64_t i = 0; i < header.curves && !wire->damaged; i++)
        pack_curve(wire, history,
                   wire->out && i < history->curves.count ? history->curves.at[i]
                                                          : (struct jm_curve){0},
                   regions, channels);
    for (uint64_t i = 0; i < header.calls && !wire->damaged; i++) {
        struct jm_call call =
            wire->out && i < history->calls.count ? history->calls.at[i] : (struct jm_call){0};
        JM_PACK(wire, call);
        wire->damaged |= call.region >= regions;
        if (!wire->out && !wire->damaged)
            jm_history_add_call(history, call);
    }
}

static void pack_field(struct jm_packing *wire, const struct jm_field *field, void *record)
{
    static const size_t sizes[] = {
        [JM_FIELD_U32] = sizeof(uint32_t),    [JM_FIELD_U64] = sizeof(uint64_t),
        [JM_FIELD_NUMBER] = sizeof(double),   [JM_FIELD_EXACT] = sizeof(double),
        [JM_FIELD_OPTIONAL] = sizeof(double), [JM_FIELD_MOMENTS] = sizeof(struct jm_moments)};
    void *value = jm_field_in(field, record);
    if (field->type == JM_FIELD_TEXT) {
        *(const char **)value = jm_pack_string(wire, *(const char **)value);
    } else if (field->type == JM_FIELD_BOOL) {
        uint8_t byte = *(bool *)value;
        JM_PACK(wire, byte);
        *(bool *)value = byte;
    } else {
        jm_pack_bytes(wire, value, sizes[field->type]);
    }
}

void jm_pack_channel(struct jm_packing *wire, struct jm_result_channel *channel)
{
    uint8_t kind = (uint8_t)channel->kind;
    JM_FOR_EACH_FIELD (field, jm_channel_fields)
        pack_field(wire, field, channel);
    JM_PACK(wire, kind);
    pack_quantity(wire, &channel->energy);
    pack_quantity(wire, &channel->outside);
    wire->damaged |= kind >= JM_KINDS || !*channel->name;
    channel->kind = wire->damaged ? JM_KIND_UNKNOWN : kind;
}

static void pack_fields_0_1(struct jm_packing *wire, struct jm_result_region *region)
{
    for (size_t i = 0; i < JM_COUNT_OF(FIELDS_0_1); i++) {
        JM_FOR_EACH_FIELD (field, jm_region_fields) {
            if (strcmp(field->key, FIELDS_0_1[i]) == 0)
                pack_field(wire, field, region);
        }
    }
}

static void pack_figures(struct jm_packing *wire, struct jm_result_region *region, size_t channels,
                         size_t gauges, bool is_0_1)
{
    if (is_0_1)
        pack_fields_0_1(wire, region);
    for (size_t i = 0; i < jm_region_fields.count && !is_0_1; i++)
        pack_field(wire, &jm_region_fields.at[i], region);
    jm_pack_bytes(wire, region->gauges, gauges * sizeof *region->gauges);
    for (size_t i = 0; i < channels * JM_ENERGY_KINDS; i++)
        pack_quantity(wire, &region->energy[i / JM_ENERGY_KINDS].of[i % JM_ENERGY_KINDS]);
    if (region->across)
        jm_pack_bytes(wire, region->across,
                      offsetof(struct jm_across_ranks, gauges) +
                          gauges * sizeof *region->across->gauges);
}

static void pack_group(struct jm_packing *wire, struct jm_result_group *group, size_t channels)
{
    for (size_t c = 0; c < channels; c++)
        pack_quantity(wire, &group->sum.energy[c].of[JM_INCLUSIVE]);
}

static void write_groups(struct jm_packing *wire, const struct jm_result *result)
{
    struct jm_result_forecast forecast = result->forecast;
    uint32_t count = (uint32_t)result->groups.count;
    JM_PACK(wire, forecast);
    JM_PACK(wire, count);
    for (struct jm_result_group *group = result->groups.at; group < JM_END(result->groups);
         group++) {
        JM_PACK(wire, group->count);
        JM_PACK(wire, group->regions);
        pack_group(wire, group, result->channels.count);
    }
}

static int read_groups(struct jm_packing *wire, struct jm_result *result)
{
    struct jm_result_forecast forecast = {0};
    uint32_t count = 0;
    JM_PACK(wire, forecast);
    JM_PACK(wire, count);
    wire->damaged |= forecast.uncertainty != 0 &&
                     (forecast.region >= result->regions.count || forecast.cause >= JM_CAUSES);
    result->forecast = wire->damaged ? result->forecast : forecast;
    for (; count > 0 && !wire->damaged; count--) {
        struct jm_result_group members = {0}, *group;
        JM_PACK(wire, members.count);
        JM_PACK(wire, members.regions);
        wire->damaged |= members.count == 0 || members.count > JM_MOST_GROUP_MEMBERS;
        for (size_t i = 0; i < members.count && !wire->damaged; i++)
            wire->damaged = members.regions[i] >= result->regions.count;
        if (wire->damaged)
            return 0;
        if (!(group = jm_result_add_group(result, members.regions, members.count)))
            return -ENOMEM;
        pack_group(wire, group, result->channels.count);
    }
    return 0;
}

/* What a process needs to show a result that another has measured for it. */
static int pack_host(struct jm_packing *wire, struct jm_result *result)
{
    char **texts[] = {&result->processor, &result->kernel, &result->clock, &result->reason,
                      &result->remedy};
    int status = 0;
    for (size_t i = 0; i < JM_COUNT_OF(texts) && status == 0; i++) {
        const char *text = jm_pack_string(wire, *texts[i]);
        status = wire->out ? 0 : jm_result_set(texts[i], text);
    }
    return status;
}

static int pack_work(struct jm_packing *wire, jm_work_amounts *work)
{
    uint64_t count = work->count;
    int status = 0;
    JM_PACK(wire, count);
    for (size_t i = 0; i < count && status == 0 && !wire->damaged; i++) {
        struct jm_work_amount item = wire->out ? work->at[i] : (struct jm_work_amount){0};
        const char *unit = jm_pack_string(wire, item.unit);
        JM_PACK(wire, item.amount);
        status = wire->out ? 0 : jm_work_add(work, unit, item.amount);
    }
    return status;
}

static int pack_all_work(struct jm_packing *wire, struct jm_result *result)
{
    int status = pack_work(wire, &result->work);
    for (size_t i = 0; i < result->regions.count && status == 0; i++)
        status = pack_work(wire, &result->regions.at[i].work);
    return status;
}

static int pack_labels(struct jm_packing *wire, struct jm_result *result)
{
    struct jm_labels *labels = &result->labels;
    struct {
        uint64_t tags, has_carbon;
        double grams_per_kwh, pue, date, outside_seconds;
    } header = {labels->tags.count, labels->has_carbon, labels->grams_per_kwh,
                labels->pue,        result->date,       result->outside_seconds};
    int status = 0;
    JM_PACK(wire, header);
    if (!wire->out) {
        labels->has_carbon = header.has_carbon;
        labels->grams_per_kwh = header.grams_per_kwh;
        labels->pue = header.pue;
        result->date = header.date;
        result->outside_seconds = header.outside_seconds;
    }
    for (size_t i = 0; i < header.tags && status == 0 && !wire->damaged; i++) {
        struct jm_tag tag = wire->out ? labels->tags.at[i] : (struct jm_tag){0};
        const char *key = jm_pack_string(wire, tag.key), *value = jm_pack_string(wire, tag.value);
        status = wire->out ? 0 : jm_labels_set_tag(labels, key, value);
    }
    return status;
}

/* What release 0.1 did not have. */
static int read_additions(struct jm_packing *wire, struct jm_result *result)
{
    static int (*const parts[])(struct jm_packing *, struct jm_result *) = {
        read_groups, pack_host, pack_all_work, pack_labels, jm_kernels_unpack};
    int status = 0;
    for (size_t i = 0; i < JM_COUNT_OF(parts) && status == 0 && !wire->damaged; i++)
        status = parts[i](wire, result);
    return status;
}

struct header {
    uint64_t layout;
    uint64_t ranks, channels, gauges, regions, warnings, is_unfinished;
    double begin, seconds, waited_seconds;
};

void jm_wire_write(const struct jm_result *result, struct jm_text *bytes)
{
    struct jm_packing wire = {.out = bytes};
    struct header header = {present_layout(),      result->ranks,         result->channels.count,
                            result->gauges.count,  result->regions.count, result->warnings.count,
                            result->is_unfinished, result->begin,         result->seconds,
                            result->waited_seconds};
    JM_PACK(&wire, header);
    for (size_t i = 0; i < result->channels.count; i++) {
        struct jm_result_channel copy = result->channels.at[i];
        jm_pack_channel(&wire, &copy);
    }
    for (size_t i = 0; i < result->gauges.count; i++) {
        jm_pack_string(&wire, result->gauges.at[i].name);
        jm_pack_string(&wire, result->gauges.at[i].unit);
    }
    for (size_t i = 0; i < result->regions.count; i++) {
        jm_pack_string(&wire, result->regions.at[i].name);
        JM_PACK(&wire, result->regions.at[i].parent);
        pack_figures(&wire, &result->regions.at[i], result->channels.count, result->gauges.count,
                     false);
    }
    for (size_t i = 0; i < result->warnings.count; i++)
        jm_pack_string(&wire, result->warnings.at[i]);
    struct jm_history history = result->history;
    pack_history(&wire, &history, result->regions.count, result->channels.count);
    write_groups(&wire, result);
    pack_host(&wire, (struct jm_result *)result);
    pack_all_work(&wire, (struct jm_result *)result);
    pack_labels(&wire, (struct jm_result *)result);
    jm_kernels_pack(&wire, result);
}

static int read_region(struct jm_packing *wire, struct jm_result *result, bool is_0_1)
{
    const char *name = jm_pack_string(wire, NULL);
    uint32_t parent = JM_TOP_LEVEL;
    JM_PACK(wire, parent);
    wire->damaged |= parent != JM_TOP_LEVEL && parent >= result->regions.count;
    int index = wire->damaged ? 0 : jm_result_region(result, parent, name);
    if (index >= 0 && !wire->damaged)
        pack_figures(wire, &result->regions.at[index], result->channels.count, result->gauges.count,
                     is_0_1);
    return index;
}

int jm_wire_read(struct jm_result *result, const char **bytes, const char *end)
{
    struct jm_packing wire = {.in = *bytes, .end = end};
    struct header header = {0};
    JM_PACK(&wire, header);
    bool is_0_1 = header.layout == LAYOUT_0_1;
    if (!wire.damaged && !is_0_1 && header.layout != present_layout())
        return jm_fail(EPROTO, "they were written by another version of the library");
    result->ranks = (uint32_t)header.ranks;
    result->is_unfinished = header.is_unfinished;
    result->begin = header.begin;
    result->seconds = header.seconds;
    result->waited_seconds = header.waited_seconds;
    int status = 0;
    for (uint64_t i = 0; i < header.channels && status >= 0 && !wire.damaged; i++) {
        struct jm_result_channel channel = {.energy = JM_MISSING};
        if (is_0_1)
            channel.name = (char *)jm_pack_string(&wire, NULL);
        else
            jm_pack_channel(&wire, &channel);
        wire.damaged |= !*channel.name;
        status = wire.damaged ? 0 : jm_result_add_channel(result, &channel);
    }
    for (uint64_t i = 0; i < header.gauges && status >= 0 && !wire.damaged; i++) {
        const char *name = jm_pack_string(&wire, NULL);
        status = jm_result_gauge(result, name, jm_pack_string(&wire, NULL));
    }
    for (uint64_t i = 0; i < header.regions && status >= 0 && !wire.damaged; i++)
        status = read_region(&wire, result, is_0_1);
    for (uint64_t i = 0; i < header.warnings && status >= 0 && !wire.damaged; i++)
        status = jm_result_warn(result, "%s", jm_pack_string(&wire, NULL));
    if (status >= 0 && !wire.damaged)
        pack_history(&wire, &result->history, result->regions.count, result->channels.count);
    if (status >= 0 && !is_0_1)
        status = read_additions(&wire, result);
    *bytes = wire.in;
    if (wire.damaged)
        return jm_fail(EBADMSG, "they were cut short or damaged");
    return status < 0 ? status : 0;
}

int jm_wire_save(const struct jm_result *result, const char *path)
{
    struct jm_text bytes = {0};
    jm_wire_write(result, &bytes);
    int status =
        bytes.failed ? jm_out_of_memory() : jm_file_replace(path, bytes.bytes, bytes.length);
    jm_text_free(&bytes);
    return status;
}

int jm_wire_load(struct jm_result *result, const char *path)
{
    struct stat about = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const char *bytes = fd < 0 || fstat(fd, &about) != 0
                            ? MAP_FAILED
                            : mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    const char *next = bytes;
    int status = bytes == MAP_FAILED ? jm_fail_errno("cannot read %s", path)
                                     : jm_wire_read(result, &next, bytes + about.st_size);
    if (bytes != MAP_FAILED)
        munmap((void *)bytes, (size_t)about.st_size);
    if (fd >= 0)
        close(fd);
    return status;
}
