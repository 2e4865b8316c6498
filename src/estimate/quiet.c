#include "estimate/quiet.h"

#include "base/number.h"
#include "estimate/exposure.h"
#include "estimate/portions.h"

#include <stdlib.h>

static double watts_at(const struct jm_epoch *epoch, size_t k)
{
    return epoch->rows.at[k < epoch->rows.count ? k : epoch->rows.count - 1].watts;
}

/* The power between two updates, with the filter undone to first order (Burtscher's correction). */
static double corrected_watts(const struct jm_epoch *epoch, const struct jm_filter *filter,
                              size_t k)
{
    if (filter->counter)
        return watts_at(epoch, k);
    double seconds = epoch->rows.at[k].end - epoch->rows.at[k].begin;
    double averaging = (filter->average - 1) * filter->period / 2;
    size_t later = k + (size_t)(averaging / epoch->spacing);
    double behind = filter->window / 2 + filter->lag + fmod(averaging, epoch->spacing);
    double rise = watts_at(epoch, later) - watts_at(epoch, later > 0 ? later - 1 : 0);
    return watts_at(epoch, later) + rise * (behind / seconds - 0.5);
}

static double half_mean_square_step(const struct jm_epoch *epoch, size_t distance)
{
    double sum = 0;
    for (size_t k = distance; k < epoch->rows.count; k++)
        sum += jm_square(watts_at(epoch, k) - watts_at(epoch, k - distance));
    return sum / (double)(2 * epoch->rows.count);
}

/* Of the mean power between two updates: the sensor's noise, and the time that it does not see. */
static double watts_variance(const struct jm_epoch *epoch, const struct jm_filter *filter)
{
    if (filter->counter)
        return 0;
    double updates =
        jm_clamp(filter->average * filter->period / epoch->spacing, 1, filter->average);
    double seen =
        jm_min(1, filter->average * (filter->window + 2 * filter->lag) / updates / epoch->spacing);
    double rough = half_mean_square_step(epoch, 1) * updates * updates;
    double slow = jm_max(rough, half_mean_square_step(epoch, 3) * updates);
    return (1 - seen) * slow +
           seen * jm_min(rough, jm_square(jm_priors[JM_NOISE].most * epoch->ledger->peak));
}

/*
 * Undoing a filter moves the readings in time, which trades the power at one end of the epoch for
 * that at the other. How far a guessed filter should move them is not known.
 */
static double shift_variance(const struct jm_epoch *epoch, const struct jm_filter *filter)
{
    if (!filter->guessed || filter->counter || epoch->end_new <= epoch->first_new)
        return 0;
    double seconds = jm_filter_memory(filter) / 2 + epoch->spacing;
    double rise = watts_at(epoch, epoch->end_new - 1) - watts_at(epoch, epoch->first_new);
    return jm_square(seconds * rise / JM_95_PERCENT);
}

static struct jm_balance integrate(const struct jm_epoch *epoch)
{
    struct jm_filter filter =
        jm_corrected_filter(epoch->filters, 0, &epoch->ledger->hypotheses[0].parameters);
    struct jm_balance whole = {.variance = shift_variance(epoch, &filter)};
    double variance = watts_variance(epoch, &filter), begin = epoch->from;
    for (size_t k = epoch->first_new; k < epoch->end_new; k++) {
        const struct jm_observation *row = &epoch->rows.at[k];
        struct jm_piece piece = {begin, row->end - epoch->filters[0].delay,
                                 corrected_watts(epoch, &filter, k), 0, 0};
        whole.joules += piece.watts * (filter.counter ? row->end - row->begin : piece.end - begin);
        whole.variance += variance * jm_square(piece.end - begin);
        piece.watts = piece.region_watts = jm_max(0, piece.watts);
        piece.uncertainty =
            JM_95_PERCENT * sqrt(variance + jm_square(jm_tuning.reading_noise * piece.watts));
        if (epoch->sink->piece && piece.end > epoch->timeline->begin)
            epoch->sink->piece(epoch->sink->arg, &piece);
        begin = piece.end;
    }
    return whole;
}

int jm_settle_quiet(const struct jm_mesh *mesh)
{
    const struct jm_epoch *epoch = mesh->epoch;
    struct jm_balance whole = integrate(epoch);
    double seconds = epoch->until - epoch->from;
    double *watts = calloc(mesh->elements.count, sizeof *watts);
    if (!watts)
        return -ENOMEM;
    for (size_t e = 0; e < mesh->elements.count; e++)
        watts[e] = whole.joules / seconds;
    jm_mesh_charge_time(mesh, &(struct jm_epoch_power){.watts = watts});
    free(watts);
    for (size_t list = 0; list < mesh->activities.count + JM_FOLLOWED_CALLS; list++) {
        size_t accounts[2];
        for (size_t kind = jm_mesh_accounts(mesh, list, accounts); kind-- > 0;) {
            double part = 0;
            for (size_t i = mesh->first_portion[list]; i < mesh->first_portion[list + 1]; i++)
                part += mesh->portions[i].parts[kind] *
                        mesh->elements.at[mesh->portions[i].element].seconds / seconds;
            for (size_t h = 0; h < epoch->ledger->hypothesis_count; h++) {
                struct jm_balance *balance =
                    &epoch->ledger->hypotheses[h].balances.at[accounts[kind]];
                balance->joules += part * whole.joules;
                balance->variance += part * whole.variance;
            }
        }
    }
    return 0;
}
