/* The formats of live monitoring. */
#ifndef JM_CLI_WATCH_ROWS_H
#define JM_CLI_WATCH_ROWS_H

#include "cli/watch/row.h"

struct jm_row_format {
    const char *name; /* also its extension */
    void (*write)(const struct jm_row *row, struct jm_row_style style, struct jm_text *out);
    bool replaces; /* each row is the whole file */
};

/* By name, or by a path's extension. NULL, with a message, if there is none. */
const struct jm_row_format *jm_row_format_named(const char *name);
const struct jm_row_format *jm_row_format_of(const char *path);

#endif
