/* Turns the metrics that are wanted into groups of perf events, and figures for each socket. */
#include "telemetry/providers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 8, NO_RANK = -1 };

static const char NOT_COUNTED[] = "this processor does not count it";

/* A metric that was requested. One that is counted per rank of memory has an instance for each. */
struct instance {
    struct jm_placement placement;
    int rank;
    bool supported;
};

typedef JM_ARRAY(struct instance) instances;

static int find_pmu_set(struct jm_counters *counters, const struct jm_unit *unit)
{
    struct jm_pmu_set *pmu_set = &counters->pmu_sets[unit->kind];
    return pmu_set->unit ? 0
                         : jm_pmu_set_find(pmu_set, unit, counters->request.machine->root,
                                           &counters->topology);
}

static bool encode(const struct jm_counters *counters, const struct jm_event *event, int rank,
                   struct jm_perf_event *encoded)
{
    if (!event)
        return false;
    const struct jm_pmu_set *pmu_set = &counters->pmu_sets[event->unit];
    *encoded = (struct jm_perf_event){.config = {event->config}};
    if (event->variant == JM_PER_RANK && rank != NO_RANK) {
        encoded->config[0] |= (uint64_t)0x100 << rank;
    } else if (event->variant >= JM_BAND_0 && event->variant <= JM_BAND_2) {
        int band = (int)event->variant - JM_BAND_0;
        encoded->config[1] =
            (uint64_t)llround(jm_band_hertz(counters->request.band_hertz, band) / 1e8) << 8 * band;
    }
    return !event->alias || pmu_set->failure[0] ||
           jm_perf_find(pmu_set->pmus.at[0], event->alias, encoded) == 0;
}

/* The events that every group of a unit begins with. */
static bool encode_clock(const struct jm_counters *counters, const struct jm_unit *unit,
                         struct jm_perf_event *events, size_t *count)
{
    *count = 0;
    if (unit->clock == JM_CLOCK_EVENT)
        return encode(counters, jm_event_find(counters->generation, unit->kind, "clocks"), 0,
                      &events[(*count)++]);
    for (const struct jm_event *event = NULL;
         unit->clock == JM_CLOCK_SUM &&
         (event = jm_event_next(counters->generation, unit->kind, event));)
        encode(counters, event, 0, &events[(*count)++]);
    return true;
}

static int count_tsc(struct jm_counters *counters)
{
    const struct jm_unit *unit = jm_unit_find(counters->generation, JM_UNIT_MSR);
    struct jm_perf_event clock;
    size_t count, member;
    int status = find_pmu_set(counters, unit);
    if (status == 0 && encode_clock(counters, unit, &clock, &count))
        status = jm_pmu_set_place(&counters->pmu_sets[JM_UNIT_MSR], &clock, 1, &member);
    return status < 0 ? status : 0;
}

static int place(struct jm_counters *counters, struct instance *instance)
{
    const struct jm_metric *metric = instance->placement.metric;
    const struct jm_unit *unit = jm_unit_find(counters->generation, metric->counted_by);
    struct jm_perf_event events[JM_PERF_GROUP_MOST];
    size_t members[JM_PERF_GROUP_MOST] = {0}, clocks;
    if (!unit || instance->rank >= counters->generation->ranks)
        return 0;
    if (find_pmu_set(counters, unit) != 0)
        return -ENOMEM;
    instance->supported = encode_clock(counters, unit, events, &clocks);
    size_t count = clocks;
    for (size_t i = 0; i < 2 && metric->events[i]; i++)
        instance->supported &=
            encode(counters, jm_event_find(counters->generation, unit->kind, metric->events[i]),
                   instance->rank, &events[count++]);
    /* Other processors have these units only if the kernel shows them. */
    instance->supported &= counters->generation->key[0] || unit->clock != JM_CLOCK_TSC ||
                           !counters->pmu_sets[unit->kind].failure[0];
    if (!instance->supported)
        return 0;
    int group = jm_pmu_set_place(&counters->pmu_sets[unit->kind], events, count, members);
    instance->placement.group = (size_t)group;
    memcpy(instance->placement.members, &members[clocks], sizeof instance->placement.members);
    return group < 0 ? group : unit->clock == JM_CLOCK_TSC ? count_tsc(counters) : 0;
}

static int place_for_ranks(struct jm_counters *counters, const struct jm_metric *metric,
                           instances *list)
{
    const struct jm_event *event =
        metric->events[0]
            ? jm_event_find(counters->generation, metric->counted_by, metric->events[0])
            : NULL;
    bool per_rank = event && event->variant == JM_PER_RANK;
    unsigned ranks =
        counters->request.ranks ? counters->request.ranks : (1U << counters->generation->ranks) - 1;
    for (int rank = per_rank ? 0 : NO_RANK; rank < (per_rank ? MOST_RANKS : 0); rank++) {
        struct instance instance = {.placement = {.metric = metric}, .rank = rank};
        if (per_rank && !(ranks & 1U << rank))
            continue;
        if (place(counters, &instance) != 0 || JM_APPEND(*list, instance) != 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_placed(struct jm_counters *counters, struct jm_label label,
                      struct jm_placement placement)
{
    struct jm_entry *entry = jm_counters_add(counters, label);
    if (entry)
        entry->placement = placement;
    return entry ? 0 : -ENOMEM;
}

static int add_figures(struct jm_counters *counters, const struct instance *instance, int socket)
{
    const struct jm_metric *metric = instance->placement.metric;
    const struct jm_pmu_set *pmu_set = &counters->pmu_sets[metric->counted_by];
    struct jm_label label = {metric->group, metric->name, metric->unit, "cpu", socket, NULL};
    struct jm_placement placement = instance->placement;
    placement.socket = socket;
    if (!instance->supported || pmu_set->failure[0]) {
        const struct jm_result_counter *last =
            counters->entries.count > 0 ? &counters->entries.at[counters->entries.count - 1].figure
                                        : NULL;
        if (instance->rank != NO_RANK && last && strcmp(last->name, metric->name) == 0)
            return 0;
        return jm_counters_refuse(
            counters, label, instance->supported ? JM_COUNTER_UNAVAILABLE : JM_COUNTER_UNSUPPORTED,
            instance->supported ? pmu_set->failure : NOT_COUNTED);
    }
    if (!pmu_set->unit->part)
        return add_placed(counters, label, placement);
    char part[32];
    int status = 0, number = 0;
    label.part = part;
    for (placement.box = 0; placement.box < pmu_set->boxes.count && status == 0; placement.box++) {
        if (pmu_set->boxes.at[placement.box].socket != socket ||
            pmu_set->boxes.at[placement.box].error)
            continue;
        jm_format_into(part, sizeof part, instance->rank == NO_RANK ? "%s %d" : "%s %d rank %d",
                       pmu_set->unit->part, number++, instance->rank);
        status = add_placed(counters, label, placement);
    }
    return status;
}

int jm_plan_events(struct jm_counters *counters)
{
    instances list = {0};
    int status = 0;
    for (size_t r = 0; r < jm_metric_count && status == 0; r++) {
        if (jm_counters_want(counters, jm_metrics[r].group, jm_metrics[r].name))
            status = place_for_ranks(counters, &jm_metrics[r], &list);
    }
    for (size_t kind = 0; kind < JM_UNIT_KINDS && status == 0; kind++) {
        status = jm_pmu_set_open(&counters->pmu_sets[kind]);
        counters->first_reading[kind] = counters->readings;
        counters->readings += jm_pmu_set_readings(&counters->pmu_sets[kind]);
    }
    for (size_t s = 0; s < counters->topology.sockets.count; s++) {
        for (size_t i = 0; i < list.count && status == 0; i++)
            status = add_figures(counters, &list.at[i], counters->topology.sockets.at[s]);
    }
    free(list.at);
    return status;
}
