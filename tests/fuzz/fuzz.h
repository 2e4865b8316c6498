/* What the fuzzers share. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "cli/logs/analysis.h"
#include "cli/logs/lines.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* Close the lines also when this fails. */
int fuzz_open(struct jm_lines *lines, const void *bytes, size_t length);
/* An A100 for 0.3 s, from the Unix time 1767348000 on. */
const struct jm_log *fuzz_dated_log(void);
/* Both abort on what no input should bring about. */
void fuzz_analyse(const struct jm_log *log, const struct jm_marks *marks);
void fuzz_render(const struct jm_result *result);

#endif
