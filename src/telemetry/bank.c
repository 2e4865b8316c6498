#include "telemetry/bank.h"

#include "base/number.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int by_number(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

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
    if ((pmus->count = kept) > 1)
        qsort(pmus->at, kept, sizeof *pmus->at, by_number);
    return 0;
}

/* Other CPUs of a die would read the same counter, so only those of the cpumask are opened. */
static int add_boxes(struct jm_bank *bank, const char *pmu, const struct jm_topology *topology)
{
    char mask[4096];
    uint64_t type;
    jm_cpus masked = {0};
    if (jm_sysfs_u64(pmu, "type", &type) != 0 ||
        (!bank->unit->on_every_cpu && jm_sysfs_text(pmu, "cpumask", mask, sizeof mask) != 0))
        return 0;
    int status = bank->unit->on_every_cpu ? 0 : jm_cpus_parse(mask, &masked);
    const jm_cpus *cpus = bank->unit->on_every_cpu ? &topology->cpus : &masked;
    for (size_t i = 0; i < cpus->count && status == 0; i++) {
        int socket = jm_topology_socket_of(topology, cpus->at[i]);
        if (socket >= 0)
            status =
                JM_APPEND(bank->boxes, (struct jm_box){cpus->at[i], socket, (uint32_t)type, 0});
    }
    free(masked.at);
    return status == -ENOMEM ? status : 0;
}

int jm_bank_find(struct jm_bank *bank, const struct jm_unit *unit, const char *root,
                 const struct jm_topology *topology)
{
    int status = 0;
    bank->unit = unit;
    for (size_t i = 0; i < 2 && unit->pmus[i] && bank->pmus.count == 0 && status == 0; i++)
        status = list_pmus(root, unit->pmus[i], &bank->pmus);
    for (size_t i = 0; i < bank->pmus.count && (i == 0 || !unit->only_first) && status == 0; i++)
        status = add_boxes(bank, bank->pmus.at[i], topology);
    if (bank->boxes.count == 0)
        jm_format_into(
            bank->failure, sizeof bank->failure,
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

int jm_bank_place(struct jm_bank *bank, const struct jm_perf_event *events, size_t count,
                  size_t *members)
{
    size_t chosen = bank->groups.count, fewest = SIZE_MAX;
    for (size_t g = 0; g < bank->groups.count; g++) {
        size_t lacking = count_lacking(&bank->groups.at[g], events, count);
        if (lacking < fewest && bank->groups.at[g].count + lacking <= bank->unit->group_size) {
            chosen = g;
            fewest = lacking;
        }
    }
    if (chosen == bank->groups.count && JM_EXTEND(bank->groups, chosen + 1) != 0)
        return -ENOMEM;
    struct jm_event_group *group = &bank->groups.at[chosen];
    for (size_t i = 0; i < count; i++) {
        if ((members[i] = find_member(group, &events[i])) == group->count)
            group->events[group->count++] = events[i];
    }
    return (int)chosen;
}

static int open_box(struct jm_bank *bank, const struct jm_box *box, struct jm_descriptor *fds)
{
    for (size_t g = 0; g < bank->groups.count; g++, fds += JM_PERF_GROUP_MOST) {
        for (size_t member = 0; member < bank->groups.at[g].count; member++) {
            struct jm_perf_event event = bank->groups.at[g].events[member];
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

static void give_up(struct jm_bank *bank, int error)
{
    close_fds(bank->fds.at, bank->fds.count);
    bank->fds.count = 0;
    if (error == EACCES || error == EPERM)
        jm_format_into(
            bank->failure, sizeof bank->failure,
            "permission denied: perf needs `sysctl kernel.perf_event_paranoid=0`, or CAP_PERFMON");
    else
        jm_format_into(bank->failure, sizeof bank->failure, "perf cannot open %s: %s%s",
                       bank->unit->pmus[0], strerror(error),
                       error == EMFILE ? " (raise `ulimit -n`)" : "");
}

int jm_bank_open(struct jm_bank *bank)
{
    size_t per_box = bank->groups.count * JM_PERF_GROUP_MOST, failed = 0;
    if (bank->failure[0] || per_box == 0)
        return 0;
    if (JM_EXTEND(bank->fds, bank->boxes.count * per_box) != 0)
        return -ENOMEM;
    for (size_t b = 0; b < bank->boxes.count && !bank->failure[0]; b++) {
        int error = open_box(bank, &bank->boxes.at[b], &bank->fds.at[b * per_box]);
        if (!(bank->boxes.at[b].error = error))
            continue;
        close_fds(&bank->fds.at[b * per_box], per_box);
        /* A unit that one socket lacks is listed all the same. */
        if (++failed == bank->boxes.count ||
            (error != ENOENT && error != ENODEV && error != EINVAL))
            give_up(bank, error);
    }
    return 0;
}

void jm_bank_close(struct jm_bank *bank)
{
    close_fds(bank->fds.at, bank->fds.count);
    jm_strings_free(&bank->pmus);
    free(bank->boxes.at);
    free(bank->groups.at);
    free(bank->fds.at);
}

void jm_bank_read(const struct jm_bank *bank, struct jm_perf_reading *readings)
{
    for (size_t i = 0; i < jm_bank_readings(bank); i++) {
        int leader = jm_descriptor_number(&bank->fds.at[i * JM_PERF_GROUP_MOST]);
        if (leader < 0 || !jm_perf_read_group(leader, &readings[i]))
            readings[i].count = 0;
    }
}
