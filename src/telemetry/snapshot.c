#include "telemetry/snapshot.h"

#include "telemetry/formula.h"

#include <stdlib.h>
#include <string.h>

struct jm_snapshot {
    const struct jm_counters *counters;
    double time;
    struct jm_perf_reading *readings;
    struct jm_sums sums[]; /* for each entry */
};

void jm_counters_sample(struct jm_counters *counters)
{
    JM_FOR_EACH_CHANNEL (c, counters->inspected)
        counters->conditions[c] =
            jm_machine_condition(counters->request.machine, JM_CHANNEL_BIT(c));
    for (size_t i = 0; i < counters->entries.count; i++) {
        struct jm_probe *probe = &counters->entries.at[i].probe;
        double level = probe->read && probe->kind == JM_PROBE_LEVEL
                           ? probe->read(probe, counters).amount
                           : NAN;
        if (!isnan(level)) {
            probe->levels.amount += level;
            probe->levels.base++;
        }
    }
}

int jm_snapshot_new(struct jm_snapshot **created, struct jm_counters *counters)
{
    struct jm_snapshot *snapshot =
        calloc(1, sizeof *snapshot + counters->entries.count * sizeof *snapshot->sums);
    if (!snapshot ||
        !(snapshot->readings = calloc(counters->readings + 1, sizeof *snapshot->readings))) {
        free(snapshot);
        return jm_out_of_memory();
    }
    snapshot->counters = counters;
    /* Energy comes first among the entries, so that its watts are over the right time. */
    if (counters->request.sampler)
        jm_sampler_poll_fast(counters->request.sampler, JM_ALL_CHANNELS);
    snapshot->time = counters->request.clock->now();
    for (size_t i = 0; i < counters->entries.count; i++) {
        const struct jm_probe *probe = &counters->entries.at[i].probe;
        if (probe->read && probe->kind != JM_PROBE_LEVEL)
            snapshot->sums[i] = probe->read(probe, counters);
    }
    for (size_t kind = 0; kind < JM_UNIT_KINDS; kind++)
        jm_pmu_set_read(&counters->pmu_sets[kind],
                        &snapshot->readings[counters->first_reading[kind]]);
    jm_counters_sample(counters);
    for (size_t i = 0; i < counters->entries.count; i++) {
        if (counters->entries.at[i].probe.kind == JM_PROBE_LEVEL)
            snapshot->sums[i] = counters->entries.at[i].probe.levels;
    }
    *created = snapshot;
    return 0;
}

void jm_snapshot_destroy(struct jm_snapshot *snapshot)
{
    if (snapshot)
        free(snapshot->readings);
    free(snapshot);
}

double jm_snapshot_time(const struct jm_snapshot *snapshot)
{
    return snapshot->time;
}

static void apply_probe(const struct jm_probe *probe, struct jm_sums change, double seconds,
                        struct jm_result_counter *figure)
{
    bool divides = probe->kind == JM_PROBE_LEVEL || probe->kind == JM_PROBE_RATIO;
    double value = probe->scale * change.amount /
                   (divides                        ? change.base
                    : probe->kind == JM_PROBE_RATE ? seconds
                                                   : 1);
    bool broke = (!divides && change.base != 0) || (probe->kind != JM_PROBE_LEVEL && value < 0);
    if (broke || !isfinite(value) || (probe->must_move && value == 0)) {
        jm_format_into(figure->reason, sizeof figure->reason, "%s",
                       broke        ? "its count was broken off, as by a suspend or a restart"
                       : value == 0 ? "its counter did not move"
                                    : "it gave no reading");
        return;
    }
    /* The kernel adds a whole sleep when it ends, which can overfill an interval. */
    figure->value = strcmp(figure->unit, "%") == 0 ? fmin(value, 100)
                    : figure->unit[0]              ? value
                                                   : round(value);
    figure->counted = 1;
}

static int append_figure(const struct jm_snapshot *before, const struct jm_snapshot *after,
                         size_t i, jm_result_counters *figures)
{
    const struct jm_entry *entry = &after->counters->entries.at[i];
    struct jm_result_counter figure = entry->figure;
    struct jm_sums change = {after->sums[i].amount - before->sums[i].amount,
                             after->sums[i].base - before->sums[i].base};
    if (entry->probe.read)
        apply_probe(&entry->probe, change, after->time - before->time, &figure);
    else if (figure.state == JM_COUNTER_OPEN)
        jm_formula_apply(after->counters, &entry->placement, before->readings, after->readings,
                         &figure);
    return JM_APPEND(*figures, figure);
}

int jm_snapshot_subtract(const struct jm_snapshot *before, const struct jm_snapshot *after,
                         jm_result_counters *figures)
{
    const struct jm_counters *counters = after->counters;
    char groups[] = JM_COUNTER_GROUPS;
    int status = 0;
    figures->count = 0;
    if (before->counters != counters || !(after->time > before->time))
        return jm_fail(EINVAL, "cannot compare the snapshots: they must be of the same counters, "
                               "and the earlier one must come first");
    for (char *rest = groups, *group; (group = strsep(&rest, ","));) {
        for (size_t i = 0; i < counters->entries.count && status == 0; i++) {
            if (strcmp(counters->entries.at[i].figure.group, group) == 0)
                status = append_figure(before, after, i, figures);
        }
    }
    return status;
}
