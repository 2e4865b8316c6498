/* When each piece of work began and ended, on a log's time axis. */
#ifndef JM_CLI_LOGS_MARKS_H
#define JM_CLI_LOGS_MARKS_H

#include "base/text_set.h"
#include "cli/logs/marks_time.h"
#include "cli/traces/trace.h"
#include "timeline/timeline.h"

/* Marks that overlap are put on different lanes, as if threads had made them. */
struct jm_marks {
    struct jm_text_set names; /* of paths 1 and up */
    jm_intervals intervals;   /* by lane, and within one by time */
    uint32_t lanes;
    double resolution; /* the seconds by which each time may have been cut; 0 if they are exact */
    jm_strings warnings;
    struct jm_trace *trace; /* if the file was a profiler's trace; the rest is then empty */
};

/*
 * Marks may come in any order, and overlap. Times are seconds since the log's `origin`, and the end
 * is not before the begin. An empty name stands for "marks". -EFBIG if there are too many.
 */
int jm_marks_add(struct jm_marks *marks, const char *name, double begin, double end);

/* After the last mark. `path` is for the message if too many overlap. */
int jm_marks_assign_lanes(struct jm_marks *marks, const char *path);

/* A mark from each of the log's own markers to the next, unless it is an "end". */
int jm_marks_from_markers(struct jm_marks *marks, struct jm_log *log);

void jm_marks_free(struct jm_marks *marks);

#endif
