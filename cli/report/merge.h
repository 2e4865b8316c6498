/* `joulemark report --merge`: one job from the saved results of its ranks. */
#ifndef JM_CLI_REPORT_MERGE_H
#define JM_CLI_REPORT_MERGE_H

#include "cli/common/options.h"

/* Writes the reports, and returns the exit status. */
int cli_report_merge(const struct cli_options *options, char *const *paths, size_t count);

#endif
