/* Marks from a table with a start and an end in each row, and perhaps a name. */
#ifndef JM_CLI_LOGS_TABLE_MARKS_H
#define JM_CLI_LOGS_TABLE_MARKS_H

#include "cli/logs/lines.h"
#include "cli/logs/marks.h"

/* Fills empty marks. Free them also when this fails. */
int jm_table_marks_read(struct jm_marks *marks, struct jm_lines *lines, const struct jm_log *log);

#endif
