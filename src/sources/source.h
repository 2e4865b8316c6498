/* What a back end provides. Back ends describe and read; shared code unwraps and adds up. */
#ifndef JM_SOURCES_SOURCE_H
#define JM_SOURCES_SOURCE_H

#include "sources/machine.h"

struct jm_condition;

/* What a read holds that the measured program needs too. Such reads are kept to a budget. */
enum jm_driver_lock { JM_NO_DRIVER_LOCK, JM_LOCK_PER_DEVICE, JM_ONE_DRIVER_LOCK };

struct jm_source {
    const char *name;
    unsigned kinds; /* JM_KIND_BIT of each kind that it may find */
    bool blocks;    /* a read can take milliseconds, or hang */
    enum jm_driver_lock driver_lock;
    bool has_private_counts; /* they mean nothing to another process, so ranks cannot share them */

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
    X(jm_cpu_time_source)                                                                          \
    X(jm_cpu_model_source)

#define JM_DECLARE_SOURCE(name) extern const struct jm_source name;
JM_SOURCES(JM_DECLARE_SOURCE)

/* Says why a back end found nothing. */
int jm_machine_explain(struct jm_machine *machine, const struct jm_source *source,
                       const char *remedy, const char *format, ...) JM_PRINTF(4);

#endif
