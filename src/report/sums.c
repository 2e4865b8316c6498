#include "report/sums.h"

#include "result/labels.h"

void jm_name_sums_write(const struct jm_derived *derived, size_t top, struct jm_page *page)
{
    static const char *const headings[] = {"sum by name", "places", "calls",
                                           "time",        "energy", "flags"};
    const jm_name_sums *sums = &derived->name_sums;
    struct jm_layout layout = {0};
    struct jm_text rest = {0};
    top = jm_page_top(page, top);
    if (sums->count > 0)
        jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (size_t i = 0; i < sums->count && i < top; i++) {
        const struct jm_name_sum *sum = &sums->at[i];
        struct jm_quantity energy = jm_result_total_of(derived->result, sum->energy, JM_SHARE);
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, sum->name);
        jm_layout_figure(&layout, jm_figure_count(sum->places));
        jm_layout_figure(&layout, jm_figure_count(sum->calls));
        jm_layout_figure(&layout, jm_figure_exact(sum->seconds, "s"));
        jm_layout_figure(&layout,
                         jm_is_missing(energy) ? JM_NO_FIGURE : jm_figure_or_bound(energy, "J"));
        jm_layout_flags(&layout, energy.flags);
    }
    jm_page_table(page, "sums", &layout);
    if (sums->count > top) {
        jm_text_printf(&rest, "%zu more names took less time. `--top all` shows every row.",
                       sums->count - top);
        jm_page_note(page, JM_NOTE_PLAIN, &rest);
    }
}

void jm_idle_explain(const struct jm_derived *derived, struct jm_page *page)
{
    enum { MOST_NAMED = 4 };
    struct jm_text note = {0};
    size_t count = 0;
    for (size_t c = 0; derived->idle && c < derived->result->channels.count; c++) {
        const struct jm_idle *idle = &derived->idle[c];
        if (jm_is_missing(idle->watts) || count++ >= MOST_NAMED)
            continue;
        jm_text_add(&note, count > 1 ? ", " : "Idle power is ");
        jm_figure_write(&note, jm_figure_of(idle->watts, "W"));
        jm_text_printf(&note, " on %s (%s)", derived->result->channels.at[c].name, idle->when);
    }
    if (count == 0)
        return;
    jm_text_add(&note, count > MOST_NAMED ? ", and so on." : ".");
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}

static void note_origin(struct jm_quantity energy, bool *is_estimated, bool *is_measured)
{
    if (!jm_is_missing(energy))
        *(energy.flags & JM_ESTIMATED ? is_estimated : is_measured) = true;
}

/* A comparison and a baseline from pytest have no channels, and can have energies of both sorts. */
static void explain_carbon(const struct jm_result *result, struct jm_page *page)
{
    const struct jm_labels *labels = &result->labels;
    struct jm_text note = {0};
    bool is_estimated = jm_result_is_estimated(result), is_measured = false;
    for (size_t i = 0; i < result->benchmarks.count; i++)
        note_origin(result->benchmarks.at[i].joules, &is_estimated, &is_measured);
    for (const struct jm_change *line = result->changes.at; line < JM_END(result->changes);
         line++) {
        if (line->depth > 0)
            continue;
        note_origin(line->before[JM_METRIC_ENERGY], &is_estimated, &is_measured);
        note_origin(line->after[JM_METRIC_ENERGY], &is_estimated, &is_measured);
    }
    jm_text_printf(&note, "CO2e is worked out from the %s energy, with your %g g/kWh",
                   !is_estimated ? "measured"
                   : is_measured ? "measured or estimated"
                                 : "estimated",
                   labels->grams_per_kwh);
    jm_text_printf(&note, labels->pue > 0 ? " and PUE of %g." : ".", labels->pue);
    if (!is_estimated || is_measured)
        jm_text_add(&note, " It leaves out the devices that no sensor covers.");
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}

void jm_labels_explain(const struct jm_result *result, struct jm_page *page)
{
    const struct jm_labels *labels = &result->labels;
    struct jm_date_text date = jm_date_text(result->date);
    struct jm_text note = {0};
    if (labels->has_carbon)
        explain_carbon(result, page);
    if (labels->tags.count == 0)
        return;
    for (const struct jm_tag *tag = labels->tags.at; tag < JM_END(labels->tags); tag++)
        jm_text_printf(&note, "%s%s=%s", note.length > 0 ? ", " : "Tags: ", tag->key, tag->value);
    jm_text_printf(&note, *date.text ? ". Measured at %s." : ".", date.text);
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}
