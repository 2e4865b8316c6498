/* libcuda.so.1, for the simulated machine. A context is its GPU. cuda_launch.c has the rest. */
#include "sim/cuda_driver.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NOT_INITIALISED = 3,
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    BAD_DEVICE,
    BAD_CONTEXT = 201,
    BAD_HANDLE = 400,
    NOT_READY = 600,
    IN_CAPTURE = 900,
    IMPLICIT_CAPTURE = 906
};

struct event {
    struct sim_gpu *gpu;
    double time;
    unsigned resets; /* of its GPU, when it was made */
    struct event *older;
};

static struct sim_machine *machine;
static _Atomic int live_events;
static _Atomic(struct event *) newest_event; /* all are kept, since a reset leaves them no owner */
static _Thread_local struct sim_gpu *stack[8];
static _Thread_local int depth;

static _Thread_local bool is_injecting;

/* The real driver is only half started then, and may hang. */
static void forbid_while_injecting(const char *function)
{
    if (is_injecting) {
        fprintf(stderr, "%s was called from InitializeInjection\n", function);
        abort();
    }
}

/* As in the real driver, a library that cannot be loaded is passed over in silence. */
static void inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && *path ? dlopen(path, RTLD_LAZY) : NULL;
    void *address = library ? dlsym(library, "InitializeInjection") : NULL;
    int (*initialise)(void);
    memcpy(&initialise, &address, sizeof address);
    is_injecting = true;
    if (initialise)
        initialise();
    is_injecting = false;
}

int cuInit(unsigned flags)
{
    (void)flags;
    forbid_while_injecting(__func__);
    struct sim_machine *found = machine ? NULL : sim_machine_attach();
    if (found) {
        found->cuda_starts++;
        inject();
        machine = found;
        if (sim_cuda_tool)
            sim_cuda_tool->driver_started();
    }
    return machine && machine->gpu_count > 0 ? 0 : NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    const char *given = getenv("SIM_CUDA_VERSION");
    forbid_while_injecting(__func__);
    *version = given ? (int)strtol(given, NULL, 10) : 13000;
    return *version > 0 ? 0 : STUB_LIBRARY;
}

struct sim_machine *sim_cuda_machine(void)
{
    return machine;
}

struct sim_gpu *sim_cuda_gpu(void)
{
    return stack[depth];
}

int sim_cuda_forget(void)
{
    sim_cuda_forget_queues();
    sim_machine_detach(machine);
    machine = NULL;
    stack[depth = 0] = NULL;
    for (struct event *event = atomic_exchange(&newest_event, NULL), *older; event; event = older) {
        older = event->older;
        free(event);
    }
    return atomic_exchange(&live_events, 0);
}

int cuGetErrorName(int result, const char **name)
{
    *name = result == IN_CAPTURE ? "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED" : "CUDA_ERROR_UNKNOWN";
    return 0;
}

/* Only a single number is understood in CUDA_VISIBLE_DEVICES. */
static int first_visible(int *count)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    *count = visible ? 1 : machine->gpu_count;
    return visible ? (int)strtol(visible, NULL, 10) : 0;
}

int sim_cuda_ordinal(const struct sim_gpu *gpu)
{
    int count, first = first_visible(&count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        if (gpu == &machine->gpus[machine->cuda_order[first + ordinal]])
            return ordinal;
    }
    return -1;
}

int cuDeviceGetCount(int *count)
{
    forbid_while_injecting(__func__);
    if (machine)
        first_visible(count);
    return machine ? 0 : NOT_INITIALISED;
}

int cuDeviceGet(int *device, int ordinal)
{
    forbid_while_injecting(__func__);
    if (!machine)
        return NOT_INITIALISED;
    int count, first = first_visible(&count);
    if (ordinal >= count)
        return BAD_DEVICE;
    *device = machine->cuda_order[first + ordinal];
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char *bytes, int device)
{
    const char *text = machine->gpus[device].uuid + 4;
    for (int i = 0; i < 16; i++, text += 2) {
        text += *text == '-';
        bytes[i] = (unsigned char)strtol((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return 0;
}

int cuCtxGetCurrent(struct sim_gpu **context)
{
    *context = stack[depth];
    return machine ? 0 : NOT_INITIALISED;
}

int cuCtxPushCurrent_v2(struct sim_gpu *context)
{
    stack[++depth] = context;
    return 0;
}

int cuCtxPopCurrent_v2(struct sim_gpu **context)
{
    *context = stack[depth--];
    return 0;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active)
{
    *flags = 0;
    *active = machine->gpus[device].has_context;
    return 0;
}

int cuDevicePrimaryCtxRetain(struct sim_gpu **context, int device)
{
    *context = &machine->gpus[device];
    (*context)->has_context = true;
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    return machine->gpus[device].has_context ? 0 : BAD_CONTEXT;
}

void sim_cuda_use_device(int ordinal)
{
    int device;
    if (cuInit(0) != 0 || cuDeviceGet(&device, ordinal) != 0)
        abort();
    cuDevicePrimaryCtxRetain(&stack[depth], device);
}

int cuCtxGetId(struct sim_gpu *context, unsigned long long *id)
{
    context = context ? context : stack[depth];
    if (!context)
        return BAD_CONTEXT;
    *id = 1 + (unsigned long long)(context - machine->gpus) + 100ULL * context->resets;
    return 0;
}

/* The real driver may crash on one. */
static bool is_dead(const struct event *event)
{
    machine->dead_event_uses += event->resets != event->gpu->resets;
    return event->resets != event->gpu->resets;
}

static double queue_end(const struct sim_gpu *gpu)
{
    return fmax(gpu->busy_until, sim_machine_now(machine));
}

static int wait_until(double time)
{
    if (machine->captured_stream) {
        machine->broken_captures++;
        return IN_CAPTURE;
    }
    if (machine->sleep_until)
        machine->sleep_until(time);
    else
        sim_machine_sleep_until(machine, time);
    return 0;
}

int cuCtxSynchronize(void)
{
    if (!stack[depth])
        return BAD_CONTEXT;
    stack[depth]->synchronisations++;
    return wait_until(queue_end(stack[depth]));
}

int cuStreamIsCapturing(void *stream, int *status)
{
    bool legacy = !stream || stream == (void *)0x1;
    *status = stream && stream == machine->captured_stream;
    if (!stack[depth])
        return BAD_CONTEXT;
    return legacy && machine->captured_stream && machine->capture_blocks ? IMPLICIT_CAPTURE : 0;
}

int cuEventCreate(struct event **event, unsigned flags)
{
    (void)flags;
    if (!stack[depth] || !(*event = malloc(sizeof **event)))
        return BAD_CONTEXT;
    **event = (struct event){stack[depth], NAN, stack[depth]->resets, NULL};
    (*event)->older = atomic_exchange(&newest_event, *event);
    live_events++;
    return 0;
}

int cuEventRecord(struct event *event, void *stream)
{
    machine->broken_captures += stream && stream == machine->captured_stream;
    event->time = queue_end(event->gpu);
    return !is_dead(event) && event->gpu == stack[depth] ? 0 : BAD_HANDLE;
}

int cuEventSynchronize(struct event *event)
{
    return is_dead(event) ? BAD_HANDLE : wait_until(event->time);
}

int cuEventQuery(struct event *event)
{
    return is_dead(event) ? BAD_HANDLE : event->time > sim_machine_now(machine) ? NOT_READY : 0;
}

int cuEventElapsedTime_v2(float *milliseconds, struct event *start, struct event *end)
{
    *milliseconds = (float)(1000 * (end->time - start->time));
    return is_dead(start) || is_dead(end) || isnan(*milliseconds) ? BAD_HANDLE
           : end->time > sim_machine_now(machine) + 1e-9          ? NOT_READY
                                                                  : 0;
}

int cuEventDestroy_v2(struct event *event)
{
    if (is_dead(event))
        return BAD_HANDLE;
    live_events--;
    return 0;
}
