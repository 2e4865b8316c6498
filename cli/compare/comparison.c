#include "cli/compare/comparison.h"

#include "cli/compare/rows.h"
#include "result/per_unit.h"
#include "result/sums.h"

#include <stdlib.h>
#include <string.h>

enum { BEFORE, AFTER };

struct comparing {
    const struct jm_result *results[2];
    struct jm_result *comparison;
    bool same_total;
    struct jm_work_totals work[2];
    struct jm_result all; /* the regions of both */
    const struct jm_result_region *(*sources)[2];
};

bool jm_result_has_failed(const struct jm_result *result)
{
    bool failed =
        result->exit_status != 0 || result->is_unfinished || result->missing_ranks.count > 0;
    for (size_t i = 0; i < result->benchmarks.count; i++)
        failed |= result->benchmarks.at[i].failures > 0;
    return failed;
}

/* Release 0.1 says so only in a warning, unless it was killed. */
bool cli_benchmark_is_unfinished(const struct jm_result *result)
{
    return result->is_unfinished || jm_result_has_warning(result, "unfinished:");
}

/* A benchmark has an estimate for each command, and none for the channel. */
static bool counts_in_total(const struct jm_result_channel *channel)
{
    return channel->in_total &&
           (!jm_is_missing(channel->energy) || channel->kind == JM_KIND_ESTIMATE);
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* The error of published watts cancels only against the same watts. A user's own are believed. */
static bool is_same_estimate(const struct jm_result_channel *a, const struct jm_result_channel *b)
{
    return is_same_text(a->device, b->device) || (is_same_text(a->source, JM_GIVEN_WATTS_SOURCE) &&
                                                  is_same_text(b->source, JM_GIVEN_WATTS_SOURCE));
}

static const char *without_node(const char *name)
{
    return strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
}

/* A log's columns may not say what they measure. Those are alike if their headings are. */
static bool is_same_kind(const struct jm_result_channel *a, const struct jm_result_channel *b)
{
    if (a->kind == JM_KIND_ESTIMATE && b->kind == JM_KIND_ESTIMATE)
        return is_same_estimate(a, b);
    if (a->kind != JM_KIND_UNKNOWN || b->kind != JM_KIND_UNKNOWN)
        return a->kind == b->kind;
    const char *first = without_node(a->name), *second = without_node(b->name);
    size_t length = strcspn(first, ":#");
    return strcspn(second, ":#") == length && strncmp(first, second, length) == 0;
}

/* Which nodes and cards a program is given changes from run to run, so only their kinds count. */
static int count_kind(const struct jm_result *result, const struct jm_result_channel *channel)
{
    int count = 0;
    for (size_t c = 0; c < result->channels.count; c++)
        count += counts_in_total(&result->channels.at[c]) &&
                 is_same_kind(&result->channels.at[c], channel);
    return count;
}

static bool has_kinds_of(const struct jm_result *result, const struct jm_result *other)
{
    bool has_all = true;
    for (size_t c = 0; c < other->channels.count; c++)
        has_all &= !counts_in_total(&other->channels.at[c]) ||
                   count_kind(result, &other->channels.at[c]) > 0;
    return has_all;
}

bool cli_totals_are_alike(const struct jm_result *one, const struct jm_result *other)
{
    return has_kinds_of(one, other) && has_kinds_of(other, one);
}

bool cli_totals_have_equal_counts(const struct jm_result *one, const struct jm_result *other)
{
    bool are_equal = cli_totals_are_alike(one, other);
    for (const struct jm_result_channel *channel = one->channels.at;
         channel < JM_END(one->channels); channel++)
        are_equal &=
            !counts_in_total(channel) || count_kind(one, channel) == count_kind(other, channel);
    return are_equal;
}

/* An estimate's device names its watts. */
static bool has_watts_of(const struct jm_result *result, const struct jm_result *other)
{
    for (const struct jm_result_channel *wanted = other->channels.at;
         wanted < JM_END(other->channels); wanted++) {
        bool is_found = !wanted->in_total || wanted->kind != JM_KIND_ESTIMATE || !wanted->device;
        for (size_t c = 0; c < result->channels.count && !is_found; c++)
            is_found = is_same_text(result->channels.at[c].device, wanted->device);
        if (!is_found)
            return false;
    }
    return true;
}

bool cli_watts_differ(const struct jm_result *one, const struct jm_result *other)
{
    return !has_watts_of(one, other) || !has_watts_of(other, one);
}

bool cli_only_one_is_estimated(struct jm_quantity one, struct jm_quantity other)
{
    return !jm_is_missing(one) && !jm_is_missing(other) && (one.flags ^ other.flags) & JM_ESTIMATED;
}

static int compare_totals(struct comparing *comparing)
{
    comparing->same_total =
        cli_totals_are_alike(comparing->results[BEFORE], comparing->results[AFTER]);
    bool estimated[] = {jm_result_is_estimated(comparing->results[BEFORE]),
                        jm_result_is_estimated(comparing->results[AFTER])};
    if (!comparing->same_total && (estimated[BEFORE] || estimated[AFTER]))
        return estimated[BEFORE] && estimated[AFTER]
                   ? jm_result_warn(comparing->comparison,
                                    "the two were estimated with different watts, so their "
                                    "energies are not compared.")
                   : jm_result_warn(comparing->comparison,
                                    "the energy of %s is estimated and that of the other is not, "
                                    "so they are not compared.",
                                    comparing->comparison->subject.at[estimated[AFTER]]);
    if (cli_watts_differ(comparing->results[BEFORE], comparing->results[AFTER]) &&
        jm_result_warn(comparing->comparison,
                       "you gave the two different watts, so here the change in energy is that of "
                       "the watts as well as that of the CPU time.") != 0)
        return -ENOMEM;
    for (int side = BEFORE; side <= AFTER; side++) {
        const struct jm_result *own = comparing->results[side], *other = comparing->results[!side];
        for (size_t c = 0; c < own->channels.count; c++) {
            const struct jm_result_channel *channel = &own->channels.at[c];
            if (!counts_in_total(channel) || count_kind(other, channel) >= count_kind(own, channel))
                continue;
            const char *name = without_node(channel->name);
            if (jm_result_warn(comparing->comparison,
                               count_kind(other, channel) > 0
                                   ? "the total of %s has more devices of the kind %.*s."
                                   : "the total of %s has %.*s, and the other has nothing of that "
                                     "kind, so their energies are not compared.",
                               comparing->comparison->subject.at[side], (int)strcspn(name, ":#"),
                               name) != 0)
                return -ENOMEM;
        }
    }
    return 0;
}

static int add_change(struct comparing *comparing, jm_changes *changes, const char *name,
                      uint32_t depth, struct jm_quantity figures[2][JM_METRICS])
{
    struct jm_change line = {.name = strdup(name), .depth = depth};
    for (int metric = 0; metric < JM_METRICS; metric++) {
        line.before[metric] = figures[BEFORE][metric];
        line.after[metric] = figures[AFTER][metric];
        line.change[metric] = metric == JM_METRIC_TIME || comparing->same_total
                                  ? jm_quantity_ratio(line.after[metric], line.before[metric])
                                  : JM_MISSING;
        line.change[metric].value -= 1;
    }
    if (line.name && JM_APPEND(*changes, line) == 0)
        return 0;
    free(line.name);
    return jm_out_of_memory();
}

/* Adds a line for one unit of work. */
static int add_unit(struct comparing *comparing, const char *path, bool is_whole, const char *unit,
                    const double amounts[2], struct jm_quantity figures[2][JM_METRICS])
{
    jm_changes *changes = &comparing->comparison->row_changes[JM_COMPARED_WORK];
    if (add_change(comparing, changes, path, 0, figures) != 0)
        return -ENOMEM;
    struct jm_change *line = &changes->at[changes->count - 1];
    memcpy(line->amounts, amounts, sizeof line->amounts);
    if (!(line->unit = strdup(unit)))
        return jm_out_of_memory();
    /* Much less than this is lost in the noise between runs. */
    if (!is_whole || !(fabs(amounts[AFTER] / amounts[BEFORE] - 1) > 0.005))
        return 0;
    return jm_result_warn(comparing->comparison,
                          "the runs did different amounts of work (%.10g and %.10g of \"%.60s\"), "
                          "so compare their figures per unit.",
                          amounts[BEFORE], amounts[AFTER], unit);
}

/* For a region that both have, or for the whole. `united` is its place among all regions. */
static int compare_work(struct comparing *comparing, uint32_t united)
{
    uint32_t regions[2] = {JM_TOP_LEVEL, JM_TOP_LEVEL};
    const jm_work_amounts *work[2];
    for (int side = BEFORE; side <= AFTER; side++) {
        if (united != JM_TOP_LEVEL && !comparing->sources[united][side])
            return 0;
        if (united != JM_TOP_LEVEL)
            regions[side] =
                (uint32_t)(comparing->sources[united][side] - comparing->results[side]->regions.at);
        work[side] = jm_work_totals_of(&comparing->work[side], regions[side]);
    }
    struct jm_text path = {0};
    int status = 0;
    if (work[BEFORE]->count + work[AFTER]->count > 0)
        jm_result_path(&comparing->all, united, &path);
    for (int side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < work[side]->count && status == 0; i++) {
            const char *unit = work[side]->at[i].unit;
            const double amounts[] = {jm_work_amount_of(work[BEFORE], unit),
                                      jm_work_amount_of(work[AFTER], unit)};
            struct jm_quantity figures[2][JM_METRICS];
            for (int s = BEFORE; s <= AFTER; s++) {
                struct jm_per_unit each =
                    jm_per_unit_of(comparing->results[s], regions[s], amounts[s]);
                figures[s][JM_METRIC_TIME] = each.seconds;
                figures[s][JM_METRIC_ENERGY] = each.joules;
            }
            if (side == BEFORE || isnan(amounts[BEFORE]))
                status =
                    add_unit(comparing, united == JM_TOP_LEVEL ? "total" : jm_text_string(&path),
                             united == JM_TOP_LEVEL, unit, amounts, figures);
        }
    }
    status = path.failed ? jm_out_of_memory() : status;
    jm_text_free(&path);
    return status;
}

static int add_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct comparing *comparing = arg;
    struct jm_quantity figures[2][JM_METRICS];
    for (int side = BEFORE; side <= AFTER; side++) {
        const struct jm_result_region *source =
            comparing->sources[region - comparing->all.regions.at][side];
        figures[side][JM_METRIC_TIME] = source ? jm_region_expected_seconds(source) : JM_MISSING;
        figures[side][JM_METRIC_ENERGY] =
            source ? jm_result_total(comparing->results[side], source, JM_INCLUSIVE) : JM_MISSING;
    }
    if (add_change(comparing, &comparing->comparison->changes, region->name, depth + 1, figures) !=
        0)
        return -ENOMEM;
    return compare_work(comparing, (uint32_t)(region - comparing->all.regions.at));
}

static int unite_regions(struct comparing *comparing, int side)
{
    const struct jm_result *result = comparing->results[side];
    uint32_t *places = calloc(result->regions.count + 1, sizeof *places);
    int status = places ? 0 : jm_out_of_memory();
    for (size_t i = 0; i < result->regions.count && status >= 0; i++) {
        const struct jm_result_region *region = &result->regions.at[i];
        status = jm_result_region(
            &comparing->all, region->parent == JM_TOP_LEVEL ? JM_TOP_LEVEL : places[region->parent],
            region->name);
        places[i] = (uint32_t)status;
        if (status >= 0)
            comparing->sources[status][side] = region;
    }
    free(places);
    return status < 0 ? status : 0;
}

static int warn_of_ranks(const struct comparing *comparing)
{
    const uint32_t ranks[] = {cli_ranks_of(comparing->results[BEFORE]),
                              cli_ranks_of(comparing->results[AFTER])};
    if (ranks[BEFORE] == ranks[AFTER])
        return 0;
    return jm_result_warn(comparing->comparison,
                          "the number of ranks goes from %u to %u. The time of every row but the "
                          "total is summed over the ranks, so \"slower\" there means more time in "
                          "all, and not a longer wait.",
                          ranks[BEFORE], ranks[AFTER]);
}

static int compare_regions(struct comparing *comparing)
{
    struct jm_quantity figures[2][JM_METRICS];
    for (int side = BEFORE; side <= AFTER; side++) {
        figures[side][JM_METRIC_TIME] = jm_exactly(comparing->results[side]->seconds);
        figures[side][JM_METRIC_ENERGY] =
            jm_result_total(comparing->results[side], NULL, JM_INCLUSIVE);
        if (jm_work_totals_make(&comparing->work[side], comparing->results[side]) != 0)
            return -ENOMEM;
    }
    comparing->sources = calloc(comparing->results[BEFORE]->regions.count +
                                    comparing->results[AFTER]->regions.count + 1,
                                sizeof *comparing->sources);
    if (!comparing->sources)
        return jm_out_of_memory();
    if (add_change(comparing, &comparing->comparison->changes, "total", 0, figures) != 0 ||
        unite_regions(comparing, BEFORE) != 0 || unite_regions(comparing, AFTER) != 0 ||
        compare_work(comparing, JM_TOP_LEVEL) != 0 ||
        jm_result_walk(&comparing->all, add_region, comparing) != 0)
        return -ENOMEM;
    if (warn_of_ranks(comparing) != 0)
        return -ENOMEM;
    return jm_result_warn(comparing->comparison,
                          "each result is a single run, so the ± does not cover how runs differ "
                          "from one another. `joulemark bench` measures that.");
}

static int compare_rows(struct comparing *comparing, enum jm_compared_list list)
{
    const struct jm_result *const *results = comparing->results;
    struct jm_result *comparison = comparing->comparison;
    jm_changes *changes = &comparison->row_changes[list];
    bool has_before = cli_rows_exist(results[BEFORE], list),
         has_after = cli_rows_exist(results[AFTER], list);
    if (has_before != has_after)
        return jm_result_warn(comparison, "only %s has %s, so they are not compared.",
                              comparison->subject.at[has_after],
                              list <= JM_COMPARED_PROCESSES ? jm_row_list_keys[list] : "kernels");
    cli_row_pairs pairs = {0};
    bool has_energy = !jm_is_missing(comparison->changes.at[0].change[JM_METRIC_ENERGY]);
    int status =
        cli_rows_pair(results, list, has_energy ? JM_METRIC_ENERGY : JM_METRIC_TIME, &pairs);
    for (size_t i = 0; i < pairs.count && status == 0; i++) {
        status = add_change(comparing, changes, pairs.at[i].name, 0, pairs.at[i].figures);
        if (status == 0)
            status = jm_result_set(&changes->at[i].module, pairs.at[i].module);
    }
    free(pairs.at);
    return status;
}

const struct jm_benchmark *cli_counterpart(const struct jm_result *other,
                                           const struct jm_result *own, size_t command)
{
    bool only_one = other->benchmarks.count == 1 && own->benchmarks.count == 1;
    for (size_t i = 0; i < other->benchmarks.count; i++) {
        if (only_one || strcmp(other->benchmarks.at[i].name, own->benchmarks.at[command].name) == 0)
            return &other->benchmarks.at[i];
    }
    return NULL;
}

static int add_part(struct comparing *comparing, const char *command,
                    const struct jm_benchmark_part *const pair[2])
{
    const struct jm_benchmark_part *part = pair[!pair[BEFORE]];
    struct jm_quantity figures[2][JM_METRICS];
    double amounts[2];
    for (int side = BEFORE; side <= AFTER; side++) {
        amounts[side] = pair[side] ? pair[side]->mean.amount : NAN;
        for (int metric = 0; metric < JM_METRICS; metric++)
            figures[side][metric] = pair[side] ? pair[side]->mean.of[metric] : JM_MISSING;
    }
    if (!part->unit)
        return add_change(comparing, &comparing->comparison->changes, part->path, part->depth,
                          figures);
    char *name = comparing->results[AFTER]->benchmarks.count > 1
                     ? jm_format("%s: %s", command, part->path)
                     : strdup(part->path);
    int status = name ? add_unit(comparing, name, part->depth == 0, part->unit, amounts, figures)
                      : jm_out_of_memory();
    free(name);
    return status;
}

static int compare_parts(struct comparing *comparing, const struct jm_benchmark *const commands[2])
{
    int status = 0;
    for (int side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < commands[side]->parts.count && status == 0; i++) {
            const struct jm_benchmark_part *own = &commands[side]->parts.at[i],
                                           *pair[2] = {own, own};
            pair[!side] = jm_benchmark_find_part(commands[!side], own->path, own->unit);
            if (side == BEFORE || !pair[BEFORE])
                status = add_part(comparing, commands[AFTER]->name, pair);
        }
    }
    return status;
}

static int compare_benchmarks(struct comparing *comparing)
{
    const struct jm_result *const *results = comparing->results;
    const bool same_total = comparing->same_total;
    int status = 0;
    for (int side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < results[side]->benchmarks.count && status == 0; i++) {
            const struct jm_benchmark *own = &results[side]->benchmarks.at[i],
                                      *other = cli_counterpart(results[!side], results[side], i);
            struct jm_quantity figures[2][JM_METRICS];
            if (side == AFTER && other)
                continue;
            figures[side][JM_METRIC_TIME] = own->seconds;
            figures[side][JM_METRIC_ENERGY] = own->joules;
            figures[!side][JM_METRIC_TIME] = other ? other->seconds : JM_MISSING;
            figures[!side][JM_METRIC_ENERGY] = other ? other->joules : JM_MISSING;
            comparing->same_total =
                same_total && !(other && cli_only_one_is_estimated(own->joules, other->joules));
            status = add_change(comparing, &comparing->comparison->changes,
                                other ? other->name : own->name, 0, figures);
            if (status == 0 && comparing->same_total != same_total)
                status = jm_result_warn(comparing->comparison,
                                        "the energy of \"%.60s\" is estimated on only one side, so "
                                        "it is not compared.",
                                        own->name);
            if (status == 0 && other)
                status = compare_parts(comparing, (const struct jm_benchmark *[]){own, other});
        }
    }
    return status == 0 ? warn_of_ranks(comparing) : status;
}

static int warn_of_differences(const struct comparing *comparing)
{
    struct jm_result *comparison = comparing->comparison;
    const char *first = comparing->results[BEFORE]->processor,
               *second = comparing->results[AFTER]->processor;
    int status = first && second && strcmp(first, second) != 0
                     ? jm_result_warn(comparison, "they come from different processors: %s and %s.",
                                      first, second)
                     : 0;
    for (int side = BEFORE; side <= AFTER; side++) {
        const struct jm_result *result = comparing->results[side];
        if (status == 0 && jm_result_has_failed(result))
            status = jm_result_warn(
                comparison,
                "in %s the program failed or had not ended, so it may only look efficient.",
                comparison->subject.at[side]);
        if (status == 0 && result->reason)
            status = jm_result_warn(comparison, "%s has no energy: %s.",
                                    comparison->subject.at[side], result->reason);
        for (size_t i = 0; i < result->warnings.count && status == 0; i++)
            status = jm_result_warn(comparison, "%s: %s", comparison->subject.at[side],
                                    result->warnings.at[i]);
    }
    return status;
}

int cli_check_comparable(const struct jm_result *one, const struct jm_result *other,
                         const char *name, const char *other_name)
{
    if (one->kind == JM_RESULT_COMPARISON || other->kind == JM_RESULT_COMPARISON)
        return jm_fail(EINVAL, "%s is itself a comparison: give the two results",
                       one->kind == JM_RESULT_COMPARISON ? name : other_name);
    if ((one->kind == JM_RESULT_BENCH) != (other->kind == JM_RESULT_BENCH))
        return jm_fail(EINVAL, "%s is a benchmark, and can only be compared with another",
                       one->kind == JM_RESULT_BENCH ? name : other_name);
    return 0;
}

int jm_results_compare(const struct jm_result *before, const struct jm_result *after,
                       struct jm_result *comparison)
{
    if (cli_check_comparable(before, after, comparison->subject.at[0], comparison->subject.at[1]) !=
        0)
        return -EINVAL;

    struct comparing comparing = {.results = {before, after}, .comparison = comparison};
    jm_result_init(&comparing.all, JM_RESULT_PROFILE);
    comparison->seconds = NAN;
    int status = compare_totals(&comparing);
    if (status == 0)
        status =
            (before->kind == JM_RESULT_BENCH ? compare_benchmarks : compare_regions)(&comparing);
    for (enum jm_compared_list list = 0;
         list < JM_COMPARED_WORK && status == 0 && before->kind != JM_RESULT_BENCH; list++)
        status = compare_rows(&comparing, list);
    jm_work_totals_free(&comparing.work[BEFORE]);
    jm_work_totals_free(&comparing.work[AFTER]);
    jm_result_free(&comparing.all);
    free(comparing.sources);
    return status == 0 ? warn_of_differences(&comparing) : status;
}
