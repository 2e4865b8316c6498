#include "estimate/estimate.h"

#include "base/number.h"

#include <stdlib.h>

void jm_estimate_free(struct jm_estimate *estimate)
{
    free(estimate->paths.at);
    free(estimate->loadings.at);
    *estimate = (struct jm_estimate){0};
}

double jm_estimate_covariance(const struct jm_estimate *estimate, uint32_t first, uint32_t second)
{
    const struct jm_path_energy *a = &estimate->paths.at[first], *b = &estimate->paths.at[second];
    if (a->loading == 0 || b->loading == 0)
        return a->inclusive.uncertainty * b->inclusive.uncertainty / jm_square(JM_95_PERCENT);
    const float *left = &estimate->loadings.at[(a->loading - 1) * estimate->loading_size];
    const float *right = &estimate->loadings.at[(b->loading - 1) * estimate->loading_size];
    double sum = first == second ? a->own_variance : 0;
    for (size_t i = 0; i < estimate->loading_size; i++)
        sum += (double)left[i] * right[i];
    return sum;
}

struct jm_quantity jm_estimate_sum(const struct jm_estimate *estimate, const uint32_t *paths,
                                   size_t count)
{
    struct jm_quantity sum = jm_exactly(0);
    double variance = 0;
    for (size_t i = 0; i < count; i++) {
        sum.value += estimate->paths.at[paths[i]].inclusive.value;
        sum.flags |= estimate->paths.at[paths[i]].inclusive.flags;
        for (size_t j = 0; j <= i; j++)
            variance += (j < i ? 2 : 1) * jm_estimate_covariance(estimate, paths[i], paths[j]);
    }
    sum.uncertainty =
        isnan(sum.value) ? NAN : jm_min(sum.value, JM_95_PERCENT * sqrt(jm_max(0, variance)));
    return jm_quantity_judged(sum);
}
