#include "estimate/fit.h"

#include "base/error.h"
#include "base/number.h"
#include "estimate/bounds.h"
#include "estimate/mesh_build.h"
#include "estimate/quiet.h"
#include "estimate/search.h"
#include "estimate/uncertainty.h"

#include <stdlib.h>
#include <string.h>

/* A sensor that has missed this many updates, while an epoch's intervals wait, is given up. */
enum { SILENT_UPDATES = 100 };

/* Listing the updates has a cost, so an epoch is looked for only this often in its length. */
enum { TRIES_PER_EPOCH = 8 };

/*
 * A card holds its power down over tens of milliseconds. So a reading over 100 ms that reaches this
 * part of the cap most likely includes some time at the cap.
 */
static const double NEAR_CAP = 0.9;

struct jm_fit {
    struct jm_readings readings;
    struct jm_ledger ledger;
    double next_try;
    size_t intervals_then; /* how many the timeline held at the last try */
};

int jm_fit_new(struct jm_fit **fit, const struct jm_fit_options *options)
{
    *fit = calloc(1, sizeof **fit);
    if (!*fit)
        return jm_out_of_memory();
    (*fit)->readings.options = *options;
    if (options->epoch_updates == 0)
        (*fit)->readings.options.epoch_updates = JM_EPOCH_UPDATES;
    (*fit)->next_try = -INFINITY;
    if (jm_ledger_init(&(*fit)->ledger) != 0) {
        jm_fit_free(*fit);
        *fit = NULL;
        return -ENOMEM;
    }
    (*fit)->ledger.spacing = options->model.readouts[0].period;
    return 0;
}

int jm_fit_new_beside(struct jm_fit **fit, const struct jm_fit_options *options,
                      const struct jm_fit *other)
{
    int status = jm_fit_new(fit, options);
    if (status != 0)
        return status;
    struct jm_readings *readings = &(*fit)->readings;
    (*fit)->ledger.primary = other->ledger.primary;
    readings->after_break = other->readings.after_break;
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++) {
        readings->plateaus[readout] = other->readings.plateaus[readout];
        status |= JM_DUPLICATE(readings->plateaus[readout]);
    }
    return status;
}

void jm_fit_free(struct jm_fit *fit)
{
    if (!fit)
        return;
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        free(fit->readings.plateaus[readout].at);
    jm_ledger_free(&fit->ledger);
    free(fit);
}

const struct jm_fit_options *jm_fit_options(const struct jm_fit *fit)
{
    return &fit->readings.options;
}

static void mark_missed(struct jm_ledger *ledger, const struct jm_timeline *timeline, uint32_t path)
{
    ledger->accounts.at[jm_account_of(path, JM_EXCLUSIVE_ACCOUNT)].missed = true;
    do {
        ledger->accounts.at[jm_account_of(path, JM_INCLUSIVE_ACCOUNT)].missed = true;
    } while (path > 0 && (path = timeline->paths.at[path].parent) > 0);
}

/* Moves the ledger on to `until`, marking whatever ran meanwhile as not fully measured. */
static void skip_to(struct jm_ledger *ledger, const struct jm_readings *readings,
                    const struct jm_timeline *timeline, double until)
{
    double from = ledger->position;
    if (until <= from)
        return;
    if (jm_overlap(from, until, timeline->begin, timeline->end) > 0)
        mark_missed(ledger, timeline, 0);
    for (size_t i = jm_timeline_count_before(timeline, until); i-- > 0;) {
        const struct jm_interval *interval = &timeline->intervals.at[i];
        if (interval->end > from && !(interval->left_out & readings->options.channel_bit))
            mark_missed(ledger, timeline, interval->path);
    }
    for (size_t w = 0; w < JM_FOLLOWED_CALLS; w++)
        ledger->accounts.at[w].missed |=
            jm_overlap(from, until, ledger->followed[w].begin, ledger->followed[w].end) > 0;
    ledger->position = until;
}

/* What was learned of one readout's filter says nothing of another's. */
static void forget_filter(struct jm_ledger *ledger)
{
    for (size_t c = 0; c < JM_CORRECTIONS; c++) {
        jm_ledger_eliminate(ledger, c);
        for (size_t h = 0; h < ledger->hypothesis_count; h++) {
            struct jm_parameters *parameters = &ledger->hypotheses[h].parameters;
            parameters->variant = JM_AS_MODELLED;
            parameters->corrections[c] = 0;
            parameters->spreads[c] = INFINITY;
        }
    }
    memset(ledger->variant_odds, 0, sizeof ledger->variant_odds);
    ledger->searched_variation = -1;
    ledger->fitted = ledger->primary;
}

/*
 * Short work on an idle device leaves the readings low, so the priors' scale also allows for what
 * the device can draw.
 */
static void set_scale(struct jm_ledger *ledger, const struct jm_epoch *epoch)
{
    double sum = 0;
    for (const struct jm_observation *row = epoch->rows.at; row < JM_END(epoch->rows); row++) {
        sum += row->watts;
        ledger->peak = jm_max(ledger->peak, jm_max(fabs(row->watts), 1e-3));
    }
    if (ledger->epochs == 0)
        ledger->offset = sum / (double)epoch->rows.count;
    double most = epoch->options->model.max_watts;
    ledger->scale = jm_clamp(0.6 * most, 1.3 * ledger->peak, 4 * ledger->peak);
    ledger->most_watts = jm_max(ledger->scale, most);
}

static void note_ends(struct jm_ledger *ledger, const struct jm_epoch *epoch)
{
    for (const struct jm_observation *row = epoch->rows.at; row < JM_END(epoch->rows); row++) {
        if (row->end <= epoch->timeline->begin || (row == epoch->rows.at && ledger->epochs == 0))
            ledger->begin_watts = row->watts;
        if (row->end <= epoch->timeline->end)
            ledger->end_watts = row->watts;
    }
}

static void note_cap(struct jm_ledger *ledger, const struct jm_epoch *epoch)
{
    double cap = epoch->options->model.max_watts;
    for (size_t k = epoch->first_new; k < epoch->end_new; k++) {
        const struct jm_observation *row = &epoch->rows.at[k];
        if (row->readout != 0 || epoch->quiet)
            continue;
        ledger->read_watts += row->watts;
        ledger->capped_watts += cap > 0 && row->watts > NEAR_CAP * cap ? row->watts : 0;
    }
}

static int settle_epoch(const struct jm_epoch *epoch, const struct jm_readings *readings)
{
    struct jm_ledger *ledger = epoch->ledger;
    struct jm_mesh mesh;
    skip_to(ledger, readings, epoch->timeline, epoch->from);
    if (ledger->fitted != ledger->primary)
        forget_filter(ledger);
    set_scale(ledger, epoch);
    note_ends(ledger, epoch);
    note_cap(ledger, epoch);
    int status = JM_REFINED;
    while (status == JM_REFINED) {
        if ((status = jm_mesh_build(&mesh, epoch)) == 0)
            status = epoch->quiet ? jm_settle_quiet(&mesh) : jm_settle_fitted(&mesh);
        jm_mesh_free(&mesh);
    }
    ledger->updates += epoch->quiet
                           ? 0
                           : (epoch->rows.at[epoch->rows.count - 1].end - epoch->rows.at[0].begin) /
                                 epoch->spacing;
    ledger->position = epoch->until;
    ledger->needed_from = epoch->needed_from;
    return status;
}

static int settle(struct jm_ledger *ledger, const struct jm_readings *readings,
                  const struct jm_timeline *timeline, const struct jm_fit_sink *sink, double limit,
                  bool finish)
{
    struct jm_epoch epoch = {ledger, timeline, &readings->options, .sink = sink};
    int gathered = jm_ledger_extend(ledger, timeline->paths.count) == 0 ? JM_FULL_EPOCH : -ENOMEM;
    while (gathered == JM_FULL_EPOCH) {
        gathered = jm_epoch_gather(&epoch, readings, limit, finish);
        if (gathered > 0 && settle_epoch(&epoch, readings) != 0)
            gathered = -ENOMEM;
    }
    free(epoch.rows.at);
    return gathered < 0 ? jm_out_of_memory() : 0;
}

static int break_off(struct jm_fit *fit, const struct jm_timeline *timeline)
{
    int status =
        settle(&fit->ledger, &fit->readings, timeline, &fit->readings.options.sink, INFINITY, true);
    fit->readings.after_break |= fit->readings.plateaus[fit->ledger.primary].count > 0;
    fit->readings.plateaus[fit->ledger.primary].count = 0;
    return status;
}

int jm_fit_add(struct jm_fit *fit, const struct jm_timeline *timeline, int readout,
               const struct jm_poll *poll)
{
    if (readout < fit->ledger.primary)
        return 0;
    if (poll->resumed && readout == fit->ledger.primary && break_off(fit, timeline) != 0)
        return -ENOMEM;
    if (poll->resumed)
        fit->readings.plateaus[readout].count = 0;
    return jm_plateaus_add(&fit->readings.plateaus[readout], poll);
}

int jm_fit_add_plateau(struct jm_fit *fit, const struct jm_plateau *plateau)
{
    return JM_APPEND(fit->readings.plateaus[0], *plateau);
}

double jm_fit_position(const struct jm_fit *fit)
{
    return fit->ledger.position;
}

double jm_fit_horizon(const struct jm_fit *fit)
{
    const struct jm_ledger *ledger = &fit->ledger;
    size_t lead = jm_epoch_lead(&fit->readings.options.model.readouts[ledger->primary]);
    return ledger->needed_from - 2 * (double)lead * ledger->spacing;
}

static void forget_plateaus(struct jm_fit *fit)
{
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++) {
        jm_plateaus *plateaus = &fit->readings.plateaus[readout];
        size_t stale = 0;
        while (stale + 1 < plateaus->count &&
               plateaus->at[stale + 1].seen < fit->ledger.needed_from - fit->ledger.spacing)
            stale++;
        JM_DROP_FIRST(*plateaus, stale);
    }
}

static bool is_silent(const struct jm_fit *fit, const struct jm_timeline *timeline)
{
    const jm_plateaus *plateaus = &fit->readings.plateaus[fit->ledger.primary];
    size_t waiting =
        timeline->intervals.count - jm_timeline_count_before(timeline, fit->ledger.position);
    return waiting > JM_EPOCH_INTERVALS &&
           (plateaus->count == 0 || plateaus->at[plateaus->count - 1].last <
                                        timeline->watermark - SILENT_UPDATES * fit->ledger.spacing);
}

int jm_fit_advance(struct jm_fit *fit, const struct jm_timeline *timeline, double limit)
{
    struct jm_ledger *ledger = &fit->ledger;
    double now = timeline->watermark;
    if (now < fit->next_try &&
        timeline->intervals.count < fit->intervals_then + JM_EPOCH_INTERVALS / TRIES_PER_EPOCH)
        return 0;
    int status =
        settle(ledger, &fit->readings, timeline, &fit->readings.options.sink, limit, false);
    if (status == 0 && now < limit && is_silent(fit, timeline)) {
        status = break_off(fit, timeline);
        skip_to(ledger, &fit->readings, timeline, now);
        ledger->needed_from = now;
    }
    forget_plateaus(fit);
    fit->intervals_then = timeline->intervals.count;
    fit->next_try =
        now + (double)fit->readings.options.epoch_updates / TRIES_PER_EPOCH * ledger->spacing;
    return status;
}

static int finish(struct jm_ledger *ledger, const struct jm_readings *readings,
                  const struct jm_timeline *timeline, const struct jm_fit_sink *sink, double until)
{
    int status = settle(ledger, readings, timeline, sink, until, true);
    if (status == 0)
        skip_to(ledger, readings, timeline, until);
    return status;
}

int jm_fit_finish(struct jm_fit *fit, const struct jm_timeline *timeline, double until)
{
    return finish(&fit->ledger, &fit->readings, timeline, &fit->readings.options.sink, until);
}

int jm_fit_break(struct jm_fit *fit, const struct jm_timeline *timeline, double time)
{
    int status = jm_fit_finish(fit, timeline, jm_min(time, timeline->end));
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        fit->readings.plateaus[readout].count = 0;
    return status;
}

void jm_fit_follow(struct jm_fit *fit, int place, double begin, double end)
{
    if (begin != fit->ledger.followed[place].begin)
        jm_ledger_clear_account(&fit->ledger, (size_t)place);
    fit->ledger.followed[place].begin = begin;
    fit->ledger.followed[place].end = end;
}

void jm_fit_fall_back(struct jm_fit *fit, int readout)
{
    if (readout > fit->ledger.primary)
        fit->ledger.primary = readout;
}

int jm_fit_estimate(const struct jm_fit *fit, const struct jm_timeline *timeline,
                    const struct jm_question *question, struct jm_estimate *estimate)
{
    static const struct jm_fit_sink no_sink;
    const struct jm_model *model = &fit->readings.options.model;
    const struct jm_ledger *ledger = &fit->ledger;
    struct jm_ledger *copy = NULL;
    int status = 0;
    *estimate = (struct jm_estimate){0};
    if (ledger->position < question->until || ledger->paths.count < timeline->paths.count) {
        if (!(ledger = copy = malloc(sizeof *copy)))
            return jm_out_of_memory();
        if ((status = jm_ledger_copy(copy, &fit->ledger)) == 0)
            status = finish(copy, &fit->readings, timeline,
                            question->sink ? question->sink : &no_sink, question->until);
    }
    if (status == 0 &&
        (status = jm_ledger_evaluate(ledger, timeline, model, question, estimate)) == 0)
        status =
            jm_estimate_bound(estimate, ledger, timeline, model->limit_watts, question->counted);
    if (copy)
        jm_ledger_free(copy);
    free(copy);
    return status;
}
