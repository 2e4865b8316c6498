/* Applies the estimator to a recorded log. */
#ifndef JM_CLI_LOGS_ANALYSIS_H
#define JM_CLI_LOGS_ANALYSIS_H

#include "cli/logs/replay.h"

/* Fills an empty result. Its span is that of the log, or the part of it that a trace covers. */
int jm_analysis_run(const struct jm_analysis *analysis, struct jm_result *result);

#endif
