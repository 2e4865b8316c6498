#include "cli/compare/gate.h"

#include "base/number.h"
#include "cli/common/load.h"
#include "cli/common/status.h"
#include "cli/compare/comparison.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PARTS_NAMED = 10 };

struct gate {
    struct jm_gate_rules rules;
    struct jm_gate_setting setting;
    bool is_unfinished, totals_differ, processors_differ;
    struct jm_result *result; /* gets the verdicts */
    int status;
    bool is_estimated;
};

static bool parse_percentage(const char *text, double *fraction)
{
    const char *rest = jm_scan_double(text, fraction);
    *fraction /= 100;
    return rest && (strcmp(rest, "%") == 0 || !*rest);
}

int cli_gate_take_threshold(void *field, struct cli_argument *argument)
{
    struct jm_gate_rules *rules = field;
    return parse_percentage(argument->text, &rules->threshold) && rules->threshold > -1
               ? 0
               : jm_fail(EINVAL, "--fail-above %s: give a percentage, such as 3%%", argument->text);
}

int cli_gate_take_noise(void *field, struct cli_argument *argument)
{
    struct jm_gate_rules *rules = field;
    return parse_percentage(argument->text, &rules->noise) && rules->noise >= 0 && rules->noise <= 1
               ? 0
               : jm_fail(EINVAL, "--noise %s: give a percentage from 0 to 100, such as 1%%",
                         argument->text);
}

int cli_gate_take_metric(void *field, struct cli_argument *argument)
{
    struct jm_gate_rules *rules = field;
    const char *text = argument->text;
    rules->is_cpu_time = strcmp(text, "cpu-time") == 0;
    rules->metric =
        rules->is_cpu_time || strcmp(text, "time") == 0 ? JM_METRIC_TIME : JM_METRIC_ENERGY;
    return rules->metric == JM_METRIC_TIME || strcmp(text, "energy") == 0
               ? 0
               : jm_fail(EINVAL, "--metric %s: give energy, time or cpu-time", text);
}

/* Takes the text. Of two failures the lower number wins, so a regression does. */
static void add_verdict(struct gate *gate, int status, struct jm_text *text)
{
    if (jm_strings_add(&gate->result->verdicts, jm_text_take(text)) != 0)
        status = cli_pass_on(CLI_BAD_INPUT);
    if (status != 0 && (gate->status == 0 || status < gate->status))
        gate->status = status;
}

/* Returns the status, or 0 if nothing is in the way. */
static int find_obstacle(const struct gate *gate, const struct jm_benchmark *const pair[2],
                         const char **words)
{
    bool is_energy = gate->rules.metric == JM_METRIC_ENERGY;
    uint32_t flags = is_energy ? pair[0]->joules.flags | pair[1]->joules.flags : 0;
    if (pair[0]->failures + pair[1]->failures > 0)
        return *words = "cannot be judged, since a command failed", CLI_COMMAND_FAILED;
    if (gate->is_unfinished)
        return *words = "is inconclusive, since a benchmark is unfinished", CLI_INCONCLUSIVE;
    if (flags & JM_ESTIMATED &&
        (gate->totals_differ || cli_only_one_is_estimated(pair[0]->joules, pair[1]->joules)))
        return *words = "cannot be judged, since the sides' energies were not estimated in one way",
               CLI_NO_SENSOR;
    if (is_energy && (jm_is_missing(pair[0]->joules) || jm_is_missing(pair[1]->joules) ||
                      flags & JM_PARTIAL || gate->totals_differ))
        return *words = "cannot be judged, since energy is missing", CLI_NO_SENSOR;
    if (gate->processors_differ && isnan(gate->rules.noise))
        return *words = "is inconclusive, since the sides ran on different processors. To judge "
                        "them all the same, state the --noise",
               CLI_INCONCLUSIVE;
    *words = "cannot be judged, since a sensor missed part of the time";
    return flags & JM_GAP ? CLI_INCONCLUSIVE : 0;
}

static void describe(const struct gate *gate, struct jm_gate_verdict verdict, struct jm_text *text)
{
    const struct jm_gate_answer *answer = &verdict.answer;
    const char *metric = gate->rules.is_cpu_time                  ? "CPU time"
                         : gate->rules.metric != JM_METRIC_ENERGY ? "time"
                         : gate->is_estimated                     ? "estimated energy"
                                                                  : "energy";
    bool fails = answer->outcome == JM_GATE_FAILS, passes = answer->outcome == JM_GATE_PASSES;
    jm_text_printf(text, "%s: its %s",
                   fails    ? "FAILS"
                   : passes ? "passes"
                            : "is inconclusive",
                   metric);
    if (verdict.part && verdict.part->unit)
        jm_text_printf(text, " per %.60s", verdict.part->unit);
    if (isnan(answer->change)) {
        jm_text_add(text, " was not measured, or is 0.");
        return;
    }
    jm_text_printf(text, " differs by %+.1f %%", 100 * answer->change);
    if (fails || passes)
        jm_text_printf(text, ", and surely by %s than %+.1f %%", fails ? "more" : "less",
                       100 * (fails ? answer->least : answer->most));
    else if (answer->outcome == JM_GATE_INCONCLUSIVE && answer->most < 10 && !isnan(answer->least))
        jm_text_printf(text, ", but may differ by %+.1f to %+.1f %%", 100 * answer->least,
                       100 * answer->most);
    jm_text_printf(text, " (limit %g %%).", 100 * gate->rules.threshold);
}

static void advise(const struct gate *gate, enum jm_gate outcome, struct jm_text *text)
{
    bool is_bench = gate->result->kind == JM_RESULT_BENCH;
    if (outcome == JM_GATE_LACKS_RUNS)
        jm_text_printf(text, " With fewer than %d runs on a side, that may be noise. %s",
                       JM_GATE_LEAST_RUNS,
                       is_bench ? "Give it more --runs."
                                : "Use `joulemark bench --fail-above` on both commands, give "
                                  "several runs with --before and --after, or state the noise "
                                  "between runs with --noise.");
    else if (gate->setting.order == JM_RUNS_APART && isnan(gate->rules.noise))
        jm_text_printf(text,
                       " The sides did not take turns, so that may be drift%s. Use `joulemark "
                       "bench --fail-above` on both commands, or state the drift with --noise.",
                       gate->setting.is_under_load ? " on a busy machine" : "");
    else
        jm_text_add(text, " More runs may settle it.");
}

static void add_whole(struct gate *gate, const char *name, struct jm_gate_verdict verdict)
{
    struct jm_text text = {0};
    enum jm_gate outcome = verdict.answer.outcome;
    int status = outcome == JM_GATE_FAILS    ? CLI_REGRESSION
                 : outcome == JM_GATE_PASSES ? 0
                                             : CLI_INCONCLUSIVE;
    jm_text_printf(&text, "Gate: \"%.60s\" ", name);
    describe(gate, verdict, &text);
    if (status == CLI_INCONCLUSIVE && !isnan(verdict.answer.change))
        advise(gate, outcome, &text);
    add_verdict(gate, status, &text);
}

/* A part can fail the gate. One that is too noisy to pass does not hold it up. */
static void add_parts(struct gate *gate, const char *name, const jm_gate_verdicts *verdicts)
{
    size_t counts[JM_GATE_LACKS_RUNS + 1] = {0};
    struct jm_text text = {0};
    for (size_t i = 1; i < verdicts->count; i++) {
        struct jm_gate_verdict verdict = verdicts->at[i];
        if (++counts[verdict.answer.outcome] > MOST_PARTS_NAMED ||
            verdict.answer.outcome != JM_GATE_FAILS)
            continue;
        jm_text_printf(&text, "Gate: \"%.100s\" ", verdict.part->path);
        if (gate->setting.commands > 1)
            jm_text_printf(&text, "in \"%.60s\" ", name);
        describe(gate, verdict, &text);
        add_verdict(gate, CLI_REGRESSION, &text);
    }
    if (verdicts->count == 1 || verdicts->at[0].answer.outcome == JM_GATE_LACKS_RUNS)
        return;
    jm_text_printf(&text,
                   "Gate: regions and units of work in \"%.60s\": %zu below the limit, %zu above "
                   "it, %zu too noisy to tell.",
                   name, counts[JM_GATE_PASSES], counts[JM_GATE_FAILS],
                   counts[JM_GATE_INCONCLUSIVE] + counts[JM_GATE_LACKS_RUNS]);
    add_verdict(gate, 0, &text);
}

static void judge(struct gate *gate, const struct jm_benchmark *before,
                  const struct jm_benchmark *after)
{
    const struct jm_benchmark *const pair[] = {before, after};
    const char *words;
    jm_gate_verdicts verdicts = {0};
    gate->is_estimated = after->joules.flags & JM_ESTIMATED;
    int obstacle = find_obstacle(gate, pair, &words);
    if (obstacle != 0) {
        struct jm_text text = {0};
        jm_text_printf(&text, "Gate: \"%.60s\" %s.", after->name, words);
        add_verdict(gate, obstacle, &text);
    } else if (jm_gate_verdicts_make(&verdicts, pair, gate->rules, gate->setting) != 0) {
        gate->status = cli_pass_on(CLI_BAD_INPUT);
    } else {
        add_whole(gate, after->name, verdicts.at[0]);
        add_parts(gate, after->name, &verdicts);
    }
    free(verdicts.at);
}

int cli_gate_benchmarks(struct jm_gate_rules rules, struct jm_result *result)
{
    struct gate gate = {rules,
                        {JM_RUNS_IN_PAIRS, result->benchmarks.count - 1, false},
                        cli_benchmark_is_unfinished(result),
                        .result = result};
    for (size_t i = 1; i < result->benchmarks.count && !isnan(rules.threshold); i++)
        judge(&gate, result->benchmarks.at, &result->benchmarks.at[i]);
    return gate.status;
}

int cli_gate_sides(struct jm_gate_rules rules, const struct cli_side sides[2],
                   struct jm_result *comparison)
{
    if (isnan(rules.threshold))
        return 0;
    const struct jm_result *before = cli_side_runs(&sides[0]), *after = cli_side_runs(&sides[1]);
    struct gate gate = {
        rules,
        {cli_sides_order(sides), 0, cli_load_was_seen(before) || cli_load_was_seen(after)},
        cli_benchmark_is_unfinished(before) || cli_benchmark_is_unfinished(after),
        !cli_totals_are_alike(before, after),
        before->processor && after->processor && strcmp(before->processor, after->processor) != 0,
        .result = comparison};
    for (size_t i = 0; i < after->benchmarks.count; i++)
        gate.setting.commands += cli_counterpart(before, after, i) != NULL;
    for (size_t i = 0; i < after->benchmarks.count; i++) {
        const struct jm_benchmark *earlier = cli_counterpart(before, after, i);
        if (earlier)
            judge(&gate, earlier, &after->benchmarks.at[i]);
    }
    return gate.setting.commands > 0
               ? gate.status
               : cli_fail(CLI_BAD_INPUT, "there is nothing to judge: no command is in both "
                                         "results. Name them alike with `joulemark bench -n`.");
}
