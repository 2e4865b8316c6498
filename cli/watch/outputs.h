/* Where the rows of `joulemark watch` go. */
#ifndef JM_CLI_WATCH_OUTPUTS_H
#define JM_CLI_WATCH_OUTPUTS_H

#include "cli/watch/rows.h"
#include "cli/watch/screen.h"
#include "report/row_file.h"

struct cli_outlets {
    /* Given. */
    const jm_strings *paths;
    FILE *stream;                       /* NULL for none */
    const struct jm_row_format *format; /* of the stream; NULL for the screen */
    bool unix_time;

    uint64_t rows;
    JM_ARRAY(struct jm_row_file) files; /* for each path; all zero where it is replaced */
    struct cli_screen screen;
};

/* Touches nothing. */
int cli_outlets_check(const struct cli_outlets *outlets);

/* Close them also when this fails. */
int cli_outlets_open(struct cli_outlets *outlets);

/* -EPIPE if the stream's reader has gone. */
int cli_outlets_write(struct cli_outlets *outlets, const struct jm_row *row);

/* `last` is the row that was written last, or NULL. */
int cli_outlets_close(struct cli_outlets *outlets, const struct jm_row *last);

#endif
