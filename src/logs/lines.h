/* Lines of a text file as editors and shells save it: any line end, UTF-8 or UTF-16, with a BOM. */
#ifndef JM_LOGS_LINES_H
#define JM_LOGS_LINES_H

#include "base/text.h"

#include <stdio.h>

struct jm_lines {
    const char *path; /* borrowed; "-" is the standard input */
    FILE *file;
    int utf16; /* 0, 'l' or 'b' for the byte order */
    int pending[3], pending_count;
    struct jm_text line;
    size_t number;
    bool complete; /* the line had an end */
};

int jm_lines_open(struct jm_lines *lines, const char *path);

/* 1 with the next line in `line`, 0 at the end, or an error. */
int jm_lines_next(struct jm_lines *lines);

void jm_lines_close(struct jm_lines *lines);

#endif
