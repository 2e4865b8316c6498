#include "stats/moments.h"

#include "base/number.h"

#include <math.h>

void jm_moments_add(struct jm_moments *moments, double value)
{
    struct jm_moments one = {.count = 1, .total = value, .min = value, .max = value, .mean = value};
    jm_moments_merge(moments, &one);
}

void jm_moments_merge(struct jm_moments *into, const struct jm_moments *from)
{
    if (from->count == 0)
        return;
    if (into->count == 0) {
        *into = *from;
        return;
    }
    double weight = (double)from->count / (double)(into->count + from->count);
    double distance = from->mean - into->mean;
    into->sum_square_deviation +=
        from->sum_square_deviation + distance * distance * (double)into->count * weight;
    into->mean += distance * weight;
    into->total += from->total;
    into->min = jm_min(into->min, from->min);
    into->max = jm_max(into->max, from->max);
    into->count += from->count;
}

struct jm_moments jm_moments_scaled(struct jm_moments moments, double factor)
{
    moments.total *= factor;
    moments.min *= factor;
    moments.max *= factor;
    moments.mean *= factor;
    moments.sum_square_deviation *= factor * factor;
    return moments;
}

jm_stats jm_moments_to_stats(const struct jm_moments *moments)
{
    if (moments->count == 0)
        return (jm_stats){
            .min = NAN, .max = NAN, .mean = NAN, .stddev = NAN, .relative_deviation = NAN};
    /* The running mean can be a rounding away from a total that is exactly 0. */
    double mean = jm_clamp(moments->total / (double)moments->count, moments->min, moments->max);
    double stddev = sqrt(moments->sum_square_deviation / (double)moments->count);
    return (jm_stats){
        .count = moments->count,
        .total = moments->total,
        .min = moments->min,
        .max = moments->max,
        .mean = mean,
        .sum_square_deviation = moments->sum_square_deviation,
        .stddev = stddev,
        .relative_deviation = mean == 0 ? INFINITY : 100 * stddev / fabs(mean),
    };
}
