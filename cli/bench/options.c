#include "cli/bench/options.h"

#include "base/number.h"
#include "cli/common/parser.h"
#include "cli/common/status.h"

#include <string.h>

#define OUTPUTS "null pipe inherit"
#define TIME_UNITS "second millisecond microsecond"
#define ORDERS "auto command mean-time"

static int take_warmup(void *count, struct cli_argument *argument)
{
    return cli_parse_count(argument, 0, UINT64_MAX, count);
}

static int take_exact_runs(void *field, struct cli_argument *argument)
{
    struct cli_bench_plan *plan = field;
    int status = cli_take_count(&plan->least_runs, argument);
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
    CLI_HEADING("How often to run:"),
    {"warmup", 'w', "N", "Run each command N times first, without counting those runs.",
     take_warmup, FIELD(plan.warmup)},
    {"runs", 'r', "N", "Run each command exactly N times.", take_exact_runs, FIELD(plan)},
    {"min-runs", 'm', "N", "Run each command at least N times. The default is 10.", cli_take_count,
     FIELD(plan.least_runs)},
    {"max-runs", 'M', "N", "Run each command at most N times.", cli_take_count,
     FIELD(plan.most_runs)},
    {"time", 0, "S",
     "Spend this long on each command, within those limits. The default is 3 s, or 20 s with "
     "--waveform.",
     cli_take_seconds, FIELD(plan.seconds)},
    CLI_HEADING("What to run:"),
    {"prepare", 'p', "CMD",
     "Run CMD before each run. Give it once for all commands, or once for each.", cli_take_texts,
     FIELD(texts[CLI_PREPARE])},
    {"conclude", 'C', "CMD",
     "Run CMD after each run. Give it once for all commands, or once for each.", cli_take_texts,
     FIELD(texts[CLI_CONCLUDE])},
    {"setup", 's', "CMD", "Run CMD once, before all runs.", cli_take_text, FIELD(plan.setup)},
    {"cleanup", 'c', "CMD", "Run CMD once, after all runs.", cli_take_text, FIELD(plan.cleanup)},
    {"parameter-scan", 'P', "NAME MIN MAX",
     "Make a command for each number from MIN to MAX, with that number in place of {NAME}.",
     .take = take_scan},
    {"parameter-step-size", 'D', "STEP", "The step between those numbers. The default is 1.",
     take_step, FIELD(step)},
    {"parameter-list", 'L', "NAME A,B,C",
     "Make a command for each of these values, with it in place of {NAME}.", .take = take_list},
    {"command-name", 'n', "NAME", "The name of the next command in the report.", cli_take_texts,
     FIELD(texts[CLI_NAME])},
    {"reference", 0, "CMD", "Put this command first, so that the others are compared with it.",
     cli_take_text, FIELD(reference)},
    {"reference-name", 0, "NAME", "The name of that command in the report.", cli_take_text,
     FIELD(reference_name)},
    {"shell", 'S', "SHELL",
     "Run the commands with SHELL -c. Pipes, redirections and variables need that.", take_shell,
     FIELD(plan.shell)},
    {NULL, 'N', NULL, "Run the commands without a shell. This is the default.", take_shell,
     FIELD(plan.shell)},
    {"ignore-failure", 'i', NULL, "Go on when a command fails.", cli_take_flag,
     FIELD(plan.ignores_failure)},
    {"show-output", 0, NULL, "Show what the commands print.", cli_take_flag,
     FIELD(plan.shows_output)},
    {"output", 0, "WHERE",
     "Where the commands' stdout goes: null (the default), pipe or inherit. Anything else is a "
     "file for the report, as with -o.",
     take_output, .choices = OUTPUTS},
    {"input", 0, "FILE", "Give the commands this file as their stdin, or null.", take_input,
     FIELD(plan.input)},
    CLI_HEADING("A gate for CI:"),
    CLI_FAIL_ABOVE(FIELD(plan.gate),
                   "Exit with 1 if a command, or one of its regions, takes over P % more than the "
                   "first command does, beyond what noise can explain."),
    CLI_METRIC(FIELD(plan.gate)),
    CLI_HEADING("The report:"),
    {"waveform", 0, "FILE", "Save how the power varies during one run as CSV, and plot it.",
     cli_take_text, FIELD(plan.waveform)},
    {NULL, 'o', "FILE",
     "Save the report, also while the benchmark runs. The extension chooses the format: .json "
     "(which has every run), .html, .md, .csv or .txt.",
     cli_take_texts, FIELD(plan.options.outputs)},
    {"export-json", 0, "FILE", "Save it as JSON under any name, with hyperfine's fields too.",
     cli_take_texts, FIELD(plan.options.exports[CLI_EXPORT_JSON])},
    {"export-csv", 0, "FILE", "Save it as CSV under any name, with hyperfine's columns too.",
     cli_take_texts, FIELD(plan.options.exports[CLI_EXPORT_CSV])},
    {"export-markdown", 0, "FILE", "Save it as Markdown under any name.", cli_take_texts,
     FIELD(plan.options.exports[CLI_EXPORT_MARKDOWN])},
    CLI_FORMAT,
    {"time-unit", 'u', "UNIT",
     "The unit of time in the tables: second, millisecond or microsecond.", take_time_unit,
     FIELD(plan.options.time_unit), TIME_UNITS},
    {"sort", 0, "ORDER", "The order of the tables' rows: command, mean-time or auto.", take_order,
     FIELD(plan.options.order), ORDERS},
    {"style", 0, "STYLE",
     "full shows a progress bar, basic shows none, and none prints nothing at all.", take_style,
     FIELD(plan.style), CLI_STYLES},
    CLI_DEPTH,
    CLI_QUIET("Print no table."),
    CLI_LABELS,
    CLI_SENSORS,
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
