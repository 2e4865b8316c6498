/* Columns of text and figures, and their alignment for a terminal. */
#ifndef JM_REPORT_LAYOUT_H
#define JM_REPORT_LAYOUT_H

#include "base/array.h"
#include "report/figure.h"

enum jm_layout_style { JM_LAYOUT_TEXT, JM_LAYOUT_FIGURE, JM_LAYOUT_HEADING };

struct jm_layout_cell {
    enum jm_layout_style style;
    size_t column, indent;
    double number;
    size_t parts[3]; /* offsets of strings: one for text, three for a figure */
};

/*
 * All zero is an empty layout. A failed allocation is passed on to the text that it is written to.
 */
struct jm_layout {
    struct jm_text strings;
    JM_ARRAY(struct jm_layout_cell) cells;
    size_t column, count;
};

void jm_layout_row(struct jm_layout *layout);

/* Text is made printable, and set to the left after `indent` spaces. */
void jm_layout_text(struct jm_layout *layout, size_t indent, const char *text);

/* The same for a text, which is freed. */
void jm_layout_taking_text(struct jm_layout *layout, struct jm_text *text);

/* Aligned as the rest of its column is. A column that has nothing else is left out. */
void jm_layout_heading(struct jm_layout *layout, const char *text);
void jm_layout_headings(struct jm_layout *layout, const char *const *headings, size_t count);

/* A cell with the names of these flags, such as "shared, gap". */
void jm_layout_flags(struct jm_layout *layout, uint32_t flags);

void jm_layout_figure(struct jm_layout *layout, struct jm_figure figure);

/*
 * For each column, whether it has figures, only text, or only a heading. For free(); NULL without
 * memory.
 */
enum jm_layout_style *jm_layout_columns(const struct jm_layout *layout);
bool jm_layout_ends_row(const struct jm_layout *layout, size_t cell);

void jm_layout_write(const struct jm_layout *layout, struct jm_text *out);
void jm_layout_free(struct jm_layout *layout);
/* Both of those. */
void jm_layout_finish(struct jm_layout *layout, struct jm_text *out);

/*
 * Adds a printable paragraph, with `first` before its first line and the others indented to match.
 */
void jm_paragraph_write(struct jm_text *out, const char *first, const char *paragraph);

#endif
