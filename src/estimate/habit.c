/*
 * The shape in time that all calls of a region share, as a few cosines across a call. Left to each
 * call's own variation, the same error would be counted as if it averaged out.
 */
#include "estimate/block.h"

#include "base/number.h"
#include "estimate/matrix.h"

#include <string.h>

enum { LEAST_VISITS = 4 };

static double height(int harmonic, size_t part)
{
    return cos(M_PI * harmonic * ((double)part + 0.5) / JM_HABIT_PARTS);
}

static struct jm_pulse part_of(const struct jm_visit *visit, size_t part)
{
    double step = (visit->end - visit->begin) / JM_HABIT_PARTS;
    return (struct jm_pulse){visit->begin + (double)part * step,
                             visit->begin + (double)(part + 1) * step, 1, (uint32_t)part};
}

/* A call that the block cuts off has no known shape. */
static bool counts(const struct jm_block *block, const struct jm_visit *visit, size_t slot)
{
    return visit->slot == slot && visit->begin > block->begin && visit->end < block->end;
}

bool jm_habit_is_possible(const struct jm_block *block, size_t slot)
{
    size_t visits = 0;
    for (size_t i = 0; i < block->visits.count; i++)
        visits += counts(block, &block->visits.at[i], slot);
    return visits >= LEAST_VISITS;
}

void jm_habit_draw(const struct jm_block *block, size_t slot, int harmonic, double *shape)
{
    const double *edges = block->bin_edges.at;
    for (const struct jm_visit *visit = block->visits.at; visit < JM_END(block->visits); visit++) {
        for (size_t part = 0; part < JM_HABIT_PARTS && counts(block, visit, slot); part++) {
            struct jm_pulse pulse = part_of(visit, part);
            double watts = height(harmonic, part);
            for (size_t bin = visit->first_bin; bin < visit->end_bin; bin++)
                shape[bin] += watts *
                              jm_overlap(pulse.begin, pulse.end, edges[bin], edges[bin + 1]) /
                              (edges[bin + 1] - edges[bin]);
        }
    }
}

int jm_habit_see_parts(struct jm_block *block, const struct jm_filter *filters, size_t slot)
{
    if (!block->habit_response) {
        block->habit_response =
            jm_block_allocate(block, JM_HABIT_PARTS * block->rows, sizeof *block->habit_response);
        block->habit_pulses = jm_block_allocate(block, JM_HABIT_PARTS * block->visits.count,
                                                sizeof *block->habit_pulses);
    }
    if (!block->habit_response || !block->habit_pulses)
        return -ENOMEM;
    size_t count = 0;
    for (size_t i = 0; i < block->visits.count; i++) {
        const struct jm_visit *visit = &block->visits.at[i];
        for (size_t part = 0; part < JM_HABIT_PARTS && counts(block, visit, slot); part++)
            block->habit_pulses[count++] = part_of(visit, part);
    }
    memset(block->habit_response, 0, JM_HABIT_PARTS * block->rows * sizeof *block->habit_response);
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++)
        jm_respond(&filters[stream], stream, block->observations, block->rows, block->habit_pulses,
                   count, block->habit_response, JM_HABIT_PARTS);
    return 0;
}

void jm_habit_respond(const struct jm_block *block, int harmonic, double *column)
{
    for (size_t part = 0; part < JM_HABIT_PARTS; part++)
        jm_add_scaled(column, &block->habit_response[part * block->rows], height(harmonic, part),
                      block->rows);
}
