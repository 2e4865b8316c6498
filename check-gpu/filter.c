#include "filter.h"

#include "base/number.h"
#include "estimate/response.h"
#include "stats/moments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct search {
    JM_ARRAY(struct jm_observation) rows;
    JM_ARRAY(struct jm_pulse) pulses;
    JM_ARRAY(double) seen;
    struct jm_filter best;
    double best_misfit;
};

/* The misfit is the rms, in watts, that the best two levels leave. */
static void try_filter(struct search *search, struct jm_filter filter)
{
    size_t count = search->rows.count;
    struct jm_moments seen = {0}, watts = {0};
    double covariance = 0;
    memset(search->seen.at, 0, count * sizeof *search->seen.at);
    jm_respond(&filter, 0, search->rows.at, count, search->pulses.at, search->pulses.count,
               search->seen.at, 1);
    for (size_t k = 0; k < count; k++) {
        jm_moments_add(&watts, search->rows.at[k].watts);
        covariance += (search->seen.at[k] - seen.mean) * (search->rows.at[k].watts - watts.mean);
        jm_moments_add(&seen, search->seen.at[k]);
    }
    double misfit = sqrt(
        jm_max(0, watts.sum_square_deviation - jm_square(covariance) / seen.sum_square_deviation) /
        (double)count);
    if (seen.sum_square_deviation > 0 && misfit < search->best_misfit) {
        search->best = filter;
        search->best_misfit = misfit;
    }
}

static void search_around(struct search *search, struct jm_filter centre, double factor,
                          double delay_step)
{
    for (int length = -12; length <= 12; length++) {
        for (int delay = -8; delay <= 8; delay++) {
            struct jm_filter filter = centre;
            filter.window *= pow(factor, length);
            filter.lag *= pow(factor, length);
            filter.delay += delay * delay_step;
            try_filter(search, filter);
        }
    }
}

int describe_filter(const jm_updates *updates, const struct jm_marks *kernels,
                    struct jm_filter averaged, char *text, size_t size)
{
    struct search search = {0};
    int status = JM_EXTEND(search.seen, updates->count);
    for (size_t i = 0; i < updates->count && status == 0; i++)
        status = JM_APPEND(search.rows, (struct jm_observation){.end = updates->at[i].time,
                                                                .watts = updates->at[i].value});
    for (size_t i = 0; i < kernels->stays.count && status == 0; i++)
        status = JM_APPEND(search.pulses, (struct jm_pulse){kernels->stays.at[i].begin,
                                                            kernels->stays.at[i].end, 1, 0});
    double least = INFINITY;
    for (int kind = 0; kind < (averaged.average > 1 ? 4 : 2) && status == 0; kind++) {
        bool lags = kind % 2;
        int average = kind < 2 ? 1 : averaged.average;
        search.best_misfit = INFINITY;
        search_around(&search,
                      (struct jm_filter){.average = average,
                                         .period = averaged.period,
                                         .window = lags ? 0 : 0.05,
                                         .lag = lags ? 0.05 : 0,
                                         .delay = 0.02},
                      1.35, 0.005);
        search_around(&search, search.best, 1.03, 0.001);
        search_around(&search, search.best, 1.004, 0.0002);
        if (search.best_misfit < least)
            jm_format_into(text, size, "%d x %.0f ms %s, %.1f ms late, misfit %.1f W", average,
                           1000 * (search.best.window + search.best.lag), lags ? "lag" : "window",
                           1000 * search.best.delay, search.best_misfit);
        least = jm_min(least, search.best_misfit);
    }
    free(search.rows.at);
    free(search.pulses.at);
    free(search.seen.at);
    return status;
}
