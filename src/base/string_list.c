#include "base/string_list.h"

#include <stdlib.h>
#include <string.h>

int jm_strings_add(jm_strings *strings, char *string)
{
    if (string && JM_APPEND(*strings, string) == 0)
        return 0;
    free(string);
    return jm_out_of_memory();
}

static int compare_numbers(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

void jm_strings_sort_by_number(jm_strings *strings)
{
    if (strings->count > 1)
        qsort(strings->at, strings->count, sizeof *strings->at, compare_numbers);
}

void jm_strings_free(jm_strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->at[i]);
    free(strings->at);
    *strings = (jm_strings){0};
}
