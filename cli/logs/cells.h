/* The number in a cell, as a spreadsheet or a logger writes it. */
#ifndef JM_CLI_LOGS_CELLS_H
#define JM_CLI_LOGS_CELLS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Reads a number, and returns what follows it, or NULL. `grouping` is the comma or the point if
 * that is known to group thousands. With 0, a single one of either is decimal.
 */
const char *jm_cell_number(const char *cell, char grouping, double *value);

/*
 * The same for a reading, which a limit may follow, as in "100/750 W" and "97W / 300W". What is
 * returned is then the unit after the limit.
 */
const char *jm_cell_reading(const char *cell, char grouping, double *value);

/* Like jm_cell_number(), but it passes over a limit if that is in a unit of power. */
const char *jm_cell_any_number(const char *cell, double *value);

/* Whether the cell says that there is no reading, as "[N/A]" does. */
bool jm_cell_is_missing(const char *cell);

#endif
