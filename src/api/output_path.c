#include "api/output_path.h"

#include "base/error.h"
#include "base/launcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The directory's own percent signs are doubled, to survive the expansion. */
int jm_path_anchor_in(const char *directory, const char *value, char **path)
{
    struct jm_text text = {0};
    if (*value != '/' && strcmp(value, "-") != 0 && directory) {
        for (const char *letter = directory; *letter; letter++)
            jm_text_repeat(&text, *letter, *letter == '%' ? 2 : 1);
        jm_text_add(&text, "/");
    }
    jm_text_add(&text, value);
    return (*path = jm_text_take(&text)) ? 0 : jm_out_of_memory();
}

int jm_path_anchor(const char *value, char **path)
{
    if (!value || !*value)
        return 0;
    char *directory = getcwd(NULL, 0);
    int status = !directory && errno == ENOMEM ? jm_out_of_memory()
                                               : jm_path_anchor_in(directory, value, path);
    free(directory);
    return status;
}

/* An extension of two parts stays in one piece. */
int jm_path_mark_with_copy(char **path, unsigned copy, bool has_extension)
{
    const char *slash = strrchr(*path, '/'), *name = slash ? slash + 1 : *path;
    const char *end = name + strlen(name), *dot = strrchr(name, '.');
    if (has_extension && jm_ends_with_any_case(name, ".trace.json"))
        dot = end - strlen(".trace.json");
    if (has_extension && jm_ends_with_any_case(name, ".pb.gz"))
        dot = end - strlen(".pb.gz");
    /* A name without a dot means a table, and one with an unknown extension is refused. */
    char *marked = has_extension && dot
                       ? jm_format("%.*s.copy%u%s", (int)(dot - *path), *path, copy, dot)
                       : jm_format("%s.copy%u%s", *path, copy, has_extension ? ".txt" : "");
    free(*path);
    return (*path = marked) ? 0 : jm_out_of_memory();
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

bool jm_path_has(const char *pattern, char code)
{
    for (; (pattern = strchr(pattern, '%')) && pattern[1]; pattern += 2) {
        if (pattern[1] == code)
            return true;
    }
    return false;
}
