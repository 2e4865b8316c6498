#include "attribute/kernel_shares.h"

#include "base/number.h"

#include <stdlib.h>

/* The covariance costs the square of this, times the columns. The other paths err together. */
enum { MOST_COVARIED = 400 };

/*
 * One kernel's power differs between its launches by this part of the mean power, as a standard
 * deviation. A matrix product that waits for memory draws some 40 % less than one that does not.
 */
static const double BETWEEN_LAUNCHES = 0.2;

/*
 * Kernels that overlap compete for the chip and its power limit. The readings show what that saves,
 * but not which of them gave way, and the fit takes it equally from each. So for each second
 * that is divided off, a kernel's energy is uncertain by this part of the mean power.
 */
static const double OF_OVERLAP = 0.15;

/*
 * A dropped call leaves a hole in the timeline and none in the power. That tells the fit that the
 * kernel draws what any other hole does, and so flattens the kernels' powers. They may then be off
 * by the first of these, as a part of their mean. In periodic work the holes soon outweigh all
 * other evidence: with the second part of the calls missing, half of the differences are lost.
 */
static const double OF_DROPS = 0.7, HALVING_DROPS = 0.001;

/*
 * A power cap flattens them too: it slows the card whenever hungry kernels come together, so the
 * readings hardly follow the mix of kernels. They may then be off by the first of these, as a part
 * of their mean, which is about how much kernels differ. The fit tells kernels apart by changes of
 * a few percent, so half of that is reached with the second part of the energy drawn at the cap.
 */
static const double OF_CAP = 0.5, HALVING_CAP = 0.15;

/*
 * Where the batch size varies, a kernel's power follows its calls' length only roughly. What the
 * fit misses of that does not shrink with a longer run, and is about this part of what it finds.
 */
static const double OF_SIZES = 1;

/* An interval with a large offset is missed on one side only. In standard deviations. */
static const double ONE_SIDED_95 = 1.645;

/* A sum that has all but this of a path has the whole of it. */
static const double ROUNDED_PART = 1e-9;

/*
 * The channel's own figure sets the scale. Where the kernels' fit began later than the span, the
 * difference is the time before the first kernel instead.
 */
static void take_energies(struct jm_kernel_shares *shares, const struct jm_estimate *estimate,
                          struct jm_quantity whole, bool covers_span)
{
    const struct jm_path_energy *paths = estimate->paths.at;
    double joules = 0, seconds = 0;
    for (size_t p = 1; p < estimate->paths.count; p++) {
        joules += jm_is_missing(paths[p].inclusive) ? 0 : paths[p].inclusive.value;
        seconds += shares->paths[p].seconds;
        shares->squared_seconds += jm_square(shares->paths[p].seconds);
        shares->idle_seconds -= paths[p].seconds;
    }
    shares->idle = paths[0].exclusive;
    double fitted = joules + (jm_is_missing(shares->idle) ? 0 : shares->idle.value);
    double watts = seconds > 0 ? joules / seconds : 0;
    double scale = fitted > 0 && (covers_span || fitted > whole.value) ? whole.value / fitted : 1;
    for (size_t p = 1; p < estimate->paths.count; p++) {
        struct jm_kernel_share *path = &shares->paths[p];
        path->busy_seconds = paths[p].seconds;
        path->energy = paths[p].inclusive;
        path->energy.value *= scale;
        path->overlap_variance = jm_square(OF_OVERLAP * watts * paths[p].divided_seconds);
        path->energy.uncertainty =
            hypot(hypot(path->energy.uncertainty, (scale - 1) * paths[p].inclusive.value),
                  JM_95_PERCENT * sqrt(path->overlap_variance));
        path->shift = paths[p].inclusive.value - paths[p].unbounded;
    }
    double idle = jm_max(0, whole.value - scale * joules);
    double before = covers_span ? 0 : hypot(whole.uncertainty, paths[0].inclusive.uncertainty);
    shares->idle.value = idle;
    shares->idle.uncertainty = fmin(idle, hypot(shares->idle.uncertainty, before));
    shares->idle = jm_quantity_judged(shares->idle);
    shares->idle_seconds = jm_max(0, shares->idle_seconds);
    shares->watts = watts;
    shares->seconds = seconds;
}

static int take_covariance(struct jm_kernel_shares *shares, const struct jm_estimate *estimate)
{
    size_t count = 0;
    double *widths;
    JM_TAKE(&shares->arena, widths, estimate->paths.count);
    JM_TAKE(&shares->arena, shares->path_at, MOST_COVARIED);
    if (shares->arena.failed)
        return -ENOMEM;
    for (size_t p = 1; p < estimate->paths.count; p++) {
        if (estimate->paths.at[p].loading > 0 && !jm_is_missing(shares->paths[p].energy))
            widths[count++] = shares->paths[p].energy.uncertainty;
    }
    jm_sort_doubles(widths, count);
    double least = count > MOST_COVARIED ? widths[count - MOST_COVARIED] : 0;
    for (uint32_t p = 1; p < estimate->paths.count && shares->size < MOST_COVARIED; p++) {
        if (estimate->paths.at[p].loading > 0 && !jm_is_missing(shares->paths[p].energy) &&
            shares->paths[p].energy.uncertainty >= least) {
            shares->path_at[shares->size++] = p;
            shares->paths[p].place = (uint32_t)shares->size;
        }
    }
    size_t size = shares->size;
    if (!JM_TAKE(&shares->arena, shares->covariance, size * size))
        return -ENOMEM;
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j <= i; j++)
            shares->covariance[i * size + j] = shares->covariance[j * size + i] =
                jm_estimate_covariance(estimate, shares->path_at[i], shares->path_at[j]);
        shares->covariance[i * size + i] += shares->paths[shares->path_at[i]].overlap_variance;
    }
    return 0;
}

int jm_kernel_shares_init(struct jm_kernel_shares *shares, const struct jm_kernel_timeline *kernels,
                          const struct jm_estimate *estimate, struct jm_quantity whole,
                          double begin, double until, double dropped)
{
    *shares = (struct jm_kernel_shares){kernels, .idle_seconds = until - begin};
    JM_TAKE(&shares->arena, shares->paths, estimate->paths.count);
    JM_TAKE(&shares->arena, shares->summed, estimate->paths.count);
    if (shares->arena.failed)
        return -ENOMEM;
    for (size_t i = 0; i < kernels->launches.count * JM_LAUNCH_PATHS; i++) {
        const struct jm_launch_paths *launch = &kernels->launches.at[i / JM_LAUNCH_PATHS];
        shares->paths[launch->paths[i % JM_LAUNCH_PATHS]].seconds +=
            launch->seconds[i % JM_LAUNCH_PATHS];
    }
    take_energies(shares, estimate, whole, kernels->timeline.begin <= begin);
    double capped = estimate->capped_part;
    shares->flattened = shares->watts * hypot(OF_DROPS * dropped / (dropped + HALVING_DROPS),
                                              OF_CAP * capped / (capped + HALVING_CAP));
    shares->flattened = hypot(shares->flattened, OF_SIZES * estimate->size_watts);
    return take_covariance(shares, estimate);
}

void jm_kernel_shares_free(struct jm_kernel_shares *shares)
{
    jm_arena_free(&shares->arena);
}

void jm_kernel_shares_add(struct jm_kernel_shares *shares, size_t launch)
{
    for (size_t i = 0; i < JM_LAUNCH_PATHS && launch < shares->kernels->launches.count; i++) {
        const struct jm_launch_paths *paths = &shares->kernels->launches.at[launch];
        struct jm_kernel_share *path = &shares->paths[paths->paths[i]];
        if (!(paths->seconds[i] > 0))
            continue;
        if (path->part == 0)
            shares->summed[shares->summed_count++] = paths->paths[i];
        path->part += paths->seconds[i] / path->seconds;
    }
}

double jm_kernel_shares_busy_seconds(const struct jm_kernel_shares *shares)
{
    double seconds = 0;
    for (size_t i = 0; i < shares->summed_count; i++)
        seconds +=
            shares->paths[shares->summed[i]].part * shares->paths[shares->summed[i]].busy_seconds;
    return seconds;
}

/* The half-width for the paths that have a covariance, in which errors that offset cancel. */
static double joint_width(const struct jm_kernel_shares *shares)
{
    double variance = 0, shift = 0, apart = 0;
    size_t count = 0;
    for (size_t i = 0; i < shares->summed_count; i++) {
        const struct jm_kernel_share *path = &shares->paths[shares->summed[i]];
        if (path->place == 0)
            continue;
        const double *row = &shares->covariance[(path->place - 1) * shares->size];
        for (size_t j = 0; j < shares->size; j++)
            variance += path->part * shares->paths[shares->path_at[j]].part * row[j];
        shift += path->part * path->shift;
        apart += path->part * path->energy.uncertainty;
        count++;
    }
    /* The bounds move single paths, and to a sum that was well known that is only an offset. */
    double sigma = sqrt(jm_max(0, variance));
    double width = jm_max(hypot(JM_95_PERCENT * sigma, shift), fabs(shift) + ONE_SIDED_95 * sigma);
    return count < 2 ? apart : jm_min(apart, width);
}

/* The total is known, so a sum errs only as far as it has more of some paths than of others. */
static double flattening_variance(const struct jm_kernel_shares *shares)
{
    double seconds = 0, squares = 0, products = 0;
    for (size_t i = 0; i < shares->summed_count; i++) {
        const struct jm_kernel_share *path = &shares->paths[shares->summed[i]];
        seconds += path->part * path->seconds;
        squares += jm_square(path->part * path->seconds);
        products += path->part * jm_square(path->seconds);
    }
    double mean = seconds > 0 ? seconds / shares->seconds : 0;
    return jm_square(shares->flattened) *
           jm_max(0, squares - 2 * mean * products + mean * mean * shares->squared_seconds);
}

struct jm_quantity jm_kernel_shares_take(struct jm_kernel_shares *shares)
{
    struct jm_quantity sum = {shares->summed_count > 0 ? NAN : 0, joint_width(shares), 0};
    double variance = flattening_variance(shares);
    for (size_t i = 0; i < shares->summed_count; i++) {
        struct jm_kernel_share *path = &shares->paths[shares->summed[i]];
        double part = path->part;
        path->part = 0;
        sum.flags |= path->energy.flags;
        if (jm_is_missing(path->energy))
            continue;
        sum.value = (isnan(sum.value) ? 0 : sum.value) + part * path->energy.value;
        sum.uncertainty += path->place == 0 ? part * path->energy.uncertainty : 0;
        if (part < 1 - ROUNDED_PART)
            variance +=
                jm_square(BETWEEN_LAUNCHES * shares->watts * part * path->seconds) * (1 - part);
    }
    /* A lone path keeps its flag, which may be for a cause that its ± does not show. */
    uint32_t kept = shares->summed_count == 1 ? sum.flags & JM_BELOW_RESOLUTION : 0;
    shares->summed_count = 0;
    if (jm_is_missing(sum))
        return (struct jm_quantity){NAN, NAN, sum.flags & ~(uint32_t)JM_BELOW_RESOLUTION};
    sum.uncertainty = jm_min(sum.value, hypot(sum.uncertainty, JM_95_PERCENT * sqrt(variance)));
    sum = jm_quantity_judged(sum);
    sum.flags |= kept;
    return sum;
}
