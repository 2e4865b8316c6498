/* A gate's verdicts on two commands' runs: on the whole, and on each region and unit of work. */
#ifndef JM_BENCH_VERDICTS_H
#define JM_BENCH_VERDICTS_H

#include "result/benchmark.h"
#include "stats/gate.h"

struct jm_gate_rules {
    double threshold; /* a fraction; NaN for no gate */
    double noise;     /* as in a jm_gate_question */
    enum jm_metric metric;
    bool is_cpu_time; /* the time is that, which only the whole has */
};

/* How the runs were made. */
struct jm_gate_setting {
    enum jm_run_order order;
    size_t commands; /* how many pairs the gate judges, since they share its risk */
    bool is_under_load;
};

struct jm_gate_verdict {
    const struct jm_benchmark_part *part; /* NULL for the whole */
    struct jm_gate_answer answer;
};

typedef JM_ARRAY(struct jm_gate_verdict) jm_gate_verdicts;

/* Fills an empty list, the whole first. Both sides must be summarised. */
int jm_gate_verdicts_make(jm_gate_verdicts *verdicts, const struct jm_benchmark *const sides[2],
                          struct jm_gate_rules rules, struct jm_gate_setting setting);

#endif
