#include "base/array.h"

#include "base/error.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int jm_array_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted <= *capacity)
        return 0;
    if (wanted > SIZE_MAX / 2 / item_size)
        return jm_out_of_memory();
    size_t grown = *capacity * 2 > wanted ? *capacity * 2 : wanted;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, grown * item_size);
    if (!items)
        return jm_out_of_memory();
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return 0;
}

int jm_array_extend(void *items_address, size_t *count, size_t *capacity, size_t wanted,
                    size_t item_size)
{
    if (wanted <= *count)
        return 0;
    if (jm_array_grow(items_address, capacity, wanted, item_size) != 0)
        return -ENOMEM;
    char *items;
    memcpy(&items, items_address, sizeof items);
    memset(items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return 0;
}

int jm_array_duplicate(void *items_address, size_t *count, size_t *capacity, size_t item_size)
{
    void *items, *copy = *count > 0 ? malloc(*count * item_size) : NULL;
    int status = *count > 0 && !copy ? jm_out_of_memory() : 0;
    memcpy(&items, items_address, sizeof items);
    if (copy)
        memcpy(copy, items, *count * item_size);
    memcpy(items_address, &copy, sizeof copy);
    *capacity = *count = copy ? *count : 0;
    return status;
}

void jm_array_drop_first(void *items, size_t *count, size_t dropped, size_t item_size)
{
    if (dropped == 0)
        return;
    *count -= dropped;
    memmove(items, (char *)items + dropped * item_size, *count * item_size);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void jm_sort_doubles(double *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (values[i] < values[i - 1]) {
            qsort(values, count, sizeof *values, compare_doubles);
            return;
        }
    }
}

double jm_quantile(double *values, size_t count, double fraction)
{
    jm_sort_doubles(values, count);
    return values[(size_t)(fraction * (double)(count - 1) + 0.5)];
}
