/* Asks each back end for its channels, and makes one machine of them. */
#ifndef JM_SOURCES_DISCOVERY_H
#define JM_SOURCES_DISCOVERY_H

#include "sources/source.h"

struct jm_machine_options jm_machine_options_from_environment(void);

/* A machine without sensors is no failure. Close it also when this fails. */
int jm_machine_open(struct jm_machine *machine, const struct jm_machine_options *options);
void jm_machine_close(struct jm_machine *machine);

#endif
