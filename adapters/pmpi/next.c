#include "pmpi/next.h"

#include "base/guard.h"
#include "common/slots.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/*
 * A module of Python's has its libraries in a scope of its own. Two modules may even have two, such
 * as MPI and a solver's serial stand-in for it. So there the answer is kept for each call site.
 */
static struct jm_slots by_call_site;

static bool is_ours(const void *address)
{
    Dl_info ours, theirs;
    return dladdr(&by_call_site, &ours) && dladdr(address, &theirs) &&
           ours.dli_fbase == theirs.dli_fbase;
}

/* In a loaded file, and what that needs. If it is there, the file stays loaded. */
static void *find_from(const char *file, const char *name)
{
    void *library = file && *file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = library ? dlsym(library, name) : NULL;
    if (function && !is_ours(function))
        return function;
    if (library)
        dlclose(library);
    return NULL;
}

struct nth_file {
    size_t to_skip;
    char *name;
};

static int copy_nth_name(struct dl_phdr_info *object, size_t size, void *arg)
{
    struct nth_file *file = arg;
    (void)size;
    if (file->to_skip-- > 0)
        return 0;
    file->name = strdup(object->dlpi_name);
    return 1;
}

/* For a call through a pointer. dlopen() may not be called while the files are being listed. */
static void *find_anywhere(const char *name)
{
    void *function = NULL;
    for (size_t n = 0; !function; n++) {
        struct nth_file file = {n, NULL};
        if (dl_iterate_phdr(copy_nth_name, &file) == 0)
            break;
        function = find_from(file.name, name);
        free(file.name);
    }
    return function;
}

static void *search(struct jm_next *next, const void *caller, uint64_t site)
{
    JM_GUARD;
    Dl_info file;
    void *function = dlsym(RTLD_NEXT, next->name);
    if (function) {
        next->global = function;
        return function;
    }
    if (!dladdr(caller, &file) || !(function = find_from(file.dli_fname, next->name)))
        function = find_anywhere(next->name);
    if (function)
        jm_slots_put(&by_call_site, site, (uintptr_t)function);
    return function;
}

void *jm_next_find(struct jm_next *next, const void *caller)
{
    void *function = next->global;
    if (function)
        return function;
    uint64_t site = jm_slots_key(jm_slots_key(0, (uintptr_t)next), (uintptr_t)caller);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was stored as an integer */
    function = (void *)(uintptr_t)jm_slots_get(&by_call_site, site);
    return function ? function : search(next, caller, site);
}
