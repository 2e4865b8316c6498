#include "meter/sharing.h"

#include "session/thread.h"

#include <pthread.h>

/* The running cycles, the latest first. It needs the process's lock. */
static struct jm_sharing *running;

void jm_sharing_begin(struct jm_sharing *sharing, uintptr_t task)
{
    jm_process_lock();
    *sharing = (struct jm_sharing){sharing->channels, task ? task : (uintptr_t)pthread_self(),
                                   false, running};
    for (struct jm_sharing *other = running; other; other = other->earlier) {
        if (other->channels & sharing->channels && other->owner != sharing->owner)
            other->is_shared = sharing->is_shared = true;
    }
    running = sharing;
    jm_process_unlock();
}

bool jm_sharing_end(struct jm_sharing *sharing)
{
    if (!sharing->owner)
        return false;
    jm_process_lock();
    struct jm_sharing **link = &running;
    /* These began later and end later, so they are not nested: an event loop's requests, say. */
    for (; *link != sharing; link = &(*link)->earlier) {
        if ((*link)->channels == sharing->channels)
            (*link)->is_shared = sharing->is_shared = true;
    }
    *link = sharing->earlier;
    sharing->owner = 0;
    bool is_shared = sharing->is_shared;
    jm_process_unlock();
    return is_shared;
}
