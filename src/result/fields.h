/*
 * A result's regions and channels, and tables that describe their plain fields. The JSON writer and
 * reader, the wire form, copying and merging all follow the tables, so a new field is a member here
 * and one line in fields.c.
 */
#ifndef JM_RESULT_FIELDS_H
#define JM_RESULT_FIELDS_H

#include "base/array.h"
#include "result/work.h"
#include "sensor/kind.h"
#include "stats/moments.h"
#include "stats/quantity.h"
#include "stats/spread.h"

enum { JM_MAX_GAUGES = 8 };

#define JM_TOP_LEVEL UINT32_MAX

/*
 * A flag on a missing energy. The region's thread chose other channels with jm_thread_channels(),
 * so its total is complete without this one.
 */
#define JM_NOT_CHARGED 0x80000000U

enum jm_energy_kind { JM_INCLUSIVE, JM_EXCLUSIVE, JM_SHARE, JM_ENERGY_KINDS };

struct jm_energies {
    struct jm_quantity of[JM_ENERGY_KINDS];
};

/* A sum of which one term was not measured is partial. `first` says that there is no sum yet. */
struct jm_quantity jm_energy_add(struct jm_quantity sum, struct jm_quantity added, bool first);

/* Strings other than the name may be NULL. */
struct jm_result_channel {
    char *name;
    enum jm_kind kind;
    char *source, *device;
    char *inside; /* the channel that contains this one */
    char *cuda; /* what CUDA called it, such as "cuda:0"; several names have spaces between them */
    char *method;
    char *reason, *remedy;       /* why its energy is missing or incomplete */
    enum jm_channel_fault fault; /* of that reason; it is not saved */
    double period;               /* of its updates */
    double gain_error;           /* as its maker states it, relative; NaN if unknown */
    char *uuid;                  /* only for telling the devices of a job apart */
    uint32_t host;               /* of a log's several machines, from 1; else 0. It is not saved. */
    bool in_total;
    bool lacking; /* the total may lack it, and is partial: it might overlap a channel there */
    struct jm_quantity energy;
    struct jm_quantity outside; /* while no region was open, as the fit found it; else 0 ± 0 */
};

struct jm_result_gauge {
    char *name, *unit;
};

struct jm_gauge_change {
    double inclusive, exclusive; /* NaN if the gauge was never read for the region */
};

/* Over the ranks that had a region. */
struct jm_across_ranks {
    struct jm_spread calls, seconds, exclusive_seconds;
    struct jm_spread gauges[JM_MAX_GAUGES][2]; /* inclusive, exclusive */
};

struct jm_result_region {
    char *name;
    uint32_t parent; /* an earlier region, or JM_TOP_LEVEL */
    uint32_t threads;
    uint64_t calls, open_calls; /* calls includes the open ones */
    double seconds, exclusive_seconds, longest_thread_seconds;
    double wall_seconds; /* in which any thread was inside; NaN unless a fit or a merge found it */
    /* If kernels were traced: the time on a GPU that its energy there is of. Otherwise 0. */
    double gpu_seconds;
    struct jm_moments call_seconds;
    struct jm_gauge_change gauges[JM_MAX_GAUGES];
    struct jm_energies *energy;     /* one for each channel */
    struct jm_across_ranks *across; /* NULL unless the result has ranks */
    jm_work_amounts work;           /* its own, without that of the regions inside it */
};

enum jm_field_type {
    JM_FIELD_TEXT,     /* char *, owned; may be NULL */
    JM_FIELD_BOOL,     /* bool */
    JM_FIELD_U32,      /* uint32_t */
    JM_FIELD_U64,      /* uint64_t */
    JM_FIELD_NUMBER,   /* double; NaN if unknown */
    JM_FIELD_OPTIONAL, /* double; 0 if it does not apply, and then left out of the JSON */
    JM_FIELD_EXACT,    /* the same, but in JSON a quantity with no uncertainty */
    JM_FIELD_MOMENTS,  /* struct jm_moments */
    JM_FIELD_ID, /* uint32_t that is no amount, such as a pid; 0 if unknown, and null in JSON */
    JM_FIELD_QUANTITY, /* struct jm_quantity */
};

/* How a field of two regions with one path becomes one. */
enum jm_field_merge {
    JM_MERGE_SUM,
    JM_MERGE_SUM_IF_CONCURRENT, /* or else the larger */
    JM_MERGE_MAX_IF_CONCURRENT, /* or else the sum */
};

struct jm_field {
    const char *key; /* in JSON, for good; NULL if it is saved elsewhere, or not at all */
    enum jm_field_type type;
    size_t offset;
    enum jm_field_merge merge;
    bool has_spread;      /* a job also gives it across ranks */
    size_t spread_offset; /* of its struct jm_spread, in struct jm_across_ranks */
};

struct jm_fields {
    const struct jm_field *at;
    size_t count;
};

extern const struct jm_fields jm_region_fields, jm_channel_fields;

/* The keys of a region's energies, which have a figure for each channel. */
extern const char *const jm_energy_keys[JM_ENERGY_KINDS];

#define JM_FOR_EACH_FIELD(field, fields)                                                           \
    for (const struct jm_field *(field) = (fields).at; (field) < JM_END(fields); (field)++)

/* These are const if the record is. */
static inline void *jm_field_in(const struct jm_field *field, const void *record)
{
    return (char *)record + field->offset;
}

static inline struct jm_spread *jm_field_spread(const struct jm_field *field,
                                                const struct jm_across_ranks *across)
{
    return (void *)((char *)across + field->spread_offset);
}

/* The value of a count or a number. */
double jm_field_number(const struct jm_field *field, const void *record);

/* `concurrent` says that the two were measured side by side, and not one after the other. */
void jm_field_merge(const struct jm_field *field, void *sum, const void *added, bool concurrent);

#endif
