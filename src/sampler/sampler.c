#include "sampler/sampler.h"

#include "base/number.h"
#include "base/thread.h"
#include "sampler/node.h"
#include "sampler/poller.h"

#include <math.h>
#include <stdlib.h>

/* Work that is due this soon is done now, which saves a wake-up. */
static const double POLL_EARLY = 2e-4, UPDATE_EARLY = 0.012;

static const double LONGEST_SLEEP = 0.05;

/*
 * Waking a thread costs more than a poll does. So while no region begins or ends, the observing
 * worker dozes for this long, and the fast one, which wakes anyway, looks out for the next edge.
 */
static const double DOZE_SECONDS = 0.5;

/* How long a sensor's call may keep a reader, or the exit, waiting. */
static const double CALL_TIMEOUT = 1;

/* How much longer it may wait to learn whether a counter can be trusted. */
static const double VERDICT_SECONDS = 1.5;

/* A rank that starts need not poll if another has done so this recently. */
static const double RECENT_SECONDS = 0.25;

/* Another rank's poll wakes nobody here, so a thread that waits for one looks this often. */
static const double SHARED_LOOK = 0.01;

/*
 * A worker is one thread. The fast one polls all the channels that never block, and each channel
 * that may block has its own. The observing one polls nothing, because a fit can take a second.
 */
enum { OBSERVING_WORKER, FAST_WORKER };

struct worker {
    struct jm_sampler *sampler;
    jm_channel_set channels;
    pthread_t thread;
    pthread_cond_t wake;
    bool is_joinable, busy;
};

struct jm_sampler {
    struct jm_machine *machine;
    const struct jm_time_source *clock;
    struct jm_feed *feeds[JM_MAX_CHANNELS];
    struct jm_poller *pollers[JM_MAX_CHANNELS];
    struct jm_budget *budgets[JM_MAX_CHANNELS]; /* NULL for a channel without one */
    jm_channel_set budget_owners;               /* the first channel of each */
    struct jm_node *node;                       /* NULL unless ranks share their polls */
    struct jm_shared_channel *shared[JM_MAX_CHANNELS];
    struct worker workers[JM_MAX_CHANNELS + 2];
    size_t worker_count;

    pthread_mutex_t lock;
    pthread_cond_t polled;
    double due[JM_MAX_CHANNELS];
    double looked_at[JM_MAX_CHANNELS]; /* when the poller was last called */
    double dozes_until;
    bool running;

    pthread_mutex_t observers_lock;
    struct jm_observer *observers;
};

static void wait_until(struct jm_sampler *sampler, pthread_cond_t *condition, double time)
{
    struct timespec deadline = jm_timespec(time);
    pthread_cond_timedwait(condition, &sampler->lock, &deadline);
}

static void wait_for_poll(struct jm_sampler *sampler, double deadline)
{
    wait_until(sampler, &sampler->polled,
               sampler->node ? jm_min(deadline, jm_now() + SHARED_LOOK) : deadline);
}

static struct worker *add_worker(struct jm_sampler *sampler)
{
    struct worker *worker = &sampler->workers[sampler->worker_count++];
    worker->sampler = sampler;
    jm_condition_init(&worker->wake);
    return worker;
}

/* False without memory. */
static bool find_budget(struct jm_sampler *sampler, size_t c)
{
    const struct jm_channel *channels = sampler->machine->channels.at;
    const struct jm_source *source = channels[c].source;
    if (source->driver_lock == JM_NO_DRIVER_LOCK)
        return true;
    JM_FOR_EACH_CHANNEL (owner, sampler->budget_owners) {
        if (source->driver_lock == JM_ONE_DRIVER_LOCK && channels[owner].source == source) {
            sampler->budgets[c] = sampler->budgets[owner];
            return true;
        }
    }
    sampler->budget_owners |= JM_CHANNEL_BIT(c);
    return (sampler->budgets[c] = jm_budget_new()) != NULL;
}

/* False without memory. */
static bool add_channel(struct jm_sampler *sampler, size_t c, double now)
{
    struct jm_channel *channel = &sampler->machine->channels.at[c];
    struct jm_shared_channel *shared = sampler->shared[c] = jm_node_channel(sampler->node, channel);
    return find_budget(sampler, c) &&
           (sampler->feeds[c] = jm_feed_new(channel, shared ? &shared->store : NULL)) &&
           (sampler->pollers[c] = jm_poller_new(channel, sampler->feeds[c], sampler->budgets[c],
                                                shared ? &shared->duty : NULL, now));
}

int jm_sampler_new(struct jm_sampler **created, struct jm_machine *machine, uint64_t job,
                   const struct jm_time_source *clock)
{
    struct jm_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler)
        return jm_out_of_memory();
    sampler->machine = machine;
    sampler->clock = clock;
    sampler->node = job ? jm_node_join(job, machine) : NULL;
    pthread_mutex_init(&sampler->lock, NULL);
    pthread_mutex_init(&sampler->observers_lock, NULL);
    jm_condition_init(&sampler->polled);
    add_worker(sampler);
    add_worker(sampler);
    jm_channel_set readable = jm_machine_readable(machine);
    double now = clock->now();
    JM_FOR_EACH_CHANNEL (c, readable) {
        struct jm_channel *channel = &machine->channels.at[c];
        if (!add_channel(sampler, c, now)) {
            jm_sampler_free(sampler);
            return jm_out_of_memory();
        }
        (channel->source->blocks ? add_worker(sampler) : &sampler->workers[FAST_WORKER])
            ->channels |= JM_CHANNEL_BIT(c);
    }
    *created = sampler;
    return 0;
}

/* Ranks that each see one card still share the driver. */
static void divide_budget(struct jm_sampler *sampler, size_t c)
{
    if (sampler->shared[c] &&
        sampler->machine->channels.at[c].source->driver_lock == JM_ONE_DRIVER_LOCK)
        jm_budget_divide(sampler->budgets[c],
                         jm_node_count_alike(sampler->node, sampler->shared[c]));
}

/* Called and returns with the lock held. Returns when the next poll is due. */
static double poll_due(struct jm_sampler *sampler, jm_channel_set channels)
{
    double now = sampler->clock->now(), next = INFINITY;
    JM_FOR_EACH_CHANNEL (c, channels) {
        if (sampler->due[c] <= now + POLL_EARLY) {
            sampler->due[c] = INFINITY;
            sampler->looked_at[c] = now;
            pthread_mutex_unlock(&sampler->lock);
            divide_budget(sampler, c);
            double due = jm_poller_poll(sampler->pollers[c], sampler->clock, now, JM_POLL_ROUTINE);
            /* A slow call must not turn the polling into a tight loop. */
            double finished = sampler->clock->now();
            if (sampler->machine->channels.at[c].source->blocks)
                due = jm_max(due, finished + jm_min(finished - now, 0.02));
            pthread_mutex_lock(&sampler->lock);
            sampler->due[c] = jm_min(sampler->due[c], due);
            pthread_cond_broadcast(&sampler->polled);
        }
    }
    JM_FOR_EACH_CHANNEL (c, channels)
        next = jm_min(next, sampler->due[c]);
    return next;
}

static double update_observers(struct jm_sampler *sampler)
{
    double now = sampler->clock->now(), next = now + LONGEST_SLEEP;
    pthread_mutex_lock(&sampler->observers_lock);
    for (struct jm_observer *observer = sampler->observers; observer; observer = observer->next) {
        if (observer->due <= now + UPDATE_EARLY)
            observer->due = observer->update(observer->arg);
        next = jm_min(next, observer->due);
    }
    pthread_mutex_unlock(&sampler->observers_lock);
    return next;
}

static bool are_observers_idle(struct jm_sampler *sampler)
{
    if (pthread_mutex_trylock(&sampler->observers_lock) != 0)
        return false;
    struct jm_observer *observer = sampler->observers;
    while (observer && observer->is_idle && observer->is_idle(observer->arg))
        observer = observer->next;
    pthread_mutex_unlock(&sampler->observers_lock);
    return !observer;
}

/* Not soon after an edge, when the next would most likely end the doze at once. */
static bool may_doze(struct jm_sampler *sampler, double now)
{
    bool has_lookout = false;
    JM_FOR_EACH_CHANNEL (c, jm_machine_readable(sampler->machine)) {
        if (jm_feed_wants_detail(sampler->feeds[c], now + JM_DETAIL_SECONDS - DOZE_SECONDS / 2))
            return false;
        /* One that the ranks of a job share is polled too seldom for that. */
        has_lookout |= jm_feed_is_fast(sampler->feeds[c]) && isfinite(sampler->due[c]) &&
                       sampler->machine->channels.at[c].readers <= 2;
    }
    return has_lookout && are_observers_idle(sampler);
}

static void look_out(struct jm_sampler *sampler)
{
    double now = sampler->clock->now();
    if (now >= sampler->dozes_until || are_observers_idle(sampler))
        return;
    /* This lasts until the observers have asked for what they need. */
    JM_FOR_EACH_CHANNEL (c, sampler->workers[FAST_WORKER].channels)
        jm_feed_request_detail(sampler->feeds[c], now + LONGEST_SLEEP);
    sampler->dozes_until = now;
    pthread_cond_signal(&sampler->workers[OBSERVING_WORKER].wake);
}

static double work_once(struct worker *worker)
{
    struct jm_sampler *sampler = worker->sampler;
    if (worker == &sampler->workers[FAST_WORKER])
        look_out(sampler);
    if (worker != &sampler->workers[OBSERVING_WORKER])
        return poll_due(sampler, worker->channels);
    if (sampler->clock->now() < sampler->dozes_until)
        return sampler->dozes_until;
    pthread_mutex_unlock(&sampler->lock);
    double next = update_observers(sampler);
    pthread_mutex_lock(&sampler->lock);
    double now = sampler->clock->now();
    if (may_doze(sampler, now))
        next = sampler->dozes_until = now + DOZE_SECONDS;
    return next;
}

static void *work(void *arg)
{
    struct worker *worker = arg;
    struct jm_sampler *sampler = worker->sampler;
    pthread_mutex_lock(&sampler->lock);
    while (sampler->running) {
        double next = jm_threads_are_halted() ? INFINITY : work_once(worker);
        if (sampler->running)
            wait_until(sampler, &worker->wake, jm_min(next, jm_now() + 3600));
    }
    worker->busy = false;
    pthread_cond_broadcast(&sampler->polled);
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

static double work_for_all(struct jm_sampler *sampler)
{
    double next = INFINITY;
    for (size_t i = sampler->worker_count; i-- > 0;)
        next = jm_min(next, work_once(&sampler->workers[i]));
    return next;
}

double jm_sampler_step(struct jm_sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    double next = work_for_all(sampler);
    pthread_mutex_unlock(&sampler->lock);
    return next;
}

/* With the lock held. Joins the threads that have ended, and says whether all have. */
static bool reap(struct jm_sampler *sampler)
{
    bool all = true;
    for (size_t i = 0; i < sampler->worker_count; i++) {
        struct worker *worker = &sampler->workers[i];
        if (worker->is_joinable && !worker->busy) {
            pthread_join(worker->thread, NULL);
            worker->is_joinable = false;
        }
        all &= !worker->busy;
    }
    return all;
}

/* With the lock held. One in a hung call or a long fit may end with nobody left to join it. */
static void detach_stragglers(struct jm_sampler *sampler)
{
    for (size_t i = 0; i < sampler->worker_count; i++) {
        struct worker *worker = &sampler->workers[i];
        if (worker->is_joinable)
            pthread_detach(worker->thread);
        worker->is_joinable = false;
    }
}

/* How long a poll of this channel may take, with those of the channels that may come before it. */
static double patience(struct jm_sampler *sampler, size_t c)
{
    return CALL_TIMEOUT + jm_budget_spending(sampler->budgets[c]).round_seconds;
}

/* From when a poll will do for a start. */
static double first_poll_from(const struct jm_sampler *sampler, size_t c, double started)
{
    return sampler->shared[c] ? started - RECENT_SECONDS : started;
}

int jm_sampler_start(struct jm_sampler *sampler)
{
    int status = 0;
    pthread_mutex_lock(&sampler->lock);
    double started = jm_now();
    bool idle = !sampler->running && jm_machine_readable(sampler->machine);
    sampler->running |= idle;
    reap(sampler);
    for (size_t i = 0; i < sampler->worker_count && idle && status == 0; i++) {
        struct worker *worker = &sampler->workers[i];
        if (worker->busy || (i == FAST_WORKER && !worker->channels))
            continue;
        JM_FOR_EACH_CHANNEL (c, worker->channels) {
            jm_poller_interrupt(sampler->pollers[c]);
            jm_poller_insist(sampler->pollers[c], first_poll_from(sampler, c, started));
            sampler->due[c] = 0;
        }
        status = jm_thread_start(&worker->thread, JM_THREAD_NAME, work, worker);
        worker->is_joinable = worker->busy = status == 0;
    }
    JM_FOR_EACH_CHANNEL (c, idle && status == 0 ? jm_machine_readable(sampler->machine) : 0) {
        while (jm_feed_state(sampler->feeds[c]).tried_at < first_poll_from(sampler, c, started) &&
               jm_now() < started + patience(sampler, c))
            wait_for_poll(sampler, started + patience(sampler, c));
    }
    pthread_mutex_unlock(&sampler->lock);
    if (status != 0)
        jm_sampler_stop(sampler);
    return status;
}

void jm_sampler_stop(struct jm_sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    double deadline = jm_now() + (sampler->running ? CALL_TIMEOUT : 0);
    sampler->running = false;
    for (size_t i = 0; i < sampler->worker_count; i++)
        pthread_cond_signal(&sampler->workers[i].wake);
    pthread_cond_broadcast(&sampler->polled);
    while (!reap(sampler) && jm_now() < deadline)
        wait_until(sampler, &sampler->polled, deadline);
    detach_stragglers(sampler);
    pthread_mutex_unlock(&sampler->lock);
    JM_FOR_EACH_CHANNEL (c, jm_machine_readable(sampler->machine))
        jm_poller_resign(sampler->pollers[c]);
}

bool jm_sampler_free(struct jm_sampler *sampler)
{
    if (!sampler)
        return true;
    jm_sampler_stop(sampler);
    pthread_mutex_lock(&sampler->lock);
    bool ended = reap(sampler);
    pthread_mutex_unlock(&sampler->lock);
    if (!ended)
        return false;
    for (size_t c = 0; c < JM_MAX_CHANNELS; c++) {
        jm_poller_free(sampler->pollers[c]);
        jm_feed_free(sampler->feeds[c]);
    }
    JM_FOR_EACH_CHANNEL (c, sampler->budget_owners)
        jm_budget_free(sampler->budgets[c]);
    jm_node_leave(sampler->node);
    free(sampler);
    return true;
}

struct jm_feed *jm_sampler_feed(const struct jm_sampler *sampler, size_t channel)
{
    return sampler->feeds[channel];
}

void jm_sampler_poll_fast(struct jm_sampler *sampler, jm_channel_set channels)
{
    JM_FOR_EACH_CHANNEL (c, channels & sampler->workers[FAST_WORKER].channels) {
        if (jm_feed_is_fast(sampler->feeds[c]))
            jm_poller_poll(sampler->pollers[c], sampler->clock, sampler->clock->now(),
                           JM_POLL_EDGE);
    }
}

/* Where the budget makes polls rare, a verdict would take too long, so none is awaited. */
static bool is_on_trial(const struct jm_feed_state *state)
{
    return state->wait < JM_HOLD_SECONDS / 2 &&
           (state->audit.verdict == JM_COUNTER_UNTRIED ||
            state->audit.verdict == JM_COUNTER_RESTING || state->is_holding);
}

/*
 * Brings a channel's next poll forward to the first moment at which it can show all the work up to
 * `end`. Sets `settled` if that poll has been made, and returns the time at which to stop waiting.
 */
static double schedule_final_poll(struct jm_sampler *sampler, size_t c, double end, bool *settled)
{
    struct jm_feed_state state = jm_feed_state(sampler->feeds[c]);
    double needed = jm_feed_settles_at(sampler->feeds[c], &state, end);
    bool awaits_verdict = is_on_trial(&state);
    *settled = state.gone || (state.tried_at >= needed && !awaits_verdict);
    if (state.tried_at < needed)
        jm_poller_insist(sampler->pollers[c], needed);
    /* A poller that has left a shared channel to another rank knows best when to look again. */
    bool has_asked = sampler->shared[c] && sampler->looked_at[c] >= needed;
    if (state.tried_at < needed && sampler->due[c] > needed + POLL_EARLY && !state.gone &&
        !has_asked) {
        sampler->due[c] = needed + POLL_EARLY;
        for (size_t i = 0; i < sampler->worker_count; i++) {
            if (sampler->workers[i].channels & JM_CHANNEL_BIT(c))
                pthread_cond_signal(&sampler->workers[i].wake);
        }
    }
    return needed + patience(sampler, c) + (awaits_verdict ? VERDICT_SECONDS : 0);
}

void jm_sampler_wait(struct jm_sampler *sampler, jm_channel_set channels, double end)
{
    pthread_mutex_lock(&sampler->lock);
    bool threaded = sampler->running;
    while (sampler->running == threaded) {
        double deadline = -INFINITY, next = threaded ? INFINITY : work_for_all(sampler);
        JM_FOR_EACH_CHANNEL (c, channels & jm_machine_readable(sampler->machine)) {
            bool settled;
            double give_up = schedule_final_poll(sampler, c, end, &settled);
            deadline = settled ? deadline : jm_max(deadline, give_up);
            next = jm_min(next, sampler->due[c]);
        }
        if (sampler->clock->now() >= deadline)
            break;
        if (threaded)
            wait_for_poll(sampler, deadline);
        else
            sampler->clock->idle_until(jm_min(next, deadline));
    }
    pthread_mutex_unlock(&sampler->lock);
}

double jm_sampler_shown_until(struct jm_sampler *sampler, jm_channel_set channels)
{
    double now = sampler->clock->now(), until = now;
    JM_FOR_EACH_CHANNEL (c, channels & jm_machine_readable(sampler->machine)) {
        struct jm_feed_state state = jm_feed_state(sampler->feeds[c]);
        /* No poll is brought forward here, so the patience starts at the next regular one. */
        double given_up = now - jm_max(state.wait, state.period) - patience(sampler, c);
        double polled =
            is_on_trial(&state) ? given_up - VERDICT_SECONDS : jm_max(state.tried_at, given_up);
        if (!state.gone)
            until = jm_min(until, polled - jm_feed_settles_at(sampler->feeds[c], &state, 0));
    }
    return until;
}

void jm_sampler_observe(struct jm_sampler *sampler, struct jm_observer *observer)
{
    pthread_mutex_lock(&sampler->observers_lock);
    observer->due = 0;
    observer->next = sampler->observers;
    sampler->observers = observer;
    pthread_mutex_unlock(&sampler->observers_lock);
}

void jm_sampler_forget(struct jm_sampler *sampler, struct jm_observer *observer)
{
    pthread_mutex_lock(&sampler->observers_lock);
    struct jm_observer **link = &sampler->observers;
    while (*link && *link != observer)
        link = &(*link)->next;
    if (*link)
        *link = observer->next;
    pthread_mutex_unlock(&sampler->observers_lock);
}
