/* Where the rows of `joulemark watch` go. */
#ifndef JM_CLI_WATCH_OUTPUTS_H
#define JM_CLI_WATCH_OUTPUTS_H

#include "cli/watch/rows.h"
#include "cli/watch/screen.h"
#include "report/row_file.h"

struct cli_row_outputs {
    const jm_strings *paths;            /* given, as `unix_time` is */
    FILE *out;                          /* NULL for none */
    const struct jm_row_format *format; /* of `out`; NULL for the screen */
    bool unix_time;

    uint64_t rows;
    JM_ARRAY(struct jm_row_file) files; /* for each path; all zero where it is replaced */
    struct cli_screen screen;
};

/*
 * Sets `out`, and `format` unless that is given. Rows go to stdout, or around a command to stderr
 * unless a format or "-" is asked for. A file that leads to stdout has that to itself.
 */
void cli_row_outputs_choose(struct cli_row_outputs *outputs, bool quiet, bool has_command);

/* Touches nothing. */
int cli_row_outputs_check(const struct cli_row_outputs *outputs);

/* Close them also when this fails. */
int cli_row_outputs_open(struct cli_row_outputs *outputs);

/* -EPIPE if the reader of `out` has gone. */
int cli_row_outputs_write(struct cli_row_outputs *outputs, const struct jm_row *row);

/* `last` is the row that was written last, or NULL. */
int cli_row_outputs_close(struct cli_row_outputs *outputs, const struct jm_row *last);

#endif
