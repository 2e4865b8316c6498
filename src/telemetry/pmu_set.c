#include "telemetry/pmu_set.h"

#include "base/number.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* "uncore_imc" stands for itself and "uncore_imc_3", but not for "uncore_imc_free_running_0". */
static int list_pmus(const char *root, const char *name, jm_strings *pmus)
{
    char directory[PATH_MAX];
    jm_format_into(directory, sizeof directory, "%s/sys/bus/event_source/devices", root);
    if (jm_sysfs_list(directory, name, pmus) == -ENOMEM)
        return -ENOMEM;
    size_t kept = 0;
    for (size_t i = 0; i < pmus->count; i++) {
        const char *rest = strrchr(pmus->at[i], '/') + 1 + strlen(name);
        uint64_t number;
        if (!*rest || (*rest == '_' && jm_parse_u64(rest + 1, &number)))
            pmus->at[kept++] = pmus->at[i];
        else
            free(pmus->at[i]);
    }
    pmus->count = kept;
    jm_strings_sort_by_number(pmus);
    return 0;
}

/* Other CPUs of a die would read the same counter, so only those of the cpumask are opened. */
static int add_boxes(struct jm_pmu_set *pmu_set, const char *pmu,
                     const struct jm_topology *topology)
{
    char mask[4096];
    uint64_t type;
    jm_cpus masked = {0};
    if (jm_sysfs_u64(pmu, "type", &type) != 0 ||
        (!pmu_set->unit->on_every_cpu && jm_sysfs_text(pmu, "cpumask", mask, sizeof mask) != 0))
        return 0;
    int status = pmu_set->unit->on_every_cpu ? 0 : jm_cpus_parse(mask, &masked);
    const jm_cpus *cpus = pmu_set->unit->on_every_cpu ? &topology->cpus : &masked;
    for (size_t i = 0; i < cpus->count && status == 0; i++) {
        int socket = jm_topology_socket_of(topology, cpus->at[i]);
        if (socket >= 0)
            status =
                JM_APPEND(pmu_set->boxes, (struct jm_box){cpus->at[i], socket, (uint32_t)type, 0});
    }
    free(masked.at);
    return status == -ENOMEM ? status : 0;
}

int jm_pmu_set_find(struct jm_pmu_set *pmu_set, const struct jm_unit *unit, const char *root,
                    const struct jm_topology *topology)
{
    int status = 0;
    pmu_set->unit = unit;
    for (size_t i = 0; i < 2 && unit->pmus[i] && pmu_set->pmus.count == 0 && status == 0; i++)
        status = list_pmus(root, unit->pmus[i], &pmu_set->pmus);
    for (size_t i = 0; i < pmu_set->pmus.count && (i == 0 || !unit->only_first) && status == 0; i++)
        status = add_boxes(pmu_set, pmu_set->pmus.at[i], topology);
    if (pmu_set->boxes.count == 0)
        jm_format_into(
            pmu_set->failure, sizeof pmu_set->failure,
            "the kernel offers no %s unit (a virtual machine, or its driver is not loaded)",
            unit->pmus[0]);
    return status;
}

static size_t find_member(const struct jm_event_group *group, const struct jm_perf_event *event)
{
    size_t member = 0;
    while (member < group->count &&
           memcmp(group->events[member].config, event->config, sizeof event->config) != 0)
        member++;
    return member;
}

static size_t count_lacking(const struct jm_event_group *group, const struct jm_perf_event *events,
                            size_t count)
{
    size_t lacking = 0;
    for (size_t i = 0; i < count; i++)
        lacking += find_member(group, &events[i]) == group->count;
    return lacking;
}

int jm_pmu_set_place(struct jm_pmu_set *pmu_set, const struct jm_perf_event *events, size_t count,
                     size_t *members)
{
    size_t chosen = pmu_set->groups.count, fewest = SIZE_MAX;
    for (size_t g = 0; g < pmu_set->groups.count; g++) {
        size_t lacking = count_lacking(&pmu_set->groups.at[g], events, count);
        if (lacking < fewest &&
            pmu_set->groups.at[g].count + lacking <= pmu_set->unit->group_size) {
            chosen = g;
            fewest = lacking;
        }
    }
    if (chosen == pmu_set->groups.count && JM_EXTEND(pmu_set->groups, chosen + 1) != 0)
        return -ENOMEM;
    struct jm_event_group *group = &pmu_set->groups.at[chosen];
    for (size_t i = 0; i < count; i++) {
        if ((members[i] = find_member(group, &events[i])) == group->count)
            group->events[group->count++] = events[i];
    }
    return (int)chosen;
}

static int open_box(struct jm_pmu_set *pmu_set, const struct jm_box *box, struct jm_descriptor *fds)
{
    for (size_t g = 0; g < pmu_set->groups.count; g++, fds += JM_PERF_GROUP_MOST) {
        for (size_t member = 0; member < pmu_set->groups.at[g].count; member++) {
            struct jm_perf_event event = pmu_set->groups.at[g].events[member];
            event.type = box->type;
            int fd = jm_perf_open_in_group(&event, box->cpu, member > 0 ? fds[0].fd : -1);
            if (fd < 0)
                return -fd;
            fds[member] = jm_descriptor_take(fd);
        }
    }
    return 0;
}

static void close_fds(struct jm_descriptor *fds, size_t count)
{
    for (size_t i = count; i-- > 0;)
        jm_descriptor_close(&fds[i]);
}

static void give_up(struct jm_pmu_set *pmu_set, int error)
{
    close_fds(pmu_set->fds.at, pmu_set->fds.count);
    pmu_set->fds.count = 0;
    if (error == EACCES || error == EPERM)
        jm_format_into(
            pmu_set->failure, sizeof pmu_set->failure,
            "permission denied: perf needs `sysctl kernel.perf_event_paranoid=0`, or CAP_PERFMON");
    else
        jm_format_into(pmu_set->failure, sizeof pmu_set->failure, "perf cannot open %s: %s%s",
                       pmu_set->unit->pmus[0], strerror(error),
                       error == EMFILE ? " (raise `ulimit -n`)" : "");
}

int jm_pmu_set_open(struct jm_pmu_set *pmu_set)
{
    size_t per_box = pmu_set->groups.count * JM_PERF_GROUP_MOST, failed = 0;
    if (pmu_set->failure[0] || per_box == 0)
        return 0;
    if (JM_EXTEND(pmu_set->fds, pmu_set->boxes.count * per_box) != 0)
        return -ENOMEM;
    for (size_t b = 0; b < pmu_set->boxes.count && !pmu_set->failure[0]; b++) {
        int error = open_box(pmu_set, &pmu_set->boxes.at[b], &pmu_set->fds.at[b * per_box]);
        if (!(pmu_set->boxes.at[b].error = error))
            continue;
        close_fds(&pmu_set->fds.at[b * per_box], per_box);
        /* A unit that one socket lacks is listed all the same. */
        if (++failed == pmu_set->boxes.count ||
            (error != ENOENT && error != ENODEV && error != EINVAL))
            give_up(pmu_set, error);
    }
    return 0;
}

void jm_pmu_set_close(struct jm_pmu_set *pmu_set)
{
    close_fds(pmu_set->fds.at, pmu_set->fds.count);
    jm_strings_free(&pmu_set->pmus);
    free(pmu_set->boxes.at);
    free(pmu_set->groups.at);
    free(pmu_set->fds.at);
}

void jm_pmu_set_read(const struct jm_pmu_set *pmu_set, struct jm_perf_reading *readings)
{
    for (size_t i = 0; i < jm_pmu_set_readings(pmu_set); i++) {
        int leader = jm_descriptor_number(&pmu_set->fds.at[i * JM_PERF_GROUP_MOST]);
        if (leader < 0 || !jm_perf_read_group(leader, &readings[i]))
            readings[i].count = 0;
    }
}
