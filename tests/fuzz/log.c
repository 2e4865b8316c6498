/* Logs of every format, through to their reports. */
#include "cli/logs/read.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct jm_log_options options = {.interval = length % 4 == 0 ? 0.5 : 0};
    struct jm_lines lines;
    struct jm_log log = {0};
    struct jm_marks marks = {0};
    if (fuzz_open(&lines, bytes, length) == 0 && jm_log_read_lines(&log, &lines, &options) == 0 &&
        jm_marks_from_markers(&marks, &log) == 0)
        fuzz_analyse(&log, &marks);
    jm_marks_free(&marks);
    jm_log_free(&log);
    jm_lines_close(&lines);
    return 0;
}
