#include "cli/common/outputs.h"

#include "api/environment.h"
#include "base/file.h"
#include "cli/common/status.h"
#include "cli/profile/symbols/demangle_cxx.h"
#include "report/columns.h"
#include "result/kernel_names.h"
#include "result/labels.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *chosen_columns(const struct cli_options *options)
{
    return options->columns ? options->columns : getenv("JOULEMARK_COLUMNS");
}

static struct jm_report_options report_options(const struct cli_options *options)
{
    return (struct jm_report_options){chosen_columns(options), options->top, options->depth};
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
    return add_labels(options, &result->labels);
}

int cli_check_outputs(const struct cli_options *options)
{
    struct jm_labels labels = {0};
    int status = add_labels(options, &labels);
    jm_labels_free(&labels);
    if (status == 0)
        status = jm_columns_check(chosen_columns(options));
    for (size_t i = 0; i < options->outputs.count && status == 0; i++)
        status = jm_report_check(options->outputs.at[i]);
    return status;
}

int cli_check_not_input(const char *output, const char *input)
{
    struct stat a, b;
    bool is_same = output && input && stat(output, &a) == 0 && stat(input, &b) == 0 &&
                   S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    return is_same ? jm_fail(EINVAL, "cannot write %s: it is one of the inputs", output) : 0;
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
    struct jm_report_options report = report_options(options);
    int status = cli_complete_result(options, result) == 0 ? 0 : cli_pass_on(-ENOMEM);
    for (size_t i = 0; i < options->outputs.count; i++) {
        int written = jm_report_write(result, options->outputs.at[i], &report);
        /* `-o - | head` is no failure. */
        if (written != 0 && !(written == -EPIPE && jm_file_is_stdout(options->outputs.at[i])))
            status = cli_pass_on(-EIO);
    }
    return status;
}

static bool has_stdout(const jm_strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (jm_file_is_stdout(paths->at[i]))
            return true;
    }
    return false;
}

int cli_write_outputs(const struct cli_options *options, struct jm_result *result, FILE *out)
{
    struct jm_report_options report = report_options(options);
    int status = cli_save_outputs(options, result);
    if ((options->quiet || (out == stdout && has_stdout(&options->outputs))) && status == 0)
        return 0;
    struct jm_text table = {0};
    table.failed |= jm_table_write(result, &report, &table) != 0;
    /* Neither a closed stderr nor `| head` is a reason to hide how a command or a gate ended. */
    int printed = jm_report_print(&table, out);
    if (printed != 0 && printed != -EPIPE && out != stderr)
        status = cli_pass_on(-EIO);
    return status;
}
