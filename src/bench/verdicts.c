#include "bench/verdicts.h"

#include "base/number.h"

#include <stdlib.h>

/* A region with less of the whole than this cannot fail a gate, and takes none of its risk. */
static const double LEAST_SHARE = 0.01;

struct judging {
    const struct jm_benchmark *const *sides;
    struct jm_gate_rules rules;
    struct jm_gate_setting setting;
    double *values[2];
};

/* The sensor's ± on one side's mean, as parts of that. */
struct sensor_error {
    double scattered, common;
};

static struct sensor_error list_runs(const struct judging *judging, int side,
                                     const struct jm_benchmark_part *part)
{
    const struct jm_benchmark *benchmark = judging->sides[side];
    enum jm_metric metric = judging->rules.metric;
    bool is_pooled = !part && metric == JM_METRIC_ENERGY && benchmark->is_pooled;
    double sum = 0, errors = 0, squares = 0;
    for (size_t i = 0; i < benchmark->runs.count; i++) {
        const struct jm_run_sample *run = &benchmark->runs.at[i];
        struct jm_quantity figure = is_pooled ? jm_quantity_times(benchmark->watts, run->seconds)
                                    : judging->rules.is_cpu_time
                                        ? jm_exactly(run->user_seconds + run->system_seconds)
                                        : jm_benchmark_figure(benchmark, part, i, metric);
        sum += judging->values[side][i] = figure.value;
        errors += fmax(0, figure.uncertainty);
        squares += jm_square(fmax(0, figure.uncertainty));
    }
    /* What the readings cannot resolve, the fit may get wrong in the same way each time. */
    bool is_common = is_pooled || benchmark->runs.count == 1 ||
                     (part && part->mean.of[metric].flags & JM_BELOW_RESOLUTION);
    return !(sum > 0)  ? (struct sensor_error){0}
           : is_common ? (struct sensor_error){0, errors / sum}
                       : (struct sensor_error){sqrt(squares) / sum, 0};
}

static double cpu_part_of(const struct jm_benchmark *benchmark)
{
    double cpu = 0, wall = 0;
    for (const struct jm_run_sample *run = benchmark->runs.at; run < JM_END(benchmark->runs);
         run++) {
        cpu += run->user_seconds + run->system_seconds;
        wall += run->seconds;
    }
    return wall > 0 ? cpu / wall : 0;
}

static int judge(const struct judging *judging, double risk, struct jm_gate_verdict *verdict)
{
    const struct jm_benchmark *const *sides = judging->sides;
    const struct jm_benchmark_part *part = verdict->part;
    struct sensor_error before = list_runs(
                            judging, 0,
                            part ? jm_benchmark_find_part(sides[0], part->path, part->unit) : NULL),
                        after = list_runs(judging, 1, part);
    /* Where one fit shared the same readings out between them, what one lacks the other may have.
     */
    bool share_a_fit = !part && judging->setting.order == JM_RUNS_IN_PAIRS;
    return jm_gate_judge(
        &(struct jm_gate_question){
            .runs = {judging->values[0], judging->values[1]},
            .counts = {sides[0]->runs.count, sides[1]->runs.count},
            .order = judging->setting.order,
            .is_under_load = judging->setting.is_under_load,
            .cpu_part =
                judging->rules.is_cpu_time ? 0 : fmax(cpu_part_of(sides[0]), cpu_part_of(sides[1])),
            .threshold = judging->rules.threshold,
            .risk = risk,
            .noise = judging->rules.noise,
            .scattered_uncertainty = hypot(before.scattered, after.scattered),
            .common_uncertainty =
                share_a_fit ? before.common + after.common : hypot(before.common, after.common)},
        &verdict->answer);
}

static bool is_judged(const struct judging *judging, const struct jm_benchmark_part *part)
{
    const struct jm_benchmark *after = judging->sides[1];
    const struct jm_benchmark_part *earlier =
        jm_benchmark_find_part(judging->sides[0], part->path, part->unit);
    enum jm_metric metric = judging->rules.metric;
    if (!earlier || judging->rules.is_cpu_time)
        return false;
    struct jm_quantity own = part->mean.of[metric], other = earlier->mean.of[metric],
                       whole = metric == JM_METRIC_TIME ? after->seconds : after->joules;
    return !((own.flags | other.flags) & (JM_PARTIAL | JM_GAP)) && other.value > 0 &&
           own.value * (part->unit ? part->mean.amount : 1) >= LEAST_SHARE * whole.value;
}

int jm_gate_verdicts_make(jm_gate_verdicts *verdicts, const struct jm_benchmark *const sides[2],
                          struct jm_gate_rules rules, struct jm_gate_setting setting)
{
    double *room = calloc(sides[0]->runs.count + sides[1]->runs.count + 1, sizeof *room);
    if (!room)
        return jm_out_of_memory();
    struct judging judging = {sides, rules, setting, {room, room + sides[0]->runs.count}};
    int status = JM_EXTEND(*verdicts, 1);
    for (size_t i = 0; i < sides[1]->parts.count && status == 0; i++) {
        if (is_judged(&judging, &sides[1]->parts.at[i]))
            status = JM_APPEND(*verdicts, (struct jm_gate_verdict){.part = &sides[1]->parts.at[i]});
    }
    /* The whole keeps half of the risk, so that many regions do not blunt it (Bonferroni). */
    double risk = JM_GATE_RISK / (double)setting.commands / (verdicts->count > 1 ? 2 : 1);
    for (size_t i = 0; i < verdicts->count && status == 0; i++)
        status =
            judge(&judging, i == 0 ? risk : risk / (double)(verdicts->count - 1), &verdicts->at[i]);
    free(room);
    return status;
}
