/* Which socket each CPU belongs to. */
#ifndef JM_TELEMETRY_TOPOLOGY_H
#define JM_TELEMETRY_TOPOLOGY_H

#include "base/perf.h"
#include "sources/machine.h"

struct jm_die {
    int socket, id;
};

struct jm_topology {
    jm_cpus cpus;                 /* those that are online */
    JM_ARRAY(int) cpu_sockets;    /* for each of them */
    JM_ARRAY(int) sockets;        /* their numbers, ascending; never empty */
    JM_ARRAY(struct jm_die) dies; /* in the kernel's logical order */
};

/* Free it also on failure. */
int jm_topology_read(struct jm_topology *topology, const struct jm_machine *machine);
void jm_topology_free(struct jm_topology *topology);

/* -1 for a CPU that is not online. */
int jm_topology_socket_of(const struct jm_topology *topology, int cpu);

#endif
