#include "cli/common/status.h"

#include "base/utf8.h"
#include "report/report.h"

int cli_fail(int status, const char *format, ...)
{
    struct jm_text message = {0}, line = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&message, format, args);
    va_end(args);
    jm_text_add(&line, "joulemark: ");
    jm_utf8_add_printable(&line, jm_text_string(&message));
    jm_text_add(&line, "\n");
    jm_text_free(&message);
    jm_report_print(&line, stderr);
    return status;
}

int cli_pass_on(int status)
{
    return cli_fail(status, "%s", jm_last_error());
}
