/* Rows of cells, separated by commas, semicolons, tabs, bars or spaces, and quoted as in CSV. */
#ifndef JM_CLI_LOGS_ROWS_H
#define JM_CLI_LOGS_ROWS_H

#include "base/array.h"
#include "cli/logs/format.h"
#include "cli/logs/lines.h"

enum { JM_MOST_COLUMNS = 4096 };

#define JM_NO_COLUMN SIZE_MAX

/* As a separator: two spaces or more, as in a table whose cells have spaces in them. */
#define JM_WIDE_SPACE '\v'

/* Set `lines` and `format`. The rest is zero at first. */
struct jm_rows {
    struct jm_lines *lines;
    const struct jm_log_format *format;
    struct jm_translation translation;
    struct jm_text translated, joined;
    size_t next_translated;
    bool has_headings; /* those of the format have been given */
    bool is_wrapped;   /* each whole line is in quotation marks */
    char separator;    /* 0 until the first row has shown it */
    struct jm_text storage;
    JM_ARRAY(size_t) starts; /* of the cells in the storage */
};

/* 1 with the next row, 0 at the end, or an error. Blank lines and comments (#) are passed over. */
int jm_rows_next(struct jm_rows *rows);

/*
 * The two halves of that. The first gives a row's text, which may be a comment, and is borrowed
 * until the next. A row goes on in the next line while a quotation mark is open.
 */
int jm_rows_next_text(struct jm_rows *rows, const char **text);
int jm_rows_split(struct jm_rows *rows, const char *text);

/* Without the space around it. "" beyond the row's end. Borrowed until the next row. */
static inline const char *jm_rows_cell(const struct jm_rows *rows, size_t column)
{
    return column < rows->starts.count ? &rows->storage.bytes[rows->starts.at[column]] : "";
}

/* The separator that a single row seems to have. */
char jm_separator_of(const char *text);

/* Records a failure at the present row, and returns -EINVAL. */
#define jm_rows_fail(rows, ...) jm_fail_in((rows)->lines->path, (rows)->lines->number, __VA_ARGS__)

/* Leaves the lines open. */
void jm_rows_close(struct jm_rows *rows);

#endif
