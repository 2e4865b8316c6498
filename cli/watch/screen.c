#include "cli/watch/screen.h"

#include "base/number.h"
#include "clock/clock.h"
#include "report/counters.h"
#include "report/formats/terminal.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Beside the sparkline. */
enum { OTHER_COLUMNS = 58 };

bool cli_screen_is_possible(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void cli_screen_add(struct cli_screen *screen, const struct jm_row *row)
{
    for (size_t i = 0; i <= row->about->channels.count; i++) {
        struct cli_spark *spark = &screen->sparks[i];
        double watts = i == 0 ? row->total.value : row->cells[i - 1].watts.value;
        spark->watts[screen->rows % CLI_SPARKS] = watts;
        spark->sum += isnan(watts) ? 0 : watts;
        spark->count += !isnan(watts);
        spark->peak = fmax(spark->peak, watts);
    }
    screen->rows++;
}

/* From 0 W to the highest that is shown, so that a steady load looks steady. */
static void write_sparkline(const struct cli_spark *spark, size_t rows, size_t width,
                            struct jm_text *out)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t first = rows > width ? rows - width : 0;
    double top = 1e-9;
    for (size_t r = first; r < rows; r++)
        top = fmax(top, spark->watts[r % CLI_SPARKS]);
    for (size_t r = first; r < rows; r++) {
        double watts = spark->watts[r % CLI_SPARKS];
        jm_text_add(out, isnan(watts) ? " " : bars[(int)jm_clamp(round(7 * watts / top), 0, 7)]);
    }
}

static struct jm_figure watts_figure(double watts)
{
    struct jm_figure figure = {.value = "n/a"};
    if (!isnan(watts))
        jm_format_into(figure.value, sizeof figure.value, "%.1f W", watts);
    return figure;
}

static void add_channel(struct jm_layout *layout, const struct cli_screen *screen,
                        const struct jm_row *row, size_t i, size_t width)
{
    const struct cli_spark *spark = &screen->sparks[i];
    const struct jm_result_channel *channel = i > 0 ? &row->about->channels.at[i - 1] : NULL;
    struct jm_quantity watts = channel ? row->cells[i - 1].watts : row->total;
    struct jm_text line = {0}, flags = {0};
    write_sparkline(spark, screen->rows, width, &line);
    jm_flags_write(&flags, watts.flags & ~(uint32_t)JM_INTEGRATED, "", ",");
    jm_layout_row(layout);
    jm_layout_text(layout, channel && channel->in_total ? 2 : 0, channel ? channel->name : "total");
    jm_layout_figure(layout, watts_figure(watts.value));
    jm_layout_figure(layout, watts_figure(spark->count > 0 ? spark->sum / spark->count : NAN));
    jm_layout_figure(layout, watts_figure(spark->count > 0 ? spark->peak : NAN));
    jm_layout_taking_text(layout, &line);
    jm_layout_taking_text(layout, &flags);
}

static void compose(const struct cli_screen *screen, const struct jm_row *row, unsigned columns,
                    struct jm_text *out)
{
    static const char *const headings[] = {"channel", "now", "mean", "peak"};
    struct jm_layout layout = {0};
    size_t width = (size_t)jm_clamp((double)columns - OTHER_COLUMNS, 8, CLI_SPARKS);
    jm_text_printf(out, "joulemark watch: %.1f s\n\n", row->time);
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++)
        jm_layout_heading(&layout, headings[i]);
    add_channel(&layout, screen, row, 0, width);
    for (int in_total = 1; in_total >= 0; in_total--) {
        for (size_t c = 0; c < row->about->channels.count; c++) {
            if (row->about->channels.at[c].in_total == in_total)
                add_channel(&layout, screen, row, c + 1, width);
        }
    }
    jm_layout_finish(&layout, out);
    jm_counters_write(&row->about->counters, JM_TERMINAL_PAGE(out));
}

int cli_screen_draw(struct cli_screen *screen, const struct jm_row *row, bool now)
{
    struct winsize size = {0};
    struct jm_text page = {0}, out = {0};
    if (!now && screen->lines > 0 && jm_now() - screen->drawn_at < 0.05)
        return 0;
    screen->drawn_at = jm_now();
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    compose(screen, row, size.ws_col > 0 ? size.ws_col : 80, &page);
    if (screen->lines > 0)
        jm_text_printf(&out, "\r\033[%zuA", screen->lines);
    /* A line that wrapped or scrolled away could not be found again. */
    jm_text_add(&out, "\033[?7l");
    screen->lines = 0;
    for (char *rest = page.bytes, *line; (line = strsep(&rest, "\n")) && rest; screen->lines++) {
        bool is_cut = size.ws_row > 0 && screen->lines + 2 >= size.ws_row && *rest;
        jm_text_printf(&out, "\033[K%s\n",
                       is_cut ? "  (there is more: enlarge the window, or choose fewer counters)"
                              : line);
        rest = is_cut ? NULL : rest;
    }
    jm_text_add(&out, "\033[J\033[?7h");
    out.failed |= page.failed;
    jm_text_free(&page);
    return jm_report_print(&out, stdout);
}
