/* libcupti, for the simulated machine. What would crash or hang the real one aborts here. */
#include "sim/cupti.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    BAD_ARGUMENT = 1,
    BAD_OPERATION = 7,
    NO_MORE = 12,
    BAD_KIND = 21,
    NOT_SUPPORTED = 27,
    TAKEN = 39
};
enum { SERIAL_KERNEL = 3, KINDS = 64, CALLS = 1024, FORCED = 1 };

struct callback_data {
    int site;
    const char *function;
    const void *parameters;
    void *result;
    const char *symbol;
    void *context;
    uint32_t context_id;
    uint64_t *correlation_data;
    uint32_t correlation;
};

typedef void callback_fn(void *user, int domain, uint32_t id, const void *data);

struct sim_cupti sim_cupti;

/* It does not link the driver, so that it can be loaded without one, as the real one can. */
static struct {
    __typeof__(sim_cuda_machine) *machine;
    __typeof__(sim_cuda_gpu) *gpu;
    __typeof__(sim_cuda_ordinal) *ordinal;
    __typeof__(cuDeviceGetUuid_v2) *uuid;
} driver;

static pid_t owner;
static callback_fn *_Atomic subscriber;
static void *user_data;
static atomic_bool is_enabled[KINDS], is_followed[SIM_RUNTIME_API + 1][CALLS];
static _Atomic uint32_t next_correlation;

static _Noreturn void crash(const char *cause)
{
    fprintf(stderr, "libcupti: %s\n", cause);
    abort();
}

static uint64_t wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Cards that are not visible come first, under the numbers that visible ones have too. */
static void list_devices(void)
{
    for (int visible = 0; visible < 2 && is_enabled[SIM_DEVICE]; visible++) {
        for (int i = 0; i < sim_cupti.machine->gpu_count; i++) {
            const struct sim_gpu *gpu = &driver.machine()->gpus[i];
            int ordinal = driver.ordinal(gpu);
            struct sim_record record = {.kind = SIM_DEVICE,
                                        .device = (uint32_t)(visible ? ordinal : i),
                                        .is_visible = visible,
                                        .is_mig = gpu->slices[0][0] != '\0'};
            driver.uuid(record.uuid, i);
            if ((ordinal >= 0) == visible)
                sim_buffers_add(&record);
        }
    }
}

static void call_back(struct sim_call *call, int site)
{
    callback_fn *callback = subscriber;
    uint64_t scratch = 0;
    if (callback && is_followed[call->domain][call->id])
        callback(user_data, (int)call->domain, call->id,
                 &(struct callback_data){.site = site,
                                         .function = "",
                                         .result = site ? &call->result : NULL,
                                         .context = driver.gpu(),
                                         .correlation_data = &scratch,
                                         .correlation = call->correlation});
}

/* Every call of CUDA takes an id, so those of launches leave gaps. */
static void enter(struct sim_call *call)
{
    call->correlation = atomic_fetch_add(&next_correlation, 1 + call->id % 7);
    call_back(call, 0);
}

static void leave(struct sim_call *call)
{
    call_back(call, 1);
}

static void queued(const struct sim_call *call, const struct sim_work *work, uint32_t graph)
{
    uint32_t kind = work->kind == SIM_KERNEL    ? SIM_CONCURRENT_KERNEL
                    : work->kind == SIM_SET     ? SIM_MEMSET
                    : work->kind == SIM_TO_PEER ? SIM_MEMCPY2
                                                : SIM_MEMCPY;
    if (is_enabled[kind])
        sim_buffers_add(&(struct sim_record){.kind = kind,
                                             .device = (uint32_t)driver.ordinal(driver.gpu()),
                                             .correlation = call->correlation,
                                             .graph = graph,
                                             .work = *work});
}

#define LOAD(member, name) memcpy(&driver.member, &(void *){dlsym(library, name)}, sizeof(void *))

/* After its exit handler, nothing more is delivered. */
static void start_once(void)
{
    static const struct sim_cuda_tool tool = {list_devices, enter, leave, queued, sim_buffers_wipe};
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    const struct sim_cuda_tool *_Atomic *hook = library ? dlsym(library, "sim_cuda_tool") : NULL;
    if (!hook || !(sim_cupti.machine = sim_machine_attach()))
        crash("it was called without a driver");
    LOAD(machine, "sim_cuda_machine");
    LOAD(gpu, "sim_cuda_gpu");
    LOAD(ordinal, "sim_cuda_ordinal");
    LOAD(uuid, "cuDeviceGetUuid_v2");
    sim_cupti.faults = sim_cupti_faults_read();
    sim_cupti.clock = wall_clock;
    next_correlation = (uint32_t)sim_cupti.faults.first_id;
    owner = getpid();
    *hook = &tool;
    sim_buffers_open();
    if (atexit(sim_buffers_close) != 0)
        abort();
}

static void start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    if (getpid() != owner)
        crash("it was called in a forked child");
}

int cuptiGetVersion(uint32_t *version)
{
    start();
    *version = (uint32_t)sim_cupti.faults.version;
    return 0;
}

int cuptiGetResultString(int result, const char **text)
{
    *text = result == TAKEN           ? "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED"
            : result == NOT_SUPPORTED ? "CUPTI_ERROR_NOT_SUPPORTED"
                                      : "CUPTI_ERROR_UNKNOWN";
    return 0;
}

int cuptiSubscribe(void **handle, callback_fn *callback, void *user)
{
    start();
    if (sim_cupti.faults.refuse > 0 || subscriber)
        return subscriber ? TAKEN : (int)sim_cupti.faults.refuse;
    user_data = user;
    subscriber = callback;
    *handle = &user_data;
    return 0;
}

int cuptiUnsubscribe(const void *handle)
{
    start();
    if (handle != &user_data || !subscriber)
        return BAD_ARGUMENT;
    subscriber = NULL;
    for (int id = 0; id < CALLS; id++)
        is_followed[SIM_DRIVER_API][id] = is_followed[SIM_RUNTIME_API][id] = false;
    return 0;
}

/* CUDA 11 has no functions with the higher numbers. */
int cuptiEnableCallback(uint32_t enable, const void *handle, int domain, uint32_t id)
{
    start();
    if (sim_cupti.faults.no_callbacks > 0)
        return NOT_SUPPORTED;
    if (handle != &user_data || (domain != SIM_DRIVER_API && domain != SIM_RUNTIME_API) ||
        id >= (sim_cupti.faults.version < 19 ? 660 : CALLS))
        return BAD_ARGUMENT;
    is_followed[domain][id] = enable;
    return 0;
}

int cuptiActivityRegisterTimestampCallback(uint64_t (*clock)(void))
{
    start();
    if (sim_cupti.faults.no_clock > 0)
        return NOT_SUPPORTED;
    sim_cupti.clock = clock;
    return 0;
}

int cuptiGetTimestamp(uint64_t *stamp)
{
    start();
    *stamp = sim_cupti.clock();
    return 0;
}

/* It does not ask who has subscribed, which is how one client takes the records from another. */
int cuptiActivityRegisterCallbacks(sim_request_fn *request, sim_complete_fn *complete)
{
    start();
    sim_cupti.complete = complete;
    sim_cupti.request = request;
    return 0;
}

int cuptiActivityEnable(unsigned kind)
{
    start();
    if (kind == SERIAL_KERNEL)
        crash("kind 3 would serialise the program's kernels");
    if (kind >= KINDS || (kind == SIM_DEVICE && sim_cupti.faults.no_devices > 0))
        return BAD_KIND;
    if (kind == SIM_CONCURRENT_KERNEL && sim_cupti.faults.refuse_kernels > 0)
        return (int)sim_cupti.faults.refuse_kernels;
    is_enabled[kind] = true;
    return 0;
}

int cuptiActivityEnableAndDump(unsigned kind)
{
    int result = cuptiActivityEnable(kind);
    if (kind == SIM_DEVICE && driver.machine())
        list_devices();
    return result;
}

int cuptiActivityDisable(unsigned kind)
{
    start();
    if (kind >= KINDS)
        return BAD_KIND;
    is_enabled[kind] = false;
    return 0;
}

int cuptiActivityFlushAll(uint32_t flags)
{
    start();
    if (!sim_cupti.complete)
        return BAD_OPERATION;
    while (flags == FORCED && sim_cupti.faults.hang > 0)
        pause();
    sim_buffers_flush(flags == FORCED);
    return 0;
}

static size_t size_at(const uint8_t *record)
{
    uint32_t kind;
    memcpy(&kind, record, sizeof kind);
    return sim_record_size(kind);
}

int cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid_size, uint8_t **record)
{
    uint8_t *next = *record ? *record + size_at(*record) : buffer;
    if (next >= buffer + valid_size)
        return NO_MORE;
    if (size_at(next) == 0)
        return BAD_KIND;
    *record = next;
    return 0;
}

int cuptiActivityGetNumDroppedRecords(const void *context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    start();
    *dropped = atomic_exchange(&sim_cupti.dropped, 0);
    return 0;
}
