#include "cli/bench/options.h"

#include "base/number.h"
#include "cli/common/parser.h"
#include "cli/common/status.h"

#include <string.h>

#define OUTPUTS "null pipe inherit"
#define TIME_UNITS "second millisecond microsecond"
#define ORDERS "auto command mean-time"

/* More than anyone would wait for. */
enum { MOST_RUNS = 1000000000 };

static int take_warmup(void *count, struct cli_argument *argument)
{
    return cli_parse_count(argument, 0, MOST_RUNS, count);
}

static int take_runs(void *count, struct cli_argument *argument)
{
    return cli_parse_count(argument, 1, MOST_RUNS, count);
}

static int take_exact_runs(void *field, struct cli_argument *argument)
{
    struct cli_bench_plan *plan = field;
    int status = take_runs(&plan->least_runs, argument);
    plan->most_runs = plan->least_runs;
    return status;
}

static int add_parameter(struct cli_bench_given *given, struct cli_parameter parameter)
{
    if (given->parameter_count == CLI_MOST_PARAMETERS)
        return jm_fail(EINVAL, "there can be at most %d parameters", CLI_MOST_PARAMETERS);
    given->parameters[given->parameter_count++] = parameter;
    return 0;
}

static int take_scan(void *given, struct cli_argument *argument)
{
    struct cli_parameter scan = {.name = argument->text};
    char **rest = argument->rest;
    if (!rest[0] || !rest[1] || !jm_parse_double(rest[0], &scan.first) ||
        !jm_parse_double(rest[1], &scan.last) || scan.last < scan.first)
        return jm_fail(EINVAL,
                       "%s takes a name, a least and a greatest number, as in -P threads 1 8",
                       argument->option);
    argument->rest += 2;
    return add_parameter(given, scan);
}

static int take_list(void *given, struct cli_argument *argument)
{
    if (!*argument->rest)
        return jm_fail(EINVAL, "%s takes a name and a list of values, as in -L level 1,6,9",
                       argument->option);
    return add_parameter(given, (struct cli_parameter){argument->text, .list = *argument->rest++});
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

/* hyperfine's three words are for the commands' output. Any other is a file for our report. */
static int take_output(void *field, struct cli_argument *argument)
{
    struct cli_bench_given *given = field;
    return cli_take_texts(cli_choose(argument, OUTPUTS) >= 0 ? &given->texts[CLI_STDOUT]
                                                             : &given->plan.options.outputs,
                          argument);
}

static int take_input(void *field, struct cli_argument *argument)
{
    *(const char **)field = strcmp(argument->text, "null") == 0 ? NULL : argument->text;
    return 0;
}

static int take_style(void *field, struct cli_argument *argument)
{
    int choice = cli_choose(argument, CLI_STYLES);
    if (choice >= 0)
        *(enum cli_style *)field = (enum cli_style)choice;
    return choice < 0 ? choice : 0;
}

static int take_time_unit(void *field, struct cli_argument *argument)
{
    static const char *const units[] = {"s", "ms", "µs"};
    int choice = cli_choose(argument, TIME_UNITS);
    if (choice >= 0)
        *(const char **)field = units[choice];
    return choice < 0 ? choice : 0;
}

static int take_order(void *field, struct cli_argument *argument)
{
    int choice = cli_choose(argument, ORDERS);
    if (choice >= 0)
        *(enum jm_command_order *)field = (enum jm_command_order)choice;
    return choice < 0 ? choice : 0;
}

int cli_bench_take_command(void *field, struct cli_argument *argument)
{
    struct cli_bench_given *given = field;
    return cli_take_texts(&given->texts[CLI_MEASURED], argument);
}

#define FIELD(name) .field = offsetof(struct cli_bench_given, name)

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
    {"reference", 0, "CMD", "put it first, to compare the others with", cli_take_text,
     FIELD(reference)},
    {"reference-name", 0, "NAME", "; {}", cli_take_text, FIELD(reference_name)},
    {"shell", 'S', "SHELL", "run the commands with SHELL -c", take_shell, FIELD(plan.shell)},
    {NULL, 'N', NULL, "; {}, the default, without", take_shell, FIELD(plan.shell)},
    {"ignore-failure", 'i', NULL, "go on when a command fails", cli_take_flag,
     FIELD(plan.ignores_failure)},
    {"show-output", 0, NULL, "do not silence the commands", cli_take_flag,
     FIELD(plan.shows_output)},
    {"output", 0, "WHERE", "the commands' stdout: null, pipe or inherit; or a file, as for -o",
     take_output, .choices = OUTPUTS},
    {"input", 0, "FILE", "the commands' stdin, or null", take_input, FIELD(plan.input)},
    CLI_FAIL_ABOVE(
        FIELD(plan.gate),
        "exit with 1 if a command, or a region of it, surely takes P % more\nthan the first"),
    CLI_METRIC(FIELD(plan.gate)),
    {"waveform", 0, "FILE", "save the power inside a run as CSV, and plot it", cli_take_text,
     FIELD(plan.waveform)},
    {NULL, 'o', "FILE",
     "save the report as it grows, as .json (with every run), .html,\n.md, .csv or .txt",
     cli_take_texts, FIELD(plan.options.outputs)},
    {"export-json", 0, "FILE", "the same under any name, with hyperfine's fields too",
     cli_take_texts, FIELD(plan.options.exports[CLI_EXPORT_JSON])},
    {"export-csv", 0, "FILE", "likewise", cli_take_texts,
     FIELD(plan.options.exports[CLI_EXPORT_CSV])},
    {"export-markdown", 0, "FILE", "; {}", cli_take_texts,
     FIELD(plan.options.exports[CLI_EXPORT_MARKDOWN])},
    CLI_FORMAT,
    {"time-unit", 'u', "UNIT", "of the tables: second, millisecond or microsecond", take_time_unit,
     FIELD(plan.options.time_unit), TIME_UNITS},
    {"sort", 0, "ORDER", "of the tables: command, mean-time or auto", take_order,
     FIELD(plan.options.order), ORDERS},
    {"style", 0, "STYLE", "full has a progress bar, basic has not, and none prints nothing",
     take_style, FIELD(plan.style), CLI_STYLES},
    CLI_DEPTH,
    CLI_QUIET("print no table"),
    CLI_LABELS,
    CLI_CHANNELS_AS_FOR_RUN,
    {0},
};

int cli_bench_plan_read(struct cli_bench_plan *plan, const struct cli_command *command, int argc,
                        char **argv)
{
    struct cli_bench_given given = {{.most_runs = UINT64_MAX, .gate = CLI_NO_GATE}, .step = 1};
    char **rest;
    int status = cli_command_parse(command, argc, argv, &given, &rest);
    *plan = given.plan;
    /* These stood after "--". */
    for (; status == 0 && *rest; rest++) {
        if (jm_strings_add(&given.texts[CLI_MEASURED], strdup(*rest)) != 0)
            status = cli_pass_on(-ENOMEM);
    }
    if (status == 0 && cli_bench_plan_complete(plan, &given) != 0)
        status = cli_pass_on(-EINVAL);
    for (int step = 0; step < CLI_STEPS; step++)
        jm_strings_free(&given.texts[step]);
    return status;
}
