/* A progress bar on stderr, if that is a terminal. */
#ifndef JM_CLI_COMMON_PROGRESS_H
#define JM_CLI_COMMON_PROGRESS_H

#include <stdbool.h>

struct cli_progress {
    bool shown;
    double began, drawn_at;
};

void cli_progress_begin(struct cli_progress *progress, bool wanted);

/* `done` runs from 0 to 1. It draws at most ten times a second. */
void cli_progress_show(struct cli_progress *progress, const char *label, double done);

void cli_progress_erase(const struct cli_progress *progress);

#endif
