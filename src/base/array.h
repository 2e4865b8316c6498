/* Growing arrays. */
#ifndef JM_BASE_ARRAY_H
#define JM_BASE_ARRAY_H

#include "base/error.h"

#include <errno.h>
#include <stddef.h>

#define JM_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define JM_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

/* These evaluate `array` more than once. */

/* Just past the last item. An empty array may be NULL, to which C lets nothing be added. */
#define JM_END(array) ((array).count > 0 ? (array).at + (array).count : (array).at)

/* Makes room for `wanted` items. 0 or -ENOMEM. */
#define JM_RESERVE(array, wanted)                                                                  \
    ((array).at && (wanted) <= (array).capacity                                                    \
         ? 0                                                                                       \
         : jm_array_grow(&(array).at, &(array).capacity, (wanted), sizeof *(array).at))

/* Appends a value. 0 or -ENOMEM. */
#define JM_APPEND(array, ...)                                                                      \
    (JM_RESERVE(array, (array).count + 1) != 0                                                     \
         ? -ENOMEM                                                                                 \
         : ((array).at[(array).count] = (__VA_ARGS__), (array).count++, 0))

/* Appends zeroed items until there are `wanted`. 0 or -ENOMEM. */
#define JM_EXTEND(array, wanted)                                                                   \
    jm_array_extend(&(array).at, &(array).count, &(array).capacity, (wanted), sizeof *(array).at)

/* Gives a copied array items of its own. 0, or -ENOMEM and an empty array. */
#define JM_DUPLICATE(array)                                                                        \
    jm_array_duplicate(&(array).at, &(array).count, &(array).capacity, sizeof *(array).at)

#define JM_DROP_FIRST(array, dropped)                                                              \
    jm_array_drop_first((array).at, &(array).count, (dropped), sizeof *(array).at)

int jm_array_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size);
int jm_array_extend(void *items_address, size_t *count, size_t *capacity, size_t wanted,
                    size_t item_size);
int jm_array_duplicate(void *items_address, size_t *count, size_t *capacity, size_t item_size);
void jm_array_drop_first(void *items, size_t *count, size_t dropped, size_t item_size);

/* Ascending, in place. */
void jm_sort_doubles(double *values, size_t count);

/* The value that `fraction` of the others lie below. Sorts `values`; count must not be 0. */
double jm_quantile(double *values, size_t count, double fraction);

#endif
