/* Whether intervals hold when the device, the sensor or the polling misbehaves. */
#include "bench.h"

#include "sim/faults.h"

#include <string.h>

enum { RUNS = 60 };

/* An argument picks the faults with that word in their names. */
int main(int argc, char **argv)
{
    for (const struct sim_fault *fault = sim_faults; fault < sim_faults + SIM_FAULTS; fault++) {
        if (argc > 1 && !strstr(fault->name, argv[1]))
            continue;
        size_t wrong_totals;
        struct sim_score score = sim_fault_score(fault, RUNS, &wrong_totals);
        bench_report(fault->name,
                     10 * score.held >= 9 * score.intervals && 10 * wrong_totals <= RUNS,
                     "90 % hold", "%.2f, ± %.2f; %.0f %% of %zu hold, and %.0f %% of the totals",
                     100 * score.misplaced / score.joules, 100 * score.width / score.joules,
                     100 * (double)score.held / (double)score.intervals, score.intervals,
                     100 - 100 * (double)wrong_totals / RUNS);
    }
    return 0;
}
