#include "bench/summary.h"

#include "base/error.h"
#include "base/number.h"

#include <stdlib.h>

/* Runs that lie both far beyond the usual scatter, and 10 % from the median. */
static size_t count_outliers(const struct jm_benchmark *benchmark, double *scratch)
{
    size_t count = benchmark->runs.count, outliers = 0;
    for (size_t i = 0; i < count; i++)
        scratch[i] = benchmark->runs.at[i].seconds;
    double median = jm_quantile(scratch, count, 0.5);
    for (size_t i = 0; i < count; i++)
        scratch[i] = fabs(benchmark->runs.at[i].seconds - median);
    double limit = jm_max(15 * jm_quantile(scratch, count, 0.5), 0.1 * median);
    for (size_t i = 0; i < count && count >= 5; i++)
        outliers += scratch[i] > limit;
    return outliers;
}

/* The sensor's error may be the same in every run, so it does not average out. */
struct jm_quantity jm_benchmark_mean(const struct jm_benchmark *benchmark,
                                     const struct jm_benchmark_part *part, enum jm_metric metric)
{
    struct jm_moments values = {0};
    struct jm_quantity sum = jm_exactly(0);
    for (size_t i = 0; i < benchmark->runs.count; i++) {
        struct jm_quantity run = jm_benchmark_figure(benchmark, part, i, metric);
        if (jm_is_missing(run))
            return JM_MISSING;
        jm_moments_add(&values, run.value);
        sum = jm_quantity_sum(sum, run);
    }
    struct jm_quantity mean = jm_mean_of(&values);
    return metric == JM_METRIC_TIME || values.count == 0
               ? mean
               : (struct jm_quantity){
                     mean.value, fmax(mean.uncertainty, sum.uncertainty / (double)values.count),
                     sum.flags};
}

static void sum_up(struct jm_benchmark *benchmark, struct jm_quantity idle_watts)
{
    benchmark->times = (struct jm_moments){0};
    benchmark->failures = 0;
    for (size_t i = 0; i < benchmark->runs.count; i++) {
        jm_moments_add(&benchmark->times, benchmark->runs.at[i].seconds);
        benchmark->failures += benchmark->runs.at[i].status != 0;
    }
    struct jm_quantity seconds = benchmark->seconds = jm_mean_of(&benchmark->times);
    /* One run has no scatter to show, but its energy still has the sensor's ±. */
    seconds.uncertainty = fmax(seconds.uncertainty, 0);
    benchmark->joules = jm_benchmark_mean(benchmark, NULL, JM_METRIC_ENERGY);
    benchmark->is_pooled = jm_is_missing(benchmark->joules) || benchmark->joules.flags & JM_GAP;
    benchmark->watts = benchmark->pooled_watts;
    if (benchmark->is_pooled)
        benchmark->joules = jm_quantity_product(benchmark->watts, seconds);
    else if (jm_is_missing(benchmark->watts))
        benchmark->watts = jm_quantity_ratio(benchmark->joules, jm_exactly(seconds.value));
    struct jm_quantity above = {benchmark->watts.value - idle_watts.value,
                                hypot(benchmark->watts.uncertainty, idle_watts.uncertainty),
                                benchmark->joules.flags};
    benchmark->joules_above_idle = jm_quantity_product(above, seconds);
    /* A longer run also takes more energy, so the two uncertainties add up. */
    benchmark->energy_delay = benchmark->joules;
    benchmark->energy_delay.value *= seconds.value;
    benchmark->energy_delay.uncertainty = benchmark->joules.uncertainty * seconds.value +
                                          seconds.uncertainty * benchmark->joules.value;
}

/* `part` is one of `other`, or NULL. */
static struct jm_quantity paired(const struct jm_benchmark *first, const struct jm_benchmark *other,
                                 const struct jm_benchmark_part *part, enum jm_metric metric,
                                 struct jm_quantity *scratch)
{
    size_t count = first->runs.count < other->runs.count ? first->runs.count : other->runs.count;
    const struct jm_benchmark_part *earlier =
        part ? jm_benchmark_find_part(first, part->path, part->unit) : NULL;
    if (part && !earlier)
        return JM_MISSING;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = jm_benchmark_figure(first, earlier, i, metric);
        scratch[count + i] = jm_benchmark_figure(other, part, i, metric);
    }
    return jm_paired_change(scratch, scratch + count, count);
}

/* `first` is NULL if there is nothing to compare with. */
static void sum_up_part(const struct jm_benchmark *benchmark, struct jm_benchmark_part *part,
                        const struct jm_benchmark *first, struct jm_quantity *scratch)
{
    part->mean.amount = 0;
    for (size_t i = 0; i < part->runs.count; i++)
        part->mean.amount += part->runs.at[i].amount / (double)benchmark->runs.count;
    for (enum jm_metric metric = 0; metric < JM_METRICS; metric++) {
        part->mean.of[metric] = jm_benchmark_mean(benchmark, part, metric);
        part->change[metric] = first ? paired(first, benchmark, part, metric, scratch) : JM_MISSING;
    }
}

static void compare(struct jm_benchmark *benchmark, const struct jm_benchmark *first,
                    struct jm_quantity *scratch)
{
    struct jm_quantity time = benchmark->change[JM_METRIC_TIME] =
        paired(first, benchmark, NULL, JM_METRIC_TIME, scratch);
    if (!first->is_pooled && !benchmark->is_pooled) {
        benchmark->change[JM_METRIC_ENERGY] =
            paired(first, benchmark, NULL, JM_METRIC_ENERGY, scratch);
        return;
    }
    /* One fit shared the same readings out between them, so what one lacks the other may have. */
    struct jm_quantity power = jm_quantity_ratio(benchmark->watts, first->watts);
    power.uncertainty = (benchmark->watts.uncertainty + power.value * first->watts.uncertainty) /
                        first->watts.value;
    time.value += 1;
    benchmark->change[JM_METRIC_ENERGY] = jm_quantity_product(power, time);
    benchmark->change[JM_METRIC_ENERGY].value -= 1;
}

int jm_benchmark_summarise(struct jm_benchmark *benchmark, const struct jm_benchmark *first,
                           struct jm_quantity idle_watts)
{
    size_t count = benchmark->runs.count;
    double *times = calloc(count + 1, sizeof *times);
    struct jm_quantity *pairs = calloc(2 * count + 1, sizeof *pairs);
    if (times && pairs) {
        sum_up(benchmark, idle_watts);
        benchmark->outliers = count > 0 ? count_outliers(benchmark, times) : 0;
        benchmark->change[JM_METRIC_ENERGY] = benchmark->change[JM_METRIC_TIME] = JM_MISSING;
        /* A command that crashed must never look efficient. */
        first = first && first->failures + benchmark->failures == 0 ? first : NULL;
        if (first)
            compare(benchmark, first, pairs);
        for (size_t i = 0; i < benchmark->parts.count; i++)
            sum_up_part(benchmark, &benchmark->parts.at[i], first, pairs);
    }
    int status = times && pairs ? 0 : jm_out_of_memory();
    free(times);
    free(pairs);
    return status;
}
