/*
 * The noise of a shared machine multiplies a run's cost and has a long tail, so the tests are on
 * logarithms. Each side, or each pair's difference, gives an estimate of its level with a variance.
 *
 * There are two estimates. The mean sees a change in only some runs. The trimmed mean is not
 * blinded by a few disturbed runs, and has the variance of the winsorised values (Yuen 1974).
 * Either may fail the gate, with half of the risk.
 */
#include "stats/gate.h"

#include "base/array.h"
#include "base/number.h"
#include "stats/interval.h"

#include <stdlib.h>
#include <string.h>

/* With fewer runs, what is left after trimming can lie in one mode of a machine that has two. */
enum { LEAST_RUNS_TO_TRIM = 10 };
static const double TRIMMED_PART = 0.2;

/*
 * Between sides that were measured apart, the machine may have changed by more than their scatter
 * shows. So each side's level is taken to wander by this part of its runs' variance, or as the
 * thirds of its runs did if that is more. However many runs there are, this does not shrink.
 */
static const double DRIFT_PART = 0.25;
enum { STRETCHES = 3 };

/*
 * Where other programs were busy, a command was seen to hold one speed for many runs and then to
 * take 60 % longer. No scatter shows that, so only a change beyond it can fail sides that are
 * apart. This is the standard deviation of each side's level.
 */
static const double DRIFT_UNDER_LOAD = 0.15;

/*
 * Under load, a program also queues for a CPU, and no bound holds for how much longer that made one
 * side. Only one that needs a CPU for less than this part of its time is safe from that.
 */
static const double NEGLIGIBLE_CPU_PART = 0.05;

/* A run that lacks a region has 0, which has no logarithm. It counts as this part of the mean. */
static const double LEAST_PART = 1e-3;

struct level {
    double value, variance;
    double freedom_terms; /* the sum of variance² / degrees of freedom (Welch and Satterthwaite) */
};

double jm_student_bound(double chance, double freedom)
{
    /* Newton's method on the logarithm of the normal tail, which is concave. */
    double z = sqrt(-2 * log(chance));
    for (int step = 0; step < 4; step++) {
        double tail = erfc(z / M_SQRT2) / 2;
        z += log(tail / chance) * tail * sqrt(2 * M_PI) / exp(-z * z / 2);
    }
    /* Wallace (1959). */
    z *= 1 + 2 / (8 * freedom + 1);
    return sqrt(freedom * expm1(z * z / freedom));
}

static double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

static double variance_of_stretches(const double *values, size_t count)
{
    struct jm_moments means = {0};
    for (size_t s = 0; s < STRETCHES; s++) {
        size_t first = s * count / STRETCHES;
        jm_moments_add(&means, mean_of(values + first, (s + 1) * count / STRETCHES - first));
    }
    return means.sum_square_deviation / (STRETCHES - 1);
}

static struct level level_of(const double *logs, size_t count, bool trims, bool drifts,
                             double *scratch)
{
    if (count == 1)
        return (struct level){logs[0], 0, 0};
    size_t cut = trims && count >= LEAST_RUNS_TO_TRIM ? (size_t)(TRIMMED_PART * (double)count) : 0;
    double kept = (double)(count - 2 * cut);
    memcpy(scratch, logs, count * sizeof *logs);
    jm_sort_doubles(scratch, count);
    double value = mean_of(scratch + cut, count - 2 * cut), low = scratch[cut],
           high = scratch[count - 1 - cut];
    struct jm_moments winsorised = {0};
    for (size_t i = 0; i < count; i++)
        jm_moments_add(&winsorised, scratch[i] = jm_clamp(logs[i], low, high));
    double variance = winsorised.sum_square_deviation / (kept * (kept - 1));
    if (drifts)
        variance += jm_max(DRIFT_PART * variance * (double)count,
                           count < 2 * (size_t)STRETCHES ? 0
                                                         : variance_of_stretches(scratch, count) *
                                                               jm_square((double)count / kept));
    return (struct level){value, variance, jm_square(variance) / (kept - 1)};
}

static struct jm_gate_answer bound(const struct jm_gate_question *question, double *const logs[2],
                                   bool trims, double risk, double *scratch)
{
    bool has_noise = !isnan(question->noise);
    struct level change = {0, has_noise ? 2 * jm_square(question->noise) : 0, 0};
    for (int side = question->order == JM_RUNS_IN_PAIRS; side < 2; side++) {
        struct level level = level_of(logs[side], question->counts[side], trims,
                                      question->order == JM_RUNS_APART && !has_noise, scratch);
        change.value += side == 0 ? -level.value : level.value;
        change.variance += level.variance;
        change.freedom_terms += level.freedom_terms;
    }
    change.variance += jm_square(question->common_uncertainty / JM_95_PERCENT);
    const double many = 1e6, error = sqrt(change.variance),
                 sensor = hypot(question->scattered_uncertainty, question->common_uncertainty);
    double freedom = change.freedom_terms > 0
                         ? jm_clamp(jm_square(change.variance) / change.freedom_terms, 1, many)
                         : many;
    double below = jm_max(jm_student_bound(risk, freedom) * error,
                          jm_student_bound(risk, many) * sensor / JM_95_PERCENT),
           above = jm_max(jm_student_95(freedom + 1e-9) * error, sensor);
    if (question->order == JM_RUNS_APART && question->is_under_load && !has_noise)
        below = hypot(below, jm_student_bound(risk, many) * M_SQRT2 * DRIFT_UNDER_LOAD);
    return (struct jm_gate_answer){JM_GATE_INCONCLUSIVE, expm1(change.value),
                                   expm1(change.value - below), expm1(change.value + above)};
}

static struct jm_gate_answer decide(const struct jm_gate_question *question, double *const logs[2],
                                    double change_of_means, double *scratch)
{
    size_t fewest = question->counts[question->counts[1] < question->counts[0]];
    bool trims = fewest >= LEAST_RUNS_TO_TRIM, has_noise = !isnan(question->noise);
    double risk = question->risk / (trims ? 2 : 1), threshold = question->threshold;
    struct jm_gate_answer plain = bound(question, logs, false, risk, scratch),
                          trimmed = trims ? bound(question, logs, true, risk, scratch) : plain;
    struct jm_gate_answer answer = plain.least > trimmed.least ? plain : trimmed,
                          lowest = plain.most < trimmed.most ? plain : trimmed;
    if (question->order == JM_RUNS_APART && question->is_under_load && !has_noise &&
        question->cpu_part > NEGLIGIBLE_CPU_PART)
        answer.least = NAN;
    if (answer.least > threshold && (has_noise || fewest >= JM_GATE_LEAST_RUNS)) {
        answer.outcome = JM_GATE_FAILS;
        return answer;
    }
    /* Logarithms and trimming both play down a few costly runs, which may be the regression. */
    if (lowest.most < threshold && change_of_means < threshold && (has_noise || fewest > 1)) {
        lowest.outcome = JM_GATE_PASSES;
        return lowest;
    }
    answer.most = jm_max(jm_max(lowest.most, answer.change), change_of_means);
    answer.outcome =
        has_noise || fewest >= JM_GATE_LEAST_RUNS ? JM_GATE_INCONCLUSIVE : JM_GATE_LACKS_RUNS;
    return answer;
}

int jm_gate_judge(const struct jm_gate_question *question, struct jm_gate_answer *answer)
{
    struct jm_gate_question asked = *question;
    size_t *counts = asked.counts;
    if (asked.order == JM_RUNS_IN_PAIRS)
        counts[0] = counts[1] = counts[counts[1] < counts[0]];
    *answer = (struct jm_gate_answer){JM_GATE_INCONCLUSIVE, NAN, NAN, NAN};
    if (counts[0] == 0 || counts[1] == 0)
        return 0;
    const double means[] = {mean_of(asked.runs[0], counts[0]), mean_of(asked.runs[1], counts[1])};
    if (!isfinite(means[0] + means[1]) || !(means[0] > 0 && means[1] > 0))
        return 0;
    double *room = calloc(2 * (counts[0] + counts[1]), sizeof *room);
    if (!room)
        return jm_out_of_memory();
    double *const logs[] = {room, room + counts[0]};
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < counts[side]; i++)
            logs[side][i] = log(jm_max(asked.runs[side][i], LEAST_PART * means[side])) -
                            (side == 1 && asked.order == JM_RUNS_IN_PAIRS ? logs[0][i] : 0);
    }
    *answer = decide(&asked, logs, means[1] / means[0] - 1, logs[1] + counts[1]);
    free(room);
    return 0;
}
