#include "base/libraries.h"

#include "base/adapters.h"
#include "base/error.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* packaging/bundle.py copies these files. */
static const struct library {
    bool is_built;
    const char *name, *file, *purpose, *headers, *package;
} LIBRARIES[JM_LIBRARIES] = {
    [JM_JANSSON] = {JM_HAS_JANSSON, "jansson", "libjansson.so.4", "read saved results",
                    "libjansson-dev or jansson-devel", "libjansson4 or jansson"},
    [JM_LIBDW] = {JM_HAS_LIBDW, "libdw", "libdw.so.1",
                  "give stacks, inlined functions or source lines", "libdw-dev or elfutils-devel",
                  "libdw1 or elfutils-libs"},
    [JM_YAJL] = {JM_HAS_YAJL, "yajl", "libyajl.so.2", "read torch.profiler's traces",
                 "libyajl-dev or yajl-devel", "libyajl2 or yajl"},
    [JM_ZLIB] = {JM_HAS_ZLIB, "zlib", "libz.so.1", "read gzipped traces",
                 "zlib1g-dev or zlib-devel", "zlib1g or zlib"},
    [JM_SQLITE] = {JM_HAS_SQLITE, "SQLite", "libsqlite3.so.0", "read Nsight Systems' traces",
                   "libsqlite3-dev or sqlite-devel", "libsqlite3-0 or sqlite-libs"},
};

/* Copies count only beside this installation's own library, not in every place that it might be. */
static void *open_library(const char *file)
{
    char *own = jm_adapter_find("libjoulemark.so.0");
    char *copy =
        own ? jm_format("%.*s/joulemark-libs/%s", (int)(strrchr(own, '/') - own), own, file) : NULL;
    void *handle = dlopen(copy && access(copy, F_OK) == 0 ? copy : file, RTLD_NOW | RTLD_LOCAL);
    free(copy);
    free(own);
    return handle;
}

int jm_library_load(enum jm_library which, const struct jm_symbol *symbols, size_t count,
                    void *functions)
{
    static void *_Atomic handles[JM_LIBRARIES];
    const struct library *library = &LIBRARIES[which];
    if (!library->is_built)
        return jm_fail(ENOSYS,
                       "this joulemark was built without %s, so it cannot %s. Install %s, and "
                       "build again",
                       library->name, library->purpose, library->headers);
    void *handle = handles[which];
    if (!handle && !(handle = open_library(library->file)))
        return jm_fail(ENOSYS, "%s cannot be loaded (%s), so joulemark cannot %s. Install %s",
                       library->name, dlerror(), library->purpose, library->package);
    handles[which] = handle;
    const char *absent = jm_symbols_load(handle, symbols, count, functions);
    return absent ? jm_fail(ENOSYS, "%s lacks %s. Install a newer %s", library->file, absent,
                            library->package)
                  : 0;
}
