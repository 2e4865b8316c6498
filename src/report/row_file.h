/* A file that is written as its rows arise. */
#ifndef JM_REPORT_ROW_FILE_H
#define JM_REPORT_ROW_FILE_H

#include "base/descriptor.h"
#include "base/text.h"

/* It has a buffer of its own, so that a forked child does not write the parent's rows again. */
struct jm_row_file {
    char *path;
    struct jm_descriptor file;
    int error;
    struct jm_text rows;
};

int jm_row_file_open(struct jm_row_file *out, const char *path);

/* Writes out the rows if there are at least `least` bytes. Returns the first failure so far. */
int jm_row_file_flush(struct jm_row_file *out, size_t least);

/* Accepts one that is all zero. */
int jm_row_file_close(struct jm_row_file *out);

#endif
