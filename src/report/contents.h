/* Which tables and notes a page shows of a result, and in which order. */
#ifndef JM_REPORT_CONTENTS_H
#define JM_REPORT_CONTENTS_H

#include "report/page.h"
#include "report/writer.h"

/* `columns` may be NULL. */
int jm_contents_write(struct jm_page *page, const struct jm_result *result,
                      const struct jm_report_options *options);

#endif
