#include "sources/cuda.h"

#include "base/array.h"
#include "base/symbols.h"
#include "base/text.h"
#include "sources/cuda_streams.h"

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
    {AT(context_id), "cuCtxGetId", NULL, false},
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

bool jm_cuda_is_installed(void)
{
    pthread_once(&load_once, load_symbols);
    return loaded;
}

const struct jm_cuda *jm_cuda_start(void)
{
    return jm_cuda_is_installed() && driver.init(0) == 0 ? jm_cuda_running() : NULL;
}

void jm_cuda_spell_uuid(const unsigned char *bytes, char *text, size_t size)
{
    for (size_t i = 0, length = 0; i < 16 && length + 4 <= size; i++) {
        bool dash = i == 4 || i == 6 || i == 8 || i == 10;
        jm_format_into(&text[length], size - length, "%s%02x", dash ? "-" : "", bytes[i]);
        length += dash ? 3 : 2;
    }
}

bool jm_cuda_uuid(const struct jm_cuda *cuda, int ordinal, char *text, size_t size)
{
    unsigned char bytes[16];
    int device;
    if (!cuda->uuid || cuda->device(&device, ordinal) != 0 || cuda->uuid(bytes, device) != 0)
        return false;
    jm_cuda_spell_uuid(bytes, text, size);
    return true;
}

static bool has_primary_context(const struct jm_cuda *cuda, int ordinal, int *device)
{
    unsigned flags;
    int active = 0;
    return cuda->primary_state && cuda->device(device, ordinal) == 0 &&
           cuda->primary_state(*device, &flags, &active) == 0 && active;
}

void *jm_cuda_current_context(const struct jm_cuda *cuda)
{
    void *context = NULL;
    return cuda->current_context && cuda->current_context(&context) == 0 ? context : NULL;
}

unsigned long long jm_cuda_context_id(const struct jm_cuda *cuda, void *context)
{
    unsigned long long id = 0;
    return !cuda->context_id || cuda->context_id(context, &id) == 0 ? id + 1 : 0;
}

bool jm_cuda_in_use(void)
{
    const struct jm_cuda *cuda = jm_cuda_running();
    int count = 0, device;
    if (!cuda || cuda->device_count(&count) != 0)
        return false;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        if (has_primary_context(cuda, ordinal, &device))
            return true;
    }
    return jm_cuda_current_context(cuda) != NULL;
}

static bool is_captured(const struct jm_cuda *cuda, void *stream)
{
    int status = 0;
    return cuda->is_capturing(stream, &status) != 0 || status != 0;
}

bool jm_cuda_is_capturing(const struct jm_cuda *cuda, void *stream)
{
    /* Asking about the legacy stream fails, harmlessly, while a blocking stream is captured. */
    void *const legacy = (void *)0x1, *const per_thread = (void *)0x2;
    return cuda->is_capturing && (is_captured(cuda, legacy) || is_captured(cuda, per_thread) ||
                                  (stream && is_captured(cuda, stream)));
}

/* A stream that CUDA no longer knows, as after a reset, must not stop every wait for good. */
static bool is_surely_captured(void *stream, const void *arg)
{
    const struct jm_cuda *cuda = arg;
    int status = 0;
    return cuda->is_capturing(stream, &status) == 0 && status != 0;
}

bool jm_cuda_is_any_capturing(const struct jm_cuda *cuda)
{
    return cuda->is_capturing &&
           ((jm_cuda_current_context(cuda) && jm_cuda_is_capturing(cuda, NULL)) ||
            jm_streams_any(is_surely_captured, cuda));
}

static bool synchronise_current(const struct jm_cuda *cuda)
{
    return !jm_cuda_is_any_capturing(cuda) && cuda->synchronise() == 0;
}

static bool synchronise_primary(const struct jm_cuda *cuda, const struct jm_cuda_wait *wait,
                                int ordinal, void **current)
{
    char uuid[JM_CUDA_UUID_SIZE] = "";
    void *context;
    int device;
    if (!has_primary_context(cuda, ordinal, &device) || cuda->primary_retain(&context, device) != 0)
        return true;
    *current = context == *current ? NULL : *current;
    jm_cuda_uuid(cuda, ordinal, uuid, sizeof uuid);
    bool done = !wait->is_wanted(uuid, wait->arg);
    if (!done && cuda->push_context(context) == 0) {
        done = synchronise_current(cuda);
        cuda->pop_context(&context);
    }
    cuda->primary_release(device);
    return done;
}

bool jm_cuda_synchronise(const struct jm_cuda_wait *wait)
{
    const struct jm_cuda *cuda = jm_cuda_running();
    if (!cuda)
        return true;
    void *current = jm_cuda_current_context(cuda);
    if (!cuda->synchronise || (current && jm_cuda_is_any_capturing(cuda)))
        return false;
    int count = 0;
    bool done = true;
    if (cuda->primary_retain && cuda->primary_release && cuda->push_context && cuda->pop_context)
        cuda->device_count(&count);
    for (int ordinal = 0; ordinal < count; ordinal++)
        done &= synchronise_primary(cuda, wait, ordinal, &current);
    return (!current || synchronise_current(cuda)) && done;
}

int jm_cuda_fail(const struct jm_cuda *cuda, const char *what, int result)
{
    const char *name = NULL;
    if (!cuda->error_name || cuda->error_name(result, &name) != 0 || !name)
        name = "failure";
    return jm_fail(EIO, "CUDA cannot %s: %s (error %d)", what, name, result);
}
