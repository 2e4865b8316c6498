#include "base/workspace.h"

#include "base/error.h"
#include "base/guard.h"

#include <pthread.h>
#include <stdlib.h>

struct workspace {
    struct workspace *earlier; /* of the same thread */
    void (*release)(void *workspace);
    max_align_t contents[];
};

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t latest_key;
static bool have_key;

static void destroy(struct workspace *workspace)
{
    if (workspace->release)
        workspace->release(workspace->contents);
    free(workspace);
}

static void destroy_abandoned(void *latest)
{
    JM_GUARD;
    for (struct workspace *workspace = latest, *earlier; workspace; workspace = earlier) {
        earlier = workspace->earlier;
        destroy(workspace);
    }
}

static void create_key(void)
{
    have_key = pthread_key_create(&latest_key, destroy_abandoned) == 0;
}

void *jm_workspace_new(size_t size, void (*release)(void *workspace))
{
    pthread_once(&key_once, create_key);
    struct workspace *workspace = have_key ? calloc(1, sizeof *workspace + size) : NULL;
    if (workspace) {
        workspace->earlier = pthread_getspecific(latest_key);
        workspace->release = release;
        if (pthread_setspecific(latest_key, workspace) == 0)
            return workspace->contents;
    }
    free(workspace);
    jm_error_set("out of memory");
    return NULL;
}

void jm_workspace_free(void *workspace)
{
    struct workspace *latest = pthread_getspecific(latest_key), **link = &latest;
    while ((void *)(*link)->contents != workspace)
        link = &(*link)->earlier;
    struct workspace *found = *link;
    *link = found->earlier;
    pthread_setspecific(latest_key, latest);
    destroy(found);
}
