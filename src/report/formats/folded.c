/* Folded stacks, for flamegraph.pl and its kin: "main;solve 1234", in µJ, or in µs without energy.
 */
#include "report/writer.h"

#include "base/utf8.h"
#include "report/stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/*
 * The format has no escapes. A semicolon would split a name, a number at its end would be read as
 * the first count of a comparison, and a line that begins with '#' is a comment.
 */
static void add_name(struct jm_text *out, const char *name)
{
    size_t start = out->length;
    jm_utf8_add_printable(out, *name ? name : "[unnamed]");
    if (out->failed)
        return;
    char *text = &out->bytes[start], *space = strrchr(text, ' ');
    for (char *at = text; (at = strchr(at, ';'));)
        *at = ':';
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    if (*text == '#')
        *text = '_';
}

int jm_folded_write(const struct jm_result *result, const struct jm_report_options *options,
                    struct jm_text *out)
{
    struct jm_stacks stacks;
    struct jm_rounding rounding = {.unit = 1e-6};
    JM_ARRAY(uint32_t) path = {0};
    int status = jm_stacks_make(&stacks, result);
    (void)options;
    for (uint32_t i = 0; i < stacks.frames.count && status == 0; i++) {
        const struct jm_result_frame *frame = &stacks.frames.at[i];
        uint64_t count =
            jm_rounding_next(&rounding, stacks.has_energy ? frame->joules : frame->seconds);
        for (uint32_t at = i; count > 0 && at != JM_TOP_LEVEL && status == 0;
             at = stacks.frames.at[at].parent)
            status = JM_APPEND(path, stacks.frames.at[at].function);
        /* The format has no other place to say so. */
        jm_text_add(out, path.count > 0 && stacks.is_estimated ? "[estimated];" : "");
        while (path.count > 0) {
            add_name(out, stacks.labels.at[path.at[--path.count]].name);
            jm_text_add(out, path.count > 0 ? ";" : "");
        }
        if (count > 0)
            jm_text_printf(out, " %" PRIu64 "\n", count);
    }
    free(path.at);
    jm_stacks_free(&stacks);
    return status;
}
