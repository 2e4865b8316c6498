#include "result/wire.h"

#include <string.h>

/* Changes with the layout. It also reads differently in the other byte order. */
static const uint64_t MAGIC = 0x01455249574D4A00U;

/* One description of the layout serves both directions. */
struct wire {
    struct jm_text *out;
    const char *in, *end;
    bool damaged;
};

static void transfer(struct wire *wire, void *value, size_t size)
{
    if (wire->out) {
        jm_text_write(wire->out, value, size);
    } else if (wire->damaged || size > (size_t)(wire->end - wire->in)) {
        wire->damaged = true;
    } else {
        memcpy(value, wire->in, size);
        wire->in += size;
    }
}

#define TRANSFER(wire, value) transfer(wire, &(value), sizeof(value))

static void transfer_figures(struct wire *wire, struct jm_result_region *region, size_t channels,
                             size_t gauges)
{
    TRANSFER(wire, region->threads);
    TRANSFER(wire, region->calls);
    TRANSFER(wire, region->open_calls);
    TRANSFER(wire, region->seconds);
    TRANSFER(wire, region->exclusive_seconds);
    TRANSFER(wire, region->longest_thread_seconds);
    TRANSFER(wire, region->call_seconds);
    transfer(wire, region->gauges, gauges * sizeof *region->gauges);
    for (size_t i = 0; i < channels * JM_ENERGY_KINDS; i++) {
        struct jm_quantity *energy = &region->energy[i / JM_ENERGY_KINDS].of[i % JM_ENERGY_KINDS];
        TRANSFER(wire, energy->value);
        TRANSFER(wire, energy->uncertainty);
        TRANSFER(wire, energy->flags);
    }
}

struct header {
    uint64_t magic;
    uint64_t channels, gauges, regions, warnings;
    double begin, seconds, waited_seconds;
};

static void write_string(struct jm_text *bytes, const char *string)
{
    jm_text_write(bytes, string, strlen(string) + 1);
}

void jm_wire_write(const struct jm_result *result, struct jm_text *bytes)
{
    struct wire wire = {.out = bytes};
    struct header header = {MAGIC,
                            result->channels.count,
                            result->gauges.count,
                            result->regions.count,
                            result->warnings.count,
                            result->begin,
                            result->seconds,
                            result->waited_seconds};
    TRANSFER(&wire, header);
    for (size_t i = 0; i < result->channels.count; i++)
        write_string(bytes, result->channels.at[i].name);
    for (size_t i = 0; i < result->gauges.count; i++) {
        write_string(bytes, result->gauges.at[i].name);
        write_string(bytes, result->gauges.at[i].unit);
    }
    for (size_t i = 0; i < result->regions.count; i++) {
        write_string(bytes, result->regions.at[i].name);
        TRANSFER(&wire, result->regions.at[i].parent);
        transfer_figures(&wire, &result->regions.at[i], result->channels.count,
                         result->gauges.count);
    }
    for (size_t i = 0; i < result->warnings.count; i++)
        write_string(bytes, result->warnings.at[i]);
}

static const char *read_string(struct wire *wire)
{
    const char *string = wire->in;
    const char *terminator = memchr(string, '\0', (size_t)(wire->end - string));
    wire->damaged |= !terminator;
    if (wire->damaged)
        return "";
    wire->in = terminator + 1;
    return string;
}

static int read_region(struct wire *wire, struct jm_result *result)
{
    const char *name = read_string(wire);
    uint32_t parent = JM_TOP_LEVEL;
    TRANSFER(wire, parent);
    wire->damaged |= parent != JM_TOP_LEVEL && parent >= result->regions.count;
    int index = wire->damaged ? 0 : jm_result_region(result, parent, name);
    if (index >= 0 && !wire->damaged)
        transfer_figures(wire, &result->regions.at[index], result->channels.count,
                         result->gauges.count);
    return index;
}

int jm_wire_read(struct jm_result *result, const char **bytes, const char *end)
{
    struct wire wire = {.in = *bytes, .end = end};
    struct header header = {0};
    TRANSFER(&wire, header);
    if (!wire.damaged && header.magic != MAGIC)
        return jm_fail(EPROTO, "they were written by another version of the library");
    result->begin = header.begin;
    result->seconds = header.seconds;
    result->waited_seconds = header.waited_seconds;
    int status = 0;
    for (uint64_t i = 0; i < header.channels && status >= 0 && !wire.damaged; i++) {
        struct jm_result_channel channel = {.name = (char *)read_string(&wire),
                                            .energy = JM_MISSING};
        wire.damaged |= !*channel.name;
        status = wire.damaged ? 0 : jm_result_add_channel(result, &channel);
    }
    for (uint64_t i = 0; i < header.gauges && status >= 0 && !wire.damaged; i++) {
        const char *name = read_string(&wire);
        status = jm_result_gauge(result, name, read_string(&wire));
    }
    for (uint64_t i = 0; i < header.regions && status >= 0 && !wire.damaged; i++)
        status = read_region(&wire, result);
    for (uint64_t i = 0; i < header.warnings && status >= 0 && !wire.damaged; i++)
        status = jm_result_warn(result, "%s", read_string(&wire));
    *bytes = wire.in;
    if (wire.damaged)
        return jm_fail(EBADMSG, "they were cut short or damaged");
    return status < 0 ? status : 0;
}
