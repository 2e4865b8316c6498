/*
 * A profile for pprof: the protocol buffer of proto/profile.proto in github.com/google/pprof.
 *
 * Viewers expect it inside gzip, and the library may not link zlib. So the gzip file has only
 * stored blocks (RFC 1951, 3.2.4), which need no compressor.
 */
#include "report/writer.h"

#include "base/crc32.h"
#include "base/utf8.h"
#include "report/stacks.h"

#include <stdlib.h>
#include <string.h>

/* The numbers of the fields, by message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION = 10,
    PROFILE_COMMENT = 13
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4, FUNCTION_LINE = 5 };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

struct profile {
    struct jm_text bytes;
    uint64_t strings;
    JM_ARRAY(const char *) modules; /* each has the mapping whose id is its place plus 1 */
};

static void add_varint(struct jm_text *out, uint64_t number)
{
    uint8_t bytes[10];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = (uint8_t)(number | 0x80);
    bytes[length++] = (uint8_t)number;
    jm_text_write(out, bytes, length);
}

static void add_number(struct jm_text *out, unsigned field, uint64_t number)
{
    add_varint(out, field << 3 | WIRE_NUMBER);
    add_varint(out, number);
}

/* A string, a message or a packed list, which is freed. */
static void add_part(struct jm_text *out, unsigned field, struct jm_text *part)
{
    add_varint(out, field << 3 | WIRE_BYTES);
    add_varint(out, part->length);
    jm_text_write(out, jm_text_string(part), part->length);
    out->failed |= part->failed;
    jm_text_free(part);
}

/* Its place in the table of strings, which begins with "". */
static uint64_t add_string(struct profile *profile, const char *string)
{
    struct jm_text printable = {0};
    if (!string)
        return 0;
    jm_utf8_add_printable(&printable, string);
    add_part(&profile->bytes, PROFILE_STRING, &printable);
    return profile->strings++;
}

static void add_sample_type(struct profile *profile, const char *name, const char *unit)
{
    struct jm_text type = {0};
    add_number(&type, TYPE_NAME, add_string(profile, name));
    add_number(&type, TYPE_UNIT, add_string(profile, unit));
    add_part(&profile->bytes, PROFILE_SAMPLE_TYPE, &type);
}

static uint64_t find_mapping(struct profile *profile, const char *module)
{
    struct jm_text mapping = {0};
    for (size_t i = 0; i < profile->modules.count; i++) {
        if (strcmp(profile->modules.at[i], module) == 0)
            return i + 1;
    }
    mapping.failed = JM_APPEND(profile->modules, module) != 0;
    add_number(&mapping, MAPPING_ID, profile->modules.count);
    add_number(&mapping, MAPPING_FILE, add_string(profile, module));
    /* Or else pprof would look for the file, to name its functions again. */
    add_number(&mapping, MAPPING_HAS_FUNCTIONS, 1);
    add_part(&profile->bytes, PROFILE_MAPPING, &mapping);
    return profile->modules.count;
}

/* A function, and a location with the same id. */
static void add_label(struct profile *profile, const struct jm_stack_label *label, uint64_t id)
{
    struct jm_text function = {0}, location = {0}, line = {0};
    add_number(&function, FUNCTION_ID, id);
    add_number(&function, FUNCTION_NAME,
               add_string(profile, *label->name ? label->name : "[unnamed]"));
    add_number(&function, FUNCTION_FILE, add_string(profile, label->file));
    add_number(&function, FUNCTION_LINE, label->line);
    add_part(&profile->bytes, PROFILE_FUNCTION, &function);
    add_number(&line, LINE_FUNCTION, id);
    add_number(&line, LINE_NUMBER, label->line);
    add_number(&location, LOCATION_ID, id);
    add_number(&location, LOCATION_MAPPING,
               find_mapping(profile, label->module ? label->module : ""));
    add_part(&location, LOCATION_LINE, &line);
    add_part(&profile->bytes, PROFILE_LOCATION, &location);
}

/* Viewers show the last type first. */
static void add_samples(struct profile *profile, const struct jm_stacks *stacks)
{
    struct jm_rounding time = {.unit = 1e-9}, energy = {.unit = 1e-6};
    add_sample_type(profile, "time", "nanoseconds");
    if (stacks->has_energy)
        add_sample_type(profile, stacks->is_estimated ? "estimated_energy" : "energy",
                        "microjoules");
    for (uint32_t i = 0; i < stacks->frames.count; i++) {
        const struct jm_result_frame *frame = &stacks->frames.at[i];
        struct jm_text sample = {0}, locations = {0}, values = {0};
        if (frame->seconds == 0 && frame->joules == 0)
            continue;
        for (uint32_t at = i; at != JM_TOP_LEVEL; at = stacks->frames.at[at].parent)
            add_varint(&locations, stacks->frames.at[at].function + 1ULL);
        add_varint(&values, jm_rounding_next(&time, frame->seconds));
        if (stacks->has_energy)
            add_varint(&values, jm_rounding_next(&energy, frame->joules));
        add_part(&sample, SAMPLE_LOCATIONS, &locations);
        add_part(&sample, SAMPLE_VALUES, &values);
        add_part(&profile->bytes, PROFILE_SAMPLE, &sample);
    }
}

static void add_little_endian(struct jm_text *out, size_t number, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        jm_text_write(out, &(uint8_t){(uint8_t)(number >> 8 * i)}, 1);
}

static void wrap_in_gzip(const struct jm_text *text, struct jm_text *out)
{
    static const uint8_t header[] = {0x1F, 0x8B, 8, 0, 0,
                                     0,    0,    0, 0, 3}; /* deflate, no time, Unix */
    jm_text_write(out, header, sizeof header);
    for (size_t done = 0, length; done < text->length; done += length) {
        length = text->length - done < UINT16_MAX ? text->length - done : UINT16_MAX;
        add_little_endian(out, done + length == text->length, 1);
        add_little_endian(out, length, 2);
        add_little_endian(out, ~length, 2);
        jm_text_write(out, &text->bytes[done], length);
    }
    add_little_endian(out, jm_crc32(0, text->bytes, text->length), 4);
    add_little_endian(out, text->length, 4);
    out->failed |= text->failed;
}

int jm_pprof_write(const struct jm_result *result, const struct jm_report_options *options,
                   struct jm_text *out)
{
    struct profile profile = {0};
    struct jm_stacks stacks;
    int status = jm_stacks_make(&stacks, result);
    (void)options;
    if (status == 0) {
        add_string(&profile, "");
        /* pprof takes the first mapping for the program, and puts its name in the heading. */
        find_mapping(&profile, result->subject.count > 0 ? result->subject.at[0] : "");
        add_samples(&profile, &stacks);
        for (size_t i = 0; i < stacks.labels.count; i++)
            add_label(&profile, &stacks.labels.at[i], i + 1);
        for (size_t i = 0; i < result->warnings.count; i++)
            add_number(&profile.bytes, PROFILE_COMMENT,
                       add_string(&profile, result->warnings.at[i]));
        if (result->seconds > 0)
            add_number(&profile.bytes, PROFILE_DURATION,
                       jm_rounding_next(&(struct jm_rounding){.unit = 1e-9}, result->seconds));
        wrap_in_gzip(&profile.bytes, out);
    }
    free(profile.modules.at);
    jm_text_free(&profile.bytes);
    jm_stacks_free(&stacks);
    return status;
}
