/* When each piece of work began and ended, on a log's time axis. */
#ifndef JM_CLI_LOGS_MARKS_H
#define JM_CLI_LOGS_MARKS_H

#include "cli/logs/lines.h"
#include "cli/logs/log.h"
#include "timeline/timeline.h"

/* Marks that overlap are put on different lanes, as if threads had made them. */
struct jm_marks {
    jm_strings names;       /* of paths 1 and up */
    jm_intervals intervals; /* by lane, and within one by time */
    uint32_t lanes;
};

/* Free the marks also when these fail. */
int jm_marks_read(struct jm_marks *marks, const char *path, const struct jm_log *log);
int jm_marks_read_lines(struct jm_marks *marks, struct jm_lines *lines, const struct jm_log *log);

/* A mark from each of the log's own markers to the next, unless it is an "end". */
int jm_marks_from_markers(struct jm_marks *marks, struct jm_log *log);

void jm_marks_free(struct jm_marks *marks);

#endif
