/* Live rows on a terminal, drawn in place with sparklines. */
#ifndef JM_CLI_WATCH_SCREEN_H
#define JM_CLI_WATCH_SCREEN_H

#include "cli/watch/row.h"
#include "sources/machine.h"

enum { CLI_SPARKS = 60 };

/* All zero is one that has not been drawn. */
struct cli_screen {
    size_t rows, lines; /* seen so far; on the terminal now */
    double drawn_at;
    struct cli_spark {
        double watts[CLI_SPARKS];
        double sum, count, peak;
    } sparks[JM_MAX_CHANNELS + 1]; /* the total's is first */
};

/* Whether stdout can be drawn on. */
bool cli_screen_is_possible(void);

void cli_screen_add(struct cli_screen *screen, const struct jm_row *row);

/* Unless `now`, it draws at most 20 times a second. */
int cli_screen_draw(struct cli_screen *screen, const struct jm_row *row, bool now);

#endif
