#include "api/environment.h"

#include "base/launcher.h"
#include "result/wire.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The directory's own percent signs are doubled, to survive the expansion. */
static int read_path(const char *name, char **path)
{
    char directory[PATH_MAX];
    const char *value = secure_getenv(name);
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

int jm_environment_read(struct jm_environment *environment)
{
    const char *synchronise = getenv("JOULEMARK_SYNC");
    environment->synchronise = synchronise && *synchronise && strcmp(synchronise, "0") != 0;
    if (read_path("JOULEMARK_OUTPUT", &environment->output) != 0 ||
        read_path("JOULEMARK_SERIES", &environment->series) != 0 ||
        jm_result_set(&environment->collector, secure_getenv(JM_COLLECT_VARIABLE)) != 0)
        return -ENOMEM;
    return jm_result_set(&environment->columns, getenv("JOULEMARK_COLUMNS"));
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
