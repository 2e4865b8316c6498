#include "filter.h"

#include "base/number.h"
#include "sensor/response.h"
#include "stats/moments.h"

#include <math.h>
#include <stdlib.h>

struct search {
    JM_ARRAY(struct jm_observation) rows;
    const jm_intervals *kernels; /* in order of time */
    struct jm_filter best;
    double best_misfit;
};

/* What the filter reads of one watt in each kernel. `first` follows the rows along the kernels. */
static double respond(const struct search *search, const struct jm_filter *filter,
                      const struct jm_observation *row, size_t *first)
{
    const struct jm_interval *kernels = search->kernels->at;
    struct jm_reach reach = jm_response_reach(filter, row);
    double seen = 0;
    while (*first < search->kernels->count && kernels[*first].end < reach.from)
        ++*first;
    for (size_t i = *first; i < search->kernels->count && kernels[i].begin < reach.until; i++)
        seen += jm_response_to_step(filter, row, jm_max(kernels[i].begin, reach.from)) -
                jm_response_to_step(filter, row, kernels[i].end);
    return seen;
}

/* The misfit is the rms, in watts, that the best two levels leave. */
static void try_filter(struct search *search, struct jm_filter filter)
{
    size_t count = search->rows.count;
    struct jm_moments seen = {0}, watts = {0};
    double covariance = 0, reading = 0;
    for (size_t k = 0, first = 0; k < count; k++) {
        const struct jm_observation *row = &search->rows.at[k];
        reading = respond(search, &filter, row, &first) + jm_response_kept(&filter, row) * reading;
        jm_moments_add(&watts, row->watts);
        covariance += (reading - seen.mean) * (row->watts - watts.mean);
        jm_moments_add(&seen, reading);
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
    struct search search = {.kernels = &kernels->intervals};
    int status = 0;
    for (size_t i = 0; i < updates->count && status == 0; i++)
        status = JM_APPEND(search.rows,
                           (struct jm_observation){.begin = i > 0 ? updates->at[i - 1].time : -1e3,
                                                   .end = updates->at[i].time,
                                                   .watts = updates->at[i].value});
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
    return status;
}
