/* --fail-above: judges changes, and says so in a result's verdicts. */
#ifndef JM_CLI_COMPARE_GATE_H
#define JM_CLI_COMPARE_GATE_H

#include "bench/verdicts.h"
#include "cli/common/command.h"
#include "cli/compare/side.h"

#define CLI_NO_GATE                                                                                \
    {                                                                                              \
        .threshold = NAN, .noise = NAN                                                             \
    }

/* Each stores into a struct jm_gate_rules. */
cli_take cli_gate_take_threshold, cli_gate_take_metric, cli_gate_take_noise;

/* Lines for a table of options. `gate` is the offset of the rules in the command's settings. */
/* clang-format off */
#define CLI_FAIL_ABOVE(gate, help) {"fail-above", 0, "P%", help, cli_gate_take_threshold, gate, NULL}
#define CLI_METRIC(gate) \
    {"metric", 0, "NAME", "What --fail-above judges: energy (the default), time or cpu-time.", \
     cli_gate_take_metric, gate, "energy time cpu-time"}
/* clang-format on */

/* Both return the exit status. The first judges each command of a benchmark against its first. */
int cli_gate_benchmarks(struct jm_gate_rules rules, struct jm_result *result);
int cli_gate_sides(struct jm_gate_rules rules, const struct cli_side sides[2],
                   struct jm_result *comparison);

#endif
