#include "stats/spread.h"

#include <math.h>

struct jm_spread jm_spread_of(double value, uint32_t rank)
{
    return isnan(value) ? (struct jm_spread){0}
                        : (struct jm_spread){value, value, value, 1, rank, rank, 0};
}

void jm_spread_merge(struct jm_spread *into, const struct jm_spread *from)
{
    if (from->count == 0)
        return;
    if (into->count == 0 || from->min < into->min ||
        (from->min == into->min && from->min_rank < into->min_rank)) {
        into->min = from->min;
        into->min_rank = from->min_rank;
    }
    if (into->count == 0 || from->max > into->max ||
        (from->max == into->max && from->max_rank < into->max_rank)) {
        into->max = from->max;
        into->max_rank = from->max_rank;
    }
    into->sum += from->sum;
    into->count += from->count;
}

double jm_spread_mean(const struct jm_spread *spread)
{
    return spread->count > 0 ? spread->sum / spread->count : NAN;
}

double jm_spread_imbalance(const struct jm_spread *spread)
{
    double mean = jm_spread_mean(spread);
    return mean > 0 ? fmax(0, spread->max / mean - 1) : NAN;
}
