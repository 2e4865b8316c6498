#include "estimate/fold.h"

#include "base/number.h"
#include "estimate/block.h"

#include <stdlib.h>
#include <string.h>

/* More than these add little, and would make a long log slow. */
enum { MOST_ROWS = 2000, MOST_PULSES = 1 << 20 };

/* A grid is found for this many changes at a time, since a sensor's clock wanders. */
enum { RUNS_AT_A_TIME = 128 };

static int add_rows(struct jm_fold *fold, const jm_updates *updates, double until)
{
    for (size_t i = 1;
         i < updates->count && fold->rows.count < MOST_ROWS && updates->at[i].time <= until; i++) {
        struct jm_update update = updates->at[i], previous = updates->at[i - 1];
        double watts = fold->filter.counter
                           ? (update.value - previous.value) / (update.time - previous.time)
                           : update.value;
        bool is_new =
            fold->rows.count == 0 ||
            update.time > fold->rows.at[fold->rows.count - 1].end + fold->filter.period / 4;
        if (is_new && JM_APPEND(fold->rows,
                                (struct jm_observation){previous.time, update.time, previous.jitter,
                                                        update.jitter, watts, 0}) != 0)
            return -ENOMEM;
    }
    return 0;
}

/* No stretch of runs spans a break in the readings, which starts with a run that has no `since`. */
static int list_rows(struct jm_fold *fold, const jm_runs *runs, const struct jm_filter *model,
                     double from, double until)
{
    jm_updates updates = {0};
    int status = 0;
    size_t first = 0;
    while (first + 1 < runs->count && runs->at[first + 1].seen < from)
        first++;
    while (first < runs->count && status == 0 && fold->rows.count < MOST_ROWS &&
           runs->at[first].first < until) {
        size_t end = first + 1, most = runs->count - first < 2 * (size_t)RUNS_AT_A_TIME
                                           ? runs->count
                                           : first + RUNS_AT_A_TIME;
        while (end < most && !isnan(runs->at[end].since))
            end++;
        struct jm_grid grid = jm_grid_find(&runs->at[first], end - first, model);
        if (fold->rows.count == 0)
            fold->filter = jm_filter_with_period(*model, grid.period);
        status = jm_updates_list(&runs->at[first], end - first, &grid, model->counter, from,
                                 MOST_ROWS, &updates);
        if (status == 0)
            status = add_rows(fold, &updates, until);
        first = end == most && end < runs->count ? end - 1 : end;
    }
    free(updates.at);
    return status;
}

static int add_pulse(struct jm_fold *fold, double begin, double end, size_t column)
{
    return end > begin ? JM_APPEND(fold->pulses, (struct jm_pulse){begin, end, 1, (uint32_t)column})
                       : 0;
}

/* The last bin takes whatever a long call has beyond it. */
static int add_call(struct jm_fold *fold, const struct jm_stay *call, double bin_seconds)
{
    int status =
        call->node == 1 ? 0 : add_pulse(fold, call->begin, call->end, fold->bins + JM_FOLD_OTHER);
    for (size_t bin = 0; bin < fold->bins && call->node == 1 && status == 0; bin++) {
        double end =
            bin + 1 < fold->bins ? call->begin + (double)(bin + 1) * bin_seconds : INFINITY;
        status =
            add_pulse(fold, call->begin + (double)bin * bin_seconds, jm_min(end, call->end), bin);
    }
    return status;
}

/* The first calls differ from the rest, while a device raises its clocks. */
static double settled_from(struct jm_calls_to_fold calls, double end)
{
    const struct jm_stay *first = calls.stays;
    while (first->node != 1)
        first++;
    return first->begin + jm_min(0.5, (end - first->begin) / 10);
}

int jm_fold_lay_out(struct jm_fold *fold, const struct jm_waveform *planned,
                    struct jm_calls_to_fold calls, const jm_runs *runs,
                    const struct jm_filter *model)
{
    *fold = (struct jm_fold){
        .bins = planned->bins, .columns = planned->bins + JM_FOLD_EXTRAS, .filter = *model};
    double cursor = calls.stays[0].begin, reach = jm_filter_memory(model) + model->period;
    int status = add_pulse(fold, -INFINITY, cursor, fold->bins + JM_FOLD_OUTSIDE);
    size_t taken = 0;
    for (; taken < calls.count && fold->pulses.count < MOST_PULSES && status == 0; taken++) {
        struct jm_stay call = calls.stays[taken];
        call.begin = jm_max(call.begin, cursor);
        if ((status = add_pulse(fold, cursor, call.begin, fold->bins + JM_FOLD_PAUSE)) == 0)
            status = add_call(fold, &call, planned->bin_seconds);
        cursor = jm_max(cursor, call.end);
    }
    if (status == 0)
        status = add_pulse(fold, cursor, INFINITY, fold->bins + JM_FOLD_PAUSE);
    double from =
        settled_from(calls, cursor) +
        (model->counter ? 0 : jm_min(jm_filter_memory(model), model->average * model->period));
    return status == 0
               ? list_rows(fold, runs, model, from, taken < calls.count ? cursor : cursor + reach)
               : status;
}

void jm_fold_design(const struct jm_fold *fold, const struct jm_filter *filter, double *design)
{
    memset(design, 0, fold->columns * fold->rows.count * sizeof *design);
    jm_respond(filter, 0, fold->rows.at, fold->rows.count, fold->pulses.at, fold->pulses.count,
               design, fold->columns);
}

void jm_fold_free(struct jm_fold *fold)
{
    free(fold->rows.at);
    free(fold->pulses.at);
}
