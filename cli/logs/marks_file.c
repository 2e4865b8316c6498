#include "cli/logs/marks_file.h"

/* The first whose ending matches the file's name reads it, so the empty one is last. */
#define READERS(X) X("", jm_table_marks_read)

#define DECLARE(ending, read) jm_marks_reader read;
READERS(DECLARE)

#define ENTRY(ending, read) {ending, read},
static const struct reader {
    const char *ending;
    jm_marks_reader *read;
} readers[] = {READERS(ENTRY)};

int jm_marks_read_lines(struct jm_marks *marks, struct jm_lines *lines, const struct jm_log *log)
{
    const struct reader *reader = readers;
    while (!jm_ends_with_any_case(lines->path, reader->ending))
        reader++;
    *marks = (struct jm_marks){0};
    int status = reader->read(marks, lines, log);
    return status == 0 ? jm_marks_assign_lanes(marks, lines->path) : status;
}

int jm_marks_read(struct jm_marks *marks, const char *path, const struct jm_log *log)
{
    struct jm_lines lines;
    *marks = (struct jm_marks){0};
    int status = jm_lines_open(&lines, path);
    if (status == 0)
        status = jm_marks_read_lines(marks, &lines, log);
    jm_lines_close(&lines);
    return status;
}
