/* Writes a result in any format. */
#ifndef JM_REPORT_REPORT_H
#define JM_REPORT_REPORT_H

#include "report/writer.h"

/*
 * Whether a report could be written there: the extension names a format, and the place is writable.
 */
int jm_report_check(const char *path);

/* The format follows from the options, or else the extension. A NULL path means the table. */
int jm_report_render(const struct jm_result *result, const char *path,
                     const struct jm_report_options *options, struct jm_text *text);

/* The same into that file, or on stderr. */
int jm_report_write(const struct jm_result *result, const char *path,
                    const struct jm_report_options *options);

/*
 * Writes text to a descriptor, after anything that the program has printed there. Frees the text.
 */
int jm_report_print(struct jm_text *text, FILE *file);

#endif
