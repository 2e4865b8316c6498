#include "job/merge.h"

#include "base/number.h"
#include "job/job.h"
#include "job/rows.h"
#include "job/sharing.h"

#include <stdlib.h>
#include <string.h>

/* A rank's result can take some megabytes. Those beyond this many are loaded again when needed. */
enum { MOST_KEPT = 256 };

/* Far beyond any machine. A damaged file must not make us list billions of missing ranks. */
enum { MOST_RANKS = 1 << 24 };

/* About one line of a warning. */
enum { MOST_RANGES_NAMED = 12 };

struct part {
    const char *path;
    struct jm_result *own; /* NULL while it is not kept */
    uint32_t rank;
    double start, seconds;
    jm_inventory_places places; /* of its channels, and then of its node */
    JM_ARRAY(size_t) uses;      /* for each channel, its place in that device's sharing */
};

struct merging {
    struct jm_result *job;
    const struct jm_rank_files *files;
    struct part *parts;
    struct part **by_rank;
    struct jm_inventory inventory;
    JM_ARRAY(struct jm_sharing) sharings; /* for each place in the inventory */
    double start;
    JM_ARRAY(uint32_t) failed;       /* ranks */
    const struct part *first_failed; /* its launcher then stopped the others, so it is the cause */
};

/* Such as "rank 3" or "ranks 1, 4-7", for ascending numbers. A long list is cut short. */
static void describe_ranks(const uint32_t *ranks, size_t count, struct jm_text *text)
{
    size_t first = 0;
    jm_text_add(text, count == 1 ? "rank " : "ranks ");
    for (int named = 0; first < count && named < MOST_RANGES_NAMED; named++) {
        size_t last = first;
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        last = last == first + 1 ? first : last;
        jm_text_printf(text, "%s%u", named > 0 ? ", " : "", ranks[first]);
        if (last > first)
            jm_text_printf(text, "-%u", ranks[last]);
        first = last + 1;
    }
    if (first < count)
        jm_text_printf(text, " and %zu more", count - first);
}

static void forget(struct part *part)
{
    if (part->own)
        jm_result_free(part->own);
    free(part->own);
    part->own = NULL;
}

static int load(const struct merging *merging, struct part *part)
{
    if (!(part->own = malloc(sizeof *part->own)))
        return jm_out_of_memory();
    jm_result_init(part->own, JM_RESULT_RUN);
    return merging->files->load(part->own, part->path, merging->files->arg);
}

static int check_belongs(struct merging *merging, struct part *part)
{
    const struct jm_result_rank *rank = &part->own->rank;
    const struct part *first = merging->parts;
    if (part->own->kind == JM_RESULT_JOB)
        return jm_fail(EINVAL, "%s is a whole job already. Give only the files of single ranks",
                       part->path);
    if (rank->ranks == 0)
        return jm_fail(EINVAL,
                       "%s is not the result of a rank, so it does not say which devices it shares "
                       "with the others. Run under mpirun, srun or torchrun, with %%r in the "
                       "output's name, to get a file for each rank",
                       part->path);
    if (rank->ranks > MOST_RANKS || !(part->own->seconds >= 0))
        return jm_fail(EINVAL, "%s is damaged: it has no time, or too many ranks", part->path);
    if (rank->ranks != first->own->rank.ranks || strcmp(rank->job, first->own->rank.job) != 0)
        return jm_fail(EINVAL, "%s and %s come from different jobs, of %u and %u ranks",
                       first->path, part->path, first->own->rank.ranks, rank->ranks);
    if (!merging->by_rank && !(merging->by_rank = calloc(rank->ranks, sizeof *merging->by_rank)))
        return jm_out_of_memory();
    if (merging->by_rank[rank->number])
        return jm_fail(EINVAL, "%s and %s are both of rank %u. Give one file for each rank",
                       merging->by_rank[rank->number]->path, part->path, rank->number);
    merging->by_rank[rank->number] = part;
    return 0;
}

/* The job's time counts from the start of its first file, until all the starts are known. */
static int add_to_inventory(struct merging *merging, struct part *part)
{
    const struct jm_result *own = part->own;
    part->rank = own->rank.number;
    part->start = own->rank.start - merging->parts->own->rank.start;
    part->seconds = own->seconds;
    merging->start = jm_min(merging->start, part->start);
    int status = jm_inventory_add_own(&merging->inventory, own, part->rank,
                                      (struct jm_node_name){own->rank.node_id, own->rank.node},
                                      &part->places);
    if (status == 0)
        status = JM_EXTEND(merging->sharings, merging->inventory.devices.count);
    for (size_t c = 0; c < own->channels.count && status == 0; c++) {
        struct jm_sharing *sharing = &merging->sharings.at[part->places.at[c]];
        struct jm_device_use seen = {part->start, part->start + own->seconds,
                                     !jm_is_missing(own->channels.at[c].energy),
                                     jm_rank_shares(own, c), jm_rank_busy_part(own, c)};
        if ((status = JM_APPEND(part->uses, sharing->uses.count)) == 0)
            status = JM_APPEND(sharing->uses, seen);
    }
    return status;
}

/* The energies of devices and nodes are then added up anew, from each rank's own stretch. */
static int settle(struct merging *merging)
{
    struct jm_result *job = merging->job;
    int status = 0;
    job->ranks = merging->parts->own->rank.ranks;
    for (size_t i = 0; i < merging->sharings.count && status == 0; i++) {
        struct jm_device *device = &merging->inventory.devices.at[i];
        status = jm_sharing_settle(&merging->sharings.at[i]);
        device->assignment.sharers = 1;
        if (!jm_is_missing(device->channel.energy))
            device->channel.energy =
                (struct jm_quantity){0, 0, device->channel.energy.flags & JM_ESTIMATED};
    }
    return status == 0 ? jm_inventory_settle(&merging->inventory, job) : status;
}

static void divide_regions(struct jm_result *own, size_t c, const struct jm_sharing *sharing,
                           size_t use)
{
    for (size_t i = 0; i < own->regions.count; i++) {
        struct jm_result_region *region = &own->regions.at[i];
        struct jm_quantity part = jm_sharing_region_part(
            sharing, use, jm_result_curve(own, JM_CURVE_REGION, i), region->longest_thread_seconds);
        for (int kind = 0; kind < JM_ENERGY_KINDS; kind++)
            region->energy[c].of[kind] = jm_sharing_apply(region->energy[c].of[kind], part);
    }
}

static struct jm_row_column add_channel(struct merging *merging, const struct part *part, size_t c)
{
    struct jm_result *job = merging->job, *own = part->own;
    const struct jm_device *device = &merging->inventory.devices.at[part->places.at[c]];
    const struct jm_sharing *sharing = &merging->sharings.at[part->places.at[c]];
    /* An estimate is of the rank's own CPU time. */
    bool is_shared = !(own->channels.at[c].energy.flags & JM_ESTIMATED);
    struct jm_rank_stretch stretch = is_shared
                                         ? jm_sharing_stretch(sharing, part->uses.at[c])
                                         : (struct jm_rank_stretch){0, own->seconds, part->start};
    uint32_t column = device->assignment.column;
    stretch.shift -= merging->start;
    if (stretch.end > stretch.begin) {
        struct jm_quantity energy = jm_energy_within(own, c, stretch);
        struct jm_quantity *node = &job->nodes.at[device->node_place].energy;
        job->channels.at[column].energy = jm_quantity_sum(job->channels.at[column].energy, energy);
        *node = device->channel.in_total ? jm_quantity_sum(*node, energy) : *node;
        jm_job_add_power(job, column, jm_result_curve(own, JM_CURVE_POWER, c), stretch);
    }
    if (is_shared && device->assignment.tracers == 0)
        divide_regions(own, c, sharing, part->uses.at[c]);
    return (struct jm_row_column){
        column, is_shared ? jm_sharing_code_part(sharing, part->uses.at[c]) : jm_exactly(1)};
}

static double end_of(const struct part *part)
{
    return part->start + part->seconds;
}

static int add_process(struct merging *merging, const struct part *part)
{
    struct jm_result *job = merging->job;
    const struct jm_result *own = part->own;
    bool is_first = job->subject.count == 0;
    int status = own->exit_status != 0 ? JM_APPEND(merging->failed, part->rank) : 0;
    job->user_seconds = jm_add_known(job->user_seconds, own->user_seconds);
    job->system_seconds = jm_add_known(job->system_seconds, own->system_seconds);
    job->peak_memory = fmax(job->peak_memory, own->peak_memory);
    if (own->exit_status != 0 &&
        (!merging->first_failed || end_of(part) < end_of(merging->first_failed))) {
        merging->first_failed = part;
        job->exit_status = own->exit_status;
    }
    job->is_unfinished |= own->is_unfinished;
    job->seconds = jm_max(job->seconds, end_of(part) - merging->start);
    for (size_t i = 0; i < own->subject.count && is_first && status == 0; i++)
        status = jm_strings_add(&job->subject, strdup(own->subject.at[i]));
    return status;
}

static int add_part(struct merging *merging, struct part *part)
{
    int status = part->own ? 0 : load(merging, part);
    struct jm_result *own = part->own;
    if (status != 0)
        return status;
    if (own->channels.count != part->uses.count || own->rank.number != part->rank)
        return jm_fail(EAGAIN, "%s changed while it was being merged", part->path);
    struct jm_row_column *columns = calloc(own->channels.count + 1, sizeof *columns);
    if (!columns)
        return jm_out_of_memory();
    for (size_t c = 0; c < own->channels.count; c++)
        columns[c] = add_channel(merging, part, c);
    struct jm_job_part added = {own, part->rank, &part->places, true, part->start - merging->start};
    if ((status = jm_job_add(merging->job, &merging->inventory, &added)) == 0 &&
        (status = jm_job_add_rows(merging->job, own, columns)) == 0)
        status = add_process(merging, part);
    free(columns);
    return status;
}

static int warn_of_ranks(struct jm_result *job, const uint32_t *ranks, size_t count,
                         const char *what)
{
    struct jm_text names = {0};
    if (count == 0)
        return 0;
    describe_ranks(ranks, count, &names);
    int status = jm_result_warn(job, "%s of %u %s", jm_text_string(&names), job->ranks, what);
    jm_text_free(&names);
    return status;
}

/* A file that an earlier job left has the same id, unless the launcher gives each job its own. */
static int warn_of_stale_files(const struct merging *merging)
{
    const struct part *earliest = merging->parts, *latest = earliest;
    for (const struct part *part = earliest; part < &merging->parts[merging->files->paths->count];
         part++) {
        earliest = end_of(part) < end_of(earliest) ? part : earliest;
        latest = part->start > latest->start ? part : latest;
    }
    /* A launcher may take this long to start all its ranks. */
    const double usual_seconds = 2;
    double gap = latest->start - end_of(earliest);
    return gap > usual_seconds
               ? jm_result_warn(
                     merging->job,
                     "rank %u ended %.0f s before rank %u began. Check that its file is not left "
                     "over from an earlier job, and that the nodes' clocks agree.",
                     earliest->rank, gap, latest->rank)
               : 0;
}

static int conclude(struct merging *merging)
{
    struct jm_result *job = merging->job;
    char failed[64] = "failed.";
    if (merging->failed.count > 1)
        jm_format_into(failed, sizeof failed, "failed. Rank %u was the first, with exit status %d.",
                       merging->first_failed->rank, job->exit_status);
    int status = jm_job_finish(job, merging->parts->own);
    jm_job_balance_rows(job);
    for (uint32_t rank = 0; rank < job->ranks && status == 0; rank++)
        status = merging->by_rank[rank] ? 0 : JM_APPEND(job->missing_ranks, rank);
    if (status == 0)
        status = warn_of_ranks(job, job->missing_ranks.at, job->missing_ranks.count,
                               job->missing_ranks.count == 1
                                   ? "is missing, so the figures leave out its regions, and any "
                                     "device that only it saw."
                                   : "are missing, so the figures leave out their regions, and any "
                                     "device that only they saw.");
    if (status == 0)
        status = warn_of_ranks(job, merging->failed.at, merging->failed.count, failed);
    return status == 0 ? warn_of_stale_files(merging) : status;
}

static int merge(struct merging *merging)
{
    const jm_strings *paths = merging->files->paths;
    int status = 0;
    for (size_t i = 0; i < paths->count && status == 0; i++) {
        struct part *part = &merging->parts[i];
        part->path = paths->at[i];
        if ((status = load(merging, part)) == 0 && (status = check_belongs(merging, part)) == 0)
            status = add_to_inventory(merging, part);
        if (i >= MOST_KEPT)
            forget(part);
    }
    if (status == 0)
        status = settle(merging);
    for (uint32_t rank = 0; rank < merging->job->ranks && status == 0; rank++) {
        struct part *part = merging->by_rank[rank];
        status = part ? add_part(merging, part) : 0;
        if (part && part != merging->parts)
            forget(part);
    }
    return status == 0 ? conclude(merging) : status;
}

int jm_job_merge(struct jm_result *job, const struct jm_rank_files *files)
{
    size_t count = files->paths->count;
    struct merging merging = {job, files, .parts = calloc(count, sizeof *merging.parts)};
    int status = merging.parts ? merge(&merging) : jm_out_of_memory();
    for (size_t i = 0; merging.parts && i < count; i++) {
        forget(&merging.parts[i]);
        free(merging.parts[i].places.at);
        free(merging.parts[i].uses.at);
    }
    for (size_t i = 0; i < merging.sharings.count; i++)
        jm_sharing_free(&merging.sharings.at[i]);
    jm_inventory_free(&merging.inventory);
    free(merging.sharings.at);
    free(merging.failed.at);
    free(merging.by_rank);
    free(merging.parts);
    return status;
}
