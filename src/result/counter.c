#include "result/counter.h"

#include <string.h>

const char *const jm_counter_state_names[JM_COUNTER_STATES] = {"open", "unavailable",
                                                               "unsupported"};

const struct jm_result_counter *jm_result_counters_find(const jm_result_counters *counters,
                                                        const char *device, const char *part,
                                                        const char *name)
{
    for (size_t i = 0; i < counters->count; i++) {
        const struct jm_result_counter *counter = &counters->at[i];
        if (strcmp(counter->name, name) == 0 && strcmp(counter->part, part) == 0 &&
            strcmp(counter->device, device) == 0)
            return counter;
    }
    return NULL;
}

bool jm_result_counters_any_open(const jm_result_counters *counters)
{
    for (size_t i = 0; i < counters->count; i++) {
        if (counters->at[i].state == JM_COUNTER_OPEN)
            return true;
    }
    return false;
}
