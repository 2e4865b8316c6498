#include "report/formats/terminal.h"

#include "report/contents.h"
#include "report/waveform.h"
#include "report/writer.h"

static void write_title(struct jm_page *page, const char *title)
{
    jm_text_printf(page->out, "%s\n", title);
}

static void write_table(struct jm_page *page, const char *topic, const struct jm_layout *layout)
{
    (void)topic;
    jm_text_add(page->out, "\n");
    jm_layout_write(layout, page->out);
}

static void write_note(struct jm_page *page, enum jm_note_kind kind, const char *text)
{
    bool begins_group =
        page->last_note == JM_NOTE_NONE || (kind == JM_NOTE_VERDICT && page->last_note != kind);
    jm_text_add(page->out, begins_group ? "\n" : "");
    jm_paragraph_write(page->out, kind == JM_NOTE_WARNING ? "  ! " : "  ", text);
}

static void write_waveform(struct jm_page *page, const struct jm_waveform *waveform)
{
    jm_waveform_plot(waveform, page->out);
}

const struct jm_page_style jm_terminal_style = {write_title, write_table, write_note,
                                                write_waveform, .is_wide = false};

int jm_table_write(const struct jm_result *result, const struct jm_report_options *options,
                   struct jm_text *out)
{
    return jm_contents_write(&(struct jm_page){.style = &jm_terminal_style, .out = out}, result,
                             options);
}
