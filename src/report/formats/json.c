/* The report for programs is the saved result itself. */
#include "report/writer.h"

#include "format/json.h"

int jm_json_write(const struct jm_result *result, const struct jm_report_options *options,
                  struct jm_text *out)
{
    (void)options;
    return jm_json_emit(result, out);
}
