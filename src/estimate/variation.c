/* What the levels of the regions do not explain, and how large each kind of it is. */
#include "estimate/block.h"

#include "base/number.h"
#include "estimate/matrix.h"

#include <string.h>

/* What a group is assumed to be until the readings say more, worth one degree of freedom. */
static double prior_variance(const struct jm_block *block, size_t group)
{
    if (group < JM_GROUP_ROUGHNESS && block->filters[group - JM_GROUP_NOISE].counter)
        return 1; /* its bases are already scaled by the jitter */
    double of_highest_reading = group < JM_GROUP_ROUGHNESS    ? 0.005
                                : group < JM_GROUP_BACKGROUND ? 0.01
                                : group < JM_GROUP_DRIFT      ? 0.005
                                : group < JM_GROUP_CALL       ? 0.02
                                : group < JM_GROUP_WANDER     ? 0.04
                                                              : 0.02;
    /* An idle device is steadier than a busy one. */
    double calm = group == JM_GROUP_WANDER + JM_SLOT_IDLE ? 0.2
                  : group == JM_GROUP_CALL + JM_SLOT_IDLE ? 0.5
                                                          : 1;
    return jm_square(of_highest_reading * block->scale * calm);
}

static double bin_middle(const struct jm_block *block, size_t bin)
{
    return (block->bin_edges.at[bin] + block->bin_edges.at[bin + 1]) / 2;
}

/* Appends a basis over some bins, and returns its zeroed shape. */
static double *add_basis(struct jm_block *block, size_t group, double weight, size_t first_bin,
                         size_t end_bin)
{
    struct jm_basis basis = {.group = (uint32_t)group,
                             .slot = JM_SLOTS,
                             .first_bin = (uint32_t)first_bin,
                             .bins = (uint32_t)(end_bin - first_bin),
                             .shape_at = block->values.count,
                             .weight = weight};
    if (JM_EXTEND(block->values, basis.shape_at + basis.bins + 1) != 0 ||
        JM_APPEND(block->bases, basis) != 0)
        return NULL;
    return &block->values.at[basis.shape_at];
}

enum form { FLAT, RAMP, HAT, ONSET };

static void draw(const struct jm_block *block, enum form form, double begin, double end,
                 size_t first_bin, size_t end_bin, double *shape)
{
    for (size_t bin = first_bin; bin < end_bin; bin++) {
        double across = 2 * (bin_middle(block, bin) - begin) / (end - begin) - 1;
        double from = jm_max(0, block->bin_edges.at[bin] - begin) / (end - begin);
        double to = jm_max(from + 1e-9, (block->bin_edges.at[bin + 1] - begin) / (end - begin));
        *shape++ = form == FLAT   ? 1
                   : form == RAMP ? across
                   : form == HAT  ? jm_max(0, 1 - fabs(across))
                                  : (exp(-from) - exp(-to)) / (to - from);
    }
}

static int add_form(struct jm_block *block, size_t group, double weight, enum form form,
                    double begin, double end, size_t first_bin, size_t end_bin)
{
    if (end_bin <= first_bin)
        return 0;
    double *shape = add_basis(block, group, weight, first_bin, end_bin);
    if (!shape)
        return -ENOMEM;
    draw(block, form, begin, end, first_bin, end_bin, shape);
    return 0;
}

static size_t first_bin_after(const struct jm_block *block, size_t bin, double time)
{
    while (bin < block->bins && bin_middle(block, bin) <= time)
        bin++;
    return bin;
}

/* Hats at `count` places, each twice `step` wide, and `stride` steps apart. */
static int add_hats(struct jm_block *block, size_t group, double weight, double begin, double step,
                    size_t stride, size_t count, size_t first_bin)
{
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        double from = begin + (double)(i * stride) * step;
        first_bin = first_bin_after(block, first_bin, from);
        status = add_form(block, group, weight, HAT, from, from + 2 * step, first_bin,
                          first_bin_after(block, first_bin, from + 2 * step));
    }
    return status;
}

/*
 * A high glimpse stands for all the time around it. If a spike in the glimpse alone could explain
 * it, the time between glimpses would be left too low.
 */
static int add_glimpse_hats(struct jm_block *block)
{
    for (size_t k = 0, first_bin = 0; k < block->rows; k++) {
        if (block->observations[k].stream != block->ledger->primary)
            continue;
        double from = jm_block_glimpse_time(block, k) - block->spacing;

        first_bin = first_bin_after(block, first_bin, from);
        if (add_hats(block, JM_GROUP_ROUGHNESS, 1, from, block->spacing, 1, 1, first_bin) != 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_background(struct jm_block *block)
{
    bool glimpses = jm_block_unseen(block) > 0;
    double length = block->end - block->begin;
    double step = jm_max(2 * block->spacing, length / (double)block->bins);
    int status = 0;
    for (size_t octave = 0; octave < JM_OCTAVES && step < length && status == 0; octave++) {
        status = add_hats(block, JM_GROUP_BACKGROUND + octave, 1, block->begin - step, step, 1,
                          (size_t)(length / step) + 2, 0);
        step *= 2;
    }
    for (size_t bin = 0; bin < block->bins && status == 0; bin++) {
        double width = block->bin_edges.at[bin + 1] - block->bin_edges.at[bin];
        status = add_form(block, JM_GROUP_ROUGHNESS, (glimpses ? 0.1 : 1) * block->spacing / width,
                          FLAT, 0, 1, bin, bin + 1);
        if (status == 0 && glimpses)
            block->bases.at[block->bases.count - 1].never_stands_out = true;
    }
    return status == 0 && glimpses ? add_glimpse_hats(block) : status;
}

/* Devices take some tens of milliseconds to reach a new level. */
static const double ONSET_SECONDS = 0.02;

static int add_visit(struct jm_block *block, const struct jm_visit *visit)
{
    size_t wander = JM_GROUP_WANDER + visit->slot;
    size_t first = visit->first_bin, end = visit->end_bin;
    double length = visit->end - visit->begin;
    int status = add_form(block, JM_GROUP_CALL + visit->slot, 1, FLAT, 0, 1, first, end);
    if (status != 0 || end - first < 2)
        return status;
    status = add_form(block, wander, 4, RAMP, visit->begin, visit->end, first, end);
    if (status == 0 && visit->begin > block->begin) {
        size_t settled = first_bin_after(block, first, visit->begin + 4 * ONSET_SECONDS);
        status = add_form(block, wander, 16, ONSET, visit->begin, visit->begin + ONSET_SECONDS,
                          first, settled < end ? settled : end);
    }
    for (size_t hats = 1; status == 0 && 3 * hats <= end - first && hats <= 8; hats *= 2) {
        double step = length / (double)(2 * hats);
        if (step >= block->spacing / 2)
            status =
                add_hats(block, wander, 1 / sqrt((double)hats), visit->begin, step, 2, hats, first);
    }
    return status;
}

/*
 * A sensor in step with the calls never sees their shared shape. That error would not average out
 * over blocks, so its variance grows with their number.
 */
static int add_habit(struct jm_block *block, size_t slot)
{
    for (int harmonic = 1; harmonic <= JM_HABIT_HARMONICS; harmonic++) {
        double variance = jm_square(0.04 * block->scale / harmonic) * block->ledger->fitted_blocks;
        double *shape = add_basis(block, JM_GROUP_HABIT, variance, 0, block->bins);
        if (!shape)
            return -ENOMEM;
        jm_habit_draw(block, slot, harmonic, shape);
        block->bases.at[block->bases.count - 1].habit_slot = (uint8_t)slot;
        block->bases.at[block->bases.count - 1].harmonic = (uint8_t)harmonic;
    }
    return 0;
}

int jm_variation_list(struct jm_block *block)
{
    int status = add_background(block);
    for (size_t i = 0; i < block->visits.count && status == 0; i++)
        status = add_visit(block, &block->visits.at[i]);
    for (size_t slot = 0; slot < JM_SLOTS && status == 0; slot++) {
        if (!block->uses_slot[slot])
            continue;
        if ((jm_habit_is_possible(block, slot) && add_habit(block, slot) != 0) ||
            !add_basis(block, JM_GROUP_DRIFT, 1, 0, 0))
            return -ENOMEM;
        block->bases.at[block->bases.count - 1].slot = (uint32_t)slot;
    }
    /* Noise has no shape in time. Each row has one basis of it, and they come last. */
    for (size_t k = 0; k < block->rows && status == 0; k++) {
        if (!add_basis(block, JM_GROUP_NOISE + (size_t)block->observations[k].stream, 1, 0, 0))
            return -ENOMEM;
    }
    return status;
}

/* The rows [first, end) outside which a column is zero. */
static void find_support(const double *column, size_t *first, size_t *end)
{
    while (*first < *end && column[*first] == 0)
        ++*first;
    while (*end > *first && column[*end - 1] == 0)
        --*end;
}

/* Keeps the part of `column` that is not zero, and clears it. */
static int keep_response(struct jm_block *block, struct jm_basis *basis, double *column)
{
    size_t first = 0, end = block->rows;
    find_support(column, &first, &end);
    basis->first_row = (uint32_t)first;
    basis->rows = (uint32_t)(end - first);
    basis->response_at = block->values.count;
    if (JM_RESERVE(block->values, block->values.count + basis->rows) != 0)
        return -ENOMEM;
    memcpy(&block->values.at[basis->response_at], &column[first], basis->rows * sizeof *column);
    memset(&column[first], 0, basis->rows * sizeof *column);
    block->values.count += basis->rows;
    return 0;
}

/* An averaged reading carries an update's noise along. A counter's is given back at the next. */
static void draw_noise(const struct jm_block *block, const struct jm_filter *filters, size_t k,
                       double *column)
{
    const struct jm_observation *rows = block->observations;
    const struct jm_filter *filter = &filters[rows[k].stream];
    double joules = 0;
    for (size_t later = k; later < block->rows; later++) {
        const struct jm_observation *row = &rows[later];
        if (row->stream != rows[k].stream)
            continue;
        if (!filter->counter) {
            if (later > k && row->end - rows[k].end > (filter->average - 0.5) * filter->period)
                return;
            column[later] = 1.0 / filter->average;
            if (filter->average == 1)
                return;
        } else if (later == k) {
            double watts = jm_max(row->watts, 0.3 * block->scale);
            joules = sqrt(jm_square(watts * row->end_jitter) / 3 + jm_square(filter->step) / 12);
            column[k] = joules / (row->end - row->begin);
        } else {
            column[later] = -joules / (row->end - row->begin);
            return;
        }
    }
}

int jm_variation_respond(struct jm_block *block, const struct jm_filter *filters)
{
    size_t n = block->rows, bins = block->bins;

    if (!block->bin_response) {
        block->bin_response = jm_block_allocate(block, n * (bins + 1), sizeof(double));
        block->bin_pulses = jm_block_allocate(block, bins, sizeof *block->bin_pulses);
        block->shape_values = block->values.count;
    }
    double *seen = block->bin_response;
    size_t(*support)[2] = jm_block_allocate(block, bins, sizeof *support);
    if (!seen || !block->bin_pulses || !support)
        return -ENOMEM;
    double *column = &seen[n * bins];
    memset(seen, 0, n * bins * sizeof *seen);
    for (uint32_t bin = 0; bin < bins; bin++)
        block->bin_pulses[bin] =
            (struct jm_pulse){block->bin_edges.at[bin], block->bin_edges.at[bin + 1], 1, bin};
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++)
        jm_respond(&filters[stream], stream, block->observations, n, block->bin_pulses, bins, seen,
                   bins);
    for (size_t bin = 0; bin < bins; bin++) {
        support[bin][1] = n;
        find_support(&seen[bin * n], &support[bin][0], &support[bin][1]);
    }

    block->values.count = block->shape_values;
    size_t first_noise = block->bases.count - n;
    for (size_t b = 0; b < block->bases.count; b++) {
        struct jm_basis *basis = &block->bases.at[b];
        if (basis->harmonic == 1 && jm_habit_see_parts(block, filters, basis->habit_slot) != 0)
            return -ENOMEM;
        if (basis->harmonic > 0)
            jm_habit_respond(block, basis->harmonic, column);
        for (size_t i = 0, bin = basis->first_bin; i < basis->bins && basis->harmonic == 0;
             i++, bin++)
            jm_add_scaled(&column[support[bin][0]], &seen[bin * n + support[bin][0]],
                          block->values.at[basis->shape_at + i], support[bin][1] - support[bin][0]);
        if (basis->slot < JM_SLOTS)
            memcpy(column, &block->design[basis->slot * n], n * sizeof *column);
        if (b >= first_noise)
            draw_noise(block, filters, b - first_noise, column);
        if (keep_response(block, basis, column) != 0)
            return -ENOMEM;
    }
    return 0;
}

static void spread_variances(struct jm_block *block)
{
    for (size_t b = 0; b < block->bases.count; b++) {
        struct jm_basis *basis = &block->bases.at[b];
        double shared = basis->group == JM_GROUP_HABIT ? 1 : block->group_variance[basis->group];
        basis->variance = shared * basis->weight * basis->excess;
    }
}

static double likeliest_variance(const struct jm_block *block, size_t group)
{
    struct jm_evidence earlier = block->ledger->evidence[group];
    double prior = prior_variance(block, group);
    double variance = (prior + earlier.squares + block->evidence[group].squares) /
                      (1 + earlier.freedom + block->evidence[group].freedom);
    /* Beyond a few percent it is the power that varies, and its energy must be counted. */
    return group < JM_GROUP_ROUGHNESS ? jm_min(variance, 36 * prior) : variance;
}

void jm_variation_restart(struct jm_block *block)
{
    memset(block->evidence, 0, sizeof block->evidence);
    for (size_t group = 0; group < JM_GROUPS; group++)
        block->group_variance[group] = likeliest_variance(block, group);
    /* Starting rough keeps the first steps from chasing what a wrong delay leaves over. */
    if (block->ledger->fitted_blocks == 1)
        block->group_variance[JM_GROUP_ROUGHNESS] *= 25;
    for (size_t b = 0; b < block->bases.count; b++)
        block->bases.at[b].excess = 1;
    spread_variances(block);
}

void jm_variation_add_covariance(const struct jm_block *block, double *covariance)
{
    for (size_t b = 0; b < block->bases.count; b++) {
        const struct jm_basis *basis = &block->bases.at[b];
        jm_add_outer(covariance, block->rows, &block->values.at[basis->response_at],
                     basis->first_row, basis->rows, basis->variance);
    }
}

/* MacKay's fixed point for the groups, and the same for each coefficient under a Student prior. */
void jm_variation_learn(struct jm_block *block, const double *inverse, const double *pull,
                        bool allow_outliers)
{
    const double tail_freedom = 3;
    memset(block->evidence, 0, sizeof block->evidence);
    for (size_t b = 0; b < block->bases.count; b++) {
        struct jm_basis *basis = &block->bases.at[b];
        const double *response = &block->values.at[basis->response_at];
        double coefficient =
            basis->variance * jm_dot(response, &pull[basis->first_row], basis->rows);
        double freedom = basis->variance * jm_quadratic(inverse, block->rows, response,
                                                        basis->first_row, basis->rows);
        double square = jm_square(coefficient) / basis->weight;
        freedom = jm_clamp(freedom, 0, 1);
        if (basis->group == JM_GROUP_HABIT) {
            basis->excess = jm_max(1, (square + 1) / (freedom + 1));
            continue;
        }
        block->evidence[basis->group].squares += square / basis->excess;
        block->evidence[basis->group].freedom += freedom;
        if (allow_outliers && basis->group >= JM_GROUP_ROUGHNESS && !basis->never_stands_out)
            basis->excess =
                jm_max(1, (square / block->group_variance[basis->group] + tail_freedom) /
                              (freedom + tail_freedom));
    }
    for (size_t group = 0; group < JM_GROUPS; group++)
        block->group_variance[group] = likeliest_variance(block, group);
    spread_variances(block);
}

void jm_variation_conclude(struct jm_block *block)
{
    const double remembered_freedom = 12;
    for (size_t group = 0; group < JM_GROUPS; group++) {
        struct jm_evidence *kept = &block->ledger->evidence[group];
        kept->squares += block->evidence[group].squares;
        kept->freedom += block->evidence[group].freedom;
        /* About what Student's t asks for, over the normal distribution. */
        block->group_variance[group] *= 1 + 2.5 / (kept->freedom + 2);
        double fading = jm_min(0.8, remembered_freedom / (kept->freedom + 1e-9));
        kept->squares *= fading;
        kept->freedom *= fading;
    }
    spread_variances(block);
}
