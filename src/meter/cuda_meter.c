/* Meters of GPU time, between two events on a stream. Stopping does not wait for the GPU. */
#include "meter/meter.h"

#include "session/thread.h"
#include "sources/cuda.h"

#include <stdlib.h>
#include <string.h>

/* With this many cycles still queued on the GPU, a start waits for the oldest. */
enum { MAX_QUEUED = 1024 };

/* As CUDA's manual gives it. */
static const double EVENT_RESOLUTION = 0.5e-6;

struct pair {
    void *start, *stop;
    bool is_kept;
};

struct cuda_meter {
    struct jm_meter meter;
    const struct jm_cuda *cuda;
    void *context, *stream; /* of the events, and of the running cycle */
    unsigned long long context_id;
    unsigned generation;
    struct pair pairs[MAX_QUEUED]; /* a ring; events are made when first needed */
    uint64_t harvested, recorded;
    double last_seconds;
    struct jm_moments seconds;
    uint32_t flags;
};

static int check_process(const struct cuda_meter *self)
{
    return self->generation == jm_fork_generation()
               ? 0
               : jm_fail(ENODEV, "CUDA cannot be used in a forked child");
}

/* The driver gives a float, which is coarser than the events beyond some seconds. */
static double uncertainty(double seconds, uint64_t cycles)
{
    return EVENT_RESOLUTION * (double)cycles + seconds * 0x1p-24;
}

static void finish_cycle(struct cuda_meter *self, const struct pair *pair, double seconds)
{
    uint32_t flags = isnan(seconds) ? JM_GAP : 0;
    self->last_seconds = seconds;
    self->flags |= flags;
    if (pair->is_kept)
        jm_kept_add(&self->meter.kept, NAN,
                    (struct jm_quantity){seconds, uncertainty(seconds, 1), flags});
}

/* A reset takes the events with it, and the driver may crash if it is given one afterwards. */
static bool forget_dead_events(struct cuda_meter *self)
{
    if (!self->context || jm_cuda_context_id(self->cuda, self->context) == self->context_id)
        return false;
    for (; self->harvested < self->recorded; self->harvested++)
        finish_cycle(self, &self->pairs[self->harvested % MAX_QUEUED], NAN);
    memset(self->pairs, 0, sizeof self->pairs);
    self->harvested = self->recorded = 0;
    self->context = NULL;
    return true;
}

/* Takes in the oldest finished cycles, until only `left` are queued. */
static int harvest(struct cuda_meter *self, uint64_t left)
{
    int status = 0;
    if (self->recorded - self->harvested > left && jm_cuda_is_any_capturing(self->cuda))
        return jm_fail(EBUSY, "cannot wait for the GPU while a graph is being captured");
    for (; status == 0 && self->recorded - self->harvested > left; self->harvested++) {
        const struct pair *pair = &self->pairs[self->harvested % MAX_QUEUED];
        float milliseconds = 0;
        int result = self->cuda->event_synchronise(pair->stop);
        if (result == 0)
            result = self->cuda->event_elapsed(&milliseconds, pair->start, pair->stop);
        if (result != 0)
            return jm_cuda_fail(self->cuda, "time the work", result);
        finish_cycle(self, pair, (double)milliseconds / 1000);
        jm_moments_add(&self->seconds, self->last_seconds);
    }
    return status;
}

static void destroy_events(struct cuda_meter *self)
{
    for (struct pair *pair = self->pairs; pair < self->pairs + MAX_QUEUED; pair++) {
        if (pair->start)
            self->cuda->event_destroy(pair->start);
        if (pair->stop)
            self->cuda->event_destroy(pair->stop);
        *pair = (struct pair){0};
    }
}

static int refuse_capture(const struct cuda_meter *self)
{
    return jm_cuda_is_capturing(self->cuda, self->stream)
               ? jm_fail(EBUSY, "cannot time a stream while a graph is being captured")
               : 0;
}

/* Events belong to one context, so those of an earlier one are used up first. */
static int follow_context(struct cuda_meter *self)
{
    const struct jm_cuda *cuda = jm_cuda_running();
    void *context = cuda ? jm_cuda_current_context(cuda) : NULL;
    if (!context)
        return jm_fail(ENODEV, "cannot time CUDA work: this thread has no CUDA context. Make a "
                               "CUDA call first, such as cudaFree(0)");
    if (!cuda->event_create || !cuda->event_record || !cuda->event_synchronise ||
        !cuda->event_elapsed || !cuda->event_destroy)
        return jm_fail(ENOSYS, "cannot time CUDA work: the driver has no events");
    self->cuda = cuda;
    forget_dead_events(self);
    int status = refuse_capture(self);
    if (status == 0)
        status = harvest(self, context == self->context ? MAX_QUEUED - 1 : 0);
    if (status == 0 && context != self->context) {
        destroy_events(self);
        self->context = context;
        self->context_id = jm_cuda_context_id(cuda, context);
    }
    return status;
}

static int start(struct jm_meter *meter)
{
    struct cuda_meter *self = (struct cuda_meter *)meter;
    self->stream = jm_meter_stream(meter);
    int status = check_process(self);
    if (status != 0 || (status = follow_context(self)) != 0)
        return status;
    /* With nothing queued, the same few events serve again. */
    if (self->harvested == self->recorded)
        self->harvested = self->recorded = 0;
    struct pair *pair = &self->pairs[self->recorded % MAX_QUEUED];
    int result = pair->start ? 0 : self->cuda->event_create(&pair->start, 0);
    if (result == 0 && !pair->stop)
        result = self->cuda->event_create(&pair->stop, 0);
    if (result == 0)
        result = self->cuda->event_record(pair->start, self->stream);
    return result == 0 ? 0 : jm_cuda_fail(self->cuda, "record an event", result);
}

static int stop(struct jm_meter *meter)
{
    struct cuda_meter *self = (struct cuda_meter *)meter;
    int status = check_process(self);
    if (status == 0 && (forget_dead_events(self) || !self->context)) {
        finish_cycle(self, &(struct pair){.is_kept = meter->kept.is_on}, NAN);
        return 0;
    }
    if (status != 0 || (status = refuse_capture(self)) != 0)
        return status;
    struct pair *pair = &self->pairs[self->recorded % MAX_QUEUED];
    int result = self->cuda->event_record(pair->stop, self->stream);
    pair->is_kept = meter->kept.is_on;
    self->recorded += result == 0;
    return result == 0 ? 0 : jm_cuda_fail(self->cuda, "record an event", result);
}

static int catch_up(struct cuda_meter *self)
{
    int status = check_process(self);
    if (status == 0 && self->harvested < self->recorded)
        forget_dead_events(self);
    return status == 0 ? harvest(self, 0) : status;
}

static int collect(struct jm_meter *meter, bool may_wait)
{
    struct cuda_meter *self = (struct cuda_meter *)meter;
    if (may_wait)
        return catch_up(self);
    int status = check_process(self);
    /* Even asking about an event would break a capture. */
    if (status != 0 || self->harvested == self->recorded || forget_dead_events(self) ||
        !self->cuda->event_query || jm_cuda_is_any_capturing(self->cuda))
        return status;
    uint64_t done = self->harvested;
    while (done < self->recorded &&
           self->cuda->event_query(self->pairs[done % MAX_QUEUED].stop) == 0)
        done++;
    return harvest(self, self->recorded - done);
}

static int last(struct jm_meter *meter, struct jm_quantity *value)
{
    struct cuda_meter *self = (struct cuda_meter *)meter;
    int status = catch_up(self);
    if (status == 0 && isnan(self->last_seconds))
        return jm_fail(ENODATA,
                       "cannot time the CUDA work: its device was reset before the meter was read");
    if (status == 0)
        *value = (struct jm_quantity){self->last_seconds, uncertainty(self->last_seconds, 1), 0};
    return status;
}

static int all(struct jm_meter *meter, struct jm_cycles *cycles)
{
    struct cuda_meter *self = (struct cuda_meter *)meter;
    int status = catch_up(self);
    cycles->moments = self->seconds;
    cycles->flags = self->flags;
    cycles->uncertainty = uncertainty(self->seconds.total, self->seconds.count);
    return status;
}

static int reset(struct jm_meter *meter)
{
    struct cuda_meter *self = (struct cuda_meter *)meter;
    self->harvested = self->recorded;
    self->seconds = (struct jm_moments){0};
    self->flags = 0;
    return 0;
}

static int twin(const struct jm_meter *meter, struct jm_meter **opened)
{
    (void)meter;
    return jm_cuda_meter_open(opened);
}

static void close_meter(struct jm_meter *meter)
{
    struct cuda_meter *self = (struct cuda_meter *)meter;
    if (self->generation == jm_fork_generation() && self->cuda && jm_cuda_running() &&
        !forget_dead_events(self))
        destroy_events(self);
}

int jm_cuda_meter_open(struct jm_meter **meter)
{
    static const struct jm_instrument instrument = {start, stop,        last, all,    reset,
                                                    twin,  close_meter, NULL, collect};
    if (!jm_cuda_is_installed())
        return jm_fail(ENODEV, "cannot measure cuda-time: there is no CUDA driver (libcuda.so.1)");
    struct cuda_meter *self = jm_meter_new(sizeof *self, &instrument, "cuda-time", "s");
    if (!self)
        return -ENOMEM;
    self->generation = jm_fork_generation();
    *meter = &self->meter;
    return 0;
}
