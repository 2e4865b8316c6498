/* Marks, on a log with dates. */
#include "cli/logs/table_marks.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const struct jm_log *log = fuzz_dated_log();
    struct jm_lines lines;
    struct jm_marks marks = {0};
    if (fuzz_open(&lines, bytes, length) == 0 && jm_table_marks_read(&marks, &lines, log) == 0)
        fuzz_analyse(log, &marks);
    jm_marks_free(&marks);
    jm_lines_close(&lines);
    return 0;
}
