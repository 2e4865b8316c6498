#include "api/copies.h"

#include "base/notes.h"

#include <link.h>
#include <stddef.h>

/* Guarded by the loader's lock, which dl_iterate_phdr() holds and which is recursive. */
__attribute__((used)) unsigned jm_copy_number;

JM_NOTE(JM_NOTE_COPY_NUMBER, jm_copy_number);

static bool keep_highest(const void *variable, const char *file, void *arg)
{
    const unsigned *number = variable;
    unsigned *highest = arg;
    (void)file;
    *highest = *number > *highest ? *number : *highest;
    return false;
}

unsigned jm_copy_count(void)
{
    unsigned highest = 0;
    jm_notes_visit(JM_NOTE_COPY_NUMBER, keep_highest, &highest);
    return highest;
}

static int take_number_locked(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)object, (void)size, (void)unused;
    jm_copy_number = jm_copy_count() + 1;
    return 1;
}

unsigned jm_copy_take_number(void)
{
    dl_iterate_phdr(take_number_locked, NULL);
    return jm_copy_number;
}
