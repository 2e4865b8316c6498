#ifndef JM_REPORT_CSV_H
#define JM_REPORT_CSV_H

#include "base/text.h"

/* Adds a cell that a spreadsheet shows as text, and never runs as a formula. */
void jm_csv_text(struct jm_text *row, const char *text);

#endif
