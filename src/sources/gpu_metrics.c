#include "sources/gpu_metrics.h"

#include <string.h>

/* The header is a size of 16 bits, a format and a revision. Formats above 1 are those of APUs. */
enum { FORMAT_AT = 2, REVISION_AT = 3, HEADER_BYTES = 4 };

/* Where the counter lies in each revision of format 1 that has a fixed layout. */
static const uint8_t energy_offsets[] = {
    [1] = 24, [2] = 24, [3] = 24, [4] = 24, [5] = 88, [6] = 16, [7] = 24, [8] = 24};

/*
 * Up to here the firmware's counter may have 32 bits, which the driver copies into the field of 64:
 * see EnergyAccumulator in smu11_driver_if_arcturus.h and smu13_driver_if_v13_0_0.h.
 */
enum { LAST_NARROW_REVISION = 3 };

/* From enum amdgpu_metrics_attr_id and enum amdgpu_metrics_attr_type. */
enum { ENERGY_ID = 7, TYPE_U32 = 4, TYPE_U64 = 6, TYPES = 8 };

static const uint64_t NARROW_RANGE = (uint64_t)1 << 32;

static void take_energy(struct jm_gpu_metrics *metrics, const unsigned char *field, bool narrow)
{
    uint32_t half;
    memcpy(&half, field, sizeof half);
    metrics->energy = half;
    if (!narrow)
        memcpy(&metrics->energy, field, sizeof metrics->energy);
    /* The driver leaves all ones in what the card does not have. */
    metrics->has_energy = metrics->energy != (narrow ? UINT32_MAX : UINT64_MAX);
    metrics->range = narrow ? NARROW_RANGE : 0;
}

/*
 * From revision 9 on, a count follows the header, and then the attributes, without padding. Each is
 * a tag of 64 bits and its values (DECLARE_SMU_METRICS_CLASS in smu_cmn.h).
 */
static void find_attribute(struct jm_gpu_metrics *metrics, const unsigned char *bytes,
                           size_t length)
{
    uint16_t stated_length;
    int32_t count;
    uint64_t tag;
    size_t at = HEADER_BYTES + sizeof count;
    memcpy(&stated_length, bytes, sizeof stated_length);
    length = stated_length < length ? stated_length : length;
    if (length < at)
        return;
    memcpy(&count, &bytes[HEADER_BYTES], sizeof count);
    for (; count > 0 && length - at >= sizeof tag; count--) {
        memcpy(&tag, &bytes[at], sizeof tag);
        at += sizeof tag;
        size_t values = tag & 0x3FF, id = tag >> 10 & 0x3FF, type = tag >> 20 & 0xF;
        /* The types come in pairs, unsigned and signed, from one byte to eight. */
        size_t size = values << type / 2;
        if (type >= TYPES || size > length - at)
            return;
        if (id == ENERGY_ID) {
            if (values == 1 && (type == TYPE_U32 || type == TYPE_U64))
                take_energy(metrics, &bytes[at], type == TYPE_U32);
            return;
        }
        at += size;
    }
}

struct jm_gpu_metrics jm_gpu_metrics_parse(const unsigned char *bytes, size_t length)
{
    struct jm_gpu_metrics metrics = {.of_apu = length >= HEADER_BYTES && bytes[FORMAT_AT] > 1};
    if (length < HEADER_BYTES || bytes[FORMAT_AT] != 1)
        return metrics;
    size_t revision = bytes[REVISION_AT];
    if (revision >= sizeof energy_offsets) {
        find_attribute(&metrics, bytes, length);
    } else if (energy_offsets[revision] > 0 &&
               energy_offsets[revision] + sizeof(uint64_t) <= length) {
        take_energy(&metrics, &bytes[energy_offsets[revision]], false);
        /* A wide counter is this low only just after a start, and passing the range does no harm.
         */
        if (revision <= LAST_NARROW_REVISION && metrics.energy < NARROW_RANGE)
            metrics.range = NARROW_RANGE;
    }
    return metrics;
}
