/*
 * Makes the library's requests to the system fail, in a program that is linked with --wrap for
 * them.
 */
#ifndef SIM_SCARCITY_H
#define SIM_SCARCITY_H

#include <stdbool.h>

enum sim_request { SIM_ALLOCATION, SIM_OPEN, SIM_READ, SIM_WRITE, SIM_THREAD, SIM_REQUESTS };

/*
 * This thread's request of that kind and number fails, from 0 on, and with `lasting` all later
 * ones.
 */
void sim_fail_request(enum sim_request kind, long number, bool lasting);
/* Ends that. Returns whether any has failed. */
bool sim_allow_requests(void);

#endif
