/* What a back end provides. Back ends describe and read; shared code unwraps and adds up. */
#ifndef JM_SOURCES_SOURCE_H
#define JM_SOURCES_SOURCE_H

#include "base/descriptor.h"
#include "sensor/model.h"

#include <stdint.h>

/* In the order of the report. */
enum jm_kind {
    JM_KIND_CPU,
    JM_KIND_DRAM,
    JM_KIND_GPU,
    JM_KIND_MODULE, /* a package, its memory and a GPU */
    JM_KIND_NODE,
    JM_KIND_CORES,
    JM_KIND_CORE, /* a single one */
    JM_KIND_IGPU,
    JM_KIND_PLATFORM,
    JM_KIND_BATTERY,
    JM_KIND_OTHER,
    JM_KIND_ESTIMATE,
    JM_KINDS
};

#define JM_KIND_BIT(kind) (1U << (kind))

/* One register, file or call. The inputs of a readout are added up, each after its own wraps. */
struct jm_input {
    struct jm_descriptor file; /* closed with the channel */
    char *path;                /* freed with the channel */
    void *handle;
    uint64_t selector, last_count;
    double counts_per_unit;    /* per joule or per watt */
    uint64_t range;            /* a counter wraps here; 0 if it does not, or if that is unknown */
    uint64_t step_thousandths; /* of a count, if the hardware moves in coarser steps; or 0 */
};

enum { JM_MAX_INPUTS = 8 };

struct jm_source;

struct jm_channel {
    char name[48]; /* the kind's, with the index, unless the back end gives one */
    enum jm_kind kind;
    int index;
    const struct jm_source *source;
    char device[128];
    char uuid[96];      /* of a GPU that has one, which is the same in every process */
    char inside[48];    /* the channel that contains this one, or "" */
    double gain_error;  /* relative; NaN if the maker states none */
    double unit_joules; /* of a RAPL counter in the hardware; 0 if unknown */

    struct jm_model model;
    struct jm_input inputs[JM_MAX_READOUTS][JM_MAX_INPUTS];
    size_t input_counts[JM_MAX_READOUTS];
    /* Reading the readouts before this one may harm the counter. 0 if none does. */
    int harmless_readout;

    char *reason, *remedy; /* why it cannot be read; NULL if it can */
    char *caveat;          /* what to know of its figures, or NULL */
    uint32_t flags;        /* that its figures carry */
    bool hidden;           /* this process is not meant to use the device */
    bool beside_total;     /* kept out of the total, which then lacks it */
    bool doubtful; /* it may not measure what its kind does, so it never stands for the total */
    bool selected, in_total;
    double readers; /* about how many processes of this job poll it */
};

struct jm_machine;
struct jm_condition;

struct jm_source {
    const char *name;
    unsigned kinds; /* JM_KIND_BIT of each kind that it may find */
    bool blocks;    /* a read can take milliseconds, or hang */

    /* Adds channels, readable or not, or says why there are none. Fails only for lack of memory. */
    int (*discover)(struct jm_machine *machine);

    /* 0, or a negative errno value with a message. -ENODEV means that it is gone for good. */
    int (*read)(struct jm_input *input, uint64_t *count);

    /* Adds what it knows of a readable channel's heat and throttling. May be NULL. */
    void (*inspect)(const struct jm_channel *channel, struct jm_condition *condition);

    /* Releases what discovery took, besides the inputs. May be NULL. */
    void (*close)(struct jm_machine *machine);
};

/* Where two find the same channel, the earlier one that can read it has it. */
#define JM_SOURCES(X)                                                                              \
    X(jm_powercap_source)                                                                          \
    X(jm_perf_source)                                                                              \
    X(jm_msr_source)                                                                               \
    X(jm_nvml_source)                                                                              \
    X(jm_amdgpu_source)                                                                            \
    X(jm_intel_gpu_source)                                                                         \
    X(jm_jetson_source)                                                                            \
    X(jm_hwmon_source)                                                                             \
    X(jm_cray_source)                                                                              \
    X(jm_battery_source)                                                                           \
    X(jm_cpu_time_source)

#define JM_DECLARE_SOURCE(name) extern const struct jm_source name;
JM_SOURCES(JM_DECLARE_SOURCE)

/* For back ends. The channel is valid until the next one is added. NULL without memory. */
struct jm_channel *jm_machine_add(struct jm_machine *machine, const struct jm_source *source,
                                  enum jm_kind kind, int index);
struct jm_channel *jm_machine_find(const struct jm_machine *machine, enum jm_kind kind, int index);

/* Adds "hwmon:<owner>-<label>", which is shown but never added to anything. */
struct jm_channel *jm_machine_add_other(struct jm_machine *machine, const struct jm_source *source,
                                        const char *owner, const char *label);

/* The first number that no channel of this kind has.  */
int jm_machine_next_index(const struct jm_machine *machine, enum jm_kind kind);

bool jm_machine_has(const struct jm_machine *machine, enum jm_kind kind, bool readable);

/* Says that a channel, if there is such a one, lies inside another. */
void jm_machine_enclose(struct jm_machine *machine, enum jm_kind kind, int index,
                        const char *inside);

/* Removes the channels of a kind. */
void jm_machine_drop(struct jm_machine *machine, enum jm_kind kind);

/* Says why a back end found nothing. */
int jm_machine_explain(struct jm_machine *machine, const struct jm_source *source,
                       const char *remedy, const char *format, ...) JM_PRINTF(4);

/* Marks a channel unreadable. Only the first reason is kept. */
int jm_channel_refuse(struct jm_channel *channel, const char *remedy, const char *format, ...)
    JM_PRINTF(3);

int jm_channel_refuse_asleep(struct jm_channel *channel);

/*
 * These add a readout and return its number. Power is a mean over its period, or so it is guessed.
 */
int jm_channel_add_counter(struct jm_channel *channel, double period, double step_joules);
int jm_channel_add_power(struct jm_channel *channel, double period, double step_watts);

void jm_channel_close(struct jm_channel *channel);

/* Takes the input, also on failure. */
int jm_channel_add_input(struct jm_channel *channel, int readout, struct jm_input input);

/* Adds a file that holds one number, or refuses the channel with the cause. */
int jm_channel_add_file(struct jm_channel *channel, int readout, const char *directory,
                        const char *name, struct jm_input input, const char *remedy_if_denied);

/* A read operation for such files. */
int jm_input_read_file(struct jm_input *input, uint64_t *count);

#endif
