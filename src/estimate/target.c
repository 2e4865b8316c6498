/* The energy of any part of a solved block, with its variance (universal kriging). */
#include "estimate/block.h"

#include "base/number.h"
#include "estimate/matrix.h"

#include <string.h>

void jm_target_add_cell(struct jm_target *target, const struct jm_block *block,
                        const struct jm_cell *cell, double seconds)
{
    target->bin_seconds[cell->bin] += seconds;
    target->slot_seconds[JM_SLOT_BASE] += seconds;
    target->slot_seconds[cell->idle_slot] += seconds * (1 - cell->busy);
    for (size_t i = 0; i < cell->count; i++)
        target->slot_seconds[jm_block_node(block, cell->presences[i].node)->slot] +=
            seconds * cell->presences[i].threads;
}

double jm_cell_watts(const struct jm_block *block, const struct jm_cell *cell)
{
    double watts = block->slot_watts[JM_SLOT_BASE] + block->bin_watts[cell->bin] +
                   block->slot_watts[cell->idle_slot] * (1 - cell->busy);
    for (size_t i = 0; i < cell->count; i++)
        watts += block->slot_watts[jm_block_node(block, cell->presences[i].node)->slot] *
                 cell->presences[i].threads;
    return watts;
}

/* Adds the plain integral, and the variance of the roughness within the bins that it splits. */
static void add_bins(struct jm_account *account, const struct jm_target *target,
                     const struct jm_block *block)
{
    const double *edges = block->bin_edges.at;
    double density = block->group_variance[JM_GROUP_ROUGHNESS] * block->spacing;
    double held = block->observations[0].watts;
    for (size_t bin = 0, k = 0; bin < block->bins; bin++) {
        for (; k < block->rows && block->observations[k].begin < (edges[bin] + edges[bin + 1]) / 2;
             k++) {
            if (block->observations[k].stream == block->ledger->primary)
                held = block->observations[k].watts;
        }
        double seconds = target->bin_seconds[bin];
        account->plain += seconds * held;
        account->variance += block->unseen_variance ? seconds * block->unseen_variance[bin] : 0;
        account->variance +=
            density * seconds * jm_max(0, 1 - seconds / (edges[bin + 1] - edges[bin]));
    }
}

/* Where the readings could not check the sensor's model, its error moves energy across edges. */
static double doubt_of_unchecked_sensor(const struct jm_target *target,
                                        const struct jm_block *block, double correction)
{
    int stream = block->ledger->primary;
    const struct jm_filter *filter = &block->filters[stream];
    size_t delay = JM_SLOT_DELAY + (size_t)stream, stretch = JM_SLOT_STRETCH + (size_t)stream;
    double stretch_sigma = sqrt(block->posterior.covariance[stretch][stretch]);
    if (filter->lag > 10 * filter->period)
        return 0.6 * stretch_sigma * correction;
    double timing_sigma = hypot(sqrt(block->posterior.covariance[delay][delay]),
                                stretch_sigma * (filter->window / 2 + filter->lag));
    return 2 * fabs(target->onset_watts) * timing_sigma;
}

struct jm_account jm_target_account(const struct jm_target *target, const struct jm_block *block,
                                    double *slopes, double *scratch)
{
    size_t n = block->rows;
    double seconds = target->slot_seconds[JM_SLOT_BASE];
    double variance = 0;
    size_t first = 0, end = block->bins;
    while (first < end && target->bin_seconds[first] == 0)
        first++;
    while (end > first && target->bin_seconds[end - 1] == 0)
        end--;
    double *covariance = memset(scratch, 0, n * sizeof *scratch);
    for (size_t b = 0; b < block->bases.count; b++) {
        const struct jm_basis *basis = &block->bases.at[b];
        size_t from = basis->first_bin > first ? basis->first_bin : first,
               to = basis->first_bin + basis->bins < end ? basis->first_bin + basis->bins : end;
        double overlap = basis->slot < JM_SLOTS ? target->slot_seconds[basis->slot]
                         : from >= to
                             ? 0
                             : jm_dot(&block->values.at[basis->shape_at + from - basis->first_bin],
                                      &target->bin_seconds[from], to - from);
        if (overlap == 0)
            continue;
        variance += basis->variance * overlap * overlap;

        jm_add_scaled(&covariance[basis->first_row], &block->values.at[basis->response_at],
                      basis->variance * overlap, basis->rows);
    }
    jm_solve_lower(block->factor, n, covariance);
    for (size_t slot = 0; slot < JM_SLOTS; slot++)
        slopes[slot] = block->uses_slot[slot] ? target->slot_seconds[slot] -
                                                    jm_dot(covariance, &block->design[slot * n], n)
                                              : 0;
    struct jm_account account = {
        .joules = block->ledger->offset * seconds + jm_dot(covariance, block->readings, n),
        .slopes = slopes,
        .variance = jm_max(0, variance - jm_dot(covariance, covariance, n)) +
                    jm_square(JM_COUNTER_NOISE * block->scale) * block->spacing * seconds,
        .doubt = target->doubt + jm_target_ambiguity(target, block),
        .onset_watts = target->onset_watts,
        .seconds = seconds,
    };
    add_bins(&account, target, block);
    double correction = fabs(jm_account_joules(&account, &block->posterior) - account.plain);
    /* Spreading a region's time evenly over a snapshot leaves a small bias. */
    account.doubt += 0.015 * block->blurred * correction;
    if (block->blind)
        account.doubt += doubt_of_unchecked_sensor(target, block, correction);
    return account;
}

int jm_block_reconstruct(struct jm_block *block)
{
    const struct jm_fit_sink *sink = block->sink;
    if (!sink->piece)
        return 0;
    double *bin_seconds = jm_block_allocate(block, block->bins + block->rows, sizeof(double));
    if (!bin_seconds)
        return -ENOMEM;
    const struct jm_cell *cells = block->cells.at;
    for (size_t c = 0; c < block->cells.count;) {
        struct jm_target target = {.bin_seconds = bin_seconds};
        struct jm_piece piece = {.begin = cells[c].begin, .uncertainty = NAN};
        double busy_seconds = 0;
        size_t bin = cells[c].bin;
        for (; c < block->cells.count && cells[c].bin == bin &&
               jm_cell_within(&cells[c], block->from, block->until);
             c++) {
            double seconds = cells[c].end - cells[c].begin;
            double watts = jm_cell_watts(block, &cells[c]);
            double idle_watts = block->slot_watts[JM_SLOT_BASE] + block->bin_watts[bin] +
                                block->slot_watts[cells[c].idle_slot];
            jm_target_add_cell(&target, block, &cells[c], seconds);
            piece.end = cells[c].end;
            piece.watts += watts * seconds;
            piece.region_watts += (watts - idle_watts * (1 - cells[c].busy)) * seconds;
            busy_seconds += cells[c].busy * seconds;
        }
        double seconds = bin_seconds[bin];
        if (seconds == 0) {
            c++;
            continue;
        }
        piece.watts = jm_max(0, piece.watts / seconds);
        piece.region_watts =
            busy_seconds > 0 ? jm_max(0, piece.region_watts / busy_seconds) : piece.watts;
        if (sink->wants_uncertainty && sink->wants_uncertainty(sink->arg, &piece)) {
            double slopes[JM_SLOTS];
            struct jm_account account =
                jm_target_account(&target, block, slopes, &bin_seconds[block->bins]);
            piece.uncertainty =
                JM_95_PERCENT * sqrt(jm_account_variance(&account, &block->posterior)) / seconds;
        }
        bin_seconds[bin] = 0;
        sink->piece(sink->arg, &piece);
    }
    return 0;
}
