#include "telemetry/counters.h"

#include "sources/rapl.h"
#include "telemetry/providers.h"

#include <stdlib.h>

/* Energy comes first: jm_snapshot_new() reads the figures in this order. */
static int (*const providers[])(struct jm_counters *counters) = {
    jm_plan_energy, jm_plan_events,        jm_plan_kernel_statistics,
    jm_plan_heat,   jm_plan_limit_reasons, jm_plan_gpus};

int jm_counters_new(struct jm_counters **created, const struct jm_counters_request *request)
{
    *created = NULL;
    struct jm_counters *counters = calloc(1, sizeof *counters);
    if (!counters)
        return jm_out_of_memory();
    counters->request = *request;
    counters->generation = jm_generation_of(jm_rapl_intel_model(request->machine));
    int status = jm_topology_read(&counters->topology, request->machine);
    for (size_t i = 0; i < JM_COUNT_OF(providers) && status == 0; i++)
        status = providers[i](counters);
    counters->request.list = NULL;
    if (status == 0)
        *created = counters;
    else
        jm_counters_free(counters);
    return status;
}

void jm_counters_free(struct jm_counters *counters)
{
    if (!counters)
        return;
    for (size_t kind = 0; kind < JM_UNIT_KINDS; kind++)
        jm_pmu_set_close(&counters->pmu_sets[kind]);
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
