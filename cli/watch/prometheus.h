/* The text format that node_exporter's textfile collector reads. What is missing is absent. */
#ifndef JM_CLI_WATCH_PROMETHEUS_H
#define JM_CLI_WATCH_PROMETHEUS_H

#include "cli/watch/row.h"

void jm_prometheus_write(const struct jm_row *row, struct jm_row_style style, struct jm_text *out);

#endif
