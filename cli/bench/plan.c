#include "cli/bench/plan.h"

#include "base/file.h"
#include "base/number.h"
#include "cli/bench/words.h"
#include "cli/common/outputs.h"
#include "cli/common/parser.h"
#include "cli/common/status.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COMMANDS = 1000, MOST_PARAMETERS = 8, USUAL_RUNS = 10 };

struct parameter {
    const char *name, *list; /* the list is NULL for a scan */
    double first, last;
};

/* The options as they were given, before the parameters have been put into the commands. */
struct given {
    struct cli_bench_plan plan;
    jm_strings texts[CLI_STEPS];
    struct parameter parameters[MOST_PARAMETERS];
    size_t parameter_count;
    double step;
};

static int parse_count(const struct cli_argument *argument, uint64_t least, uint64_t *count)
{
    if (jm_parse_u64(argument->text, count) && *count >= least && *count <= 1000000000)
        return 0;
    return jm_fail(EINVAL, "%s %s: give a whole number of at least %d", argument->option,
                   argument->text, (int)least);
}

static int take_warmup(void *count, struct cli_argument *argument)
{
    return parse_count(argument, 0, count);
}

static int take_runs(void *count, struct cli_argument *argument)
{
    return parse_count(argument, 1, count);
}

static int take_exact_runs(void *field, struct cli_argument *argument)
{
    struct cli_bench_plan *plan = field;
    int status = take_runs(&plan->least_runs, argument);
    plan->most_runs = plan->least_runs;
    return status;
}

static int add_parameter(struct given *given, struct parameter parameter)
{
    if (given->parameter_count == MOST_PARAMETERS)
        return jm_fail(EINVAL, "there can be at most %d parameters", MOST_PARAMETERS);
    given->parameters[given->parameter_count++] = parameter;
    return 0;
}

static int take_scan(void *given, struct cli_argument *argument)
{
    struct parameter scan = {.name = argument->text};
    char **rest = argument->rest;
    if (!rest[0] || !rest[1] || !jm_parse_double(rest[0], &scan.first) ||
        !jm_parse_double(rest[1], &scan.last) || scan.last < scan.first)
        return jm_fail(EINVAL, "%s takes a name, a least and a greatest number", argument->option);
    argument->rest += 2;
    return add_parameter(given, scan);
}

static int take_list(void *given, struct cli_argument *argument)
{
    if (!*argument->rest)
        return jm_fail(EINVAL, "%s takes a name and a list of values", argument->option);
    return add_parameter(given, (struct parameter){argument->text, .list = *argument->rest++});
}

static int take_step(void *field, struct cli_argument *argument)
{
    double *step = field;
    if (jm_parse_double(argument->text, step) && *step > 0)
        return 0;
    return jm_fail(EINVAL, "%s %s: give a number above 0", argument->option, argument->text);
}

/* Also for -N, which has no value. */
static int take_shell(void *field, struct cli_argument *argument)
{
    const char *name = argument->text, **shell = field;
    *shell = !name || strcmp(name, "none") == 0 ? NULL : strcmp(name, "default") == 0 ? "sh" : name;
    return 0;
}

int cli_bench_take_command(void *field, struct cli_argument *argument)
{
    struct given *given = field;
    return cli_take_texts(&given->texts[CLI_MEASURED], argument);
}

#define FIELD(name) .field = offsetof(struct given, name)

const struct cli_option cli_bench_options[] = {
    {"warmup", 'w', "N", "runs of each that do not count", take_warmup, FIELD(plan.warmup)},
    {"runs", 'r', "N", "exactly so many", take_exact_runs, FIELD(plan)},
    {"min-runs", 'm', "", "; else {} (10)", take_runs, FIELD(plan.least_runs)},
    {"max-runs", 'M', "", " and {}", take_runs, FIELD(plan.most_runs)},
    {"time", 0, "S", "to spend on each command: 3 s, or 20 s with a waveform", cli_take_seconds,
     FIELD(plan.seconds)},
    {"prepare", 'p', "CMD", "before each run; once, or once for each command", cli_take_texts,
     FIELD(texts[CLI_PREPARE])},
    {"conclude", 'C', "CMD", "likewise, after each run", cli_take_texts,
     FIELD(texts[CLI_CONCLUDE])},
    {"setup", 's', "CMD", "once, before all runs", cli_take_text, FIELD(plan.setup)},
    {"cleanup", 'c', "CMD", "; {} after them", cli_take_text, FIELD(plan.cleanup)},
    {"parameter-scan", 'P', "NAME MIN MAX", "replace {NAME}", .take = take_scan},
    {"parameter-step-size", 'D', "STEP", "; {}", take_step, FIELD(step)},
    {"parameter-list", 'L', "NAME A,B,C", "  likewise", .take = take_list},
    {"command-name", 'n', "NAME", "the next command's name in the report", cli_take_texts,
     FIELD(texts[CLI_NAME])},
    {"shell", 'S', "SHELL", "run the commands with SHELL -c", take_shell, FIELD(plan.shell)},
    {NULL, 'N', NULL, "; {}, the default, without", take_shell, FIELD(plan.shell)},
    {"ignore-failure", 'i', NULL, "go on when a command fails", cli_take_flag,
     FIELD(plan.ignores_failure)},
    {"show-output", 0, NULL, "do not silence the commands", cli_take_flag,
     FIELD(plan.shows_output)},
    CLI_FAIL_ABOVE(FIELD(plan.gate),
                   "exit with 1 if a command surely takes P % more than the first"),
    CLI_METRIC(FIELD(plan.gate), "time", "gate on time, not on energy"),
    {"waveform", 0, "FILE", "save the power inside a run as CSV, and plot it", cli_take_text,
     FIELD(plan.waveform)},
    CLI_OUTPUT("save the report as it grows, as .json (with every run), .html,\n.md, .csv or .txt"),
    /* hyperfine's names for it. */
    {"export-json", 'o', "FILE", NULL, cli_take_texts, FIELD(plan.options.outputs)},
    {"export-csv", 'o', "FILE", NULL, cli_take_texts, FIELD(plan.options.outputs)},
    {"export-markdown", 'o', "FILE", NULL, cli_take_texts, FIELD(plan.options.outputs)},
    CLI_QUIET("print no table"),
    CLI_LABELS,
    CLI_CHANNELS_AS_FOR_RUN,
    {0},
};

static int list_values(const struct parameter *parameter, double step, jm_strings *values)
{
    int status = 0;
    for (const char *rest = parameter->list; rest && status == 0;) {
        size_t length = strcspn(rest, ",");
        status = jm_strings_add(values, strndup(rest, length));
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    for (int i = 0; !parameter->list && i <= MOST_COMMANDS &&
                    parameter->first + (i - 1e-9) * step <= parameter->last && status == 0;
         i++)
        status = jm_strings_add(values, jm_format("%.12g", parameter->first + i * step));
    return status;
}

/* Adds a copy of the texts, with a parameter replaced if there is one. */
static int add_command(struct cli_bench_plan *plan, const char *const *texts, const char *name,
                       const char *value)
{
    if (plan->commands.count == MOST_COMMANDS)
        return jm_fail(EINVAL, "that makes more than %d commands", MOST_COMMANDS);
    if (JM_EXTEND(plan->commands, plan->commands.count + 1) != 0)
        return -ENOMEM;
    struct cli_bench_command *command = &plan->commands.at[plan->commands.count - 1];
    for (int step = 0; step < CLI_STEPS; step++) {
        if (texts[step] && !(command->texts[step] = name ? cli_substitute(texts[step], name, value)
                                                         : strdup(texts[step])))
            return jm_out_of_memory();
    }
    return 0;
}

static void free_commands(struct cli_bench_command *commands, size_t count)
{
    for (size_t i = 0; i < count * CLI_STEPS; i++)
        free(commands[i / CLI_STEPS].texts[i % CLI_STEPS]);
    free(commands);
}

static bool mentions(const char *text, const char *name)
{
    char braced[256];
    jm_format_into(braced, sizeof braced, "{%s}", name);
    return text && strstr(text, braced);
}

static int multiply(struct cli_bench_plan *plan, const struct parameter *parameter, double step)
{
    if (mentions(plan->setup, parameter->name) || mentions(plan->cleanup, parameter->name))
        return jm_fail(EINVAL,
                       "--setup and --cleanup run once, since the commands take turns, and cannot "
                       "use {%s}: use --prepare",
                       parameter->name);
    struct cli_bench_command *before = plan->commands.at;
    size_t count = plan->commands.count;
    jm_strings values = {0};
    int status = list_values(parameter, step, &values);
    memset(&plan->commands, 0, sizeof plan->commands);
    for (size_t i = 0; i < values.count * count && status == 0; i++) {
        const char *texts[CLI_STEPS];
        memcpy(texts, before[i % count].texts, sizeof texts);
        /* Where the name would not show the value, that is added to it. */
        char *name =
            mentions(texts[CLI_NAME], parameter->name)
                ? NULL
                : jm_format("%s (%s = {%s})", texts[CLI_NAME], parameter->name, parameter->name);
        texts[CLI_NAME] = name ? name : texts[CLI_NAME];
        status = add_command(plan, texts, parameter->name, values.at[i / count]);
        free(name);
    }
    free_commands(before, count);
    jm_strings_free(&values);
    return status;
}

static int spell_out(struct cli_bench_plan *plan, const struct given *given)
{
    static const char *const options[CLI_STEPS] = {"--prepare", "", "--conclude", "--command-name"};
    size_t count = given->texts[CLI_MEASURED].count;
    int status =
        count > 0
            ? 0
            : jm_fail(EINVAL, "nothing to measure. Try: joulemark bench 'sleep 0.1' 'sleep 0.2'");
    for (size_t i = 0; i < count && status == 0; i++) {
        const char *texts[CLI_STEPS];
        for (int step = 0; step < CLI_STEPS; step++) {
            size_t have = given->texts[step].count;
            if (have > count || (step != CLI_NAME && have > 1 && have < count))
                return jm_fail(EINVAL, "%s is given %zu times, for %zu commands", options[step],
                               have, count);
            texts[step] = i < have           ? given->texts[step].at[i]
                          : step == CLI_NAME ? texts[CLI_MEASURED]
                          : have == 1        ? given->texts[step].at[0]
                                             : NULL;
        }
        status = add_command(plan, texts, NULL, NULL);
    }
    for (size_t p = 0; p < given->parameter_count && status == 0; p++)
        status = multiply(plan, &given->parameters[p], given->step);
    return status;
}

static int complete(struct cli_bench_plan *plan, const struct given *given)
{
    int status = spell_out(plan, given);
    if (status != 0)
        return status;
    if (plan->least_runs == 0)
        plan->least_runs = plan->most_runs < USUAL_RUNS ? plan->most_runs : USUAL_RUNS;
    if (plan->least_runs > plan->most_runs)
        return jm_fail(EINVAL, "--min-runs is more than --max-runs");
    if (!isnan(plan->gate.threshold) && plan->commands.count < 2)
        return jm_fail(EINVAL, "--fail-above needs two commands: the first is the baseline");
    if (plan->seconds == 0)
        plan->seconds = plan->waveform ? 20 : 3;
    return (status = cli_check_outputs(&plan->options)) == 0 && plan->waveform
               ? jm_file_check_writable(plan->waveform)
               : status;
}

int cli_bench_plan_read(struct cli_bench_plan *plan, const struct cli_command *command, int argc,
                        char **argv)
{
    struct given given = {{.most_runs = UINT64_MAX, .gate.threshold = NAN}, .step = 1};
    char **rest;
    int status = cli_command_parse(command, argc, argv, &given, &rest);
    *plan = given.plan;
    /* These stood after "--". */
    for (; status == 0 && *rest; rest++) {
        if (jm_strings_add(&given.texts[CLI_MEASURED], strdup(*rest)) != 0)
            status = cli_pass_on(-ENOMEM);
    }
    if (status == 0 && complete(plan, &given) != 0)
        status = cli_pass_on(-EINVAL);
    for (int step = 0; step < CLI_STEPS; step++)
        jm_strings_free(&given.texts[step]);
    return status;
}

void cli_bench_plan_free(struct cli_bench_plan *plan)
{
    free_commands(plan->commands.at, plan->commands.count);
    cli_options_free(&plan->options);
}

int cli_bench_words(const struct cli_bench_plan *plan, const char *line, jm_strings *words,
                    bool *wants_shell)
{
    bool ignored = false;
    int status = cli_split_words(plan->shell ? plan->shell : line, words,
                                 plan->shell ? &ignored : wants_shell);
    if (status == 0 && plan->shell && (status = jm_strings_add(words, strdup("-c"))) == 0)
        status = jm_strings_add(words, strdup(line));
    return status == 0 ? JM_APPEND(*words, NULL) : status;
}
