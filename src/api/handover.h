/* Hands a program's regions to the `joulemark run` that started it. */
#ifndef JM_API_HANDOVER_H
#define JM_API_HANDOVER_H

#include "result/result.h"

/* Replaces what this process has put into that directory before. */
int jm_hand_over(const struct jm_result *result, const char *directory);

#endif
