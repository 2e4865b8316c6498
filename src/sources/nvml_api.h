/* The part of NVML's ABI that is used, so that building needs nothing from NVIDIA. */
#ifndef JM_SOURCES_NVML_API_H
#define JM_SOURCES_NVML_API_H

#include <stdint.h>

enum {
    JM_NVML_NO_PERMISSION = 4,
    JM_NVML_DRIVER_NOT_LOADED = 9,
    JM_NVML_FUNCTION_NOT_FOUND = 13,
    JM_NVML_GPU_LOST = 15,
    JM_NVML_VERSION_MISMATCH = 18,
    JM_NVML_NO_GPU = 28,

    JM_NVML_AVERAGE_POWER = 185,
    JM_NVML_INSTANT_POWER = 186,
    JM_NVML_SCOPE_GPU = 0,
    JM_NVML_SCOPE_MODULE = 1,

    JM_NVML_TEXT_SIZE = 96
};

typedef struct jm_nvml_device *jm_nvml_device;

struct jm_nvml_field {
    uint32_t id, scope;
    int64_t timestamp_us, latency_us;
    int32_t type, status;
    union {
        double real;
        uint32_t u32;
        uint64_t u64;
        uint16_t u16;
    } value;
};

struct jm_nvml_pci {
    char old_address[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char address[32];
};

/* Optional functions are NULL where the driver is too old. */
struct jm_nvml {
    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_string)(int code);
    int (*count)(unsigned *count);
    int (*by_index)(unsigned index, jm_nvml_device *device);
    int (*by_uuid)(const char *uuid, jm_nvml_device *device);
    int (*mig_parent)(jm_nvml_device slice, jm_nvml_device *device);
    int (*mig_mode)(jm_nvml_device device, unsigned *current, unsigned *pending);
    int (*name)(jm_nvml_device device, char *name, unsigned size);
    int (*uuid)(jm_nvml_device device, char *uuid, unsigned size);
    int (*pci)(jm_nvml_device device, struct jm_nvml_pci *pci);
    int (*architecture)(jm_nvml_device device, unsigned *architecture);
    int (*capability)(jm_nvml_device device, int *major, int *minor);
    int (*power)(jm_nvml_device device, unsigned *milliwatts);
    int (*power_limit)(jm_nvml_device device, unsigned *milliwatts);
    int (*limit_bounds)(jm_nvml_device device, unsigned *least_milliwatts,
                        unsigned *most_milliwatts);
    int (*temperature)(jm_nvml_device device, int sensor, unsigned *celsius);
    int (*clock)(jm_nvml_device device, int kind, unsigned *megahertz);
    int (*clock_reasons)(jm_nvml_device device, unsigned long long *reasons);
    int (*energy)(jm_nvml_device device, unsigned long long *millijoules);
    int (*fields)(jm_nvml_device device, int count, struct jm_nvml_field *fields);
};

/* Loads the library without calling it. -ENOENT if it is absent. */
int jm_nvml_load(struct jm_nvml *nvml);

const char *jm_nvml_error(const struct jm_nvml *nvml, int code);

/* These return NVML's code, also where the function is absent. */
int jm_nvml_read_energy(const struct jm_nvml *nvml, jm_nvml_device device, uint64_t *millijoules);
int jm_nvml_read_power(const struct jm_nvml *nvml, jm_nvml_device device, uint64_t *milliwatts);
int jm_nvml_read_field(const struct jm_nvml *nvml, jm_nvml_device device, uint32_t id,
                       uint32_t scope, uint64_t *value);

#endif
