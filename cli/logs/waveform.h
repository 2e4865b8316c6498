/* The power inside a marked call of a log. */
#ifndef JM_CLI_LOGS_WAVEFORM_H
#define JM_CLI_LOGS_WAVEFORM_H

#include "cli/logs/replay.h"

/* Adds the waveform of the marks of this name, or of the first for NULL, to the finished result. */
int jm_analysis_fold(const struct jm_analysis *analysis, const char *name,
                     struct jm_result *result);

#endif
