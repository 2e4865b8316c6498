#include "job/job.h"

#include "base/number.h"
#include "format/wire.h"
#include "job/power.h"
#include "result/kernel_merge.h"
#include "result/labels.h"
#include "result/merge.h"

#include <stdlib.h>

/* Ranks that each word a warning a little differently must not bury the report. */
enum { MOST_WARNINGS = 32 };

/* One rank's result, or a subtree's with no assignments. */
struct addition {
    const struct jm_result *from;
    uint32_t rank;
    const struct jm_assignment
        *assignments;        /* for each channel; a column of none for one not shared */
    const uint32_t *columns; /* for each channel, shared or not; NULL for a subtree */
    const double *others;    /* for each channel, the joules of other ranks' kernels; or NULL */
    uint32_t kernel_flags;
    const double *start; /* in the job's time; NULL to leave out the course of its regions */
    int gauges[JM_MAX_GAUGES];
};

/*
 * A rank took all that the card drew during its kernels for theirs. Those of other ranks may have
 * run at the same moments or in between, and the ± reaches to both.
 */
static struct jm_quantity beside_other_ranks(struct jm_quantity claimed, double others,
                                             uint32_t tracers)
{
    double half_range = jm_min(others, claimed.value - claimed.value / tracers) / 2;
    return jm_quantity_judged((struct jm_quantity){
        claimed.value - half_range, claimed.uncertainty + half_range, claimed.flags | JM_SHARED});
}

/* Whatever each rank may have had, together they had no more than the card drew. */
static struct jm_quantity within_whole(struct jm_quantity sum, struct jm_quantity whole)
{
    double most = whole.value + whole.uncertainty,
           least = jm_clamp(sum.value - sum.uncertainty, 0, whole.value - whole.uncertainty);
    if (!(sum.value + sum.uncertainty > most && least >= 0))
        return sum;
    return jm_quantity_judged(
        (struct jm_quantity){(least + most) / 2, (most - least) / 2, sum.flags});
}

static void add_energies(struct jm_result_region *sum, const struct jm_result_region *added,
                         const struct addition *addition)
{
    for (size_t c = 0; c < addition->from->channels.count; c++) {
        struct jm_assignment share = addition->assignments
                                         ? addition->assignments[c]
                                         : (struct jm_assignment){(uint32_t)c, .sharers = 1};
        for (int kind = 0; kind < JM_ENERGY_KINDS && share.column != JM_NO_COLUMN; kind++) {
            struct jm_quantity part = added->energy[c].of[kind],
                               *total = &sum->energy[share.column].of[kind];
            if (part.flags & JM_NOT_CHARGED)
                continue;
            if (addition->others && addition->others[c] > 0 && part.value > 0)
                part = beside_other_ranks(part, addition->others[c], share.tracers);
            part = jm_is_missing(part)
                       ? (struct jm_quantity){0, 0, part.flags | JM_PARTIAL}
                       : (struct jm_quantity){part.value / share.sharers,
                                              part.uncertainty / share.sharers, part.flags};
            *total = jm_quantity_sum(*total, part);
        }
    }
}

static struct jm_across_ranks across_of(const struct jm_result_region *region, uint32_t rank)
{
    struct jm_across_ranks across = {0};
    JM_FOR_EACH_FIELD (field, jm_region_fields) {
        if (field->has_spread)
            *jm_field_spread(field, &across) = jm_spread_of(jm_field_number(field, region), rank);
    }
    for (size_t g = 0; g < JM_MAX_GAUGES; g++) {
        across.gauges[g][0] = jm_spread_of(region->gauges[g].inclusive, rank);
        across.gauges[g][1] = jm_spread_of(region->gauges[g].exclusive, rank);
    }
    return across;
}

static int add_region(const struct jm_result *job, struct jm_result_region *sum,
                      const struct jm_result_region *added, const struct addition *addition)
{
    struct jm_across_ranks across =
        added->across ? *added->across : across_of(added, addition->rank);
    for (size_t c = 0; c < job->channels.count && sum->across->calls.count == 0; c++)
        sum->energy[c] = (struct jm_energies){0};
    add_energies(sum, added, addition);
    int status =
        jm_result_region_add(sum, added, addition->gauges, addition->from->gauges.count, true);
    JM_FOR_EACH_FIELD (field, jm_region_fields) {
        if (field->has_spread)
            jm_spread_merge(jm_field_spread(field, sum->across), jm_field_spread(field, &across));
    }
    for (size_t i = 0; i < 2 * addition->from->gauges.count; i++) {
        if (addition->gauges[i / 2] >= 0)
            jm_spread_merge(&sum->across->gauges[addition->gauges[i / 2]][i % 2],
                            &across.gauges[i / 2][i % 2]);
    }
    return status;
}

static int add_gauges_and_warnings(struct jm_result *job, struct addition *addition)
{
    const struct jm_result *from = addition->from;
    int status = 0;
    for (size_t g = 0; g < from->gauges.count && status == 0; g++) {
        addition->gauges[g] =
            jm_result_gauge(job, from->gauges.at[g].name, from->gauges.at[g].unit);
        if (addition->gauges[g] < 0)
            status = addition->gauges[g] == -ENOSPC ? jm_result_warn(job, "%s.", jm_error_message())
                                                    : addition->gauges[g];
    }
    for (size_t i = 0; i < from->warnings.count && status == 0; i++)
        status =
            jm_result_warn(job, "%s",
                           job->warnings.count < MOST_WARNINGS ? from->warnings.at[i]
                                                               : "further warnings are left out.");
    return status;
}

/* A device that no channel measures keeps its label. */
static int add_kernels(struct jm_result *job, const struct addition *addition,
                       const uint32_t *places)
{
    const struct jm_result *from = addition->from;
    struct jm_renamed_channel *renamed = calloc(from->channels.count + 1, sizeof *renamed);
    struct jm_kernel_mapping mapping = {places, JM_TOP_LEVEL, addition->kernel_flags,
                                        .renamed = renamed};
    for (size_t c = 0; renamed && c < from->channels.count; c++) {
        size_t column = addition->columns ? addition->columns[c] : c;
        if (column < job->channels.count)
            renamed[mapping.renamed_count++] = (struct jm_renamed_channel){
                from->channels.at[c].name, job->channels.at[column].name};
    }
    int status =
        renamed ? jm_kernels_merge(&job->kernels, &from->kernels, &mapping) : jm_out_of_memory();
    free(renamed);
    return status;
}

static int add_result(struct jm_result *job, struct addition *addition)
{
    const struct jm_result *from = addition->from;
    uint32_t *places = calloc(from->regions.count + 1, sizeof *places);
    int status = places ? add_gauges_and_warnings(job, addition) : jm_out_of_memory();
    job->seconds = jm_max(job->seconds, from->seconds);
    if (from->date > 0 && !(job->date > 0 && job->date < from->date))
        job->date = from->date;
    for (size_t i = 0; i < from->regions.count && status >= 0; i++) {
        const struct jm_result_region *added = &from->regions.at[i];
        status = jm_result_region(
            job, added->parent == JM_TOP_LEVEL ? JM_TOP_LEVEL : places[added->parent], added->name);
        places[i] = (uint32_t)status;
        if (status >= 0)
            status = add_region(job, &job->regions.at[status], added, addition);
    }
    if (status >= 0 && addition->start)
        jm_history_merge(&job->history, &from->history,
                         &(struct jm_history_mapping){.regions = places,
                                                      .region_count = from->regions.count,
                                                      .shift = *addition->start,
                                                      .until = INFINITY,
                                                      .new_threads = true});
    if (status >= 0 && (status = jm_work_merge(&job->work, &from->work)) == 0 &&
        (status = jm_labels_unite(&job->labels, &from->labels)) == 0)
        status = add_kernels(job, addition, places);
    free(places);
    return status < 0 ? status : 0;
}

/* The joules of other ranks' kernels on a card that this one used too. */
static double joules_of_others(const struct jm_result *own, size_t channel,
                               struct jm_assignment assignment)
{
    /* Ranks often make a context on the first card, and run next to nothing there. */
    const double negligible_part = 1e-3;
    double joules = jm_rank_traced_joules(own, channel), others = assignment.traced - joules;
    return jm_min(joules, others) > negligible_part * assignment.traced ? others : 0;
}

int jm_job_add(struct jm_result *job, const struct jm_inventory *inventory,
               const struct jm_job_part *part)
{
    const struct jm_result *own = part->own;
    const jm_inventory_places *places = part->places;
    struct jm_assignment *assignments = calloc(own->channels.count + 1, sizeof *assignments);
    uint32_t *columns = calloc(own->channels.count + 1, sizeof *columns);
    double *others = calloc(own->channels.count + 1, sizeof *others);
    bool is_gpu_shared = false;
    int status = assignments && columns && others ? 0 : jm_out_of_memory();
    /* Only rank 0 knows, or needs, what the job's channels are. */
    while (job->channels.count < inventory->columns && status == 0) {
        char name[24];
        jm_format_into(name, sizeof name, "#%zu", job->channels.count);
        status = jm_result_add_channel(job, &(struct jm_result_channel){.name = name});
    }
    for (size_t c = 0; c < own->channels.count && c < places->count && status == 0; c++) {
        assignments[c] = inventory->devices.at[places->at[c]].assignment;
        columns[c] = assignments[c].column;
        bool is_traced = assignments[c].tracers > 0;
        if (!jm_rank_shares(own, c) || (is_traced && !jm_rank_traces(own, c)))
            assignments[c].column = JM_NO_COLUMN;
        assignments[c].sharers = is_traced ? 1 : assignments[c].sharers;
        others[c] = joules_of_others(own, c, assignments[c]);
        is_gpu_shared |= others[c] > 0;
    }
    if (status == 0 && is_gpu_shared)
        status = jm_result_warn(
            job, "several ranks ran kernels on one GPU. Each saw only its own, so it is not known "
                 "how that GPU's energy divides among them, and the ± allows for that. On one "
                 "node, `joulemark profile -- mpirun ...` sees the kernels of all ranks.");
    if (status == 0)
        status = add_result(job, &(struct addition){own,
                                                    part->rank,
                                                    assignments,
                                                    columns,
                                                    others,
                                                    is_gpu_shared ? JM_SHARED : 0,
                                                    part->has_start ? &part->start : NULL,
                                                    {0}});
    free(others);
    free(columns);
    free(assignments);
    return status;
}

/* Each device's curve is that of its longest span. All the spans end together, at a barrier. */
static void add_power(struct jm_result *job, const struct jm_inventory *inventory,
                      const struct jm_job_part *part)
{
    const struct jm_result *own = part->own;
    for (size_t c = 0; c < own->channels.count && c < part->places->count; c++) {
        struct jm_assignment assignment = inventory->devices.at[part->places->at[c]].assignment;
        if (assignment.longest == part->rank || own->channels.at[c].energy.flags & JM_ESTIMATED)
            jm_job_add_power(
                job, assignment.column, jm_result_curve(own, JM_CURVE_POWER, c),
                (struct jm_rank_stretch){0, own->seconds, inventory->seconds - own->seconds});
    }
}

static int add_subtree(struct jm_result *job, const struct jm_text *bytes)
{
    struct jm_result subtree;
    const char *cursor = jm_text_string(bytes);
    jm_result_init(&subtree, JM_RESULT_JOB);
    int status = jm_wire_read(&subtree, &cursor, cursor + bytes->length);
    if (status == 0)
        status = add_result(job, &(struct addition){.from = &subtree});
    for (uint32_t c = 0; c < subtree.channels.count && status == 0; c++)
        jm_job_add_power(job, c, jm_result_curve(&subtree, JM_CURVE_POWER, c),
                         (struct jm_rank_stretch){0, INFINITY, 0});
    jm_result_free(&subtree);
    return status;
}

/* Every sum began at 0, which must not stand for a device that nobody could read. */
int jm_job_finish(struct jm_result *job, const struct jm_result *own)
{
    bool has_total = false;
    for (size_t c = 0; c < job->channels.count; c++) {
        struct jm_quantity whole = job->channels.at[c].energy;
        has_total |= job->channels.at[c].in_total;
        for (size_t i = 0; i < job->regions.count * JM_ENERGY_KINDS; i++) {
            struct jm_quantity *energy =
                &job->regions.at[i / JM_ENERGY_KINDS].energy[c].of[i % JM_ENERGY_KINDS];
            if (jm_is_missing(whole) || (energy->value == 0 && energy->flags & JM_PARTIAL))
                *energy = JM_MISSING;
            else
                energy->flags |= whole.flags & JM_PARTIAL;
            if (job->regions.at[i / JM_ENERGY_KINDS].gpu_seconds > 0 && energy->flags & JM_SHARED)
                *energy = within_whole(*energy, whole);
        }
    }
    jm_kernels_balance(job);
    if (jm_result_settle_labels(job) != 0 || jm_result_set(&job->processor, own->processor) != 0 ||
        jm_result_set(&job->kernel, own->kernel) != 0 ||
        jm_result_set(&job->clock, own->clock) != 0 ||
        jm_result_set(&job->reason, has_total ? NULL : own->reason) != 0)
        return -ENOMEM;
    return jm_result_set(&job->remedy, has_total ? NULL : own->remedy);
}

/* The places are this rank's own, and then those of each child's subtree. */
static void take_inventory(struct jm_relay *relay, struct jm_inventory *inventory,
                           jm_inventory_places *places, struct jm_result *job)
{
    struct jm_text bytes = {0};
    for (size_t i = 0; i < relay->child_count; i++) {
        if (jm_relay_receive(relay, relay->children[i], &bytes))
            jm_relay_note(relay, jm_inventory_absorb(inventory, &bytes, &places[i + 1]));
    }
    jm_text_free(&bytes);
    if (relay->parent >= 0) {
        jm_inventory_write(inventory, &bytes);
        jm_relay_send(relay, relay->parent, &bytes);
        if (jm_relay_receive(relay, relay->parent, &bytes))
            jm_relay_note(relay, jm_inventory_take_answer(inventory, &bytes));
        jm_text_free(&bytes);
    } else if (relay->status == 0) {
        jm_relay_note(relay, jm_inventory_settle(inventory, job));
    }
    for (size_t i = relay->child_count; i-- > 0;) {
        jm_inventory_answer(inventory, &places[i + 1], &bytes);
        jm_relay_send(relay, relay->children[i], &bytes);
    }
}

void jm_job_gather(struct jm_relay *relay, const struct jm_result *own, struct jm_node_name node,
                   struct jm_result *job)
{
    struct jm_inventory inventory = {0};
    jm_inventory_places places[1 + JM_MOST_CHILDREN] = {0};
    struct jm_text bytes = {0};
    struct jm_job_part part = {own, (uint32_t)relay->transport->rank, .places = &places[0]};
    job->ranks = (uint32_t)relay->transport->ranks;
    if (relay->status == 0)
        jm_relay_note(relay, jm_inventory_add_own(&inventory, own, part.rank, node, &places[0]));
    take_inventory(relay, &inventory, places, job);
    if (relay->status == 0 && jm_relay_note(relay, jm_job_add(job, &inventory, &part)))
        add_power(job, &inventory, &part);
    jm_inventory_free(&inventory);
    for (size_t i = 0; i < JM_COUNT_OF(places); i++)
        free(places[i].at);

    for (size_t i = 0; i < relay->child_count; i++) {
        if (jm_relay_receive(relay, relay->children[i], &bytes))
            jm_relay_note(relay, add_subtree(job, &bytes));
    }
    jm_text_free(&bytes);
    if (relay->parent < 0) {
        jm_relay_note(relay, relay->status == 0 ? jm_job_finish(job, own) : 0);
        return;
    }
    if (relay->status == 0)
        jm_wire_write(job, &bytes);
    jm_result_free(job);
    jm_relay_send(relay, relay->parent, &bytes);
}
