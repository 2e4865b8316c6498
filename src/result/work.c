#include "result/work.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int jm_work_add(jm_work_amounts *work, const char *unit, double amount)
{
    size_t place = 0;
    while (place < work->count && strcmp(work->at[place].unit, unit) < 0)
        place++;
    if (place == work->count || strcmp(work->at[place].unit, unit) != 0) {
        char *copy = strdup(unit);
        if (!copy || JM_RESERVE(*work, work->count + 1) != 0) {
            free(copy);
            return jm_out_of_memory();
        }
        memmove(&work->at[place + 1], &work->at[place], (work->count++ - place) * sizeof *work->at);
        work->at[place] = (struct jm_work_amount){copy, 0};
    }
    work->at[place].amount += amount;
    return 0;
}

int jm_work_merge(jm_work_amounts *work, const jm_work_amounts *added)
{
    int status = 0;
    for (size_t i = 0; i < added->count && status == 0; i++)
        status = jm_work_add(work, added->at[i].unit, added->at[i].amount);
    return status;
}

double jm_work_amount_of(const jm_work_amounts *work, const char *unit)
{
    for (size_t i = 0; i < work->count; i++) {
        if (strcmp(work->at[i].unit, unit) == 0)
            return work->at[i].amount;
    }
    return NAN;
}

void jm_work_free(jm_work_amounts *work)
{
    for (size_t i = 0; i < work->count; i++)
        free(work->at[i].unit);
    free(work->at);
    *work = (jm_work_amounts){0};
}
