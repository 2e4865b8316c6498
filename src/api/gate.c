/* The gate's statistics, for the plug-in for pytest. */
#include "api/private.h"

#include "api/entry.h"
#include "stats/gate.h"
#include "stats/interval.h"

int jm_private_gate_judge(const struct jm_gate_question *question, size_t questions,
                          struct jm_gate_answer *answer)
{
    JM_ENTRY;
    struct jm_gate_question asked = *question;
    asked.risk = JM_GATE_RISK / (double)questions;
    return jm_gate_judge(&asked, answer);
}

double jm_private_student_95(double freedom)
{
    JM_ENTRY;
    return jm_student_95(freedom);
}
