/* Arrays that are kept in order. */
#ifndef JM_BASE_SORTED_H
#define JM_BASE_SORTED_H

#include <stdbool.h>
#include <stdlib.h>

/*
 * A binary search. `is_before` is an expression in `index` that holds for the first items and for
 * no others. `index` is left at the first for which it does not, or at `count`.
 */
#define JM_BISECT(index, count, is_before)                                                         \
    do {                                                                                           \
        size_t low_ = 0, high_ = (count);                                                          \
        while ((index) = low_ + (high_ - low_) / 2, low_ < high_) {                                \
            if (is_before)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
    } while (0)

/* qsort() for items that mostly come in order, which is far quicker to see. True if they did not.
 */
static inline bool jm_sort_if_needed(void *items, size_t count, size_t size,
                                     int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return true;
        }
    }
    return false;
}

#define JM_SORT(array, compare)                                                                    \
    jm_sort_if_needed((array).at, (array).count, sizeof *(array).at, compare)

#endif
