/* --fail-above: judges changes, and says so in a result's verdicts. */
#ifndef JM_CLI_COMPARE_GATE_H
#define JM_CLI_COMPARE_GATE_H

#include "result/result.h"

struct cli_gate {
    double threshold; /* a fraction; NaN for no gate */
    enum jm_metric metric;
};

int cli_gate_take_threshold(struct cli_gate *gate, const char *text);
int cli_gate_take_metric(struct cli_gate *gate, const char *text);

/* Both return the exit status. `has_failed` is for a measured command. */
int cli_gate_benchmarks(struct cli_gate gate, struct jm_result *result);
int cli_gate_changes(struct cli_gate gate, bool has_failed, struct jm_result *comparison);

#endif
