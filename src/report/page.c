#include "report/page.h"

#include "base/utf8.h"
#include "report/names.h"

/* Rows that fit on a screen with the rest of the report, and names that leave room for figures. */
enum { TOP = 20, WIDE_TOP = 100, NAME_WIDTH = 48, WIDE_NAME_WIDTH = 72 };

size_t jm_page_top(const struct jm_page *page, size_t top)
{
    return top > 0 ? top : page->style->is_wide ? WIDE_TOP : TOP;
}

size_t jm_page_name_width(const struct jm_page *page)
{
    return page->style->is_wide ? WIDE_NAME_WIDTH : NAME_WIDTH;
}

void jm_page_name(const struct jm_page *page, struct jm_layout *layout, const char *name)
{
    struct jm_text text = {0};
    jm_name_shorten(&text, name, jm_page_name_width(page));
    jm_layout_taking_text(layout, &text);
}

void jm_page_table(struct jm_page *page, const char *topic, struct jm_layout *layout)
{
    page->out->failed |= layout->strings.failed;
    if (!layout->strings.failed && layout->cells.count > 0)
        page->style->table(page, topic, layout);
    page->last_note = JM_NOTE_NONE;
    jm_layout_free(layout);
}

static struct jm_text take_printable(struct jm_page *page, struct jm_text *text)
{
    struct jm_text printable = {0};
    jm_utf8_add_printable(&printable, jm_text_string(text));
    page->out->failed |= text->failed || printable.failed;
    jm_text_free(text);
    return printable;
}

void jm_page_note(struct jm_page *page, enum jm_note_kind kind, struct jm_text *text)
{
    struct jm_text printable = take_printable(page, text);
    page->style->note(page, kind, jm_text_string(&printable));
    page->last_note = kind;
    jm_text_free(&printable);
}

void jm_page_title(struct jm_page *page, struct jm_text *text)
{
    struct jm_text printable = take_printable(page, text);
    page->style->title(page, jm_text_string(&printable));
    jm_text_free(&printable);
}
