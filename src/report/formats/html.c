/* The report for a browser. Its tables are complete without the scripts, which add the charts. */
#include "report/writer.h"

#include "format/benchmarks.h"
#include "format/history.h"
#include "format/kernels.h"
#include "format/lists.h"
#include "report/contents.h"
#include "report/flames.h"
#include "report/waveform.h"
#include "result/labels.h"

#include <stdlib.h>
#include <string.h>

/* The build makes these from src/report/browser. */
extern const unsigned char jm_html_style[], jm_html_script[];

static void add_text(struct jm_text *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    while (*text) {
        size_t plain = strcspn(text, special);
        jm_text_write(out, text, plain);
        text += plain;
        if (*text)
            jm_text_add(out, entities[strchr(special, *text++) - special]);
    }
}

static void add_element(struct jm_text *out, const char *open, const char *text, const char *close)
{
    jm_text_add(out, open);
    add_text(out, text);
    jm_text_add(out, close);
}

static void write_title(struct jm_page *page, const char *title)
{
    jm_text_add(page->out,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    add_element(page->out, "<title>", title, "</title>\n<style>\n");
    jm_text_add(page->out, (const char *)jm_html_style);
    add_element(page->out, "</style>\n</head>\n<body>\n<header><h1>", title,
                "</h1></header>\n<main>\n");
}

static void write_cell(struct jm_text *out, const struct jm_layout *layout,
                       const struct jm_layout_cell *cell, bool of_figures)
{
    const char *strings = layout->strings.bytes;
    if (cell->style == JM_LAYOUT_HEADING) {
        add_element(out, of_figures ? "<th>" : "<th class=t>", &strings[cell->parts[0]], "");
    } else if (cell->style == JM_LAYOUT_TEXT) {
        jm_text_printf(out, cell->indent > 0 ? "<td class=t style=--depth:%zu>" : "<td class=t>",
                       cell->indent / 2);
        add_text(out, &strings[cell->parts[0]]);
    } else {
        jm_text_printf(out, isfinite(cell->number) ? "<td data-n=%.6g>" : "<td>", cell->number);
        add_text(out, &strings[cell->parts[0]]);
        if (strings[cell->parts[1]])
            add_element(out, " <i>", &strings[cell->parts[1]], "</i>");
        add_element(out, strings[cell->parts[2]] ? " " : "", &strings[cell->parts[2]], "");
    }
}

static void write_table(struct jm_page *page, const char *topic, const struct jm_layout *layout)
{
    struct jm_text *out = page->out;
    enum jm_layout_style *columns = jm_layout_columns(layout);
    bool in_head = layout->cells.at[0].style == JM_LAYOUT_HEADING;
    out->failed |= !columns;
    jm_text_printf(out, "<section class=\"%s\"><h2>%s</h2><div class=scroll><table>%s\n", topic,
                   topic, in_head ? "<thead>" : "<tbody>");
    for (size_t i = 0; columns && i < layout->cells.count; i++) {
        const struct jm_layout_cell *cell = &layout->cells.at[i];
        jm_text_add(out, cell->column == 0 ? "<tr>" : "");
        if (columns[cell->column] != JM_LAYOUT_HEADING)
            write_cell(out, layout, cell, columns[cell->column] == JM_LAYOUT_FIGURE);
        if (jm_layout_ends_row(layout, i)) {
            jm_text_add(out, in_head ? "<tbody>\n" : "\n");
            in_head = false;
        }
    }
    jm_text_add(out, "</table></div></section>\n");
    free(columns);
}

static void write_note(struct jm_page *page, enum jm_note_kind kind, const char *text)
{
    add_element(page->out,
                kind == JM_NOTE_WARNING   ? "<p class=warning>"
                : kind == JM_NOTE_VERDICT ? "<p class=verdict>"
                                          : "<p class=note>",
                text, "</p>\n");
}

static void write_waveform(struct jm_page *page, const struct jm_waveform *waveform)
{
    jm_text_add(page->out, "<section class=waveform><h2>waveform</h2><pre>");
    jm_waveform_plot(waveform, page->out);
    jm_text_add(page->out, "</pre></section>\n");
}

static void write_machine(struct jm_page *page, const struct jm_result *result)
{
    struct jm_date_text date = jm_date_text(result->date);
    const char *const facts[][2] = {
        {"date", *date.text ? date.text : NULL},
        {"processor", result->processor},
        {"kernel", result->kernel},
        {"clock", result->clock},
        {"joulemark", result->version ? result->version : JOULEMARK_VERSION}};
    struct jm_layout layout = {0};
    for (size_t i = 0; i < JM_COUNT_OF(facts); i++) {
        if (!facts[i][1])
            continue;
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, facts[i][0]);
        jm_layout_text(&layout, 0, facts[i][1]);
    }
    for (const struct jm_result_channel *channel = result->channels.at;
         channel < JM_END(result->channels); channel++) {
        struct jm_text about = {0};
        jm_text_printf(&about, "%s: %s", channel->source ? channel->source : "no source",
                       channel->method   ? channel->method
                       : channel->reason ? channel->reason
                                         : "not read");
        if (channel->period > 0)
            jm_text_printf(&about, ", updated every %s", jm_period_text(channel->period).text);
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, channel->name);
        jm_layout_taking_text(&layout, &about);
    }
    jm_page_table(page, "machine", &layout);
}

struct regions {
    const struct jm_result *result;
    struct jm_emitter *json;
};

/* The names are in the table. Shares add up even where threads overlap, as a flame graph needs. */
static int emit_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    const struct regions *regions = arg;
    struct jm_emitter *json = regions->json;
    struct jm_quantity share = jm_result_total(regions->result, region, JM_SHARE);
    jm_emit_open(json, NULL, '[');
    jm_emit_count(json, NULL, depth);
    jm_emit_rounded(json, NULL, "%.6g", region->seconds);
    jm_emit_rounded(json, NULL, "%.6g", share.value);
    jm_emit_rounded(json, NULL, "%.3g", jm_quantity_widened(share).uncertainty);
    /* A region that one rank had, such as that rank's row under an MPI call, has no imbalance. */
    if (region->across && region->across->seconds.count > 1) {
        jm_emit_rounded(json, NULL, "%.6g", region->across->seconds.min);
        jm_emit_rounded(json, NULL, "%.6g", jm_spread_mean(&region->across->seconds));
        jm_emit_rounded(json, NULL, "%.6g", region->across->seconds.max);
    }
    jm_emit_close(json, ']');
    return 0;
}

static int write_data(const struct jm_result *result, size_t depth, struct jm_text *out)
{
    struct jm_emitter json = {.out = out, .is_shown = true};
    jm_text_add(out, "<script id=data type=application/json>");
    jm_emit_open_inline(&json, NULL, '{');
    jm_emit_number(&json, "seconds", result->seconds);
    jm_emit_count(&json, "ranks", result->ranks);
    jm_emit_count(&json, "depth", depth);
    jm_emit_quantity(&json, "joules", jm_result_total(result, NULL, JM_INCLUSIVE), NULL, NULL);
    jm_emit_open(&json, "beside_total", '[');
    for (size_t c = 0; c < result->channels.count; c++) {
        if (!result->channels.at[c].in_total)
            jm_emit_string(&json, NULL, result->channels.at[c].name);
    }
    jm_emit_close(&json, ']');
    jm_emit_open(&json, "regions", '[');
    int status = jm_result_walk(result, emit_region, &(struct regions){result, &json});
    jm_emit_close(&json, ']');
    if (status == 0)
        status = jm_flames_emit(result, &json);
    jm_history_emit(result, false, &json);
    jm_streams_emit(&result->streams, false, &json);
    jm_benchmarks_emit(result, false, &json);
    jm_changes_emit(result, &json);
    jm_waveforms_emit(result, &json);
    jm_emit_close(&json, '}');
    jm_text_add(out, "</script>\n");
    return status;
}

int jm_html_write(const struct jm_result *result, const struct jm_report_options *options,
                  struct jm_text *out)
{
    static const struct jm_page_style style = {write_title,    write_table,     write_note,
                                               write_waveform, .is_wide = true, .folds = true};
    struct jm_page page = {.style = &style, .out = out};
    int status = jm_contents_write(&page, result, options);
    write_machine(&page, result);
    jm_text_add(out, "</main>\n");
    if (status == 0)
        status = write_data(result, options->depth, out);
    jm_text_printf(out, "<script>\n'use strict';\n%s</script>\n</body>\n</html>\n",
                   (const char *)jm_html_script);
    return status;
}
