/* --fail-above: judges changes, and says so in a result's verdicts. */
#ifndef JM_CLI_COMPARE_GATE_H
#define JM_CLI_COMPARE_GATE_H

#include "cli/common/command.h"
#include "result/result.h"

struct cli_gate {
    double threshold; /* a fraction; NaN for no gate */
    enum jm_metric metric;
};

cli_take cli_gate_take_threshold, cli_gate_take_metric;

/* Lines for a table of options. `gate` is the offset of a cli_gate in the command's settings. */
/* clang-format off */
#define CLI_FAIL_ABOVE(gate, help) {"fail-above", 0, "P%", help, cli_gate_take_threshold, gate, NULL}
#define CLI_METRIC(gate, value, help) {"metric", 0, value, help, cli_gate_take_metric, gate, "energy time"}
/* clang-format on */

/* Both return the exit status. `has_failed` is for a measured command. */
int cli_gate_benchmarks(struct cli_gate gate, struct jm_result *result);
int cli_gate_changes(struct cli_gate gate, bool has_failed, struct jm_result *comparison);

#endif
