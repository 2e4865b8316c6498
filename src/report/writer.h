/* What an output format provides, and the list of them. */
#ifndef JM_REPORT_WRITER_H
#define JM_REPORT_WRITER_H

#include "result/result.h"

/* The order of a bench's commands. By default only their differences are in that of time. */
enum jm_command_order { JM_ORDER_AUTO, JM_ORDER_AS_GIVEN, JM_ORDER_BY_TIME };

struct jm_report_options {
    const char *columns; /* of the table; may be NULL */
    size_t top;   /* how many functions, processes or kernels a table shows; 0 for the default */
    size_t depth; /* how many levels of regions a table shows; 0 for all */
    const char *format; /* an extension that stands in for the path's own, such as ".md", or NULL */

    /* For a bench. */
    const char *time_unit; /* "s", "ms" or "µs"; NULL to suit each figure */
    enum jm_command_order order;
    bool as_hyperfine; /* a CSV begins with that tool's columns */
};

/* A failed allocation shows in `out`. */
typedef int jm_format_fn(const struct jm_result *result, const struct jm_report_options *options,
                         struct jm_text *out);

/* The first is for a name without an extension. Otherwise the first that matches wins. */
#define JM_FORMATS(X)                                                                              \
    X(".txt", jm_table_write)                                                                      \
    X(".trace.json", jm_trace_write)                                                               \
    X(".json", jm_json_write)                                                                      \
    X(".html", jm_html_write)                                                                      \
    X(".md", jm_markdown_write)                                                                    \
    X(".csv", jm_spreadsheet_write)                                                                \
    X(".folded", jm_folded_write)                                                                  \
    X(".pprof", jm_pprof_write)                                                                    \
    X(".pb.gz", jm_pprof_write)

#define JM_DECLARE_FORMAT(extension, write) jm_format_fn write;
JM_FORMATS(JM_DECLARE_FORMAT)

#endif
