/* Applies the estimator to a recorded log. */
#ifndef JM_CLI_LOGS_ANALYSIS_H
#define JM_CLI_LOGS_ANALYSIS_H

#include "attribute/recorder.h"
#include "cli/logs/marks.h"
#include "result/result.h"

struct jm_analysis {
    const struct jm_log *log;
    const struct jm_marks *marks;   /* may be empty */
    const struct jm_sensor *sensor; /* NULL to go by the log */
    struct jm_recorder *recorder;   /* may be NULL */
    struct jm_progress progress;
    size_t most_calls; /* marks to keep one by one */
};

/* Fills an empty result. Its span is that of the log. */
int jm_analysis_run(const struct jm_analysis *analysis, struct jm_result *result);

/* Adds the waveform of the marks of this name, or of the first for NULL, to the finished result. */
int jm_analysis_fold(const struct jm_analysis *analysis, const char *name,
                     struct jm_result *result);

#endif
