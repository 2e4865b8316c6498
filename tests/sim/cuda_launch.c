/* Work on the simulated libcuda's streams: when it runs, what the card draws, and who is told. */
#include "sim/cuda_driver.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

/* From cupti_driver_cbid.h and cupti_runtime_cbid.h. */
enum { BEGIN_CAPTURE = 539, END_CAPTURE = 497, GRAPH_LAUNCH = 514, DEVICE_RESET = 164 };
static const uint32_t COPY_CALLS[] = {[SIM_TO_DEVICE] = 277,
                                      [SIM_TO_HOST] = 279,
                                      [SIM_ON_DEVICE] = 281,
                                      [SIM_TO_PEER] = 319,
                                      [SIM_SET] = 216};
static const uint32_t KERNEL_CALLS[] = {307, 442, 652, 653, 477, 478};

enum { MOST_RUNNING = 32, BAD_VALUE = 1 };

/* What still runs at `now`, which is the latest begin, in the order in which it will end. */
struct queue {
    struct sim_work running[MOST_RUNNING];
    size_t count;
    double now;
};

const struct sim_cuda_tool *_Atomic sim_cuda_tool;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue queues[SIM_MAX_GPUS];
static _Thread_local bool is_capturing;

void sim_cuda_forget_queues(void)
{
    memset(queues, 0, sizeof queues);
}

static struct queue *current_queue(void)
{
    return &queues[sim_cuda_gpu() - sim_cuda_machine()->gpus];
}

static double end_of(const struct sim_work *work)
{
    return work->begin + work->seconds;
}

static double above_idle(const struct sim_work *running, size_t count)
{
    double watts = 0;
    for (size_t i = 0; i < count; i++)
        watts += running[i].watts - sim_cuda_gpu()->card.idle_watts;
    return watts;
}

/* The part of their own power that overlapping kernels get before the card reaches its limit. */
static double throttle(const struct sim_work *running, size_t count)
{
    const struct sim_card *card = &sim_cuda_gpu()->card;
    double wanted = above_idle(running, count), room = card->limit_watts - card->idle_watts;
    return count > 1 && wanted > room ? room / wanted : 1;
}

static void add_to_tallies(const struct sim_work *work, struct sim_tally more)
{
    for (size_t i = 0; i < 2; i++) {
        for (struct sim_tally *tally = work->tallies[i]; tally; tally = tally->parent) {
            tally->calls += more.calls;
            tally->seconds += more.seconds;
            tally->joules += more.joules;
        }
    }
}

static void run_until(struct queue *queue, double time)
{
    double idle = sim_cuda_gpu()->card.idle_watts;
    while (queue->count > 0) {
        double until = fmin(time, end_of(&queue->running[0]));
        double part = throttle(queue->running, queue->count);
        for (size_t i = 0; i < queue->count; i++) {
            double watts = idle / (double)queue->count + part * (queue->running[i].watts - idle);
            add_to_tallies(&queue->running[i],
                           (struct sim_tally){.joules = watts * (until - queue->now)});
        }
        queue->now = until;
        if (end_of(&queue->running[0]) > time)
            break;
        memmove(queue->running, &queue->running[1], --queue->count * sizeof *queue->running);
    }
    queue->now = fmax(queue->now, time);
}

/* Writes the card's power from the latest begin on, as it will be if nothing more comes. */
static void draw(const struct queue *queue)
{
    struct sim_gpu *gpu = sim_cuda_gpu();
    if (queue->count > 1)
        sim_trace_forget_after(&gpu->trace, queue->now);
    for (size_t ended = 0; ended <= queue->count; ended++) {
        const struct sim_work *left = &queue->running[ended];
        size_t count = queue->count - ended;
        sim_trace_set(&gpu->trace, ended > 0 ? end_of(left - 1) : queue->now,
                      gpu->card.idle_watts + throttle(left, count) * above_idle(left, count));
    }
}

static void schedule(struct sim_work *work)
{
    struct queue *queue = current_queue();
    pthread_mutex_lock(&lock);
    work->begin = fmax(fmax(work->begin, queue->now), sim_machine_now(sim_cuda_machine()));
    for (size_t i = 0; i < queue->count; i++) {
        if (queue->running[i].stream == work->stream || (i == 0 && queue->count == MOST_RUNNING))
            work->begin = fmax(work->begin, end_of(&queue->running[i]));
    }
    run_until(queue, work->begin);
    size_t place = queue->count++;
    for (; place > 0 && end_of(&queue->running[place - 1]) > end_of(work); place--)
        queue->running[place] = queue->running[place - 1];
    queue->running[place] = *work;
    add_to_tallies(work, (struct sim_tally){.calls = 1, .seconds = work->seconds});
    draw(queue);
    sim_cuda_gpu()->busy_until = fmax(sim_cuda_gpu()->busy_until, end_of(work));
    pthread_mutex_unlock(&lock);
}

static void make_call(struct sim_call call, struct sim_work *work, size_t count, uint32_t graph)
{
    const struct sim_cuda_tool *tool = sim_cuda_tool;
    if (tool)
        tool->enter(&call);
    for (size_t i = 0; i < count && !is_capturing; i++) {
        schedule(&work[i]);
        if (tool)
            tool->queued(&call, &work[i], graph);
    }
    if (tool && call.domain == SIM_RUNTIME_API && call.id == DEVICE_RESET)
        tool->context_destroyed();
    if (tool)
        tool->leave(&call);
}

static struct sim_call driver_call(uint32_t id)
{
    return (struct sim_call){.domain = SIM_DRIVER_API, .id = id};
}

/* Kernels go through each of the driver's launch functions in turn. */
void sim_cuda_submit(struct sim_work *work)
{
    static _Thread_local size_t turn;
    uint32_t id = work->kind == SIM_KERNEL
                      ? KERNEL_CALLS[turn++ % (sizeof KERNEL_CALLS / sizeof *KERNEL_CALLS)]
                      : COPY_CALLS[work->kind];
    make_call(driver_call(id), work, 1, 0);
}

void sim_cuda_launch(double seconds, double watts)
{
    sim_cuda_submit(&(struct sim_work){.name = "_Z4burny",
                                       .begin = sim_cuda_gpu()->busy_until,
                                       .seconds = seconds,
                                       .watts = watts});
}

void sim_cuda_launch_graph(struct sim_work *nodes, size_t count)
{
    make_call(driver_call(GRAPH_LAUNCH), nodes, count, 1);
}

void sim_cuda_begin_capture(void)
{
    make_call(driver_call(BEGIN_CAPTURE), NULL, 0, 0);
    is_capturing = true;
}

void sim_cuda_end_capture(void)
{
    is_capturing = false;
    make_call(driver_call(END_CAPTURE), NULL, 0, 0);
}

void sim_cuda_launch_badly(void)
{
    struct sim_call call = driver_call(KERNEL_CALLS[0]);
    call.result = BAD_VALUE;
    make_call(call, NULL, 0, 0);
}

void sim_cuda_reset_device(void)
{
    make_call((struct sim_call){.domain = SIM_RUNTIME_API, .id = DEVICE_RESET}, NULL, 0, 0);
    sim_cuda_gpu()->resets++;
}

void sim_cuda_close_tallies(void)
{
    pthread_mutex_lock(&lock);
    run_until(current_queue(), sim_cuda_gpu()->busy_until);
    pthread_mutex_unlock(&lock);
}
