/* The report for a pull request. */
#include "report/writer.h"

#include "base/number.h"
#include "report/contents.h"
#include "report/waveform.h"

#include <stdlib.h>
#include <string.h>

static bool is_alphanumeric(char letter)
{
    return (jm_lower(letter) >= 'a' && jm_lower(letter) <= 'z') || jm_is_digit(letter);
}

/* Escapes what could be markup anywhere in a line. Our lines never begin with a user's text. */
static void add_text(struct jm_text *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool begins_link = jm_starts_with(at, "://") ||
                           (*at == '.' && at - text >= 3 && jm_starts_with(at - 3, "www"));
        bool inside_word = at > text && is_alphanumeric(at[-1]) && is_alphanumeric(at[1]);
        if (*at == '<' || *at == '>' || *at == '&')
            jm_text_add(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else if (strchr("\\`*[]|~#$@", *at) || begins_link || (*at == '_' && !inside_word))
            jm_text_printf(out, "\\%c", *at);
        else
            jm_text_write(out, at, 1);
    }
}

static void write_title(struct jm_page *page, const char *title)
{
    jm_text_add(page->out, "### ");
    add_text(page->out, title);
    jm_text_add(page->out, "\n");
}

static void write_rule(struct jm_text *out, const struct jm_layout *layout,
                       const enum jm_layout_style *columns)
{
    for (size_t c = 0; c < layout->count; c++)
        jm_text_add(out, columns[c] == JM_LAYOUT_FIGURE ? "|--:"
                         : columns[c] == JM_LAYOUT_TEXT ? "|:--"
                                                        : "");
    jm_text_add(out, "|\n");
}

static void write_cell(struct jm_text *out, const struct jm_layout *layout,
                       const struct jm_layout_cell *cell)
{
    jm_text_add(out, "| ");
    for (size_t i = 0; i < cell->indent / 2; i++)
        jm_text_add(out, "&emsp;");
    for (size_t p = 0; p < (cell->style == JM_LAYOUT_FIGURE ? 3U : 1U); p++) {
        const char *part = &layout->strings.bytes[cell->parts[p]];
        add_text(out, part);
        jm_text_add(out, *part ? " " : "");
    }
}

static void write_table(struct jm_page *page, const char *topic, const struct jm_layout *layout)
{
    struct jm_text *out = page->out;
    enum jm_layout_style *columns = jm_layout_columns(layout);
    bool is_first_row = layout->cells.at[0].style == JM_LAYOUT_HEADING;
    (void)topic;
    out->failed |= !columns;
    jm_text_add(out, "\n");
    /* A table must have headings, even if they are empty. */
    if (columns && !is_first_row) {
        for (size_t c = 0; c < layout->count; c++)
            jm_text_add(out, columns[c] != JM_LAYOUT_HEADING ? "| " : "");
        jm_text_add(out, "|\n");
        write_rule(out, layout, columns);
    }
    for (size_t i = 0; columns && i < layout->cells.count; i++) {
        const struct jm_layout_cell *cell = &layout->cells.at[i];
        if (columns[cell->column] != JM_LAYOUT_HEADING)
            write_cell(out, layout, cell);
        if (!jm_layout_ends_row(layout, i))
            continue;
        jm_text_add(out, "|\n");
        if (is_first_row)
            write_rule(out, layout, columns);
        is_first_row = false;
    }
    free(columns);
}

static void write_note(struct jm_page *page, enum jm_note_kind kind, const char *text)
{
    jm_text_add(page->out, kind == JM_NOTE_WARNING   ? "\n> **Note:** "
                           : kind == JM_NOTE_VERDICT ? "\n**"
                                                     : "\n");
    add_text(page->out, text);
    jm_text_add(page->out, kind == JM_NOTE_VERDICT ? "**\n" : "\n");
}

static void write_waveform(struct jm_page *page, const struct jm_waveform *waveform)
{
    jm_text_add(page->out, "\n```\n");
    jm_waveform_plot(waveform, page->out);
    jm_text_add(page->out, "```\n");
}

int jm_markdown_write(const struct jm_result *result, const struct jm_report_options *options,
                      struct jm_text *out)
{
    static const struct jm_page_style style = {write_title, write_table, write_note, write_waveform,
                                               .is_wide = false};
    return jm_contents_write(&(struct jm_page){.style = &style, .out = out}, result, options);
}
