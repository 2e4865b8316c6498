/* joulemark report: renders a saved result, or compares two. */
#include "cli/common/outputs.h"
#include "cli/common/parser.h"
#include "cli/common/status.h"
#include "cli/compare/gate.h"
#include "cli/report/load.h"
#include "cli/report/merge.h"

#include <stdlib.h>
#include <string.h>

struct request {
    struct cli_options options;
    struct jm_gate_rules gate;
    char **paths;
    int count;
    bool merges;
    jm_strings sides[2]; /* --before and --after */
};

static int load(const struct request *request, const char *path, struct jm_result *result)
{
    if (cli_check_input_is_kept(&request->options, path) != 0)
        return -EINVAL;
    int status = cli_result_load(result, path);
    return status == 0 ? cli_complete_result(&request->options, result) : status;
}

/* Only a side's first result stays in memory. */
static int load_side(const struct request *request, char *const *paths, size_t count,
                     struct cli_side *side, jm_strings *names)
{
    int status = jm_strings_add(names, count > 1 ? jm_format("%s and %zu more", paths[0], count - 1)
                                                 : strdup(paths[0]));
    for (size_t i = 0; i < count && status == 0; i++) {
        struct jm_result result;
        jm_result_init(&result, JM_RESULT_PROFILE);
        if ((status = load(request, paths[i], &result)) == 0)
            status = cli_side_add(side, &result, paths[i]);
        jm_result_free(&result);
    }
    return status == 0 ? cli_side_finish(side) : status;
}

static int compare(const struct request *request, struct jm_result *comparison)
{
    struct cli_side sides[2];
    int status = 0;
    for (int i = 0; i < 2; i++) {
        const jm_strings *given = &request->sides[i];
        cli_side_init(&sides[i]);
        if (status == 0)
            status =
                load_side(request, given->count > 0 ? given->at : &request->paths[i],
                          given->count > 0 ? given->count : 1, &sides[i], &comparison->subject);
    }
    if (status == 0 && cli_sides_compare(sides, comparison) == 0) {
        status = cli_gate_sides(request->gate, sides, comparison);
        if (cli_write_outputs(&request->options, comparison, stdout) != 0 && status == 0)
            status = CLI_BAD_INPUT;
    } else {
        status = cli_pass_on(CLI_BAD_INPUT);
    }
    cli_side_free(&sides[0]);
    cli_side_free(&sides[1]);
    return status;
}

static int render(const struct request *request, struct jm_result *result)
{
    int status = 0;
    if (load(request, request->paths[0], result) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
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
    size_t before = request->sides[0].count, after = request->sides[1].count;
    if (before + after > 0 ? before == 0 || after == 0 || request->count > 0
                           : request->count < 1 || request->count > 2)
        return cli_fail(CLI_BAD_INPUT, "report takes one saved result, or two, or any number with "
                                       "both --before and --after. See `joulemark report --help`.");
    if (cli_check_outputs(&request->options) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    struct jm_result result;
    jm_result_init(&result, request->count == 1 ? JM_RESULT_PROFILE : JM_RESULT_COMPARISON);
    int status = (request->count == 1 ? render : compare)(request, &result);
    jm_result_free(&result);
    return status;
}

/* Takes the words up to the next option, as a shell's pattern gives them. */
static int take_side(void *paths, struct cli_argument *argument)
{
    int status = cli_take_texts(paths, argument);
    for (; status == 0 && *argument->rest && **argument->rest != '-'; argument->rest++)
        status = jm_strings_add(paths, strdup(*argument->rest));
    return status;
}

static int report_command(const struct cli_command *command, int argc, char **argv)
{
    struct request request = {.options.reads_results = true, .gate = CLI_NO_GATE};
    int parsed = cli_command_parse(command, argc, argv, &request, &request.paths);
    request.count = (int)(&argv[argc] - request.paths);
    int status = parsed == 0 ? report(&request) : parsed < 0 ? CLI_BAD_INPUT : 0;
    cli_options_free(&request.options);
    jm_strings_free(&request.sides[0]);
    jm_strings_free(&request.sides[1]);
    return status;
}

#define FIELD(name) offsetof(struct request, name)

static const struct cli_option option_table[] = {
    CLI_HEADING("Several results:"),
    {"merge", 0, NULL, "Merge the results of a job's ranks into one result for the job.",
     cli_take_flag, .field = FIELD(merges)},
    {"before", 0, "FILE...", "Several results of the old code.", take_side, FIELD(sides[0]), NULL},
    {"after", 0, "FILE...", "Several results of the new code, to compare with those.", take_side,
     FIELD(sides[1]), NULL},
    CLI_FAIL_ABOVE(FIELD(gate),
                   "Exit with 1 if the whole run grew by over P %, beyond what noise can explain. "
                   "Each region with at least 1 % of the whole is judged too."),
    CLI_METRIC(FIELD(gate)),
    {"noise", 0, "P%",
     "The standard deviation between results of the same code. Without it, --fail-above cannot "
     "judge two single runs, and is inconclusive.",
     cli_gate_take_noise, FIELD(gate), NULL},
    CLI_HEADING("The report:"),
    CLI_REPORT_OUTPUT,
    CLI_QUIET("Print no table."),
    CLI_COLUMNS("Choose the columns for regions, such as calls,time%,energy,gpu:0."),
    CLI_DEPTH,
    CLI_TOP,
    CLI_LABELS,
    {0},
};

const struct cli_command cli_report = {
    .name = "report",
    .summary = "show a saved result in any format, or compare results",
    .run = report_command,
    .options = option_table,
    .usage = "Usage: joulemark report RESULT.json [OTHER.json] [OPTION]...\n"
             "       joulemark report --before RESULT.json... --after RESULT.json... [OPTION]...\n"
             "       joulemark report --merge RANK.json... [OPTION]...\n"
             "\n"
             "Prints a result that was saved as JSON (- is stdin), or saves it in another format. "
             "Given two\n"
             "results, it shows how each region or command changed from the first to the second, "
             "and points\n"
             "out the changes that are larger than their uncertainty.\n",
    .notes =
        "Exits with 1 for a regression, 2 for bad input, 3 if energy is missing, 4 if a measured\n"
        "program failed and 5 if the gate is inconclusive.\n\n"
        "Examples:\n"
        "  joulemark report result.json -o result.html\n"
        "  joulemark report main.json branch.json -o change.md\n"
        "  joulemark report --before main-*.json --after branch-*.json --fail-above 3%\n"
        "  joulemark report --merge rank*.json -o job.html\n",
};
