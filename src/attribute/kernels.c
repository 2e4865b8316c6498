#include "attribute/kernels.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Real programs have hundreds. These bound the memory for one that makes up names without end. */
enum { MOST_NAMES = 1 << 14, MOST_LAUNCHES = 1 << 16, MOST_WARNINGS = 16 };

/* The grace grows with the lateness that is seen, up to this many seconds. */
static const double LONGEST_GRACE = 120;

/*
 * A tracer that stalls holds the watermark back while the others go on. With this many calls of a
 * device waiting, which take 48 MB, the older half goes ahead without it.
 */
enum { MOST_HELD = 1 << 21 };

int jm_kernels_new(struct jm_kernels **kernels, double begin)
{
    if (!(*kernels = malloc(sizeof **kernels)))
        return jm_out_of_memory();
    **kernels =
        (struct jm_kernels){begin, begin, .untraced_until = -INFINITY, .untraced_from = INFINITY};
    return 0;
}

static void free_device(struct jm_kernel_device *device)
{
    free(device->channel);
    free(device->reason);
    free(device->launches.at);
    jm_index_free(&device->index);
    free(device->seconds_of_names.at);
    free(device->held.at);
}

void jm_kernels_free(struct jm_kernels *kernels)
{
    if (!kernels)
        return;
    for (size_t d = 0; d < kernels->devices.count; d++)
        free_device(&kernels->devices.at[d]);
    free(kernels->devices.at);
    free(kernels->kinds.at);
    jm_text_set_free(&kernels->names);
    jm_text_set_free(&kernels->warnings);
    jm_streams_free(&kernels->streams);
    free(kernels);
}

static int fail(struct jm_kernels *kernels)
{
    kernels->lacks_memory = true;
    return jm_out_of_memory();
}

int jm_kernels_device(struct jm_kernels *kernels, const char *channel, const char *reason)
{
    for (size_t d = 0; d < kernels->devices.count; d++) {
        if (strcmp(kernels->devices.at[d].channel, channel) == 0)
            return (int)d;
    }
    struct jm_kernel_device device = {strdup(channel), reason ? strdup(reason) : NULL,
                                      .seconds = 0};
    if (device.channel && (device.reason || !reason) && JM_APPEND(kernels->devices, device) == 0)
        return (int)kernels->devices.count - 1;
    free_device(&device);
    return fail(kernels);
}

int jm_kernels_name(struct jm_kernels *kernels, const char *text)
{
    size_t count = kernels->kinds.count;
    if (count >= MOST_NAMES && jm_text_set_find(&kernels->names, text) < 0)
        text = JM_OTHER_KERNELS;
    int number = JM_RESERVE(kernels->kinds, count + 1) == 0 ? jm_text_set_add(&kernels->names, text)
                                                            : -ENOMEM;
    if (number == (int)count)
        kernels->kinds.at[kernels->kinds.count++] = jm_kernel_kind_of(text);
    return number < 0 ? fail(kernels) : number;
}

static uint32_t hash_launch(uint32_t name, uint32_t origin)
{
    return jm_hash_under(name * 0x85EBCA6BU >> 8, origin);
}

static int find_launch(const struct jm_kernel_device *device, uint32_t name, uint32_t origin)
{
    uint32_t item;
    for (size_t cursor = 0;
         jm_index_next(&device->index, hash_launch(name, origin), &cursor, &item);) {
        if (device->launches.at[item].name == name && device->launches.at[item].origin == origin)
            return (int)item;
    }
    return -ENOENT;
}

static int launch_of(struct jm_kernel_device *device, uint32_t name, uint32_t origin)
{
    size_t count = device->launches.count;
    int found = find_launch(device, name, origin);
    if (found < 0 && count >= MOST_LAUNCHES) {
        device->lacks_launches = true;
        found = find_launch(device, name, origin = 0);
    }
    if (found >= 0)
        return found;
    if (JM_EXTEND(device->seconds_of_names, name + 1) != 0 ||
        JM_RESERVE(device->launches, count + 1) != 0 ||
        jm_index_add(&device->index, hash_launch(name, origin), count) != 0)
        return -ENOMEM;
    device->launches.at[device->launches.count++] = (struct jm_launch){name, origin, 0, 0};
    return (int)count;
}

int jm_kernels_add(struct jm_kernels *kernels, struct jm_kernel_call call)
{
    struct jm_kernel_device *device = &kernels->devices.at[call.device];
    if (call.begin < kernels->begin && call.end <= kernels->begin)
        return 0;
    call.begin = jm_max(call.begin, kernels->begin);
    if (kernels->grace > 0)
        kernels->grace =
            jm_clamp(2 * (kernels->watermark - call.begin), kernels->grace, LONGEST_GRACE);
    int launch = launch_of(device, call.name, call.origin);
    if (launch < 0 ||
        (!device->reason &&
         JM_APPEND(device->held, (struct jm_held_call){call.begin, call.end, (uint32_t)launch,
                                                       call.origin}) != 0))
        return fail(kernels);
    double seconds = call.end - call.begin;
    device->launches.at[launch].calls++;
    device->launches.at[launch].seconds += seconds;
    device->seconds_of_names.at[call.name] += seconds;
    device->seconds += seconds;
    jm_streams_add(&kernels->streams, &(struct jm_stream_kernel){
                                          call.begin - kernels->begin, call.end - kernels->begin,
                                          device->channel, kernels->names.texts.at[call.name],
                                          call.stream, kernels->kinds.at[call.name]});
    return 0;
}

void jm_kernels_warn(struct jm_kernels *kernels, const char *sentence)
{
    if (kernels->warnings.texts.count < MOST_WARNINGS &&
        jm_text_set_add(&kernels->warnings, sentence) < 0)
        fail(kernels);
}

void jm_kernels_drop(struct jm_kernels *kernels, uint64_t count)
{
    kernels->dropped += count;
}

void jm_kernels_advance(struct jm_kernels *kernels, double watermark)
{
    kernels->watermark = jm_max(kernels->watermark, watermark);
}

double jm_kernels_watermark(const struct jm_kernels *kernels)
{
    double watermark = jm_max(kernels->begin, kernels->watermark - kernels->grace);
    for (size_t d = 0; d < kernels->devices.count; d++) {
        const jm_held_calls *held = &kernels->devices.at[d].held;
        if (held->count > MOST_HELD)
            watermark = jm_max(watermark, held->at[held->count / 2].begin);
    }
    return watermark;
}

static int by_begin(const void *left, const void *right)
{
    const struct jm_held_call *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->launch > b->launch) - (a->launch < b->launch);
}

int jm_kernel_device_peek(const struct jm_kernel_device *device, double until, jm_held_calls *calls)
{
    bool is_sorted = true;
    calls->count = 0;
    for (const struct jm_held_call *call = device->held.at; call < JM_END(device->held); call++) {
        if (!(call->begin < until))
            continue;
        is_sorted &= calls->count == 0 || calls->at[calls->count - 1].begin <= call->begin;
        if (JM_APPEND(*calls, *call) != 0)
            return -ENOMEM;
    }
    if (!is_sorted)
        qsort(calls->at, calls->count, sizeof *calls->at, by_begin);
    return 0;
}

void jm_kernel_device_release(struct jm_kernel_device *device, double until)
{
    size_t kept = 0;
    for (size_t i = 0; i < device->held.count; i++) {
        if (!(device->held.at[i].begin < until))
            device->held.at[kept++] = device->held.at[i];
    }
    device->held.count = kept;
}
