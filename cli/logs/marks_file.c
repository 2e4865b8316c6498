#include "cli/logs/marks_file.h"

#include "cli/logs/table_marks.h"
#include "cli/traces/trace_file.h"

#include <string.h>

int jm_marks_read(struct jm_marks *marks, const char *path, const struct jm_log *log,
                  struct jm_progress progress)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    struct jm_lines lines = {.file = file};
    *marks = (struct jm_marks){0};
    int status = file ? jm_trace_read(&marks->trace, file, path, progress)
                      : jm_fail_errno("cannot read %s", path);
    if (status == 0 && !marks->trace && (status = jm_lines_take(&lines, file, path)) == 0)
        status = jm_table_marks_read(marks, &lines, log);
    if (status == 0 && marks->trace && log->calendar.zone.kind == JM_ZONE_UNKNOWN)
        status = jm_strings_add(
            &marks->warnings,
            jm_format("the log's time zone is \"%s\", whose offset is not known, so its dates are "
                      "read as local. " JM_ZONE_ADVICE ".",
                      log->calendar.zone.name));
    jm_lines_close(&lines);
    return status;
}
