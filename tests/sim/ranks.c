#include "sim/ranks.h"

#include "sim/files.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Of a slow network. */
static const double LATENCY = 2e-6, BYTES_PER_SECOND = 1e9;

struct message {
    struct message *next;
    struct sim_path sent;
    int from;
    size_t length;
    char bytes[];
};

struct rank {
    struct jm_transport transport;
    pthread_t thread;
    pthread_cond_t woken;
    struct message *inbox;
    int awaits; /* the rank that it last began to receive from, or -1 */
    bool is_done;
    struct sim_path clock;
    double cpu_seconds;
};

static struct rank *ranks;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*program)(const struct jm_transport *transport, void *arg);
static void *program_arg;

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void enter(struct rank *self)
{
    self->clock.seconds += cpu_seconds() - self->cpu_seconds;
    pthread_mutex_lock(&lock);
}

static int leave(struct rank *self)
{
    pthread_mutex_unlock(&lock);
    self->cpu_seconds = cpu_seconds();
    return 0;
}

static int send_bytes(void *arg, int to, const void *bytes, size_t length)
{
    struct rank *self = arg;
    enter(self);
    sim_is_at_work = true;
    struct message *message = malloc(sizeof *message + length), **last = &ranks[to].inbox;
    sim_is_at_work = false;
    if (!message)
        sim_die("a message");
    self->clock.seconds += LATENCY + (double)length / BYTES_PER_SECOND;
    *message = (struct message){
        NULL, {self->clock.seconds, self->clock.messages + 1}, self->transport.rank, length};
    memcpy(message->bytes, bytes, length);
    while (*last)
        last = &(*last)->next;
    *last = message;
    pthread_cond_signal(&ranks[to].woken);
    return leave(self);
}

static struct message **find_message(struct rank *self, int from)
{
    struct message **link = &self->inbox;
    while (*link && (*link)->from != from)
        link = &(*link)->next;
    bool is_wanted = from > self->transport.rank || ranks[from].is_done ||
                     ranks[from].awaits == self->transport.rank;
    return *link && is_wanted ? link : NULL;
}

static int receive_bytes(void *arg, int from, void *bytes, size_t length)
{
    struct rank *self = arg;
    struct message **link;
    enter(self);
    self->awaits = from;
    pthread_cond_signal(&ranks[from].woken);
    while (!(link = find_message(self, from)))
        pthread_cond_wait(&self->woken, &lock);
    struct message *message = *link;
    *link = message->next;
    if (message->length != length)
        sim_die("a message of another length than its receiver expects");
    memcpy(bytes, message->bytes, length);
    self->clock.seconds = fmax(self->clock.seconds, message->sent.seconds);
    self->clock.messages = message->sent.messages > self->clock.messages ? message->sent.messages
                                                                         : self->clock.messages;
    free(message);
    return leave(self);
}

static void *run_rank(void *arg)
{
    struct rank *self = arg;
    self->cpu_seconds = cpu_seconds();
    program(&self->transport, program_arg);
    enter(self);
    self->is_done = true;
    for (int step = 1; self->transport.rank + step < self->transport.ranks; step *= 2)
        pthread_cond_signal(&ranks[self->transport.rank + step].woken);
    leave(self);
    return NULL;
}

struct sim_path
sim_ranks_run(int count, void (*run)(const struct jm_transport *transport, void *arg), void *arg)
{
    struct sim_path longest = {0};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    program = run;
    program_arg = arg;
    if (!(ranks = calloc((size_t)count, sizeof *ranks)))
        sim_die("ranks");
    for (int r = 0; r < count; r++) {
        ranks[r] = (struct rank){{r, count, &ranks[r], send_bytes, receive_bytes}, .awaits = -1};
        pthread_cond_init(&ranks[r].woken, NULL);
    }
    for (int r = 0; r < count; r++) {
        if (pthread_create(&ranks[r].thread, &attributes, run_rank, &ranks[r]) != 0)
            sim_die("a rank's thread");
    }
    for (int r = 0; r < count; r++) {
        pthread_join(ranks[r].thread, NULL);
        longest.seconds = fmax(longest.seconds, ranks[r].clock.seconds);
        longest.messages =
            ranks[r].clock.messages > longest.messages ? ranks[r].clock.messages : longest.messages;
    }
    pthread_attr_destroy(&attributes);
    free(ranks);
    return longest;
}
