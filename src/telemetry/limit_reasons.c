/* Why the frequency is being limited, as Granite Rapids and later tell root through debugfs. */
#include "telemetry/providers.h"

#include "base/number.h"
#include "telemetry/file_probe.h"

#include <limits.h>
#include <string.h>

static const char *const reasons[] = {"FREQUENCY", "CURRENT", "POWER", "THERMAL", "PLATFORM",
                                      "MCP",       "RAS",     "MISC",  "QOS",     "DFC"};

/* The first line is the die's, such as "cpus POWER THERMAL". One for each CPU follows. */
static struct jm_sums read_reason(const struct jm_probe *probe, const struct jm_counters *counters)
{
    (void)counters;
    bool given = false;
    for (size_t i = 0; i < probe->paths.count; i++) {
        char text[256], *rest = text;
        if (jm_sysfs_text(probe->paths.at[i], NULL, text, sizeof text) != 0)
            return (struct jm_sums){NAN, 0};
        text[strcspn(text, "\n")] = '\0';
        for (char *word; (word = strsep(&rest, " "));)
            given |= strcmp(word, reasons[probe->index]) == 0;
    }
    return (struct jm_sums){given, 0};
}

static int socket_of(const struct jm_topology *topology, const char *domain)
{
    char text[256];
    uint64_t cpu;
    const char *line =
        jm_sysfs_text(domain, "status", text, sizeof text) == 0 ? strstr(text, "\ncpu") : NULL;
    return line && jm_scan_u64(line + strlen("\ncpu"), &cpu)
               ? jm_topology_socket_of(topology, (int)cpu)
               : -1;
}

static int list_domains(const char *root, jm_strings *domains)
{
    char directory[PATH_MAX];
    jm_strings devices = {0};
    jm_format_into(directory, sizeof directory, "%s/sys/kernel/debug", root);
    int status = jm_sysfs_list(directory, "tpmi-", &devices);
    for (size_t i = 0; i < devices.count && status != -ENOMEM; i++) {
        jm_format_into(directory, sizeof directory, "%s/plr", devices.at[i]);
        status = jm_sysfs_list(directory, "domain", domains);
    }
    jm_strings_free(&devices);
    return status == -ENOMEM ? status : 0;
}

static int add_reason(struct jm_counters *counters, const jm_strings *domains, int socket,
                      size_t reason)
{
    struct jm_probe probe = {JM_PROBE_LEVEL, read_reason, 100, .index = reason};
    char name[48];
    int status = 0;
    for (size_t i = 0; i < domains->count && status == 0; i++) {
        if (socket_of(&counters->topology, domains->at[i]) == socket)
            status = jm_probe_add_file(&probe, "%s/status", domains->at[i]);
    }
    jm_format_into(name, sizeof name, "limited_by_%s", reasons[reason]);
    for (char *letter = name; *letter; letter++)
        *letter = jm_lower(*letter);
    if (status == 0 && probe.paths.count > 0)
        return jm_counters_add_probe(
            counters, (struct jm_label){"limits", name, "%", "cpu", socket, NULL}, probe);
    jm_strings_free(&probe.paths);
    return status;
}

int jm_plan_limit_reasons(struct jm_counters *counters)
{
    jm_strings domains = {0};
    int status = jm_counters_want(counters, "limits", "")
                     ? list_domains(counters->request.machine->root, &domains)
                     : 0;
    for (size_t s = 0; s < counters->topology.sockets.count; s++) {
        for (size_t reason = 0; reason < JM_COUNT_OF(reasons) && status == 0; reason++)
            status = add_reason(counters, &domains, counters->topology.sockets.at[s], reason);
    }
    jm_strings_free(&domains);
    return status;
}
