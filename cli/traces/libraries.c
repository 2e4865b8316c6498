#include "cli/traces/libraries.h"

#include "base/error.h"

#include <dlfcn.h>

static const struct library {
    bool is_built;
    const char *name, *file, *reads, *headers, *package;
} libraries[JM_TRACE_LIBRARIES] = {
    [JM_YAJL] = {JM_HAS_YAJL, "yajl", "libyajl.so.2", "torch.profiler's traces",
                 "libyajl-dev or yajl-devel", "libyajl2 or yajl"},
    [JM_ZLIB] = {JM_HAS_ZLIB, "zlib", "libz.so.1", "gzipped traces", "zlib1g-dev or zlib-devel",
                 "zlib1g or zlib"},
    [JM_SQLITE] = {JM_HAS_SQLITE, "SQLite", "libsqlite3.so.0", "Nsight Systems' traces",
                   "libsqlite3-dev or sqlite-devel", "libsqlite3-0 or sqlite-libs"},
};

int jm_trace_library_load(enum jm_trace_library which, const struct jm_symbol *symbols,
                          size_t count, void *functions)
{
    const struct library *library = &libraries[which];
    if (!library->is_built)
        return jm_fail(ENOSYS,
                       "this joulemark was built without %s, so it cannot read %s. Install %s, and "
                       "build again",
                       library->name, library->reads, library->headers);
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return jm_fail(ENOSYS, "%s cannot be read without %s (%s). Install %s", library->reads,
                       library->name, dlerror(), library->package);
    const char *absent = jm_symbols_load(handle, symbols, count, functions);
    return absent ? jm_fail(ENOSYS, "%s lacks %s. Install a newer %s", library->file, absent,
                            library->package)
                  : 0;
}

void jm_trace_libraries_print_absent(FILE *out)
{
    for (enum jm_trace_library library = 0; library < JM_TRACE_LIBRARIES; library++) {
        if (jm_trace_library_load(library, NULL, 0, NULL) != 0)
            fprintf(out, "%s.\n", jm_error_message());
    }
}
