/* Which of a table's columns become channels, what they are called, and which make the total. */
#ifndef JM_CLI_LOGS_NAMING_H
#define JM_CLI_LOGS_NAMING_H

#include "cli/logs/headings.h"

/* `own` is one device's channels, one for each power column, from so many rows. */
bool jm_column_is_used(const struct jm_log_channel *own, const struct jm_headings *headings,
                       size_t column, size_t rows);

/* Of the channels for each device and power column, keeps and names those that are used. */
void jm_columns_to_channels(struct jm_log *log, const struct jm_headings *headings,
                            const struct jm_log_format *format, const size_t *device_rows);

#endif
