/* Finds a table among the first rows of a file, which may also be titles, notes or stray output. */
#ifndef JM_CLI_LOGS_LAYOUT_H
#define JM_CLI_LOGS_LAYOUT_H

#include "cli/logs/rows.h"

/* The places are among the texts. Those of headings and units are SIZE_MAX if there are none. */
struct jm_layout {
    char separator;
    size_t width; /* of the rows of data; 0 if there are none */
    size_t headings, units, first_row;
};

/* `rows` serves only to split the texts. */
int jm_layout_find(struct jm_layout *layout, struct jm_rows *rows, const jm_strings *texts);

/* Splits a row of headings, which may be written as a comment. */
int jm_layout_split_headings(struct jm_rows *rows, const char *text);

/* Whether a cell is a number, perhaps with a unit, or a time. */
bool jm_cell_is_data(const char *cell);

#endif
