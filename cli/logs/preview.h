/* The headings and first rows of a log's table, seen before any row is taken. */
#ifndef JM_CLI_LOGS_PREVIEW_H
#define JM_CLI_LOGS_PREVIEW_H

#include "cli/logs/rows.h"

struct jm_preview {
    size_t columns;
    bool has_headings;
    size_t heading_line;
    jm_strings headings; /* with the unit from a second row, or else "column 1" and so on */
    jm_strings repeats;  /* the cells of the one or two rows of headings, as they stand */
    struct jm_text cells;
    JM_ARRAY(size_t) starts; /* of the cells, row by row */
    size_t rows;
    size_t cut_stamp; /* the column, plus 1, of stamps like 12:00:00,100 that the separator cuts */
};

/*
 * Finds the table among titles and stray lines, sets the separator of `rows`, and leaves them
 * before the first row of data. Free the preview also when this fails.
 */
int jm_preview_open(struct jm_preview *preview, struct jm_rows *rows);
void jm_preview_free(struct jm_preview *preview);

/* Puts such a stamp together again in the present row. */
void jm_preview_join_stamp(const struct jm_preview *preview, struct jm_rows *rows);

/* Fails if the present row of `rows`, which is that line, has other headings than the table's. */
int jm_preview_check_headings(const struct jm_preview *preview, const struct jm_rows *rows,
                              size_t line);

/* "" for JM_NO_COLUMN. */
const char *jm_preview_cell(const struct jm_preview *preview, size_t row, size_t column);

/* Keeps only the rows for which `is_wanted` holds, unless that would leave none. */
void jm_preview_keep(struct jm_preview *preview,
                     bool (*is_wanted)(const struct jm_preview *preview, size_t row,
                                       const void *arg),
                     const void *arg);

/* What the cells of a column are like. */
struct jm_column_cells {
    size_t numbers, whole_numbers, texts; /* the others are missing */
    char suffix[24];                      /* what follows most of the numbers, such as "W" */
    int decimals;                         /* the most that a number has */
};

struct jm_column_cells jm_preview_column(const struct jm_preview *preview, size_t column);

/*
 * The mark that groups the thousands in a column, for jm_cell_number(), or 0. It is '?' if numbers
 * such as 1,200 can be read either way, and `*example` is then one of them.
 */
char jm_preview_grouping(const struct jm_preview *preview, size_t column, char separator,
                         const char **example);

#endif
