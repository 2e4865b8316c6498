/* Amounts of work that a program counted, such as 4,096 of "token". */
#ifndef JM_RESULT_WORK_H
#define JM_RESULT_WORK_H

#include "base/array.h"

struct jm_work_amount {
    char *unit;
    double amount;
};

/* Each unit once, in alphabetical order. All zero is empty. */
typedef JM_ARRAY(struct jm_work_amount) jm_work_amounts;

/* The unit is copied. 0 or -ENOMEM. */
int jm_work_add(jm_work_amounts *work, const char *unit, double amount);
int jm_work_merge(jm_work_amounts *work, const jm_work_amounts *added);

/* NaN if the unit was not counted. */
double jm_work_amount_of(const jm_work_amounts *work, const char *unit);

void jm_work_free(jm_work_amounts *work);

#endif
