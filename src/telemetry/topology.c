#include "telemetry/topology.h"

#include "base/number.h"
#include "base/sysfs.h"
#include "sources/rapl.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *left, const void *right)
{
    return (*(const int *)left > *(const int *)right) - (*(const int *)left < *(const int *)right);
}

static int list_cpus(const char *root, jm_cpus *cpus)
{
    char directory[PATH_MAX], online[4096];
    jm_format_into(directory, sizeof directory, "%s/sys/devices/system/cpu", root);
    if (jm_sysfs_text(directory, "online", online, sizeof online) == 0)
        return jm_cpus_parse(online, cpus);
    jm_strings paths = {0};
    int status = jm_sysfs_list(directory, "cpu", &paths) == -ENOMEM ? -ENOMEM : 0;
    for (size_t i = 0; i < paths.count && status == 0; i++) {
        uint64_t cpu;
        if (jm_parse_u64(strrchr(paths.at[i], '/') + strlen("/cpu"), &cpu) && cpu <= INT_MAX)
            status = JM_APPEND(*cpus, (int)cpu);
    }
    jm_strings_free(&paths);
    if (cpus->count > 1)
        qsort(cpus->at, cpus->count, sizeof *cpus->at, ascending);
    return status;
}

static int add_socket(struct jm_topology *topology, int socket)
{
    for (size_t i = 0; i < topology->sockets.count; i++) {
        if (topology->sockets.at[i] == socket)
            return 0;
    }
    return JM_APPEND(topology->sockets, socket);
}

static int add_die(struct jm_topology *topology, struct jm_die die)
{
    for (size_t i = 0; i < topology->dies.count; i++) {
        if (topology->dies.at[i].socket == die.socket && topology->dies.at[i].id == die.id)
            return 0;
    }
    return JM_APPEND(topology->dies, die);
}

int jm_topology_read(struct jm_topology *topology, const struct jm_machine *machine)
{
    *topology = (struct jm_topology){0};
    int status = list_cpus(machine->root, &topology->cpus);
    for (size_t i = 0; i < topology->cpus.count && status == 0; i++) {
        int cpu = topology->cpus.at[i], socket = jm_cpu_place(machine, cpu, "physical_package_id");
        if (JM_APPEND(topology->cpu_sockets, socket) != 0 || add_socket(topology, socket) != 0 ||
            add_die(topology, (struct jm_die){socket, jm_cpu_place(machine, cpu, "die_id")}) != 0)
            status = -ENOMEM;
    }
    /* A container may show the sensors and hide the CPUs. */
    for (size_t c = 0; c < machine->channels.count && status == 0; c++) {
        if (machine->channels.at[c].kind == JM_KIND_CPU)
            status = add_socket(topology, machine->channels.at[c].index);
    }
    if (status == 0 && topology->sockets.count == 0)
        status = add_socket(topology, 0);
    if (status == 0)
        qsort(topology->sockets.at, topology->sockets.count, sizeof(int), ascending);
    return status;
}

void jm_topology_free(struct jm_topology *topology)
{
    free(topology->cpus.at);
    free(topology->cpu_sockets.at);
    free(topology->sockets.at);
    free(topology->dies.at);
}

int jm_topology_socket_of(const struct jm_topology *topology, int cpu)
{
    for (size_t i = 0; i < topology->cpu_sockets.count; i++) {
        if (topology->cpus.at[i] == cpu)
            return topology->cpu_sockets.at[i];
    }
    return -1;
}
