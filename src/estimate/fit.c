#include "estimate/fit.h"

#include "base/number.h"
#include "estimate/block.h"
#include "estimate/statement.h"

#include <stdlib.h>

/* With this much timeline waiting for a silent sensor, the wait is given up. */
enum { MAX_WAITING_PRESENCES = 1 << 20 };

struct jm_fit {
    struct jm_readings readings;
    struct jm_ledger ledger;
    struct jm_fit_sink sink;
    double next_try; /* no block can be complete before this */
};

int jm_fit_new(struct jm_fit **fit, const struct jm_model *model, const struct jm_fit_sink *sink)
{
    *fit = calloc(1, sizeof **fit);
    if (!*fit)
        return jm_out_of_memory();
    (*fit)->readings.model = *model;
    (*fit)->next_try = -INFINITY;
    if (sink)
        (*fit)->sink = *sink;
    jm_ledger_init(&(*fit)->ledger);
    return 0;
}

void jm_fit_free(struct jm_fit *fit)
{
    if (!fit)
        return;
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++)
        free(fit->readings.runs[stream].at);
    jm_ledger_free(&fit->ledger);
    free(fit);
}

/* Moves the ledger on to `until`, marking whatever ran meanwhile as not fully measured. */
static void skip_to(struct jm_ledger *ledger, const struct jm_timeline *timeline, double until)
{
    double from = ledger->position;
    if (until <= from)
        return;
    ledger->nodes.at[0].missed |= jm_overlap(from, until, timeline->begin, timeline->end) > 0;
    for (size_t i = jm_timeline_search(timeline, from);
         i < timeline->slices.count && timeline->slices.at[i].begin < until; i++) {
        const struct jm_slice *slice = &timeline->slices.at[i];
        for (size_t p = slice->first; p < slice->first + slice->count; p++)
            ledger->nodes.at[timeline->presences.at[p].node].missed = true;
    }
    for (size_t w = 0; w < JM_WATCHES; w++) {
        struct jm_watch *watch = &ledger->watches[w];
        watch->missed |= jm_overlap(from, until, watch->begin, watch->end) > 0;
    }
    ledger->position = until;
    ledger->counter_value = NAN;
}

static int settle_block(struct jm_block *block)
{
    skip_to(block->ledger, block->timeline, block->from);
    if (jm_block_lay_out(block) != 0)
        return -ENOMEM;
    if (block->quiet)
        jm_block_charge_quiet(block);
    else if (jm_block_solve(block) != 0 || jm_block_charge(block) != 0 ||
             jm_block_reconstruct(block) != 0)
        return -ENOMEM;
    block->ledger->position = block->until;
    block->ledger->counter_value = block->counter_value;
    return 0;
}

static int settle(struct jm_ledger *ledger, const struct jm_readings *readings,
                  const struct jm_timeline *timeline, const struct jm_fit_sink *sink, double limit,
                  bool finish)
{
    if (JM_EXTEND(ledger->nodes, timeline->parents.count) != 0)
        return -ENOMEM;
    struct jm_block *block = malloc(sizeof *block);
    int gathered = block ? JM_FULL_BLOCK : jm_out_of_memory();
    while (gathered == JM_FULL_BLOCK) {
        *block = (struct jm_block){.ledger = ledger, .timeline = timeline, .sink = sink};
        gathered = jm_block_gather(block, readings, limit, finish);
        if (gathered > 0 && settle_block(block) != 0)
            gathered = -ENOMEM;
        jm_block_free(block);
    }
    free(block);
    return gathered < 0 ? gathered : 0;
}

static int break_off(struct jm_fit *fit, const struct jm_timeline *timeline)
{
    int status = settle(&fit->ledger, &fit->readings, timeline, &fit->sink, INFINITY, true);
    fit->readings.after_break |= fit->readings.runs[fit->ledger.primary].count > 0;
    fit->readings.runs[fit->ledger.primary].count = 0;
    fit->ledger.counter_value = NAN;
    return status;
}

int jm_fit_add(struct jm_fit *fit, const struct jm_timeline *timeline, int stream,
               const struct jm_poll *poll)
{
    if (stream < fit->ledger.primary)
        return 0;
    if (poll->resumed && stream == fit->ledger.primary && break_off(fit, timeline) != 0)
        return -ENOMEM;
    if (poll->resumed)
        fit->readings.runs[stream].count = 0;
    return jm_runs_add(&fit->readings.runs[stream], poll);
}

double jm_fit_position(const struct jm_fit *fit)
{
    return fit->ledger.position;
}

double jm_fit_horizon(const struct jm_fit *fit)
{
    return fit->ledger.position - 1.5 * jm_block_seconds(&fit->ledger, &fit->readings.model);
}

static void forget_runs(struct jm_fit *fit)
{
    double horizon = jm_fit_horizon(fit);
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++) {
        jm_runs *runs = &fit->readings.runs[stream];
        size_t stale = 0;
        while (stale + 1 < runs->count && runs->at[stale + 1].seen < horizon)
            stale++;
        JM_DROP_FIRST(*runs, stale);
    }
}

int jm_fit_advance(struct jm_fit *fit, const struct jm_timeline *timeline, double limit)
{
    double now = timeline->known_until;
    if (now < fit->next_try)
        return 0;
    int status = settle(&fit->ledger, &fit->readings, timeline, &fit->sink, limit, false);
    double seconds = jm_block_seconds(&fit->ledger, &fit->readings.model);
    if (status == 0 && timeline->presences.count > MAX_WAITING_PRESENCES && now < limit &&
        now - fit->ledger.position > 4 * seconds) {
        status = break_off(fit, timeline);
        skip_to(&fit->ledger, timeline, now);
    }
    forget_runs(fit);
    fit->next_try = jm_max(fit->ledger.position + 1.05 * seconds, now + seconds / 8);
    return status;
}

void jm_fit_watch(struct jm_fit *fit, int place, double begin, double end)
{
    struct jm_watch *watch = &fit->ledger.watches[place];
    if (begin != watch->begin) {
        free(watch->account.slopes);
        *watch = (struct jm_watch){.begin = begin};
    }
    watch->end = end;
}

void jm_fit_fall_back(struct jm_fit *fit, int stream)
{
    if (stream > fit->ledger.primary)
        fit->ledger.primary = stream;
}

int jm_fit_estimate(const struct jm_fit *fit, const struct jm_timeline *timeline,
                    const struct jm_question *question, struct jm_estimate *estimate)
{
    static const struct jm_fit_sink no_sink;
    const struct jm_fit_sink *sink = question->sink ? question->sink : &no_sink;
    *estimate = (struct jm_estimate){0};
    struct jm_ledger *ledger = malloc(sizeof *ledger);
    int status = ledger ? jm_ledger_copy(ledger, &fit->ledger) : jm_out_of_memory();
    if (status == 0)
        status = settle(ledger, &fit->readings, timeline, sink, question->until, true);
    if (status == 0) {
        skip_to(ledger, timeline, question->until);
        status = jm_statement_draw_up(ledger, &fit->readings.model, timeline, question->counted,
                                      estimate);
    }
    if (ledger)
        jm_ledger_free(ledger);
    free(ledger);
    return status;
}

void jm_estimate_free(struct jm_estimate *estimate)
{
    free(estimate->nodes.at);
    *estimate = (struct jm_estimate){0};
}
