#include "cli/common/outputs.h"

#include "api/environment.h"
#include "api/output_path.h"
#include "base/file.h"
#include "cli/common/status.h"
#include "cli/profile/symbols/demangle_cxx.h"
#include "report/columns.h"
#include "result/kernel_names.h"
#include "result/labels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *chosen_columns(const struct cli_options *options)
{
    return options->columns ? options->columns : getenv("JOULEMARK_COLUMNS");
}

static struct jm_report_options report_options(const struct cli_options *options)
{
    return (struct jm_report_options){.columns = chosen_columns(options),
                                      .top = options->top,
                                      .depth = options->depth,
                                      .format = options->format,
                                      .time_unit = options->time_unit,
                                      .order = options->order};
}

struct output {
    const char *path;
    struct jm_report_options report;
};

/* Counts through the files of -o, and then the exports. False beyond the last. */
static bool find_output(const struct cli_options *options, size_t index, struct output *output)
{
    static const char *const formats[CLI_EXPORTS] = {".json", ".csv", ".md"};
    output->report = report_options(options);
    if (index < options->outputs.count) {
        output->path = options->outputs.at[index];
        const char *dot = strrchr(output->path, '.');
        if (dot && !strchr(dot, '/'))
            output->report.format = NULL;
        return true;
    }
    index -= options->outputs.count;
    for (int kind = 0; kind < CLI_EXPORTS; index -= options->exports[kind++].count) {
        if (index < options->exports[kind].count) {
            output->path = options->exports[kind].at[index];
            output->report.format = formats[kind];
            output->report.as_hyperfine = true;
            return true;
        }
    }
    return false;
}

bool cli_has_outputs(const struct cli_options *options)
{
    return find_output(options, 0, &(struct output){0});
}

static int add_labels(const struct cli_options *options, struct jm_labels *labels)
{
    int status = options->reads_results ? 0 : jm_labels_read_environment(labels);
    return status == 0 ? jm_labels_merge(labels, &options->labels) : status;
}

static bool demangle(void *demangler, const char *symbol, struct jm_text *name)
{
    return cli_demangle_cxx(demangler, symbol, name);
}

int cli_complete_result(const struct cli_options *options, struct jm_result *result)
{
    struct cli_cxx_demangler demangler = {0};
    jm_kernels_demangle(&result->kernels, demangle, &demangler);
    cli_cxx_demangler_close(&demangler);
    /* The rank that merges a job has handed in its labels, as all the others have. */
    return result->kind == JM_RESULT_JOB && !options->reads_results
               ? 0
               : add_labels(options, &result->labels);
}

int cli_check_outputs(const struct cli_options *options)
{
    struct jm_labels labels = {0};
    int status = add_labels(options, &labels);
    jm_labels_free(&labels);
    if (status == 0)
        status = jm_columns_check(chosen_columns(options));
    struct output output;
    for (size_t i = 0; status == 0 && find_output(options, i, &output); i++)
        status = (output.report.format ? jm_file_check_writable : jm_report_check)(output.path);
    return status;
}

int cli_check_not_input(const char *output, const char *input)
{
    struct stat a, b;
    bool is_same = output && input && stat(output, &a) == 0 && stat(input, &b) == 0 &&
                   S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    return is_same ? jm_fail(EINVAL, "cannot write %s: it is one of the inputs", output) : 0;
}

int cli_check_input_is_kept(const struct cli_options *options, const char *input)
{
    int status = 0;
    for (size_t i = 0; i < options->outputs.count && status == 0; i++)
        status = cli_check_not_input(options->outputs.at[i], input);
    return status;
}

int cli_calls_to_record(const struct cli_options *options, size_t *most)
{
    int status = jm_environment_calls(NULL, most);
    for (size_t i = 0; i < options->outputs.count && status == 0 && *most == 0; i++)
        status = jm_environment_calls(options->outputs.at[i], most);
    return status;
}

int cli_save_outputs(const struct cli_options *options, struct jm_result *result)
{
    struct output output;
    int status = cli_complete_result(options, result) == 0 ? 0 : cli_pass_on(-ENOMEM);
    for (size_t i = 0; find_output(options, i, &output); i++) {
        int written = jm_report_write(result, output.path, &output.report);
        /* `-o - | head` is no failure. */
        if (written != 0 && !(written == -EPIPE && jm_file_is_stdout(output.path)))
            status = cli_pass_on(-EIO);
    }
    return status;
}

void cli_save_files(const struct cli_options *options, const struct jm_result *result)
{
    struct output output;
    for (size_t i = 0; find_output(options, i, &output); i++) {
        if (!jm_file_is_stream(output.path))
            jm_report_write(result, output.path, &output.report);
    }
}

static bool has_stdout(const struct cli_options *options)
{
    struct output output;
    for (size_t i = 0; find_output(options, i, &output); i++) {
        if (jm_file_is_stdout(output.path))
            return true;
    }
    return false;
}

int cli_write_outputs(const struct cli_options *options, struct jm_result *result, FILE *out)
{
    struct jm_report_options report = report_options(options);
    int status = cli_save_outputs(options, result);
    if ((options->quiet || (out == stdout && has_stdout(options))) && status == 0)
        return 0;
    struct jm_text table = {0};
    table.failed |= jm_report_render(result, NULL, &report, &table) != 0;
    /* Neither a closed stderr nor `| head` is a reason to hide how a command or a gate ended. */
    int printed = jm_report_print(&table, out);
    if (printed != 0 && printed != -EPIPE && out != stderr)
        status = cli_pass_on(-EIO);
    return status;
}
