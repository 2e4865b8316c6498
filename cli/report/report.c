/* joulemark report: renders a saved result, or compares two. */
#include "cli/common/outputs.h"
#include "cli/common/parser.h"
#include "cli/common/status.h"
#include "cli/compare/comparison.h"
#include "cli/compare/gate.h"
#include "cli/report/load.h"
#include "cli/report/merge.h"

#include <string.h>

struct request {
    struct cli_options options;
    struct cli_gate gate;
    char **paths;
    int count;
    bool merges;
    struct jm_result results[2], comparison;
};

static int load(const struct request *request, const char *path, struct jm_result *result)
{
    for (size_t i = 0; i < request->options.outputs.count; i++) {
        if (cli_check_not_input(request->options.outputs.at[i], path) != 0)
            return -EINVAL;
    }
    int status = cli_result_load(result, path);
    return status == 0 ? cli_complete_result(&request->options, result) : status;
}

static int compare(struct request *request)
{
    struct jm_result *results = request->results, *comparison = &request->comparison;
    if (jm_strings_add(&comparison->subject, strdup(request->paths[0])) != 0 ||
        jm_strings_add(&comparison->subject, strdup(request->paths[1])) != 0 ||
        jm_results_compare(&results[0], &results[1], comparison) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    int status = cli_gate_changes(
        request->gate, jm_result_has_failed(&results[0]) || jm_result_has_failed(&results[1]),
        comparison);
    return cli_write_outputs(&request->options, comparison, stdout) != 0 && status == 0
               ? CLI_BAD_INPUT
               : status;
}

static int render(struct request *request)
{
    struct jm_result *result = &request->results[0];
    int status = 0;
    if (!isnan(request->gate.threshold)) {
        if (result->benchmarks.count < 2)
            return cli_fail(CLI_BAD_INPUT,
                            "--fail-above needs two results, or a benchmark of two commands.");
        jm_strings_free(&result->verdicts);
        status = cli_gate_benchmarks(request->gate, result);
    }
    return cli_write_outputs(&request->options, result, stdout) != 0 && status == 0 ? CLI_BAD_INPUT
                                                                                    : status;
}

static int report(struct request *request)
{
    if (request->merges)
        return isnan(request->gate.threshold)
                   ? cli_report_merge(&request->options, request->paths, (size_t)request->count)
                   : cli_fail(CLI_BAD_INPUT,
                              "--merge makes one result, and --fail-above needs two. "
                              "Save each job with -o, and then compare those.");
    if (request->count < 1 || request->count > 2)
        return cli_fail(CLI_BAD_INPUT,
                        "report takes one saved result, or two. See `joulemark report --help`.");
    int status = cli_check_outputs(&request->options);
    jm_result_init(&request->comparison, JM_RESULT_COMPARISON);
    for (int i = 0; i < 2; i++) {
        jm_result_init(&request->results[i], JM_RESULT_PROFILE);
        if (status == 0 && i < request->count)
            status = load(request, request->paths[i], &request->results[i]);
    }
    status = status != 0 ? cli_pass_on(CLI_BAD_INPUT)
                         : (request->count == 2 ? compare : render)(request);
    jm_result_free(&request->results[0]);
    jm_result_free(&request->results[1]);
    jm_result_free(&request->comparison);
    return status;
}

static int report_command(const struct cli_command *command, int argc, char **argv)
{
    struct request request = {.options.reads_results = true, .gate.threshold = NAN};
    int parsed = cli_command_parse(command, argc, argv, &request, &request.paths);
    request.count = (int)(&argv[argc] - request.paths);
    int status = parsed == 0 ? report(&request) : parsed < 0 ? CLI_BAD_INPUT : 0;
    cli_options_free(&request.options);
    return status;
}

#define FIELD(name) offsetof(struct request, name)

static const struct cli_option option_table[] = {
    CLI_REPORT_OUTPUT,
    CLI_QUIET("print no table"),
    CLI_COLUMNS("the columns for regions: calls,time%,energy,gpu:0"),
    CLI_DEPTH,
    CLI_TOP,
    CLI_LABELS,
    {"merge", 0, NULL, "make one job of the results of its ranks", cli_take_flag,
     .field = FIELD(merges)},
    CLI_FAIL_ABOVE(FIELD(gate),
                   "fail if the whole, or a region with 1 % of it, surely grew by more"),
    CLI_METRIC(FIELD(gate), "NAME", "what --fail-above judges: energy (the default) or time"),
    {0},
};

const struct cli_command cli_report = {
    .name = "report",
    .summary = "render a saved result in another format, or compare two",
    .run = report_command,
    .options = option_table,
    .usage = "Usage: joulemark report RESULT.json [OTHER.json] [OPTION]...\n"
             "       joulemark report --merge RANK.json... [OPTION]...\n\n"
             "Prints a result that was saved as JSON (- is stdin). Given two, it shows the change "
             "from the\n"
             "first to the second for each region or command, and marks what exceeds the "
             "uncertainty.\n",
    .notes =
        "Exits with 1 for a regression, 2 for bad input, 3 if energy is missing, 4 if a measured\n"
        "program failed and 5 if the gate is inconclusive.\n\n"
        "Examples:\n"
        "  joulemark report result.json -o result.html\n"
        "  joulemark report main.json branch.json --fail-above 3% -o change.md\n"
        "  joulemark report --merge rank*.json -o job.html\n",
};
