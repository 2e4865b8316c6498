#include "common/adapter.h"

#include "base/guard.h"
#include "base/notes.h"
#include "format/wire.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libjoulemark.so.0"

/* A line this short is appended in one piece, also when many processes write at once. */
enum { LONGEST_LINE = 1024 };

void jm_adapter_tell(const char *hook, enum jm_hook_event event, const char *reason)
{
    JM_GUARD;
    const char *directory = secure_getenv(JM_COLLECT_VARIABLE);
    char *path, line[LONGEST_LINE];
    if (!directory || !*directory || asprintf(&path, "%s/" JM_HOOK_LOG, directory) < 0)
        return;
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    free(path);
    if (fd < 0)
        return;
    snprintf(line, sizeof line, "%s %c%s", hook, event, reason ? reason : "");
    size_t length = strcspn(line, "\n");
    line[length] = '\n';
    /* A failure has nobody to be told to. */
    (void)!write(fd, line, length + 1);
    close(fd);
}

struct copy {
    const struct jm_host *host;
    char *file;
};

static bool take_if_ours(const void *variable, const char *file, void *arg)
{
    const struct jm_host *host = variable;
    if (strcmp(host->release, JOULEMARK_VERSION) != 0 || host->size != sizeof *host)
        return false;
    *(struct copy *)arg = (struct copy){host, *file ? strdup(file) : NULL};
    return true;
}

/* Opening its file waits until another thread has finished loading it, and keeps it loaded. */
static const struct jm_host *find_loaded(void)
{
    struct copy copy = {0};
    jm_notes_visit(JM_NOTE_HOST, take_if_ours, &copy);
    bool stays = !copy.file || dlopen(copy.file, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    free(copy.file);
    return stays ? copy.host : NULL;
}

static const struct jm_host *load(const char *hook)
{
    char *path = jm_adapter_find(LIBRARY), reason[LONGEST_LINE];
    const char *failure = dlopen(path ? path : LIBRARY, RTLD_NOW) ? NULL : dlerror();
    const struct jm_host *host = failure ? NULL : find_loaded();
    if (!host) {
        snprintf(reason, sizeof reason, "the adapter cannot load joulemark's library: %s",
                 failure ? failure : "it is of another release");
        jm_adapter_tell(hook, JM_HOOK_FAILED, reason);
    }
    free(path);
    return host;
}

/* It takes no lock, since the caller may hold the loader's. Threads that race find the same. */
const struct jm_host *jm_adapter_host(const char *hook)
{
    static _Atomic(const struct jm_host *) known;
    static atomic_bool has_failed;
    const struct jm_host *host = known;
    if (host || has_failed)
        return host;
    JM_GUARD;
    if ((host = find_loaded()) || (host = load(hook)))
        known = host;
    else
        has_failed = true;
    return host;
}

const struct jm_host *jm_adapter_fire(const char *hook)
{
    static _Atomic(const struct jm_host *) fired;
    const struct jm_host *host = fired;
    if (!host && (host = jm_adapter_host(hook)) && !atomic_exchange(&fired, host))
        jm_adapter_tell(hook, JM_HOOK_FIRED, NULL);
    return host;
}

void jm_adapter_tell_of_crowding(const char *hook)
{
    static atomic_bool has_told;
    if (!atomic_exchange(&has_told, true))
        jm_adapter_tell(hook, JM_HOOK_INCOMPLETE, "over 10,000 that overlap were open at once");
}
