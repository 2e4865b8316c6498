/* The tables of a sampled profile: functions, their groups, modules and processes. */
#ifndef JM_REPORT_FUNCTIONS_H
#define JM_REPORT_FUNCTIONS_H

#include "report/page.h"

/* How many rows a table shows, if `top` were asked for. */
size_t jm_functions_top(const struct jm_page *page, size_t top);

/* Adds a cell with a name, shortened to suit the page. */
void jm_functions_name(const struct jm_page *page, struct jm_layout *layout, const char *name);

void jm_functions_write(const struct jm_result *result, size_t top, struct jm_page *page);

/* The note on how to read them. */
void jm_functions_explain(const struct jm_result *result, struct jm_page *page);

#endif
