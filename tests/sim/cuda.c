/* libcuda.so.1, for the simulated machine. A context is its GPU, and a GPU has one queue. */
#include "sim/cuda.h"

#include "sim/machine.h"

#include <math.h>
#include <stdlib.h>

enum {
    NOT_INITIALISED = 3,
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

int cuInit(unsigned flags)
{
    (void)flags;
    if (!machine && (machine = sim_machine_attach()))
        machine->cuda_starts++;
    return machine && machine->gpu_count > 0 ? 0 : NO_DEVICE;
}

int sim_cuda_forget(void)
{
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

int cuDeviceGetCount(int *count)
{
    if (machine)
        first_visible(count);
    return machine ? 0 : NOT_INITIALISED;
}

int cuDeviceGet(int *device, int ordinal)
{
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

void sim_cuda_reset_device(void)
{
    stack[depth]->resets++;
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

void sim_cuda_launch(double seconds, double watts)
{
    struct sim_gpu *gpu = stack[depth];
    double begin = queue_end(gpu);
    sim_trace_set(&gpu->trace, begin, watts);
    sim_trace_set(&gpu->trace, begin + seconds, gpu->card.idle_watts);
    gpu->busy_until = begin + seconds;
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
