/* Reads marks from a file, which may be a table or a profiler's trace. */
#ifndef JM_CLI_LOGS_MARKS_FILE_H
#define JM_CLI_LOGS_MARKS_FILE_H

#include "cli/logs/marks.h"

/* Free the marks also when this fails. The path must outlive them. "-" is the standard input. */
int jm_marks_read(struct jm_marks *marks, const char *path, const struct jm_log *log,
                  struct jm_progress progress);

#endif
