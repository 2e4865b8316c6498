/* Marks, on a log with dates. */
#include "cli/logs/marks_file.h"
#include "cli/logs/read.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char rows[] =
        "timestamp,name,power.draw [W]\n2026/01/02 10:00:00.0,A100,60\n2026/01/02 "
        "10:00:00.1,A100,300\n2026/01/02 10:00:00.2,A100,280\n2026/01/02 10:00:00.3,A100,70\n";
    static struct jm_log log;
    struct jm_lines lines;
    struct jm_marks marks = {0};
    if (log.channels.count == 0) {
        if (fuzz_open(&lines, rows, sizeof rows - 1) != 0 ||
            jm_log_read_lines(&log, &lines, &(struct jm_log_options){0}) != 0)
            abort();
        jm_lines_close(&lines);
    }
    if (fuzz_open(&lines, bytes, length) == 0 && jm_marks_read_lines(&marks, &lines, &log) == 0)
        fuzz_analyse(&log, &marks);
    jm_marks_free(&marks);
    jm_lines_close(&lines);
    return 0;
}
