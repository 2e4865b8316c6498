/* Writes a result in any format. */
#ifndef JM_REPORT_REPORT_H
#define JM_REPORT_REPORT_H

#include "result/result.h"

struct jm_report_options {
    const char *columns; /* of the table; may be NULL */
};

/*
 * Whether a report could be written there: the extension names a format, and the place is writable.
 */
int jm_report_check(const char *path);

/* The format follows from the extension. A NULL path means the table, on stderr. */
int jm_report_write(const struct jm_result *result, const char *path,
                    const struct jm_report_options *options);

/*
 * Writes text to a descriptor, after anything that the program has printed there. Frees the text.
 */
int jm_report_print(struct jm_text *text, FILE *file);

/* The formats. A failed allocation shows in `out`. */
typedef int jm_format_fn(const struct jm_result *result, const struct jm_report_options *options,
                         struct jm_text *out);

/* The first is for a name without an extension. Otherwise the first that matches wins. */
#define JM_FORMATS(X)                                                                              \
    X(".txt", jm_table_write)                                                                      \
    X(".trace.json", jm_trace_write)                                                               \
    X(".json", jm_json_write)                                                                      \
    X(".html", jm_html_write)                                                                      \
    X(".md", jm_markdown_write)                                                                    \
    X(".csv", jm_spreadsheet_write)

#define JM_DECLARE_FORMAT(extension, write) jm_format_fn write;
JM_FORMATS(JM_DECLARE_FORMAT)

enum { JM_SCHEMA = 1 };
/* The reason that JSON gives for a missing energy which has no other. */
extern const char jm_not_covered[];

/* A command's words, quoted as a shell needs them. */
void jm_command_write(struct jm_text *out, char *const *words, size_t count);

#endif
