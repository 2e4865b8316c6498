#include "cli/profile/symbols/extents.h"

#include "base/sorted.h"

#include <stdlib.h>

/* Assembly code can have entry points inside a function, but only a few. */
enum { MOST_NESTED = 8 };

static int compare(const void *left, const void *right)
{
    const struct cli_extent *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

void cli_extents_sort(cli_extents *extents)
{
    if (extents->count == 0)
        return;
    qsort(extents->at, extents->count, sizeof *extents->at, compare);
    size_t kept = 1;
    for (size_t i = 1; i < extents->count; i++) {
        if (extents->at[i].start != extents->at[kept - 1].start)
            extents->at[kept++] = extents->at[i];
    }
    extents->count = kept;
}

struct cli_extent *cli_extents_find(const cli_extents *extents, uint64_t address)
{
    size_t place;
    JM_BISECT(place, extents->count, extents->at[place].start <= address);
    for (size_t back = 1; back <= place && back <= MOST_NESTED; back++) {
        struct cli_extent *extent = &extents->at[place - back];
        if (address - extent->start < extent->size)
            return extent;
    }
    return NULL;
}
