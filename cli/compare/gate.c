#include "cli/compare/gate.h"

#include "base/number.h"
#include "cli/common/status.h"
#include "report/changes.h"

#include <string.h>

/* A region with less of the whole than this cannot fail a gate. */
static const double LEAST_SHARE = 0.01;
enum { MOST_REGIONS_NAMED = 10 };

int cli_gate_take_threshold(void *field, struct cli_argument *argument)
{
    struct cli_gate *gate = field;
    const char *text = argument->text;
    const char *rest = jm_scan_double(text, &gate->threshold);
    gate->threshold /= 100;
    return rest && (strcmp(rest, "%") == 0 || !*rest) && gate->threshold > -1
               ? 0
               : jm_fail(EINVAL, "--fail-above %s: give a percentage, such as 3%%", text);
}

int cli_gate_take_metric(void *field, struct cli_argument *argument)
{
    struct cli_gate *gate = field;
    const char *text = argument->text;
    gate->metric = strcmp(text, "time") == 0 ? JM_METRIC_TIME : JM_METRIC_ENERGY;
    return gate->metric == JM_METRIC_TIME || strcmp(text, "energy") == 0
               ? 0
               : jm_fail(EINVAL, "--metric %s: there are energy and time", text);
}

static int judge(struct cli_gate gate, struct jm_quantity change, bool has_failed,
                 struct jm_text *verdict)
{
    if (has_failed) {
        jm_text_add(verdict, "cannot be judged, since a command failed");
        return CLI_COMMAND_FAILED;
    }
    if (gate.metric == JM_METRIC_ENERGY && (jm_is_missing(change) || change.flags & JM_PARTIAL)) {
        jm_text_add(verdict, "cannot be judged, since energy is missing");
        return CLI_NO_SENSOR;
    }
    if (change.flags & JM_GAP) {
        jm_text_add(verdict, "cannot be judged, since a sensor missed part of the time");
        return CLI_INCONCLUSIVE;
    }
    enum jm_gate outcome = jm_gate_judge(change, gate.threshold);
    jm_text_printf(verdict, "%s: its %s differs by ",
                   outcome == JM_GATE_FAILS    ? "FAILS"
                   : outcome == JM_GATE_PASSES ? "passes"
                                               : "is inconclusive",
                   gate.metric == JM_METRIC_TIME ? "time" : "energy");
    jm_figure_write(verdict, jm_figure_change(change));
    jm_text_printf(verdict, " (limit %g %%)%s", 100 * gate.threshold,
                   outcome == JM_GATE_INCONCLUSIVE ? ". More runs may settle it" : "");
    return outcome == JM_GATE_FAILS    ? CLI_REGRESSION
           : outcome == JM_GATE_PASSES ? 0
                                       : CLI_INCONCLUSIVE;
}

/* Returns the exit status so far. Of two failures the lower number wins, so a regression does. */
static int add_verdict(struct cli_gate gate, const char *name, struct jm_quantity change,
                       bool has_failed, int earlier, struct jm_result *result)
{
    struct jm_text verdict = {0};
    jm_text_printf(&verdict, "Gate: \"%.60s\" ", name);
    int own = judge(gate, change, has_failed, &verdict);
    jm_text_add(&verdict, ".");
    if (jm_strings_add(&result->verdicts, jm_text_take(&verdict)) != 0)
        own = cli_pass_on(CLI_BAD_INPUT);
    return own != 0 && (earlier == 0 || own < earlier) ? own : earlier;
}

int cli_gate_benchmarks(struct cli_gate gate, struct jm_result *result)
{
    int status = 0;
    for (size_t i = 1; i < result->benchmarks.count && !isnan(gate.threshold); i++) {
        const struct jm_benchmark *own = &result->benchmarks.at[i];
        status = add_verdict(gate, own->name, own->change[gate.metric],
                             own->failures + result->benchmarks.at[0].failures > 0, status, result);
    }
    return status;
}

static bool is_sure_regression(struct cli_gate gate, const struct jm_change *line,
                               const struct jm_change *whole)
{
    struct jm_quantity change = line->change[gate.metric];
    return jm_gate_judge(change, gate.threshold) == JM_GATE_FAILS &&
           !(change.flags & (JM_PARTIAL | JM_GAP)) &&
           line->after[gate.metric].value >= LEAST_SHARE * whole->after[gate.metric].value;
}

int cli_gate_changes(struct cli_gate gate, bool has_failed, struct jm_result *comparison)
{
    int status = 0;
    size_t regions = 0;
    if (isnan(gate.threshold))
        return 0;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct jm_change *line = &comparison->changes.at[i];
        bool in_both = !jm_is_missing(line->before[JM_METRIC_TIME]) &&
                       !jm_is_missing(line->after[JM_METRIC_TIME]);
        if (line->depth == 0
                ? in_both
                : !has_failed && is_sure_regression(gate, line, comparison->changes.at) &&
                      regions++ < MOST_REGIONS_NAMED)
            status = add_verdict(gate, line->name, line->change[gate.metric], has_failed, status,
                                 comparison);
    }
    return comparison->verdicts.count > 0
               ? status
               : cli_fail(CLI_BAD_INPUT, "there is nothing to judge: no command is in both "
                                         "results. Name them alike with `joulemark bench -n`.");
}
