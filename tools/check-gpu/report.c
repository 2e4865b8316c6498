#include "recording.h"

#include "report/layout.h"

static void write_readouts(const struct check_findings *findings, struct jm_text *out)
{
    static const char *const headings[] = {"reading", "call", "period", "fitted filter"};
    struct jm_layout layout = {0};
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++)
        jm_layout_heading(&layout, headings[i]);
    for (int readout = 0; readout < CHECK_READOUTS; readout++) {
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, readout_names[readout]);
        jm_layout_figure(&layout, jm_figure_exact(findings->readouts[readout].call_seconds, "s"));
        jm_layout_figure(&layout, jm_figure_exact(findings->readouts[readout].period, "s"));
        jm_layout_text(&layout, 0, findings->readouts[readout].filter);
    }
    jm_layout_finish(&layout, out);
}

/* Returns whether there is a figure to go on with. */
static bool ask(struct jm_text *out, const char *question, double figure)
{
    jm_text_printf(out, "\n%s\n  %s", question,
                   isnan(figure) ? "This card or driver has no such reading.\n" : "");
    return !isnan(figure);
}

static void write_answers(const struct check_findings *f, struct jm_text *out)
{
    if (ask(out, "Does the counter alias under a square wave near its period?",
            f->counter_swing + f->power_swing)) {
        const char *answer = f->power_swing < 0.2 * f->steady_watts.value
                                 ? "Neither it nor power does"
                             : f->counter_swing > 0.5 * f->power_swing ? "Yes"
                                                                       : "No";
        jm_text_printf(out, "%s: it swings by %.0f W, and power by %.0f W.\n", answer,
                       f->counter_swing, f->power_swing);
    }
    if (ask(out, "Do reads disturb the counter?", f->kept_at_rest + f->kept_when_polled))
        jm_text_printf(out,
                       "%s: it shows %.0f %% of the integrated power when polled, and %.0f %% when "
                       "left alone.\n",
                       f->kept_when_polled < 0.93 * f->kept_at_rest ? "Yes" : "No",
                       100 * f->kept_when_polled, 100 * f->kept_at_rest);
    if (ask(out, "Are the buffer's samples independent?", f->buffer_changes))
        jm_text_printf(out,
                       "%s: %.0f %% of them differ from the one before. Their filter is above.\n",
                       f->buffer_changes > 0.7 ? "Yes" : "No", 100 * f->buffer_changes);
    if (ask(out, "How many updates make the average?", f->averaged_updates))
        jm_text_printf(out, "%.0f, with a median misfit of %.2f W.\n", f->averaged_updates,
                       f->average_misfit);
    if (ask(out, "Does a field's time stamp mark its update?", f->stamps_per_update))
        jm_text_printf(out, "%s: it changes %.1f times for each.\n",
                       fabs(f->stamps_per_update - 1) < 0.2 ? "Yes" : "No", f->stamps_per_update);
}

bool check_report(const struct check_findings *f, struct jm_text *out)
{
    /* The host also waits for a launch and a wake-up, and a short kernel for the card to rise. */
    bool times_agree =
        f->host_seconds - f->cuda_seconds > -1e-4 && f->host_seconds - f->cuda_seconds < 0.003;
    double difference = f->short_watts.value - f->steady_watts.value;
    bool watts_agree = fabs(difference) <= 0.1 * f->steady_watts.value &&
                       !(f->short_watts.flags & JM_BELOW_RESOLUTION);
    jm_text_printf(out, "%s\n\n", f->product);
    write_readouts(f, out);
    write_answers(f, out);
    jm_text_printf(out,
                   "\n%s  cuda-time gives %.3f ms, and the host's clock %.3f ms (within 3 ms).\n",
                   times_agree ? "PASS" : "FAIL", 1e3 * f->cuda_seconds, 1e3 * f->host_seconds);
    jm_text_printf(
        out, "%s  20 ms kernels draw %.1f ± %.1f W, and a 5 s one %.1f ± %.1f W (within 10 %%).\n",
        watts_agree ? "PASS" : "FAIL", f->short_watts.value, f->short_watts.uncertainty,
        f->steady_watts.value, f->steady_watts.uncertainty);
    return times_agree && watts_agree;
}
