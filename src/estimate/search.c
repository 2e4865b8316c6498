/* Chooses the variant of each stream's filter that the readings bear out. */
#include "estimate/solver.h"

#include "base/number.h"

#include <string.h>

/* A mean of many updates cannot jump, unless the device drew twice what it can. */
static bool could_have_given(const struct jm_block *block, int stream,
                             const struct jm_filter *filter)
{
    const struct jm_observation *last = NULL;
    double most = 2 * jm_max(block->max_watts, block->scale) / filter->average;
    for (const struct jm_observation *row = block->observations;
         row < block->observations + block->rows && filter->average > 1; row++) {
        if (row->stream != stream)
            continue;
        if (last && fabs(row->watts - last->watts) >
                        most * jm_max(1, (row->end - last->end) / filter->period))
            return false;
        last = row;
    }
    return true;
}

/* Tries each variant of a stream's filter, until the readings have clearly chosen one. */
static int choose_shape(struct solver *s, int stream)
{
    const double decisive = 20;
    struct jm_stream_state *state = &s->block->ledger->streams[stream];
    double odds[JM_SHAPES];
    size_t candidates = 0;
    for (int shape = 0; shape < JM_SHAPES; shape++) {
        struct jm_filter filter;
        if (!jm_filter_shape(&s->block->filters[stream], shape, &filter, &odds[shape]) ||
            !could_have_given(s->block, stream, &filter) ||
            state->shape_scores[shape] < state->shape_scores[state->shape] - decisive)
            odds[shape] = -INFINITY;
        candidates += odds[shape] > -INFINITY;
    }
    double scores[JM_SHAPES], best = -INFINITY;
    int before = state->shape, likeliest = before;
    bool marked = false;
    for (int shape = 0; shape < JM_SHAPES && candidates > 1; shape++) {
        state->shape = shape;
        if (odds[shape] > -INFINITY && jm_solver_fit(s, true) != 0)
            return -ENOMEM;
        scores[shape] =
            state->shape_scores[shape] + (odds[shape] > -INFINITY ? s->log_likelihood : -INFINITY);
        if (scores[shape] + odds[shape] > best) {
            best = scores[shape] + odds[shape];
            likeliest = shape;
            marked = !jm_solver_is_mostly_unmarked(s);
        }
    }
    state->shape = marked ? likeliest : before;
    if (marked)
        memcpy(state->shape_scores, scores, sizeof scores);
    return 0;
}

/*
 * Any filter explains a reading that stands still, and the one that smooths most would seem best.
 */
static bool stands_still(const struct jm_block *block, int stream)
{
    size_t count = 0, repeats = 0;
    double last = NAN, least = INFINITY, most = 0;
    for (size_t k = 0; k < block->rows; k++) {
        double watts = block->observations[k].watts;
        if (block->observations[k].stream != stream)
            continue;
        count++;
        repeats += watts == last;
        last = watts;
        least = jm_min(least, watts);
        most = jm_max(most, watts);
    }
    return 2 * repeats > count && least > 0.9 * most;
}

int jm_solver_search_shapes(struct solver *s)
{
    struct jm_block *block = s->block;
    struct jm_ledger *ledger = block->ledger;
    /* Searching at ever longer intervals keeps its share of the cost small. */
    uint32_t number = ledger->fitted_blocks;
    bool is_due = (number & (number - 1)) == 0 && (number & 0x55555555U), searched = false;
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++) {
        struct jm_stream_state *state = &ledger->streams[stream];
        struct jm_filter filter = jm_filter_shaped(&block->filters[stream], state->shape);
        bool *is_owed = &state->search_is_owed;
        if (block->has_stream[stream] && !could_have_given(block, stream, &filter))
            *state = (struct jm_stream_state){state->period, state->spacing,
                                              jm_filter_unaveraged(&block->filters[stream]),
                                              .search_is_owed = true};
        if (!block->has_stream[stream] || !(is_due || *is_owed) ||
            (*is_owed = stands_still(block, stream)) || block->blind)
            continue;
        if (choose_shape(s, stream) != 0)
            return -ENOMEM;
        searched = true;
    }
    return is_due || searched;
}
