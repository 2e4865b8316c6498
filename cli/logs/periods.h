/* Rows that are stamped with the start of the time that they cover, as a meter's export has. */
#ifndef JM_CLI_LOGS_PERIODS_H
#define JM_CLI_LOGS_PERIODS_H

#include "cli/logs/table.h"

/* Whether a value is that of a stretch of time, and not of one moment. */
static inline bool jm_covers_time(enum jm_value_kind kind)
{
    return kind == JM_VALUE_MEAN_POWER || kind == JM_VALUE_ENERGY_PER_ROW;
}

/* Whether the heading is that of a start or an end, such as "interval_start" or "Valid To". */
bool jm_heads_start(const struct jm_interpretation *interpretation, size_t column);
bool jm_heads_end(const struct jm_interpretation *interpretation, size_t column);

/*
 * For a table whose rows state their ends. If a device's rows overlap, it refuses a mean power. Of
 * energies it warns, and forgets their ends.
 */
int jm_check_periods(struct jm_table *table);

/*
 * Stamps each row with its end, as the other steps expect. A row without a reading is put wherever
 * one begins that does not follow on another. The rows must be in order, and their kind settled.
 */
int jm_stamp_at_ends(const struct jm_table *table, struct jm_log_channel *channel);

/* Adds to the log's interpretation, if that was done. */
int jm_describe_periods(const struct jm_table *table);

#endif
