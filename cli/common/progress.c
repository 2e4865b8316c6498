#include "cli/common/progress.h"

#include "base/number.h"
#include "clock/clock.h"
#include "report/report.h"

#include <unistd.h>

enum { BAR_WIDTH = 30 };

static const char ERASE_LINE[] = "\r\033[K";

void cli_progress_begin(struct cli_progress *progress, bool wanted)
{
    *progress = (struct cli_progress){wanted && isatty(STDERR_FILENO), jm_now(), jm_now()};
}

void cli_progress_show(struct cli_progress *progress, const char *label, double done)
{
    struct jm_text line = {0};
    double now = jm_now();
    if (!progress->shown || now - progress->drawn_at < 0.1)
        return;
    progress->drawn_at = now;
    done = jm_clamp(done, 0, 1);
    jm_text_printf(&line, "%s  %-14s ", ERASE_LINE, label);
    for (int x = 0; x < BAR_WIDTH; x++)
        jm_text_add(&line, x < done * BAR_WIDTH - 0.5 ? "█" : "░");
    if (done > 0.01)
        jm_text_printf(&line, " %.0f s left", ceil((now - progress->began) * (1 - done) / done));
    /* Back at the start, so that a message overwrites the bar. */
    jm_text_add(&line, "\r");
    jm_report_print(&line, stderr);
}

void cli_progress_erase(const struct cli_progress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE, stderr);
}
