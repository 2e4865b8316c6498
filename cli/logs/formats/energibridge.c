/* EnergiBridge's CSV, whose columns depend on the machine. */
#include "cli/logs/format.h"

static const struct jm_column_rule columns[] = {
    {"PACKAGE_ENERGY (J)", "cpu:0", JM_ENERGY_COUNTER, 1},
    {"CPU_ENERGY (J)", "cpu:0", JM_ENERGY_COUNTER, 1},
    {"DRAM_ENERGY (J)", "dram:0", JM_ENERGY_COUNTER, 1},
    {"PP0_ENERGY (J)", "cores:0", JM_ENERGY_COUNTER, 1},
    {"PP1_ENERGY (J)", "igpu:0", JM_ENERGY_COUNTER, 1},
    {"CPU_POWER (Watts)", "cpu:0", JM_USUAL_POWER, 1},
    {"SYSTEM_POWER (Watts)", "node", JM_USUAL_POWER, 1},
    {"GPU*_POWER (mWatts)", "gpu:", JM_USUAL_POWER, 1e-3},
    {0}};

const struct jm_log_format jm_energibridge_format = {"EnergiBridge",
                                                     "?(\")Delta?(\")[,;\t]?(\")Time?(\")[,;\t]*",
                                                     .columns = columns, .time = "Time"};
