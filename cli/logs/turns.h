/* Checks that the rows of each channel are one device's, and not those of several in turn. */
#ifndef JM_CLI_LOGS_TURNS_H
#define JM_CLI_LOGS_TURNS_H

#include "cli/logs/table.h"

/*
 * Refuses rows that share their moments, come in bursts or make a saw-tooth, unless --turns has
 * explained them. nvidia-smi has a row for each card, so there they become cards, with a warning.
 */
int jm_check_turns(struct jm_table *table);

#endif
