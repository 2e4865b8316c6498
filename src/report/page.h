/* A report for people: the same tables and notes for a terminal, in Markdown and in HTML. */
#ifndef JM_REPORT_PAGE_H
#define JM_REPORT_PAGE_H

#include "report/layout.h"
#include "result/result.h"

enum jm_note_kind { JM_NOTE_NONE, JM_NOTE_PLAIN, JM_NOTE_WARNING, JM_NOTE_VERDICT };

struct jm_page;

/* All the text that these are given is printable. */
struct jm_page_style {
    void (*title)(struct jm_page *page, const char *subject);
    /* `topic` is a fixed word, such as "regions". */
    void (*table)(struct jm_page *page, const char *topic, const struct jm_layout *layout);
    void (*note)(struct jm_page *page, enum jm_note_kind kind, const char *text);
    void (*waveform)(struct jm_page *page, const struct jm_waveform *waveform);
    bool is_wide; /* it has room for more columns */
    bool folds;   /* it has every region, and `depth` only says which are open at first */
};

struct jm_page {
    const struct jm_page_style *style;
    struct jm_text *out;
    enum jm_note_kind last_note; /* none after anything else */
};

/* How many rows a table shows: `top`, or for 0 as many as suit the page. */
size_t jm_page_top(const struct jm_page *page, size_t top);

/* The characters that a function's name may take, and a cell with a name cut to that. */
size_t jm_page_name_width(const struct jm_page *page);
void jm_page_name(const struct jm_page *page, struct jm_layout *layout, const char *name);

/* Frees the layout. */
void jm_page_table(struct jm_page *page, const char *topic, struct jm_layout *layout);
/* These free the text. */
void jm_page_note(struct jm_page *page, enum jm_note_kind kind, struct jm_text *text);
void jm_page_title(struct jm_page *page, struct jm_text *text);

#endif
