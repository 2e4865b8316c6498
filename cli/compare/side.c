#include "cli/compare/side.h"

#include "bench/parts.h"
#include "bench/summary.h"
#include "cli/compare/comparison.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void cli_side_init(struct cli_side *side)
{
    *side = (struct cli_side){0};
    jm_result_init(&side->first, JM_RESULT_PROFILE);
    jm_result_init(&side->runs, JM_RESULT_BENCH);
}

void cli_side_free(struct cli_side *side)
{
    jm_result_free(&side->first);
    jm_result_free(&side->runs);
    free(side->dates.at);
}

/* Returns the command that has the run. NULL without memory. */
static struct jm_benchmark *add_run(struct cli_side *side, const char *name,
                                    struct jm_run_sample run)
{
    struct jm_result *runs = &side->runs;
    size_t i = 0;
    while (i < runs->benchmarks.count && strcmp(runs->benchmarks.at[i].name, name) != 0)
        i++;
    if (i == runs->benchmarks.count) {
        char *copy = strdup(name);
        if (!copy ||
            JM_APPEND(runs->benchmarks,
                      (struct jm_benchmark){.name = copy, .pooled_watts = JM_MISSING}) != 0) {
            free(copy);
            return NULL;
        }
    }
    struct jm_benchmark *command = &runs->benchmarks.at[i];
    side->is_mixed |= command->runs.count > 0 &&
                      cli_only_one_is_estimated(command->runs.at[0].joules, run.joules);
    return JM_APPEND(command->runs, run) == 0 ? command : NULL;
}

static int add_program(struct cli_side *side, const struct jm_result *result)
{
    struct jm_run_sample run = {result->seconds, result->user_seconds, result->system_seconds,
                                jm_result_total(result, NULL, JM_INCLUSIVE),
                                .status = jm_result_has_failed(result)};
    struct jm_benchmark *total = add_run(side, "total", run);
    return total ? jm_benchmark_add_regions(total, result) : jm_out_of_memory();
}

static int add_commands(struct cli_side *side, const struct jm_result *result)
{
    int status = 0;
    side->runs.is_unfinished |= cli_benchmark_is_unfinished(result);
    for (size_t i = 0; i < result->benchmarks.count && status == 0; i++) {
        const struct jm_benchmark *own = &result->benchmarks.at[i];
        struct jm_run_times times;
        /* A second command of one name must not pass for another measurement of the first. */
        if (cli_counterpart(result, result, i) != own)
            continue;
        if (jm_benchmark_times(own, &times) != 0)
            return -ENOMEM;
        struct jm_run_sample run = {own->seconds.value, times.user, times.system, own->joules,
                                    .status = own->failures > 0};
        struct jm_benchmark *command = add_run(side, own->name, run);
        status = command ? jm_benchmark_add_means(command, own) : jm_out_of_memory();
    }
    return status;
}

static int describe_machine(struct jm_result *runs, const struct jm_result *first)
{
    int status = jm_result_set(&runs->processor, first->processor);
    runs->ranks = first->ranks;
    for (size_t c = 0; c < first->channels.count && status == 0; c++)
        status = jm_result_add_channel(runs, &first->channels.at[c]);
    return status == 0 ? jm_result_set(&runs->reason, first->reason) : status;
}

/* A date has whole seconds. The file's own time is finer, unless it has been copied since. */
static double date_of(const struct jm_result *result, const char *path)
{
    const double longest_wait = 5;
    struct stat file;
    double written = stat(path, &file) == 0
                         ? (double)file.st_mtim.tv_sec + 1e-9 * (double)file.st_mtim.tv_nsec
                         : 0,
           ended = result->date + result->seconds;
    return !(result->date > 0) ? NAN : fabs(written - ended) < longest_wait ? written : ended;
}

/* Such runs still have a mean, but they are not the repetitions that it stands for. */
static int warn_of_stranger(struct cli_side *side, const struct jm_result *result, const char *path)
{
    const char *processor = side->runs.processor;
    const char *difference =
        processor && result->processor && strcmp(processor, result->processor) != 0
            ? "comes from another processor"
        : cli_ranks_of(result) != cli_ranks_of(&side->runs) ? "has another number of ranks"
                                                            : NULL;
    if (!difference || side->has_stranger)
        return 0;
    side->has_stranger = true;
    return jm_result_warn(&side->runs,
                          "%s %s than the first of these results. That difference is in their "
                          "mean and its ±.",
                          path, difference);
}

int cli_side_add(struct cli_side *side, struct jm_result *result, const char *path)
{
    bool is_first = side->dates.count == 0, is_bench = result->kind == JM_RESULT_BENCH;
    int status = cli_check_comparable(result, is_first ? result : &side->first, path,
                                      "the side's first result");
    if (status != 0 || (status = JM_APPEND(side->dates, date_of(result, path))) != 0 ||
        (is_first && (status = describe_machine(&side->runs, result)) != 0))
        return status;
    bool was_mixed = side->is_mixed;
    side->is_mixed |=
        !cli_totals_have_equal_counts(&side->runs, result) || cli_watts_differ(&side->runs, result);
    status = (is_bench ? add_commands : add_program)(side, result);
    if (status == 0 && side->is_mixed && !was_mixed)
        status = jm_result_warn(
            &side->runs,
            "%s differs from the first of these results in its kinds or "
            "number of devices, in whether its energy is estimated, or in the watts of the "
            "estimate. Such energies have no mean, so only time is compared.",
            path);
    if (status == 0)
        status = warn_of_stranger(side, result, path);
    /* Warnings that differ only in their figures would repeat for every run. */
    for (size_t i = 0; i < result->warnings.count && status == 0; i++) {
        char beginning[32];
        jm_format_into(beginning, sizeof beginning, "%s", result->warnings.at[i]);
        if (is_first || !jm_result_has_warning(&side->runs, beginning))
            status = jm_result_warn(&side->runs, "%s", result->warnings.at[i]);
    }
    if (is_first) {
        jm_result_free(&side->first);
        side->first = *result;
        jm_result_init(result, JM_RESULT_PROFILE);
    }
    return status;
}

static void forget_energies(struct jm_benchmark *command)
{
    for (size_t run = 0; run < command->runs.count; run++)
        command->runs.at[run].joules = JM_MISSING;
    for (struct jm_benchmark_part *part = command->parts.at; part < JM_END(command->parts);
         part++) {
        for (size_t run = 0; run < part->runs.count; run++)
            part->runs.at[run].of[JM_METRIC_ENERGY] = JM_MISSING;
    }
}

int cli_side_finish(struct cli_side *side)
{
    for (size_t i = 0; i < side->runs.benchmarks.count; i++) {
        struct jm_benchmark *command = &side->runs.benchmarks.at[i];
        if (side->is_mixed)
            forget_energies(command);
        if (jm_benchmark_summarise(command, NULL, JM_MISSING) != 0)
            return -ENOMEM;
        /* No fit can stand in for a run with a gap here, so its energy stays, with the flag. */
        command->joules = jm_benchmark_mean(command, NULL, JM_METRIC_ENERGY);
        command->is_pooled = false;
    }
    return 0;
}

const struct jm_result *cli_side_runs(const struct cli_side *side)
{
    return side->first.kind == JM_RESULT_BENCH && side->dates.count == 1 ? &side->first
                                                                         : &side->runs;
}

static size_t count_between(const struct cli_side *side, double one, double other)
{
    size_t count = 0;
    for (size_t i = 0; i < side->dates.count; i++)
        count += (side->dates.at[i] - one) * (side->dates.at[i] - other) <= 0;
    return count;
}

/* Whether most of its runs were made while the other side's were. */
static bool is_among(const struct cli_side *side, const struct cli_side *other)
{
    double first = NAN, last = NAN;
    for (size_t i = 0; i < other->dates.count; i++) {
        first = fmin(first, other->dates.at[i]);
        last = fmax(last, other->dates.at[i]);
    }
    size_t inside = count_between(side, nextafter(first, INFINITY), nextafter(last, -INFINITY));
    return first < last && 2 * inside > side->dates.count;
}

enum jm_run_order cli_sides_order(const struct cli_side sides[2])
{
    if (!is_among(&sides[0], &sides[1]) || !is_among(&sides[1], &sides[0]))
        return JM_RUNS_APART;
    /* Several benchmarks may not all have each command, so their runs need not line up. */
    bool are_pairs =
        sides[0].dates.count == sides[1].dates.count && sides[0].first.kind != JM_RESULT_BENCH;
    for (size_t i = 0; i < sides[0].dates.count && are_pairs; i++) {
        double one = sides[0].dates.at[i], other = sides[1].dates.at[i];
        are_pairs =
            count_between(&sides[0], one, other) + count_between(&sides[1], one, other) == 2;
    }
    return are_pairs ? JM_RUNS_IN_PAIRS : JM_RUNS_MIXED;
}

int cli_sides_compare(const struct cli_side sides[2], struct jm_result *comparison)
{
    if (sides[0].dates.count + sides[1].dates.count == 2)
        return jm_results_compare(&sides[0].first, &sides[1].first, comparison);
    int status = cli_check_comparable(&sides[0].first, &sides[1].first, comparison->subject.at[0],
                                      comparison->subject.at[1]);
    return status == 0
               ? jm_results_compare(cli_side_runs(&sides[0]), cli_side_runs(&sides[1]), comparison)
               : status;
}
