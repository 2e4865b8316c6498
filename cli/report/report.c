/* joulemark report: renders a saved result, or compares two. */
#include "cli/common/cli.h"

#include "cli/compare/comparison.h"
#include "cli/compare/gate.h"
#include "cli/logs/lines.h"
#include "cli/saved/load.h"

#include <string.h>

enum { FAIL_ABOVE = CLI_OWN_OPTIONS, METRIC };

struct request {
    struct cli_options options;
    struct cli_gate gate;
    char **paths;
    int count;
    struct jm_result results[2], comparison;
};

static int load(const struct request *request, const char *path, struct jm_result *result)
{
    struct jm_lines lines;
    for (size_t i = 0; i < request->options.outputs.count; i++) {
        if (cli_check_not_input(request->options.outputs.at[i], path) != 0)
            return -EINVAL;
    }
    int status = jm_lines_open(&lines, path);
    if (status == 0 && (status = jm_lines_read_all(&lines)) == 0)
        status = cli_result_parse(result, &lines.ahead, path);
    jm_lines_close(&lines);
    return status;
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

static int report_command(int argc, char **argv)
{
    static const struct option names[] = {
        {"fail-above", required_argument, NULL, FAIL_ABOVE},
        {"metric", required_argument, NULL, METRIC},
        {"output", required_argument, NULL, 'o'},
        {"quiet", no_argument, NULL, 'q'},
        {"columns", required_argument, NULL, CLI_COLUMNS},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct request request = {.gate.threshold = NAN};
    int option;
    do {
        option = cli_next_option(&cli_report, argc, argv, ":o:qh", names, &request.options);
        if (option >= 0 && (option == METRIC ? cli_gate_take_metric
                                             : cli_gate_take_threshold)(&request.gate, optarg) != 0)
            option = cli_pass_on(CLI_OPTIONS_BAD);
    } while (option >= 0);

    request.paths = &argv[optind];
    request.count = argc - optind;
    int status = option == CLI_OPTIONS_END   ? report(&request)
                 : option == CLI_OPTIONS_BAD ? CLI_BAD_INPUT
                                             : 0;
    jm_strings_free(&request.options.outputs);
    return status;
}

const struct cli_command cli_report = {
    "report", "render a saved result in another format, or compare two",
    "Usage: joulemark report RESULT.json [OTHER.json] [OPTION]...\n\n"
    "Prints a result that was saved as JSON (- is stdin). Given two, it shows the change from the\n"
    "first to the second for each region or command, and marks what exceeds the "
    "uncertainty.\n\n" CLI_OUTPUT_HELP "  -q, --quiet          print no table\n"
    "      --columns LIST   the columns for regions: calls,time%,energy,gpu:0\n"
    "      --fail-above P%  fail if the whole, or a region with 1 % of it, surely grew by more\n"
    "      --metric NAME    what --fail-above judges: energy (the default) or time\n\n"
    "Exits with 1 for a regression, 2 for bad input, 3 if energy is missing, 4 if a measured\n"
    "program failed and 5 if the gate is inconclusive.\n\n"
    "Examples:\n"
    "  joulemark report result.json -o result.html\n"
    "  joulemark report main.json branch.json --fail-above 3% -o change.md\n",
    report_command};
