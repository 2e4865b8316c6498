#include "sources/cuda.h"

#include "base/array.h"
#include "base/symbols.h"
#include "base/text.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define AT(function) offsetof(struct jm_cuda, function)

/* The highest suffix is not always right: cuCtxSynchronize_v2 takes another argument. */
static const struct jm_symbol symbols[] = {
    {AT(init), "cuInit", NULL, true},
    {AT(device_count), "cuDeviceGetCount", NULL, true},
    {AT(device), "cuDeviceGet", NULL, true},
    {AT(error_name), "cuGetErrorName", NULL, false},
    {AT(uuid), "cuDeviceGetUuid_v2", "cuDeviceGetUuid", false},
    {AT(current_context), "cuCtxGetCurrent", NULL, false},
    {AT(push_context), "cuCtxPushCurrent_v2", NULL, false},
    {AT(pop_context), "cuCtxPopCurrent_v2", NULL, false},
    {AT(primary_state), "cuDevicePrimaryCtxGetState", NULL, false},
    {AT(primary_retain), "cuDevicePrimaryCtxRetain", NULL, false},
    {AT(primary_release), "cuDevicePrimaryCtxRelease_v2", "cuDevicePrimaryCtxRelease", false},
    {AT(synchronise), "cuCtxSynchronize", NULL, false},
    {AT(is_capturing), "cuStreamIsCapturing", NULL, false},
    {AT(event_create), "cuEventCreate", NULL, false},
    {AT(event_record), "cuEventRecord", NULL, false},
    {AT(event_query), "cuEventQuery", NULL, false},
    {AT(event_synchronise), "cuEventSynchronize", NULL, false},
    {AT(event_destroy), "cuEventDestroy_v2", NULL, false},
    {AT(event_elapsed), "cuEventElapsedTime_v2", "cuEventElapsedTime", false},
};

static struct jm_cuda driver;
static atomic_bool loaded;
static pthread_once_t load_once = PTHREAD_ONCE_INIT;

static void load_symbols(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
    loaded = library && !jm_symbols_load(library, symbols, JM_COUNT_OF(symbols), &driver);
}

/* dlopen with RTLD_NOLOAD would search the disk on every miss, and this is asked often. */
static int is_driver(struct dl_phdr_info *object, size_t size, void *arg)
{
    (void)size, (void)arg;
    const char *slash = strrchr(object->dlpi_name, '/');
    return jm_starts_with(slash ? slash + 1 : object->dlpi_name, "libcuda.so");
}

const struct jm_cuda *jm_cuda_running(void)
{
    int count;
    if (!loaded && dl_iterate_phdr(is_driver, NULL))
        pthread_once(&load_once, load_symbols);
    return loaded && driver.device_count(&count) == 0 ? &driver : NULL;
}

const struct jm_cuda *jm_cuda_start(void)
{
    pthread_once(&load_once, load_symbols);
    return loaded && driver.init(0) == 0 ? jm_cuda_running() : NULL;
}

bool jm_cuda_uuid(const struct jm_cuda *cuda, int ordinal, char *text, size_t size)
{
    unsigned char bytes[16];
    int device;
    if (!cuda->uuid || cuda->device(&device, ordinal) != 0 || cuda->uuid(bytes, device) != 0)
        return false;
    for (size_t i = 0, length = 0; i < sizeof bytes && length + 4 <= size; i++) {
        bool dash = i == 4 || i == 6 || i == 8 || i == 10;
        jm_format_into(&text[length], size - length, "%s%02x", dash ? "-" : "", bytes[i]);
        length += dash ? 3 : 2;
    }
    return true;
}
