#include "api/environment.h"

#include "base/launcher.h"
#include "base/number.h"
#include "format/wire.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The directory's own percent signs are doubled, to survive the expansion. */
int jm_path_anchor(const char *value, char **path)
{
    char directory[PATH_MAX];

    struct jm_text text = {0};
    if (!value || !*value)
        return 0;
    if (*value != '/' && getcwd(directory, sizeof directory)) {
        for (const char *letter = directory; *letter; letter++)
            jm_text_repeat(&text, *letter, *letter == '%' ? 2 : 1);
        jm_text_add(&text, "/");
    }
    jm_text_add(&text, value);
    return (*path = jm_text_take(&text)) ? 0 : jm_out_of_memory();
}

int jm_environment_calls(const char *path, size_t *most)
{
    const char *text = getenv("JOULEMARK_TRACE");
    uint64_t number = path && jm_ends_with_any_case(path, ".trace.json") ? JM_USUAL_CALLS : 0;
    if (text && *text && (!jm_parse_u64(text, &number) || number > JM_MOST_CALLS))
        return jm_fail(EINVAL, "JOULEMARK_TRACE=%s: give the number of calls to record, up to %d",
                       text, JM_MOST_CALLS);
    /* Nobody wants a single call, and many will take the variable for a switch. */
    *most = number == 1 ? JM_USUAL_CALLS : (size_t)number;
    return 0;
}

int jm_environment_read(struct jm_environment *environment)
{
    const char *synchronise = getenv("JOULEMARK_SYNC");
    environment->synchronise = synchronise && *synchronise && strcmp(synchronise, "0") != 0;
    if (jm_path_anchor(secure_getenv("JOULEMARK_OUTPUT"), &environment->output) != 0 ||
        jm_path_anchor(secure_getenv("JOULEMARK_SERIES"), &environment->series) != 0 ||
        jm_result_set(&environment->collector, secure_getenv(JM_COLLECT_VARIABLE)) != 0)
        return -ENOMEM;
    const char *every = getenv("JOULEMARK_EVERY");
    int columns = jm_result_set(&environment->columns, getenv("JOULEMARK_COLUMNS"));
    int calls = jm_environment_calls(environment->output, &environment->most_calls);
    if (every && *every && !jm_parse_seconds(every, &environment->every))
        return jm_fail(EINVAL, "JOULEMARK_EVERY=%s: give a time above 0, such as 30 or 10m", every);
    return calls != 0 ? calls : columns;
}

char *jm_path_expand(const char *pattern)
{
    struct jm_text path = {0};
    for (; *pattern; pattern++) {
        int code = pattern[0] == '%' ? pattern[1] : 0;
        if (code == 'p' || code == 'r')
            jm_text_printf(&path, "%" PRIu64,
                           code == 'p' ? (uint64_t)getpid() : jm_launcher_rank());
        else
            jm_text_write(&path, pattern, 1);
        pattern += code == 'p' || code == 'r' || code == '%';
    }
    return jm_text_take(&path);
}

bool jm_path_has_process_id(const char *pattern)
{
    for (; (pattern = strchr(pattern, '%')) && pattern[1]; pattern += 2) {
        if (pattern[1] == 'p')
            return true;
    }
    return false;
}
