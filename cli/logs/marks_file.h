/* Reads marks from a file, with the reader that its name calls for. */
#ifndef JM_CLI_LOGS_MARKS_FILE_H
#define JM_CLI_LOGS_MARKS_FILE_H

#include "cli/logs/marks.h"

/* Free the marks also when these fail. */
int jm_marks_read(struct jm_marks *marks, const char *path, const struct jm_log *log);
int jm_marks_read_lines(struct jm_marks *marks, struct jm_lines *lines, const struct jm_log *log);

#endif
