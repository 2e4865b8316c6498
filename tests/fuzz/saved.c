/* Saved results: loaded, rendered and compared. */
#include "fuzz.h"

#include "cli/compare/comparison.h"
#include "format/json.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct jm_result result, comparison;
    jm_result_init(&result, JM_RESULT_PROFILE);
    jm_result_init(&comparison, JM_RESULT_COMPARISON);
    if (jm_json_read(&result, &(struct jm_text){.bytes = (char *)bytes, .length = length},
                     "input") == 0) {
        fuzz_render(&result);
        if (jm_strings_add(&comparison.subject, strdup("a")) == 0 &&
            jm_strings_add(&comparison.subject, strdup("b")) == 0 &&
            jm_results_compare(&result, &result, &comparison) == 0)
            fuzz_render(&comparison);
    }
    jm_result_free(&comparison);
    jm_result_free(&result);
    return 0;
}
