/* The ranges of adapters, in the global profile. host.h describes these. */
#ifndef JM_API_RANGES_H
#define JM_API_RANGES_H

#include "base/name_table.h"

struct jm_name *jm_api_range_name(const char *text);
int jm_api_range_push(const void *stack, struct jm_name *name);
int jm_api_range_pop(const void *stack);
uint64_t jm_api_range_start(struct jm_name *name);
void jm_api_range_end(uint64_t range);

#endif
