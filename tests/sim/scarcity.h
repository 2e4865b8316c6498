/* Makes allocations fail, in a program that is linked with --wrap for them. */
#ifndef SIM_SCARCITY_H
#define SIM_SCARCITY_H

#include <stdbool.h>

/* This thread's allocation of that number fails, from 0 on, and with `lasting` all later ones. */
void sim_fail_allocation(long number, bool lasting);

/* Ends that. Returns whether any has failed. */
bool sim_allow_allocations(void);

#endif
