/* A trace of torch.profiler, gzipped or not. */
#include "cli/traces/trace_file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct jm_marks marks = {0};
    FILE *file = fmemopen((void *)bytes, length, "r");
    if (file && jm_trace_read(&marks.trace, file, "input", (struct jm_progress){0}) == 0 &&
        marks.trace)
        fuzz_analyse(fuzz_dated_log(), &marks);
    jm_marks_free(&marks);
    if (file)
        fclose(file);
    return 0;
}
