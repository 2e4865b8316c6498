/* Whether repeated runs show that something grew by more than a threshold. */
#ifndef JM_STATS_GATE_H
#define JM_STATS_GATE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * The chance that a gate may take of failing identical code, over all that it judges. Users are
 * promised 1 in 100. The other half is for noise that is not as the tests assume.
 */
#define JM_GATE_RISK 0.005

/* Fewer runs on a side agree with each other by chance too often to show their noise. */
enum { JM_GATE_LEAST_RUNS = 3 };

enum jm_run_order {
    JM_RUNS_APART,   /* all of one side, and then all of the other */
    JM_RUNS_MIXED,   /* over the same time */
    JM_RUNS_IN_PAIRS /* those of one index side by side */
};

/* The plug-in for pytest has the layouts of the question and the answer too. */
struct jm_gate_question {
    const double *runs[2]; /* before and after, each in the order of time */
    size_t counts[2];
    enum jm_run_order order;
    double threshold; /* a fraction */
    double risk;      /* this question's part of JM_GATE_RISK */
    /* The relative standard deviation between two sides' results, each; NaN if it is not stated. */
    double noise;
    /* The sensor's ± on the ratio: a part that also shows as scatter, and a part that does not. */
    double scattered_uncertainty, common_uncertainty;
    bool is_under_load; /* other programs were busy on either side */
    double cpu_part;    /* of wall time, on the side with more; 0 if CPU time is what is judged */
};

enum jm_gate { JM_GATE_PASSES, JM_GATE_INCONCLUSIVE, JM_GATE_FAILS, JM_GATE_LACKS_RUNS };

struct jm_gate_answer {
    enum jm_gate outcome;
    /* Fractions. `least` holds at the question's risk, and `most` ends a 95 % interval. NaN if
     * unknown. */
    double change, least, most;
};

/* 0 or -ENOMEM. A side without any value above 0 is inconclusive. */
int jm_gate_judge(const struct jm_gate_question *question, struct jm_gate_answer *answer);

/* The value that Student's t exceeds with this chance. It errs high, by 2 % at 4 degrees. */
double jm_student_bound(double chance, double freedom);

#endif
