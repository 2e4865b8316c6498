/* A command's reports: the files that -o names, and the table on the terminal. */
#ifndef JM_CLI_COMMON_OUTPUTS_H
#define JM_CLI_COMMON_OUTPUTS_H

#include "cli/common/options.h"
#include "report/report.h"

/* Checks the columns, the labels and every output path, before anything is measured. */
int cli_check_outputs(const struct cli_options *options);

bool cli_has_outputs(const struct cli_options *options);

/* Refuses an output that would replace this file, which may be NULL. */
int cli_check_not_input(const char *output, const char *input);

/* The same for every file of -o. */
int cli_check_input_is_kept(const struct cli_options *options, const char *input);

/* How many single calls the outputs and JOULEMARK_TRACE ask for. */
int cli_calls_to_record(const struct cli_options *options, size_t *most);

/* Gives a result its labels, and demangles its kernels. */
int cli_complete_result(const struct cli_options *options, struct jm_result *result);

/* Completes the result and writes every output, even if one fails, and says why. */
int cli_save_outputs(const struct cli_options *options, struct jm_result *result);

/* For a result that will grow. It leaves out streams, which cannot be replaced, and fails quietly.
 */
void cli_save_files(const struct cli_options *options, const struct jm_result *result);

/* Also prints the table on `out`, unless quiet, or unless an output has gone there. */
int cli_write_outputs(const struct cli_options *options, struct jm_result *result, FILE *out);

#endif
