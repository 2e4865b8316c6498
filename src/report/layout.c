#include "report/layout.h"

#include "base/number.h"
#include "base/utf8.h"
#include "format/values.h"

#include <stdlib.h>
#include <string.h>

/* The spaces between columns, and a width that fits a terminal of 100 with a margin. */
enum { GAP = 2, PARAGRAPH_WIDTH = 96 };

/* One very long name pushes its own figures aside, and not everyone's. */
enum { WIDEST_TEXT = 64 };

void jm_layout_row(struct jm_layout *layout)
{
    layout->column = 0;
}

static size_t add_string(struct jm_layout *layout, const char *text)
{
    size_t offset = layout->strings.length;
    jm_utf8_add_printable(&layout->strings, text);
    jm_text_write(&layout->strings, "", 1);
    return offset;
}

static void add_cell(struct jm_layout *layout, struct jm_layout_cell cell)
{
    cell.column = layout->column++;
    if (layout->column > layout->count)
        layout->count = layout->column;
    layout->strings.failed |= JM_APPEND(layout->cells, cell) != 0;
}

void jm_layout_text(struct jm_layout *layout, size_t indent, const char *text)
{
    add_cell(layout, (struct jm_layout_cell){.style = JM_LAYOUT_TEXT,
                                             .indent = indent,
                                             .parts = {add_string(layout, text ? text : "")}});
}

void jm_layout_taking_text(struct jm_layout *layout, struct jm_text *text)
{
    jm_layout_text(layout, 0, jm_text_string(text));
    layout->strings.failed |= text->failed;
    jm_text_free(text);
}

void jm_layout_heading(struct jm_layout *layout, const char *text)
{
    add_cell(layout, (struct jm_layout_cell){.style = JM_LAYOUT_HEADING,
                                             .parts = {add_string(layout, text)}});
}

void jm_layout_headings(struct jm_layout *layout, const char *const *headings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        jm_layout_heading(layout, headings[i]);
}

void jm_layout_flags(struct jm_layout *layout, uint32_t flags)
{
    struct jm_text names = {0};
    jm_flags_write(&names, flags, "", ", ");
    jm_layout_taking_text(layout, &names);
}

void jm_layout_figure(struct jm_layout *layout, struct jm_figure figure)
{
    struct jm_layout_cell cell = {.style = JM_LAYOUT_FIGURE, .number = figure.number};
    cell.parts[0] = add_string(layout, figure.value);
    cell.parts[1] = add_string(layout, figure.error);
    cell.parts[2] = add_string(layout, figure.unit);
    add_cell(layout, cell);
}

enum jm_layout_style *jm_layout_columns(const struct jm_layout *layout)
{
    enum jm_layout_style *columns = calloc(layout->count + 1, sizeof *columns);
    for (size_t c = 0; columns && c < layout->count; c++)
        columns[c] = JM_LAYOUT_HEADING;
    for (size_t i = 0; columns && i < layout->cells.count; i++) {
        const struct jm_layout_cell *cell = &layout->cells.at[i];
        if (cell->style != JM_LAYOUT_HEADING && columns[cell->column] != JM_LAYOUT_FIGURE &&
            layout->strings.bytes[cell->parts[0]])
            columns[cell->column] = cell->style;
    }
    return columns;
}

bool jm_layout_ends_row(const struct jm_layout *layout, size_t cell)
{
    return cell + 1 == layout->cells.count || layout->cells.at[cell + 1].column == 0;
}

struct widths {
    size_t parts[3], text, heading;
};

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static size_t figure_width(const struct widths *widths)
{
    return widths->parts[0] + widths->parts[1] + (widths->parts[1] > 0) + widths->parts[2] +
           (widths->parts[2] > 0);
}

static size_t column_width(const struct widths *widths)
{
    size_t content = larger(figure_width(widths), widths->text);
    return content > 0 ? larger(content, widths->heading) : 0;
}

static void measure(const struct jm_layout *layout, struct widths *columns)
{
    for (size_t i = 0; i < layout->cells.count; i++) {
        const struct jm_layout_cell *cell = &layout->cells.at[i];
        struct widths *widths = &columns[cell->column];
        size_t width = cell->indent + jm_utf8_width(&layout->strings.bytes[cell->parts[0]]);
        if (cell->style == JM_LAYOUT_HEADING)
            widths->heading = larger(widths->heading, width);
        if (cell->style == JM_LAYOUT_TEXT)
            widths->text = larger(widths->text, width < WIDEST_TEXT ? width : WIDEST_TEXT);
        for (size_t p = 0; p < 3 && cell->style == JM_LAYOUT_FIGURE; p++)
            widths->parts[p] =
                larger(widths->parts[p], jm_utf8_width(&layout->strings.bytes[cell->parts[p]]));
    }
}

/* Padding is written only once text follows it, so that no line ends in spaces. */
struct pen {
    struct jm_text *out;
    size_t owed;
};

static void put(struct pen *pen, const char *text, size_t width, bool to_right)
{
    size_t used = jm_utf8_width(text), spare = width > used ? width - used : 0;
    pen->owed += to_right ? spare : 0;
    if (*text) {
        jm_text_repeat(pen->out, ' ', pen->owed);
        jm_text_add(pen->out, text);
        pen->owed = 0;
    }
    pen->owed += to_right ? 0 : spare;
}

static void put_cell(struct pen *pen, const struct jm_layout *layout,
                     const struct jm_layout_cell *cell, const struct widths *widths)
{
    const char *strings = layout->strings.bytes;
    pen->owed += GAP;
    if (cell->style != JM_LAYOUT_FIGURE) {
        pen->owed += cell->indent;
        put(pen, &strings[cell->parts[0]],
            larger(column_width(widths), cell->indent) - cell->indent,
            cell->style == JM_LAYOUT_HEADING && figure_width(widths) > 0);
        return;
    }
    pen->owed += column_width(widths) - figure_width(widths);
    for (size_t p = 0; p < 3; p++) {
        pen->owed += p > 0 && widths->parts[p] > 0;
        put(pen, &strings[cell->parts[p]], widths->parts[p], p == 0);
    }
}

void jm_layout_write(const struct jm_layout *layout, struct jm_text *out)
{
    struct widths *columns = calloc(layout->count + 1, sizeof *columns);
    out->failed |= !columns || layout->strings.failed;
    if (columns && !layout->strings.failed) {
        struct pen pen = {out, 0};
        measure(layout, columns);
        for (size_t i = 0; i < layout->cells.count; i++) {
            const struct jm_layout_cell *cell = &layout->cells.at[i];
            if (column_width(&columns[cell->column]) > 0)
                put_cell(&pen, layout, cell, &columns[cell->column]);
            if (jm_layout_ends_row(layout, i)) {
                jm_text_add(out, "\n");
                pen.owed = 0;
            }
        }
    }
    free(columns);
}

void jm_layout_free(struct jm_layout *layout)
{
    free(layout->cells.at);
    jm_text_free(&layout->strings);
    *layout = (struct jm_layout){0};
}

void jm_layout_finish(struct jm_layout *layout, struct jm_text *out)
{
    jm_layout_write(layout, out);
    jm_layout_free(layout);
}

/* Of the next word. A percent sign stays on the line of its number. */
static size_t unbroken_length(const char *word)
{
    size_t length = strcspn(word, " ");
    if (jm_is_digit(word[length > 0 ? length - 1 : 0]) && jm_starts_with(&word[length], " %"))
        length += 1 + strcspn(&word[length + 1], " ");
    return length;
}

void jm_paragraph_write(struct jm_text *out, const char *first, const char *paragraph)
{
    struct jm_text printable = {0};
    jm_utf8_add_printable(&printable, paragraph);
    size_t indent = jm_utf8_width(first), used = indent;
    jm_text_add(out, first);
    for (const char *word = jm_text_string(&printable); *word; word += strspn(word, " ")) {
        size_t length = unbroken_length(word);
        if (used > indent) {
            bool fits = used + 1 + length <= PARAGRAPH_WIDTH;
            jm_text_add(out, fits ? "" : "\n");
            jm_text_repeat(out, ' ', fits ? 1 : indent);
            used = fits ? used + 1 : indent;
        }
        jm_text_write(out, word, length);
        used += length;
        word += length;
    }
    jm_text_add(out, "\n");
    out->failed |= printable.failed;
    jm_text_free(&printable);
}
