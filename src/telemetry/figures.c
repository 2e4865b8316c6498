#include "telemetry/figures.h"

bool jm_counters_want(const struct jm_counters *counters, const char *group, const char *name)
{
    return jm_counters_requested(&counters->request, group, name);
}

struct jm_entry *jm_counters_add(struct jm_counters *counters, struct jm_label label)
{
    if (JM_EXTEND(counters->entries, counters->entries.count + 1) != 0)
        return NULL;
    struct jm_entry *entry = &counters->entries.at[counters->entries.count - 1];
    struct jm_result_counter *figure = &entry->figure;
    jm_format_into(figure->group, sizeof figure->group, "%s", label.group);
    jm_format_into(figure->name, sizeof figure->name, "%s", label.name);
    jm_format_into(figure->unit, sizeof figure->unit, "%s", label.unit);
    jm_format_into(figure->device, sizeof figure->device, "%s:%d", label.device, label.index);
    jm_format_into(figure->part, sizeof figure->part, "%s", label.part ? label.part : "");
    figure->value = figure->counted = NAN;
    return entry;
}

int jm_counters_add_probe(struct jm_counters *counters, struct jm_label label,
                          struct jm_probe probe)
{
    bool wanted = jm_counters_want(counters, label.group, label.name);
    struct jm_entry *entry = wanted ? jm_counters_add(counters, label) : NULL;
    if (entry)
        entry->probe = probe;
    else
        jm_strings_free(&probe.paths);
    return wanted && !entry ? -ENOMEM : 0;
}

int jm_counters_refuse(struct jm_counters *counters, struct jm_label label,
                       enum jm_counter_state state, const char *reason)
{
    if (!jm_counters_want(counters, label.group, label.name))
        return 0;
    struct jm_entry *entry = jm_counters_add(counters, label);
    if (!entry)
        return -ENOMEM;
    entry->figure.state = state;
    jm_format_into(entry->figure.reason, sizeof entry->figure.reason, "%s", reason);
    return 0;
}
