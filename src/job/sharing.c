#include "job/sharing.h"

#include "base/number.h"

#include <stdlib.h>

void jm_sharing_free(struct jm_sharing *sharing)
{
    free(sharing->uses.at);
    free(sharing->steps.at);
    *sharing = (struct jm_sharing){0};
}

static int by_time(const void *left, const void *right)
{
    const struct jm_sharing_step *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->change - b->change;
}

int jm_sharing_settle(struct jm_sharing *sharing)
{
    for (size_t i = 0; i < sharing->uses.count; i++) {
        const struct jm_device_use *seen = &sharing->uses.at[i];
        if (seen->is_charged &&
            (JM_APPEND(sharing->steps, (struct jm_sharing_step){seen->begin, 0, 1}) != 0 ||
             JM_APPEND(sharing->steps, (struct jm_sharing_step){seen->end, 0, -1}) != 0))
            return -ENOMEM;
    }
    struct jm_sharing_step *steps = sharing->steps.at;
    if (steps)
        qsort(steps, sharing->steps.count, sizeof *steps, by_time);
    int ranks = 0;
    for (size_t i = 1; steps && i < sharing->steps.count; i++) {
        ranks += steps[i - 1].change;
        sharing->most_ranks = ranks > sharing->most_ranks ? ranks : sharing->most_ranks;
        steps[i].integral =
            steps[i - 1].integral + (steps[i].time - steps[i - 1].time) / (ranks > 0 ? ranks : 1);
    }
    return 0;
}

static double length_of(const struct jm_device_use *use)
{
    return use->end - use->begin;
}

/* A longer span cannot lie inside this one, so it can only cut off an end. */
struct jm_rank_stretch jm_sharing_stretch(const struct jm_sharing *sharing, size_t use)
{
    const struct jm_device_use *own = &sharing->uses.at[use];
    double begin = own->begin, end = own->has_energy ? own->end : begin;
    for (const struct jm_device_use *other = sharing->uses.at; other < JM_END(sharing->uses);
         other++) {
        if (!other->has_energy || length_of(other) < length_of(own) ||
            (length_of(other) == length_of(own) && other >= own))
            continue;
        if (other->begin <= own->begin)
            begin = jm_max(begin, other->end);
        else
            end = jm_min(end, other->begin);
    }
    return (struct jm_rank_stretch){begin - own->begin, jm_max(begin, end) - own->begin,
                                    own->begin};
}

static double integral_at(const struct jm_sharing *sharing, double time)
{
    const struct jm_sharing_step *steps = sharing->steps.at;
    size_t low = 0, high = sharing->steps.count - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(steps[middle].time <= time ? &low : &high) = middle;
    }
    double length = steps[high].time - steps[low].time;
    double part = length > 0 ? jm_clamp((time - steps[low].time) / length, 0, 1) : 0;
    return steps[low].integral + part * (steps[high].integral - steps[low].integral);
}

static double mean_part(const struct jm_sharing *sharing, double begin, double end)
{
    /* Saved times are rounded to this, so a short call may have no length left. */
    const double least_seconds = 1e-6;
    begin = jm_min(begin, end - least_seconds);
    return jm_clamp((integral_at(sharing, end) - integral_at(sharing, begin)) / (end - begin),
                    1.0 / sharing->most_ranks, 1);
}

struct jm_quantity jm_sharing_region_part(const struct jm_sharing *sharing, size_t use,
                                          const struct jm_curve *curve, double seconds)
{
    const struct jm_device_use *own = &sharing->uses.at[use];
    double sum = 0, weights = 0;
    if (sharing->most_ranks <= 1)
        return jm_exactly(1);
    for (size_t i = 0; curve && i < curve->spans.count; i++) {
        const struct jm_span *span = &curve->spans.at[i];
        sum += span->weight * mean_part(sharing, own->begin + span->begin, own->begin + span->end);
        weights += span->weight;
    }
    if (weights > 0)
        return jm_exactly(sum / weights);
    /* It may have been open in all of the time in which some ranks were absent, or in none. */
    double least = 1.0 / sharing->most_ranks, mean = mean_part(sharing, own->begin, own->end);
    double most = seconds > 0 ? jm_min(1, least + (mean - least) * length_of(own) / seconds) : 1;
    return (struct jm_quantity){mean, jm_max(most - mean, mean - least), 0};
}

/*
 * Nothing tells whether the ranks were busy at the same moments. If so, they shared the device with
 * the most others; if they took turns as far as they could, with the fewest. The ± reaches to both.
 */
struct jm_quantity jm_sharing_code_part(const struct jm_sharing *sharing, size_t use)
{
    const struct jm_device_use *own = &sharing->uses.at[use];
    double together = 1, unavoidable = 1, mean = own->busy;
    for (const struct jm_device_use *other = sharing->uses.at;
         other < JM_END(sharing->uses) && own->busy > 0 && length_of(own) > 0; other++) {
        if (other == own || !other->has_energy)
            continue;
        double busy = other->busy * jm_overlap(own->begin, own->end, other->begin, other->end) /
                      length_of(own);
        mean += busy;
        together += jm_min(1, busy / own->busy);
        unavoidable += jm_max(0, busy + own->busy - 1) / own->busy;
    }
    double least = 1 / together, most = 1 / jm_max(unavoidable, mean);
    return (struct jm_quantity){(least + most) / 2, fabs(most - least) / 2,
                                together > 1 ? JM_SHARED : 0};
}

struct jm_quantity jm_sharing_apply(struct jm_quantity energy, struct jm_quantity part)
{
    if (jm_is_missing(energy))
        return energy;
    struct jm_quantity own = {
        energy.value * part.value,
        hypot(energy.uncertainty * part.value, energy.value * part.uncertainty),
        energy.flags | part.flags};
    return part.uncertainty > 0 ? jm_quantity_judged(own) : own;
}
