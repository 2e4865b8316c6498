#include "telemetry/state.h"

#include "base/number.h"
#include "sources/rapl.h"

#include <stdlib.h>
#include <string.h>

static int (*const planners[])(struct jm_counters *counters) = {
    jm_plan_energy, jm_plan_events,        jm_plan_kernel_statistics,
    jm_plan_heat,   jm_plan_limit_reasons, jm_plan_gpus};

/* The place of a word in a list that commas separate, or -1. */
static int place_in(const char *list, const char *word, size_t length)
{
    for (int place = 0;; place++) {
        size_t span = strcspn(list, ",");
        if (span == length && memcmp(list, word, length) == 0)
            return place;
        if (!list[span])
            return -1;
        list += span + 1;
    }
}

static bool lists(const char *list, const char *word)
{
    return place_in(list, word, strlen(word)) >= 0;
}

double jm_band_hertz(const double *requested, int band)
{
    static const double defaults[JM_BANDS] = {1.2e9, 2e9, 4e9};
    return isnan(requested[band]) ? defaults[band] : requested[band];
}

int jm_counters_check(const char *groups, const double *band_hertz)
{
    for (const char *word = groups;; word++) {
        size_t length = strcspn(word, ",");
        if (place_in("all," JM_COUNTER_GROUPS, word, length) < 0)
            return jm_fail(EINVAL, "there is no group of counters \"%.*s\": choose from all,%s",
                           (int)length, word, JM_COUNTER_GROUPS);
        if (!*(word += length))
            break;
    }
    for (int band = 0; band < JM_BANDS; band++) {
        double steps = jm_band_hertz(band_hertz, band) / 1e8;
        if (!(steps >= 0 && steps <= 255) || fabs(steps - round(steps)) > 1e-6)
            return jm_fail(EINVAL,
                           "a band cannot begin at %g MHz: give a multiple of 100 MHz, up to 25500",
                           100 * steps);
    }
    return 0;
}

bool jm_counters_want(const struct jm_counters *counters, const char *group, const char *name)
{
    const char *list = counters->request.list;
    return lists(list, "all") || lists(list, group) || lists(list, name);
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

int jm_counters_new(struct jm_counters **created, const struct jm_counters_request *request)
{
    *created = NULL;
    struct jm_counters *counters = calloc(1, sizeof *counters);
    if (!counters)
        return jm_out_of_memory();
    counters->request = *request;
    counters->generation = jm_generation_of(jm_rapl_intel_model(request->machine));
    int status = jm_topology_read(&counters->topology, request->machine);
    for (size_t i = 0; i < JM_COUNT_OF(planners) && status == 0; i++)
        status = planners[i](counters);
    counters->request.list = NULL;
    if (status == 0)
        *created = counters;
    else
        jm_counters_close(counters);
    return status;
}

void jm_counters_close(jm_counters *counters)
{
    if (!counters)
        return;
    for (size_t kind = 0; kind < JM_UNIT_KINDS; kind++)
        jm_bank_close(&counters->banks[kind]);
    for (size_t i = 0; i < counters->entries.count; i++)
        jm_strings_free(&counters->entries.at[i].probe.paths);
    free(counters->entries.at);
    jm_topology_free(&counters->topology);
    free(counters);
}

const char *jm_generation_key(const struct jm_machine *machine)
{
    return jm_generation_of(jm_rapl_intel_model(machine))->key;
}
