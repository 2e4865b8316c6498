/* Intel Power Gadget's CSV, with running totals for each package. */
#include "cli/logs/format.h"

#include <string.h>

static const struct jm_column_rule columns[] = {
    {"Cumulative Processor Energy_*(Joules)", "cpu:", JM_ENERGY_COUNTER, 1},
    {"Cumulative DRAM Energy_*(Joules)", "dram:", JM_ENERGY_COUNTER, 1},
    {"Cumulative IA Energy_*(Joules)", "cores:", JM_ENERGY_COUNTER, 1},
    {"Cumulative GT Energy_*(Joules)", "igpu:", JM_ENERGY_COUNTER, 1},
    {0}};

/* A summary follows the rows. */
static int drop_summary(struct jm_translation *state, const char *line, struct jm_text *row)
{
    (void)state;
    jm_text_add(row, strstr(line, " = ") ? "" : line);
    return 0;
}

const struct jm_log_format jm_power_gadget_format = {
    "Intel Power Gadget", "*System Time*Elapsed Time (sec)*", drop_summary,
    .columns = columns,   .time = "Elapsed Time (sec)",       .begins_at_zero = true};
