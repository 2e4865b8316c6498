#include "cli/profile/tally.h"

#include "base/number.h"

#include <stdlib.h>

/* Spans wait this long for the fit, so that a busy key has its path from its first span on. */
static const double LOOK_AHEAD = 1;

/* A key needs this long for a path, which is about one reading of the fastest sensors. */
static const double LEAST_SECONDS = 0.015;

/*
 * It also needs this part of all the time so far. That doubles with every so many paths, so that
 * some are left for the later phases of a long run.
 */
static const double LEAST_PART = 0.002, PATHS_PER_DOUBLING = 16;

/*
 * A program may switch a million times a second. Spans shorter than the first of these reach the
 * fit as parts of a batch, which lasts up to the second: no sensor updates more often.
 */
static const double SHORT_SPAN = 0.0002, LONGEST_BATCH = 0.001;

/* A quarter of the usual, since the report has to wait for the last epoch. */
enum { EPOCH_UPDATES = 512 };

static int socket_of(const struct jm_channel *channel)
{
    bool is_of_socket = channel->kind == JM_KIND_CPU || channel->kind == JM_KIND_DRAM ||
                        channel->kind == JM_KIND_CORES || channel->kind == JM_KIND_CORE ||
                        channel->kind == JM_KIND_IGPU;
    return is_of_socket ? channel->index : CLI_ANY_SOCKET;
}

static int add_to_domain(struct cli_tally *tally, int socket, jm_channel_set channels)
{
    size_t d = 0;
    while (d < tally->domains.count && tally->domains.at[d].socket != socket)
        d++;
    if (JM_EXTEND(tally->domains, d + 1) != 0)
        return -ENOMEM;
    tally->domains.at[d].socket = socket;
    tally->domains.at[d].channels |= channels;
    return 0;
}

static int add_path(struct cli_tally *tally)
{
    tally->paths++;
    return tally->measurement ? jm_measurement_add_path(tally->measurement, 0, 0) : 0;
}

int cli_tally_open(struct cli_tally *tally, struct jm_session *session, double begin,
                   double holdback)
{
    struct jm_measurement_options options = {.begin = begin,
                                             .holdback = holdback,
                                             .divides_power = true,
                                             .epoch_updates = EPOCH_UPDATES};
    *tally = (struct cli_tally){.session = session, .begin = begin, .position = begin};
    int status = add_to_domain(tally, CLI_ANY_SOCKET, 0);
    JM_FOR_EACH_CHANNEL (c, jm_session_channels(session)) {
        const struct jm_channel *channel = &session->machine.channels.at[c];
        if (channel->kind == JM_KIND_ESTIMATE || status != 0)
            continue;
        options.channels |= JM_CHANNEL_BIT(c);
        status = add_to_domain(tally, socket_of(channel), JM_CHANNEL_BIT(c));
    }
    if (status == 0 && options.channels)
        status = jm_measurement_new(&tally->measurement, session, &options);
    return status == 0 ? add_path(tally) : status;
}

void cli_tally_close(struct cli_tally *tally)
{
    jm_measurement_free(tally->measurement);
    for (size_t d = 0; d < tally->domains.count; d++)
        free(tally->domains.at[d].of_items.at);
    free(tally->domains.at);
    free(tally->items.at);
    free(tally->keys.at);
    free(tally->lanes.at);
    free(tally->pending.at);
    free(tally->intervals.at);
    *tally = (struct cli_tally){0};
}

int cli_tally_add_item(struct cli_tally *tally, uint32_t key)
{
    for (size_t d = 0; d < tally->domains.count; d++) {
        if (JM_EXTEND(tally->domains.at[d].of_items, 2 * (tally->items.count + 1)) != 0)
            return -ENOMEM;
    }
    if (JM_EXTEND(tally->keys, (size_t)key + 1) != 0)
        return -ENOMEM;
    return JM_APPEND(tally->items, (struct cli_tally_item){key, 0});
}

static struct cli_tally_key *key_of(const struct cli_tally *tally, const struct cli_span *span)
{
    return &tally->keys.at[tally->items.at[span->item].key];
}

int cli_tally_add(struct cli_tally *tally, struct cli_span span)
{
    span.begin = jm_max(span.begin, tally->position);
    if (span.fraction > 0 && span.end <= span.begin)
        return 0;
    if (JM_EXTEND(tally->lanes, (size_t)span.lane + 1) != 0 || JM_APPEND(tally->pending, span) != 0)
        return -ENOMEM;
    struct cli_tally_key *key = key_of(tally, &span);
    key->seconds += span.fraction * (span.end - span.begin);
    tally->seconds += span.fraction * (span.end - span.begin);
    if (key->path > 0 || key->seconds < LEAST_SECONDS || tally->paths == CLI_TALLY_PATHS ||
        key->seconds < LEAST_PART * exp2(tally->paths / PATHS_PER_DOUBLING) * tally->seconds)
        return 0;
    key->path = tally->paths;
    return add_path(tally);
}

static bool is_in(const struct cli_domain *domain, const struct cli_span *span)
{
    return domain->socket == span->socket || domain->socket == CLI_ANY_SOCKET ||
           span->socket == CLI_ANY_SOCKET;
}

static void add_mixing(struct cli_domain *domain, uint32_t a, uint32_t b, double weight)
{
    domain->mixing[a][b] += weight / 2;
    domain->mixing[b][a] += weight / 2;
}

/*
 * Let x be 1 for the path that a sample found and 0 for the others, and d the change in x from one
 * sample to the next. An error that is new in each sample enters two successive changes with
 * opposite signs, and a true change of function enters only one. So the mean of -d d' over
 * successive changes is the covariance of those errors.
 */
static void note_sample(struct cli_tally *tally, const struct cli_span *span)
{
    struct cli_tally_lane *lane = &tally->lanes.at[span->lane];
    uint32_t first = lane->sampled[0], middle = lane->sampled[1], last = key_of(tally, span)->path;
    for (struct cli_domain *domain = tally->domains.at; domain < JM_END(tally->domains); domain++) {
        if (lane->samples < 2 || first == middle || middle == last || !is_in(domain, span))
            continue;
        add_mixing(domain, middle, middle, 1);
        add_mixing(domain, first, middle, -1);
        add_mixing(domain, middle, last, -1);
        add_mixing(domain, first, last, 1);
    }
    lane->sampled[0] = middle;
    lane->sampled[1] = last;
    lane->samples += lane->samples < 2;
}

struct edge {
    double time, change; /* in the number of busy lanes */
    const struct cli_span *span;
};

static int by_time(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* A span's weight is the difference of two running integrals between its edges. */
static void weigh(const struct cli_tally *tally, struct cli_domain *domain,
                  const struct edge *edges, size_t count)
{
    double busy = 0, divided = 0, now = tally->position;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        if (!is_in(domain, edge->span))
            continue;
        divided += (edge->time - now) / jm_max(1, busy);
        now = edge->time;
        busy += edge->change;
        uint32_t path = key_of(tally, edge->span)->path;
        struct cli_weight *weights[] = {
            &domain->of_items.at[2 * (size_t)edge->span->item + (path > 0)],
            &domain->of_paths[path]};
        for (size_t i = 0; i < JM_COUNT_OF(weights); i++) {
            weights[i]->seconds -= edge->change * (now - tally->position);
            weights[i]->divided -= edge->change * divided;
        }
    }
}

static int add_interval(struct cli_tally *tally, const struct cli_span *span, uint32_t path)
{
    struct jm_interval interval = {span->begin, span->end, span->fraction, path + 1,
                                   .lane = span->lane};
    size_t *latest = &tally->lanes.at[span->lane].interval;
    if (*latest < tally->intervals.count && span->fraction == 1) {
        struct jm_interval *before = &tally->intervals.at[*latest];
        if (before->lane == interval.lane && before->path == interval.path &&
            before->end == interval.begin && before->fraction == 1) {
            before->end = span->end;
            return 0;
        }
    }
    for (size_t d = 0; d < tally->domains.count; d++)
        interval.left_out |= is_in(&tally->domains.at[d], span) ? 0 : tally->domains.at[d].channels;
    *latest = tally->intervals.count;
    return JM_APPEND(tally->intervals, interval);
}

static int end_batch(struct cli_tally *tally, struct cli_tally_lane *lane)
{
    struct cli_span batch = lane->batch;
    int status = 0;
    for (uint32_t path = 0; path < tally->paths && batch.end > batch.begin && status == 0; path++) {
        batch.fraction = jm_min(1, lane->batched[path] / (batch.end - batch.begin));
        lane->batched[path] = 0;
        status = batch.fraction > 0 ? add_interval(tally, &batch, path) : 0;
    }
    lane->batch = (struct cli_span){0};
    return status;
}

static int pass_on(struct cli_tally *tally, struct cli_span span, double end)
{
    struct cli_tally_lane *lane = &tally->lanes.at[span.lane];
    uint32_t path = key_of(tally, &span)->path;
    bool is_short = span.fraction == 1 && end - span.begin < SHORT_SPAN;
    span.end = end;
    if ((!is_short || end - lane->batch.begin > LONGEST_BATCH) && end_batch(tally, lane) != 0)
        return -ENOMEM;
    if (!is_short)
        return add_interval(tally, &span, path);
    if (lane->batch.fraction == 0)
        lane->batch = span;
    lane->batch.end = end;
    lane->batched[path] += end - span.begin;
    return 0;
}

/* Weighs the spans up to `until`, and turns them into intervals. */
static int take_spans(struct cli_tally *tally, double until)
{
    struct edge *edges = malloc((2 * tally->pending.count + 1) * sizeof *edges);
    size_t count = 0, kept = 0;
    int status = edges ? 0 : jm_out_of_memory();
    tally->intervals.count = 0;
    for (size_t i = 0; i < tally->pending.count && status == 0; i++) {
        const struct cli_span *span = &tally->pending.at[i];
        double end = jm_min(span->end, until);
        if (span->begin < until && span->fraction == 0) {
            note_sample(tally, span);
        } else if (span->begin < until) {
            edges[count++] = (struct edge){span->begin, span->fraction, span};
            edges[count++] = (struct edge){end, -span->fraction, span};
            tally->items.at[span->item].seconds += span->fraction * (end - span->begin);
            status = pass_on(tally, *span, end);
        }
    }
    for (size_t lane = 0; lane < tally->lanes.count && status == 0; lane++)
        status = end_batch(tally, &tally->lanes.at[lane]);
    if (count > 0)
        qsort(edges, count, sizeof *edges, by_time);
    for (size_t d = 0; d < tally->domains.count; d++)
        weigh(tally, &tally->domains.at[d], edges, count);
    free(edges);
    for (size_t i = 0; i < tally->pending.count; i++) {
        struct cli_span span = tally->pending.at[i];
        if (span.begin >= until || span.end > until) {
            span.begin = jm_max(span.begin, until);
            tally->pending.at[kept++] = span;
        }
    }
    tally->pending.count = kept;
    tally->position = until;
    return status;
}

int cli_tally_advance(struct cli_tally *tally, double until)
{
    /* Each round goes through all the spans that wait, so it should take a good part of them. */
    if (until - tally->position < 1.25 * LOOK_AHEAD)
        return 0;
    int status = take_spans(tally, until - LOOK_AHEAD);
    if (status == 0 && tally->measurement)
        jm_measurement_advance(tally->measurement, &tally->intervals, tally->position);
    return status;
}

int cli_tally_end(struct cli_tally *tally, double end)
{
    int status = take_spans(tally, jm_max(end, tally->position));
    if (status == 0 && tally->measurement) {
        jm_measurement_hold(tally->measurement, end);
        jm_measurement_advance(tally->measurement, &tally->intervals, tally->session->clock->now());
    }
    return status;
}
