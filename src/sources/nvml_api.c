#include "sources/nvml_api.h"

#include "base/array.h"
#include "base/error.h"
#include "base/symbols.h"

#include <dlfcn.h>

#define AT(function) offsetof(struct jm_nvml, function)

static const struct jm_symbol symbols[] = {
    {AT(init), "nvmlInit_v2", "nvmlInit", true},
    {AT(count), "nvmlDeviceGetCount_v2", "nvmlDeviceGetCount", true},
    {AT(by_index), "nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex", true},
    {AT(shutdown), "nvmlShutdown", NULL, false},
    {AT(error_string), "nvmlErrorString", NULL, false},
    {AT(by_uuid), "nvmlDeviceGetHandleByUUID", NULL, false},
    {AT(mig_parent), "nvmlDeviceGetDeviceHandleFromMigDeviceHandle", NULL, false},
    {AT(mig_mode), "nvmlDeviceGetMigMode", NULL, false},
    {AT(name), "nvmlDeviceGetName", NULL, false},
    {AT(uuid), "nvmlDeviceGetUUID", NULL, false},
    {AT(pci), "nvmlDeviceGetPciInfo_v3", NULL, false},
    {AT(architecture), "nvmlDeviceGetArchitecture", NULL, false},
    {AT(capability), "nvmlDeviceGetCudaComputeCapability", NULL, false},
    {AT(power), "nvmlDeviceGetPowerUsage", NULL, false},
    {AT(power_limit), "nvmlDeviceGetEnforcedPowerLimit", NULL, false},
    {AT(limit_bounds), "nvmlDeviceGetPowerManagementLimitConstraints", NULL, false},
    {AT(temperature), "nvmlDeviceGetTemperature", NULL, false},
    {AT(clock), "nvmlDeviceGetClockInfo", NULL, false},
    {AT(clock_reasons), "nvmlDeviceGetCurrentClocksEventReasons",
     "nvmlDeviceGetCurrentClocksThrottleReasons", false},
    {AT(energy), "nvmlDeviceGetTotalEnergyConsumption", NULL, false},
    {AT(fields), "nvmlDeviceGetFieldValues", NULL, false},
};

int jm_nvml_load(struct jm_nvml *nvml)
{
    /* It is never unloaded: the driver leaves threads and exit handlers behind. */
    *nvml = (struct jm_nvml){.library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NODELETE)};
    if (!nvml->library)
        return jm_fail(ENOENT, "no NVIDIA driver (%s)", dlerror());
    const char *absent = jm_symbols_load(nvml->library, symbols, JM_COUNT_OF(symbols), nvml);
    return absent ? jm_fail(ENOSYS, "libnvidia-ml.so.1 has no %s", absent) : 0;
}

const char *jm_nvml_error(const struct jm_nvml *nvml, int code)
{
    const char *text = nvml->error_string ? nvml->error_string(code) : NULL;
    return text ? text : "failure";
}

int jm_nvml_read_energy(const struct jm_nvml *nvml, jm_nvml_device device, uint64_t *millijoules)
{
    unsigned long long value = 0;
    int code = nvml->energy ? nvml->energy(device, &value) : JM_NVML_FUNCTION_NOT_FOUND;
    *millijoules = value;
    return code;
}

int jm_nvml_read_power(const struct jm_nvml *nvml, jm_nvml_device device, uint64_t *milliwatts)
{
    unsigned value = 0;
    int code = nvml->power ? nvml->power(device, &value) : JM_NVML_FUNCTION_NOT_FOUND;
    *milliwatts = value;
    return code;
}

int jm_nvml_read_field(const struct jm_nvml *nvml, jm_nvml_device device, uint32_t id,
                       uint32_t scope, uint64_t *value)
{
    enum { DOUBLE = 0, UNSIGNED_INT = 1, INT = 5, UNSIGNED_SHORT = 6 };
    struct jm_nvml_field field = {.id = id, .scope = scope};
    int code = nvml->fields ? nvml->fields(device, 1, &field) : JM_NVML_FUNCTION_NOT_FOUND;
    if (field.type == DOUBLE)
        *value = field.value.real > 0 && field.value.real < 1e18 ? (uint64_t)field.value.real : 0;
    else if (field.type == UNSIGNED_INT || field.type == INT)
        *value = field.value.u32;
    else
        *value = field.type == UNSIGNED_SHORT ? field.value.u16 : field.value.u64;
    return code != 0 ? code : field.status;
}
