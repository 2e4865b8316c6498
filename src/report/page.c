#include "report/page.h"

#include "base/utf8.h"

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
