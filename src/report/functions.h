/* The tables of a sampled profile: functions, their groups, modules and processes. */
#ifndef JM_REPORT_FUNCTIONS_H
#define JM_REPORT_FUNCTIONS_H

#include "report/page.h"

void jm_functions_write(const struct jm_result *result, size_t top, struct jm_page *page);

/* The note on how to read them. */
void jm_functions_explain(const struct jm_result *result, struct jm_page *page);

#endif
