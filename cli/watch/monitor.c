#include "cli/watch/monitor.h"

#include "attribute/wholes.h"
#include "base/number.h"
#include "sensor/rate.h"

#include <pthread.h>
#include <stdlib.h>

/* In rows shorter than this, it matters how old a fast counter's reading is: see catch_edges(). */
static const double SHORT_INTERVAL = 0.1, EDGE_POLL = 5e-5, LONGEST_EDGE_WAIT = 0.002;

/* It takes this long to notice that a counter loses energy, so power is shown until then. */
static const double TIME_TO_TRUST = 2;

/* Seconds between polls, from which on the power readings are too few to be shown. */
static const double RARE_POLLS = 0.2;

static const double LONGEST_START = 1.2, DRAIN_INTERVAL = 1;

struct follower {
    struct jm_feed *feed; /* NULL for a channel that cannot be read */
    uint64_t cursor;
    struct jm_rate rates[JM_MAX_READOUTS];
    uint32_t breaks, possible_wraps;
    double trusted_from;
};

struct jm_monitor {
    struct jm_session *session;
    double interval, begin, suspended_at_begin, ended;
    struct jm_observer observer;
    pthread_mutex_t lock; /* for the followers */
    struct follower followers[JM_MAX_CHANNELS];
    struct jm_row_cell cells[JM_MAX_CHANNELS];
    struct jm_row row;
};

static size_t channel_count(const struct jm_monitor *monitor)
{
    return monitor->row.about->channels.count;
}

static void drain(struct follower *follower)
{
    struct jm_record records[64];
    for (size_t count;
         follower->feed && (count = jm_feed_take(follower->feed, &follower->cursor, INFINITY,
                                                 records, JM_COUNT_OF(records))) > 0;) {
        for (size_t i = 0; i < count; i++)
            jm_rate_add(&follower->rates[records[i].readout], &records[i].poll);
    }
}

/* Takes the polls between rows too, since a feed keeps only so many and a row may be hours long. */
static double keep_up(void *arg)
{
    struct jm_monitor *monitor = arg;
    pthread_mutex_lock(&monitor->lock);
    for (size_t c = 0; c < channel_count(monitor); c++)
        drain(&monitor->followers[c]);
    pthread_mutex_unlock(&monitor->lock);
    return monitor->session->clock->now() + DRAIN_INTERVAL;
}

/* Polls each fast counter until it changes, which pins that update to a fraction of its period. */
static void catch_edges(struct jm_monitor *monitor)
{
    struct jm_session *session = monitor->session;
    jm_channel_set waiting = 0;
    double joules[JM_MAX_CHANNELS], deadline = session->clock->now() + LONGEST_EDGE_WAIT;
    jm_session_poll_fast(session, JM_ALL_CHANNELS);
    JM_FOR_EACH_CHANNEL (c, monitor->interval < SHORT_INTERVAL ? jm_session_channels(session) : 0) {
        struct jm_feed *feed = jm_sampler_feed(session->sampler, c);
        joules[c] = jm_feed_state(feed).joules;
        waiting |= jm_feed_is_fast(feed) && joules[c] > 0 ? JM_CHANNEL_BIT(c) : 0;
    }
    while (waiting && session->clock->now() < deadline) {
        session->clock->sleep_until(session->clock->now() + EDGE_POLL);
        jm_session_poll_fast(session, waiting);
        JM_FOR_EACH_CHANNEL (c, waiting) {
            if (jm_feed_state(jm_sampler_feed(session->sampler, c)).joules != joules[c])
                waiting &= ~JM_CHANNEL_BIT(c);
        }
    }
}

/* Where a budget makes polls rare, it spends them on the counter, and little power is read. */
static int choose_readout(struct follower *follower, const struct jm_feed_state *state, double now)
{
    const struct jm_channel *channel = jm_feed_channel(follower->feed);
    if (state->primary > 0 || !channel->model.readouts[0].counter ||
        channel->model.readout_count < 2 || state->wait > RARE_POLLS)
        return state->primary;
    if (state->audit.verdict == JM_COUNTER_UNTRIED || state->audit.verdict == JM_COUNTER_RESTING ||
        isnan(follower->trusted_from))
        follower->trusted_from = now + TIME_TO_TRUST;
    if (now >= follower->trusted_from)
        return 0;
    return state->audit.verdict == JM_COUNTER_RESTING && channel->harmless_readout > 0
               ? channel->harmless_readout
               : 1;
}

/* Why the latest readings are too old or of no use, or NULL. */
static const char *find_fault(const struct jm_rate *rate, const struct jm_filter *filter,
                              const struct jm_feed_state *state, double now)
{
    double silence = rate->count > 0 ? now - rate->plateaus[rate->count - 1].last : INFINITY;
    if (state->gone ||
        silence > 0.5 + 3 * jm_max(jm_max(state->period, filter->period), state->wait) ||
        state->judgements[state->primary].is_racing)
        return state->failure[0] ? state->failure : "the sensor does not answer";
    return filter->counter && state->joules == 0 ? "its counter has not moved" : NULL;
}

static void fill_cell(struct follower *follower, double now, struct jm_row_cell *cell)
{
    const struct jm_channel *channel = jm_feed_channel(follower->feed);
    struct jm_feed_state state = jm_feed_state(follower->feed);
    struct jm_rate_answer answers[JM_MAX_READOUTS] = {0};
    /* A row should show a slow sensor's latest update. Fast counters are read for each row. */
    if (!jm_feed_is_fast(follower->feed))
        jm_feed_request_detail(follower->feed, now + JM_DETAIL_SECONDS);
    drain(follower);
    for (int readout = 0; readout < channel->model.readout_count; readout++)
        answers[readout] =
            jm_rate_take(&follower->rates[readout], &channel->model.readouts[readout]);
    int readout = choose_readout(follower, &state, now);
    /* A counter that has restarted, or has just stuck, has nothing to say yet. */
    if (readout == 0 && channel->model.readout_count > 1 && !(answers[0].watts.value > 0))
        readout = 1;
    const char *fault =
        find_fault(&follower->rates[readout], &channel->model.readouts[readout], &state, now);
    /* The budget may have put off the reading of power. */
    if (fault && readout > state.primary && state.wait > 0) {
        readout = state.primary;
        fault =
            find_fault(&follower->rates[readout], &channel->model.readouts[readout], &state, now);
    }
    if (!fault && state.possible_wraps != follower->possible_wraps)
        fault = "its counter was not read for so long that it may have wrapped around";
    if (!fault && jm_is_missing(answers[readout].watts))
        fault = "too few updates have been seen";
    cell->joules += answers[readout].joules;
    cell->watts = fault ? JM_MISSING : answers[readout].watts;
    if (readout == 0 && state.audit.verdict == JM_COUNTER_DISAGREES)
        cell->watts.uncertainty += jm_audit_error(state.audit) * cell->watts.value;
    cell->watts.flags |=
        fault ? 0 : channel->flags | (state.breaks > follower->breaks ? JM_GAP : 0);
    jm_format_into(cell->reason, sizeof cell->reason, "%s", fault ? fault : "");
    follower->breaks = state.breaks;
    follower->possible_wraps = state.possible_wraps;
}

/* A channel of the total, or its parts in a row in which it cannot be right. */
static struct jm_quantity term_of(const struct jm_row *row, size_t channel)
{
    struct jm_quantity own = row->cells[channel].watts, parts = JM_MISSING;
    for (size_t c = 0;
         c < row->about->channels.count && jm_kind_is_whole(row->about->channels.at[channel].kind);
         c++) {
        if (jm_result_stands_in(row->about, c, channel))
            parts = jm_quantity_sum(parts, row->cells[c].watts);
    }
    parts.flags |= JM_PARTIAL;
    return !jm_is_missing(parts) && (jm_is_missing(own) || jm_is_less_than_parts(own, parts))
               ? parts
               : own;
}

static struct jm_quantity add_up(const struct jm_row *row)
{
    struct jm_quantity total = JM_MISSING;
    bool lacking = false;
    for (size_t c = 0; c < row->about->channels.count; c++) {
        const struct jm_result_channel *channel = &row->about->channels.at[c];
        lacking |= channel->lacking || (channel->in_total && jm_is_missing(row->cells[c].watts));
        total = channel->in_total ? jm_quantity_sum(total, term_of(row, c)) : total;
    }
    total.flags |= lacking && !jm_is_missing(total) ? JM_PARTIAL : 0;
    return total;
}

const struct jm_row *jm_monitor_next(struct jm_monitor *monitor)
{
    const struct jm_time_source *clock = monitor->session->clock;
    struct timespec calendar;
    clock_gettime(CLOCK_REALTIME, &calendar);
    monitor->ended = clock->now();
    /* The two clocks behind the time spent suspended are not read at one instant. */
    double suspended = clock->suspended_seconds() - monitor->suspended_at_begin;
    monitor->row.time = monitor->ended - monitor->begin + (suspended > 0.5 ? suspended : 0);
    monitor->row.unix_time = (double)calendar.tv_sec + 1e-9 * (double)calendar.tv_nsec;
    catch_edges(monitor);
    pthread_mutex_lock(&monitor->lock);
    for (size_t c = 0; c < channel_count(monitor); c++) {
        if (monitor->followers[c].feed)
            fill_cell(&monitor->followers[c], monitor->ended, &monitor->cells[c]);
    }
    pthread_mutex_unlock(&monitor->lock);
    monitor->row.total = add_up(&monitor->row);
    return &monitor->row;
}

double jm_monitor_due(const struct jm_monitor *monitor)
{
    return monitor->begin +
           monitor->interval *
               (floor((monitor->ended - monitor->begin) / monitor->interval + 0.25) + 1);
}

static bool is_ready(const struct jm_monitor *monitor)
{
    for (size_t c = 0; c < channel_count(monitor); c++) {
        struct jm_quantity watts = monitor->cells[c].watts;
        if (monitor->followers[c].feed && monitor->row.about->channels.at[c].in_total &&
            (jm_is_missing(watts) || watts.uncertainty > 0.025 * watts.value))
            return false;
    }
    return true;
}

static void start(struct jm_monitor *monitor)
{
    const struct jm_time_source *clock = monitor->session->clock;
    double deadline = clock->now() + LONGEST_START;
    for (jm_monitor_next(monitor); !is_ready(monitor) && clock->now() < deadline;
         jm_monitor_next(monitor))
        clock->sleep_until(clock->now() + 0.02);
    for (size_t c = 0; c < channel_count(monitor); c++)
        monitor->cells[c].joules = 0;
    monitor->begin = monitor->ended;
    monitor->suspended_at_begin = clock->suspended_seconds();
}

int jm_monitor_new(struct jm_monitor **created, struct jm_session *session,
                   const struct jm_result *about, double interval)
{
    struct jm_monitor *monitor = *created = calloc(1, sizeof *monitor);
    if (!monitor)
        return jm_out_of_memory();
    monitor->session = session;
    monitor->interval = interval;
    monitor->observer = (struct jm_observer){.update = keep_up, .arg = monitor};
    monitor->row = (struct jm_row){.about = about, .cells = monitor->cells};
    pthread_mutex_init(&monitor->lock, NULL);
    for (size_t c = 0; c < about->channels.count; c++) {
        const char *reason = about->channels.at[c].reason;
        monitor->cells[c].watts = JM_MISSING;
        jm_format_into(monitor->cells[c].reason, sizeof monitor->cells[c].reason, "%s",
                       reason ? reason : "");
    }
    JM_FOR_EACH_CHANNEL (c, jm_session_channels(session)) {
        struct follower *follower =
            &monitor
                 ->followers[jm_result_find_channel(about, session->machine.channels.at[c].name)];
        follower->feed = jm_sampler_feed(session->sampler, c);
        follower->cursor = jm_feed_seek(follower->feed, session->clock->now());
        follower->trusted_from = NAN;
    }
    start(monitor);
    if (session->sampler)
        jm_sampler_observe(session->sampler, &monitor->observer);
    return 0;
}

void jm_monitor_free(struct jm_monitor *monitor)
{
    if (monitor && monitor->session->sampler)
        jm_sampler_forget(monitor->session->sampler, &monitor->observer);
    free(monitor);
}
