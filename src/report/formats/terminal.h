/* The report for a terminal. */
#ifndef JM_REPORT_FORMATS_TERMINAL_H
#define JM_REPORT_FORMATS_TERMINAL_H

#include "report/page.h"

extern const struct jm_page_style jm_terminal_style;
/* For adding to text that is already there. */
#define JM_TERMINAL_PAGE(text) (&(struct jm_page){&jm_terminal_style, text, JM_NOTE_PLAIN})

#endif
