/* A list that owns its strings. All zero is an empty one. */
#ifndef JM__STRING_LIST_H
#define JM__STRING_LIST_H

#include "base/array.h"

typedef JM_ARRAY(char *) jm_strings;

/* Takes `string`, also on failure. NULL stands for a failed allocation. */
int jm_strings_add(jm_strings *strings, char *string);
/* So that "hwmon9" comes before "hwmon10". */
void jm_strings_sort_by_number(jm_strings *strings);
void jm_strings_free(jm_strings *strings);

#endif
