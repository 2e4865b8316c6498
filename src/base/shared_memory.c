#include "base/shared_memory.h"

#include "base/random.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <time.h>
#include <unistd.h>

/*
 * Processes that start together may each make a segment. Each offers its own and then looks for
 * others, so of two at least one sees the other. One that sees none has won. The rest withdraw, and
 * look again after a random pause.
 */
enum state { UNNAMED, OFFERED, IN_USE };

/* About 2 s in all. Only a process that is stopped while it makes an offer takes that long. */
enum { MOST_TRIES = 400 };
static const double LONGEST_PAUSE_NANOSECONDS = 1e7;

struct header {
    _Alignas(64) _Atomic uint32_t state;
    uint64_t name;
};

static struct header *attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

/* Another user's segment may be open to all, and must never be taken for ours. */
static bool is_ours(const struct shmid_ds *about, size_t size)
{
    return about->shm_segsz == size && about->shm_perm.cuid == geteuid() &&
           about->shm_perm.uid == geteuid() && (about->shm_perm.mode & 0777) == 0600;
}

/* Returns the segment that is in use, if any. Otherwise it tells whether another is on offer. */
static struct header *find(uint64_t name, size_t size, int own, bool *is_offered)
{
    struct shm_info all;
    struct shmid_ds about;
    *is_offered = false;
    for (int index = shmctl(0, SHM_INFO, (void *)&all); index >= 0; index--) {
        int id = shmctl(index, SHM_STAT, &about);
        struct header *header = id >= 0 && id != own && is_ours(&about, size) ? attach(id) : NULL;
        if (!header)
            continue;
        uint32_t state = header->state;
        if (state == IN_USE && header->name == name)
            return header;
        *is_offered |= state == OFFERED && header->name == name;
        shmdt(header);
    }
    return NULL;
}

static struct header *offer(uint64_t name, size_t size, int *id)
{
    if ((*id = shmget(IPC_PRIVATE, size, 0600)) < 0)
        return NULL;
    struct header *header = attach(*id);
    shmctl(*id, IPC_RMID, NULL);
    if (header) {
        header->name = name;
        header->state = OFFERED;
    }
    return header;
}

void *jm_shared_memory_join(uint64_t name, size_t size, void (*set_up)(void *memory))
{
    uint64_t random = (uint64_t)getpid() ^ (uintptr_t)&name;
    struct header *found = NULL;
    size += sizeof *found;
    for (int tries = 0; tries < MOST_TRIES && !found; tries++) {
        bool is_offered;
        int id;
        if (tries > 0)
            nanosleep(&(struct timespec){0, (long)(LONGEST_PAUSE_NANOSECONDS * jm_random(&random))},
                      NULL);
        if ((found = find(name, size, -1, &is_offered)) || is_offered)
            continue;
        struct header *own = offer(name, size, &id);
        if (!own)
            return NULL;
        if ((found = find(name, size, id, &is_offered)) || is_offered) {
            shmdt(own);
            continue;
        }
        set_up(own + 1);
        own->state = IN_USE;
        found = own;
    }
    if (found)
        madvise(found, size, MADV_DONTDUMP);
    return found ? found + 1 : NULL;
}

void jm_shared_memory_leave(void *memory)
{
    if (memory)
        shmdt((struct header *)memory - 1);
}

void jm_shared_lock_init(pthread_mutex_t *lock)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void jm_shared_lock(pthread_mutex_t *lock)
{
    if (pthread_mutex_lock(lock) == EOWNERDEAD)
        pthread_mutex_consistent(lock);
}
