#include "report/waveform.h"

#include "base/file.h"
#include "base/number.h"
#include "base/utf8.h"
#include "report/figure.h"

enum { PLOT_WIDTH = 60, PLOT_HEIGHT = 6, LABEL_WIDTH = 10 };

static double middle_of(const struct jm_waveform *waveform, size_t bin)
{
    return ((double)bin + 0.5) * waveform->bin_seconds;
}

int jm_waveform_save(const struct jm_waveform *waveform, const char *path)
{
    struct jm_text text = {0};
    jm_text_add(&text, "seconds,watts,uncertainty\n");
    for (size_t bin = 0; bin < waveform->bins; bin++)
        jm_text_printf(&text, "%.6g,%.6g,%.3g\n", middle_of(waveform, bin), waveform->watts[bin],
                       waveform->uncertainty[bin]);
    int status = text.failed ? jm_out_of_memory() : jm_file_replace(path, text.bytes, text.length);
    jm_text_free(&text);
    return status;
}

static void add_label(struct jm_text *out, struct jm_figure figure, size_t width)
{
    size_t used = jm_utf8_width(figure.value) + 1 + jm_utf8_width(figure.unit);
    jm_text_repeat(out, ' ', width > used ? width - used : 0);
    jm_figure_write(out, figure);
}

void jm_waveform_describe(const struct jm_waveform *waveform, const char *name, struct jm_text *out)
{
    double widths[JM_MAX_WAVEFORM_BINS], length = (double)waveform->bins * waveform->bin_seconds;

    for (size_t bin = 0; bin < waveform->bins; bin++)
        widths[bin] = waveform->uncertainty[bin];
    double width = jm_quantile(widths, waveform->bins, 0.5);
    jm_text_printf(out, "Power inside a call of \"%.60s\". A typical point is known to ± %.*f W.",
                   name, width < 10 ? 2 : 0, width);
    if (waveform->resolution < 0.999 * length)
        jm_text_printf(out, " The readings resolve %.*f ms, so anything shorter is smoothed out.",
                       waveform->resolution < 0.01 ? 1 : 0, 1000 * waveform->resolution);
    else
        jm_text_add(
            out, " The readings resolve nothing shorter than the call, so only the mean is known.");
}

void jm_waveform_plot(const struct jm_waveform *waveform, struct jm_text *out)
{
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double columns[PLOT_WIDTH] = {0}, top = 1e-9;
    for (size_t x = 0; x < PLOT_WIDTH; x++) {
        size_t first = x * waveform->bins / PLOT_WIDTH,
               last = ((x + 1) * waveform->bins - 1) / PLOT_WIDTH;
        for (size_t bin = first; bin <= last; bin++)
            columns[x] += waveform->watts[bin] / (double)(last + 1 - first);
        top = jm_max(top, columns[x]);
    }

    for (int row = PLOT_HEIGHT - 1; row >= 0; row--) {
        bool labelled = row == 0 || row == PLOT_HEIGHT - 1;
        if (labelled)
            add_label(out, jm_figure_exact(row == 0 ? 0 : top, "W"), LABEL_WIDTH);
        jm_text_printf(out, "%*s %s", labelled ? 0 : LABEL_WIDTH, "", labelled ? "┤" : "│");
        for (size_t x = 0; x < PLOT_WIDTH; x++)
            jm_text_add(
                out,
                eighths[(int)jm_clamp(round(8 * (columns[x] / top * PLOT_HEIGHT - row)), 0, 8)]);
        jm_text_add(out, "\n");
    }
    jm_text_printf(out, "%*s0", LABEL_WIDTH + 2, "");
    add_label(out, jm_figure_exact((double)waveform->bins * waveform->bin_seconds, "s"),
              PLOT_WIDTH - 1);
    jm_text_add(out, "\n");
}
