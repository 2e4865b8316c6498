/* Adapters hold this file too, so it uses nothing else of the library. */
#include "base/adapters.h"

#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From the directory of this code's file. The command of a wheel is not inside its package. */
static const char *const PLACES[] = {
    ".",                                     /* the library itself, or a build tree */
    JOULEMARK_LIBDIR_FROM_BINDIR,            /* an installed command */
    "../lib*/python3*/*-packages/joulemark", /* pip install */
    "../joulemark",                          /* pip install --target */
};

/* dladdr() would give the name that the file was opened by, which may be relative or a link. */
static char *own_directory(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, *directory = NULL;
    size_t size = 0;
    while (maps && !directory && getline(&line, &size, maps) > 0) {
        char *dash, *path = strchr(line, '/');
        uintptr_t from = strtoul(line, &dash, 16), until = strtoul(dash + 1, NULL, 16);
        if (path && from <= (uintptr_t)PLACES[0] && (uintptr_t)PLACES[0] < until)
            directory = strndup(path, (size_t)(strrchr(path, '/') - path));
    }
    free(line);
    if (maps)
        fclose(maps);
    return directory;
}

/* Only `place` is a pattern. */
static char *find_in(const char *directory, const char *place, const char *file)
{
    char *pattern = malloc(2 * strlen(directory) + strlen(place) + strlen(file) + 3),
         *end = pattern;
    glob_t found = {0};
    if (!pattern)
        return NULL;
    for (; *directory; directory++) {
        if (strchr("\\*?[", *directory))
            *end++ = '\\';
        *end++ = *directory;
    }
    stpcpy(stpcpy(stpcpy(stpcpy(end, "/"), place), "/"), file);
    char *path = glob(pattern, 0, NULL, &found) == 0 ? realpath(found.gl_pathv[0], NULL) : NULL;
    globfree(&found);
    free(pattern);
    return path;
}

char *jm_adapter_find(const char *file)
{
    const char *chosen = secure_getenv(JM_ADAPTERS_VARIABLE);
    if (chosen && *chosen)
        return find_in(chosen, ".", file);
    char *directory = own_directory(), *path = NULL;
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES && directory && !path; i++)
        path = find_in(directory, PLACES[i], file);
    free(directory);
    return path;
}
