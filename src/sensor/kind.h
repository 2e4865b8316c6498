/* What a channel measures. Code asks a channel for its kind, and never looks at its name. */
#ifndef JM_SENSOR_KIND_H
#define JM_SENSOR_KIND_H

#include <stdbool.h>

/* In the order of the report. */
enum jm_kind {
    JM_KIND_UNKNOWN, /* a log's column that does not say what it measures */
    JM_KIND_CPU,
    JM_KIND_DRAM,
    JM_KIND_GPU,
    JM_KIND_MODULE, /* a package, its memory and a GPU */
    JM_KIND_NODE,   /* the whole computer, at its supply */
    JM_KIND_CORES,
    JM_KIND_CORE, /* a single one */
    JM_KIND_IGPU,
    JM_KIND_PLATFORM, /* RAPL's psys, whose extent is up to the maker */
    JM_KIND_BATTERY,  /* the whole computer, while it is unplugged */
    JM_KIND_OTHER,
    JM_KIND_ESTIMATE,
    JM_KINDS
};

/* The source of an estimate at watts that the user gave, as results name it. */
#define JM_GIVEN_WATTS_SOURCE "cpu-time"

#define JM_KIND_BIT(kind) (1U << (kind))

/* Why a channel has no energy, for code to act on. Its reason says the same for people. */
enum jm_channel_fault {
    JM_FAULT_OTHER,
    JM_FAULT_DENIED,
    JM_FAULT_ASLEEP,
    JM_FAULT_STILL /* its counter never moved */
};

/* The word that begins the names of such channels, such as "gpu". */
const char *jm_kind_name(enum jm_kind kind);

/*
 * For text from outside, which is all that a user's list or a file has: the kind that "gpu" or
 * "gpu:1" stands for.
 */
enum jm_kind jm_kind_parse(const char *name);

/* The processor, its memory and the GPUs, which do not overlap and so can be added up. */
static inline bool jm_kind_is_component(enum jm_kind kind)
{
    return kind == JM_KIND_CPU || kind == JM_KIND_DRAM || kind == JM_KIND_GPU;
}

/* These hold components and more, and make the total where those cannot all be measured. */
static inline bool jm_kind_is_whole(enum jm_kind kind)
{
    return kind == JM_KIND_MODULE || kind == JM_KIND_NODE || kind == JM_KIND_BATTERY;
}

static inline bool jm_kind_may_hold_gpu(enum jm_kind kind)
{
    return kind == JM_KIND_GPU || kind == JM_KIND_MODULE || kind == JM_KIND_NODE;
}

#endif
