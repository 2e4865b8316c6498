/* The tables of what ran on the GPUs: kinds, kernels in their groups, and launches by region. */
#ifndef JM_REPORT_KERNELS_H
#define JM_REPORT_KERNELS_H

#include "report/page.h"
#include "report/writer.h"

int jm_kernels_write(const struct jm_result *result, const struct jm_report_options *options,
                     struct jm_page *page);

/* The note on how to read them. */
void jm_kernels_explain(const struct jm_result *result, struct jm_page *page);

#endif
