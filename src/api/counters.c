#include "telemetry/counters.h"
#include "api/entry.h"
#include "api/options.h"
#include "api/runtime.h"
#include "base/workspace.h"

#include <stdlib.h>

int jm_counters_open(jm_counters **counters, const jm_counters_options *given)
{
    JM_ENTRY;
    jm_counters_options options;
    JM_REQUIRE(counters);
    *counters = NULL;
    int status = jm_options_take(given, &options, sizeof options, "jm_counters_options");
    struct jm_counters_request request = {.list = options.groups ? options.groups : "all"};
    for (int band = 0; band < JM_BANDS; band++)
        request.band_hertz[band] = options.band_hertz[band] == 0 ? NAN : options.band_hertz[band];
    if (status != 0 || (status = jm_counters_check(request.list, request.band_hertz)) != 0)
        return status;
    return jm_session_open_counters(jm_runtime_session(), request, counters);
}

void jm_counters_close(jm_counters *counters)
{
    JM_ENTRY_OR_RETURN();
    jm_counters_free(counters);
}

int jm_snapshot_take(jm_counters *counters, jm_snapshot **taken)
{
    JM_ENTRY;
    JM_REQUIRE(taken);
    *taken = NULL;
    JM_REQUIRE(counters);
    return jm_snapshot_new(taken, counters);
}

void jm_snapshot_free(jm_snapshot *snapshot)
{
    JM_ENTRY_OR_RETURN();
    jm_snapshot_destroy(snapshot);
}

static void release_figures(void *figures)
{
    free(((jm_result_counters *)figures)->at);
}

int jm_snapshot_compare(const jm_snapshot *before, const jm_snapshot *after,
                        int (*visit)(const jm_counter_info *info, void *arg), void *arg)
{
    JM_ENTRY;
    JM_REQUIRE(before);
    JM_REQUIRE(after);
    JM_REQUIRE(visit);
    jm_result_counters *figures = jm_workspace_new(sizeof *figures, release_figures);
    if (!figures)
        return -ENOMEM;
    int status = jm_snapshot_subtract(before, after, figures);
    for (size_t i = 0; i < figures->count && status == 0; i++) {
        const struct jm_result_counter *figure = &figures->at[i];
        JM_AS_HOST;
        status = visit(&(jm_counter_info){.group = figure->group,
                                          .device = figure->device,
                                          .part = figure->part,
                                          .name = figure->name,
                                          .unit = figure->unit,
                                          .reason = figure->reason,
                                          .value = figure->value,
                                          .counted = figure->counted,
                                          .supported = figure->state != JM_COUNTER_UNSUPPORTED},
                       arg);
    }
    jm_workspace_free(figures);
    return status;
}
