#include "job/rows.h"

#include "base/number.h"
#include "job/sharing.h"
#include "result/functions.h"

#include <stdlib.h>

static struct jm_result_row *idle_row(const struct jm_result *result, enum jm_row_list list)
{
    int index = jm_result_find_row(result, list, JM_ROW_IDLE, NULL, NULL);
    return index >= 0 ? &result->rows[list].at[index] : NULL;
}

double jm_rank_busy_part(const struct jm_result *own, size_t channel)
{
    const struct jm_result_row *idle = idle_row(own, JM_FUNCTIONS);
    idle = idle ? idle : idle_row(own, JM_PROCESSES);
    double part =
        idle ? idle->energy[channel].of[JM_SHARE].value / own->channels.at[channel].energy.value
             : NAN;
    return isnan(part) ? 1 : jm_clamp(1 - part, 0, 1);
}

/* The ranks' samples are independent, so the errors of counting them partly cancel. */
static struct jm_quantity add_seconds(struct jm_quantity sum, struct jm_quantity added)
{
    if (jm_is_missing(sum) || jm_is_missing(added))
        return jm_is_missing(sum) ? added : sum;
    sum = (struct jm_quantity){sum.value + added.value, hypot(sum.uncertainty, added.uncertainty),
                               sum.flags | added.flags};
    return sum.flags & JM_BELOW_RESOLUTION ? jm_quantity_judged(sum) : sum;
}

/* Returns the part of the row's total that is the rank's. */
static double add_energies(struct jm_result_row *sum, const struct jm_result *own,
                           const struct jm_result_row *added, const struct jm_row_column *columns)
{
    double before = 0, after = 0;
    for (size_t c = 0; c < own->channels.count; c++) {
        for (int kind = 0; kind < JM_ENERGY_KINDS; kind++) {
            struct jm_quantity *total = &sum->energy[columns[c].column].of[kind];
            *total = jm_quantity_sum(*total,
                                     jm_sharing_apply(added->energy[c].of[kind], columns[c].part));
        }
        double joules = added->energy[c].of[JM_SHARE].value;
        if (own->channels.at[c].in_total && joules > 0) {
            before += joules;
            after += joules * columns[c].part.value;
        }
    }
    return before > 0 ? after / before : 1;
}

/*
 * Until the rows are balanced, the job's idle row holds the energy of all the others. That is known
 * far better than their ± would add up to.
 */
static void add_busy_energy(struct jm_result_row *sum, const struct jm_result *own,
                            const struct jm_result_row *idle, const struct jm_row_column *columns)
{
    for (size_t c = 0; c < own->channels.count; c++) {
        struct jm_quantity *total = &sum->energy[columns[c].column].of[JM_SHARE];
        struct jm_quantity busy =
            jm_quantity_rest(own->channels.at[c].energy, idle->energy[c].of[JM_SHARE]);
        *total = jm_quantity_sum(*total, jm_sharing_apply(busy, columns[c].part));
    }
}

/* What became of one of a rank's functions. */
struct place {
    uint32_t row;
    double part;
};

static int add_row(struct jm_result *job, enum jm_row_list list, const struct jm_result *own,
                   const struct jm_result_row *added, const struct jm_row_column *columns,
                   struct place *place)
{
    size_t count = job->rows[list].count;
    int index = jm_result_row(job, list, added->kind, added->name, added->module);
    if (index < 0)
        return index;
    struct jm_result_row *sum = &job->rows[list].at[index];
    bool is_new = job->rows[list].count > count;
    *place = (struct place){(uint32_t)index, 1};
    if (added->kind == JM_ROW_IDLE) {
        add_busy_energy(sum, own, added, columns);
        return 0;
    }
    place->part = add_energies(sum, own, added, columns);
    sum->pid = is_new ? added->pid : 0;
    sum->processes += added->processes;
    sum->samples += added->samples;
    sum->seconds = add_seconds(sum->seconds, added->seconds);
    sum->inclusive_seconds = add_seconds(sum->inclusive_seconds, added->inclusive_seconds);
    sum->line = is_new ? added->line : sum->line;
    return is_new ? jm_result_set(&sum->file, added->file) : 0;
}

static int add_frames(struct jm_result *job, const struct jm_result *own,
                      const struct place *functions)
{
    uint32_t *places = calloc(own->frames.count + 1, sizeof *places);
    int status = places ? 0 : jm_out_of_memory();
    for (size_t i = 0; i < own->frames.count && status >= 0; i++) {
        const struct jm_result_frame *added = &own->frames.at[i];
        const struct place *function = &functions[added->function];
        status = jm_result_frame(
            job, added->parent == JM_TOP_LEVEL ? JM_TOP_LEVEL : places[added->parent],
            function->row);
        if (status < 0)
            break;
        struct jm_result_frame *sum = &job->frames.at[places[i] = (uint32_t)status];
        sum->samples += added->samples;
        sum->seconds += added->seconds;
        if (!isnan(added->joules))
            sum->joules = (isnan(sum->joules) ? 0 : sum->joules) + added->joules * function->part;
    }
    free(places);
    return status < 0 ? status : 0;
}

int jm_job_add_rows(struct jm_result *job, const struct jm_result *own,
                    const struct jm_row_column *columns)
{
    struct place *functions = calloc(own->rows[JM_FUNCTIONS].count + 1, sizeof *functions), unused;
    int status = functions ? 0 : jm_out_of_memory();
    for (enum jm_row_list list = 0; list < JM_FUNCTION_GROUPS; list++) {
        for (size_t i = 0; i < own->rows[list].count && status == 0; i++)
            status = add_row(job, list, own, &own->rows[list].at[i], columns,
                             list == JM_FUNCTIONS ? &functions[i] : &unused);
    }
    if (status == 0)
        status = add_frames(job, own, functions);
    free(functions);
    job->sampling.rate = jm_max(job->sampling.rate, own->sampling.rate);
    job->sampling.samples += own->sampling.samples;
    job->sampling.lost_samples += own->sampling.lost_samples;
    return status;
}

void jm_job_balance_rows(struct jm_result *job)
{
    for (enum jm_row_list list = 0; list < JM_FUNCTION_GROUPS; list++) {
        struct jm_result_row *idle = idle_row(job, list);
        for (size_t c = 0; idle && c < job->channels.count; c++) {
            struct jm_quantity *energy = &idle->energy[c].of[JM_SHARE];
            *energy = jm_quantity_judged(jm_quantity_rest(job->channels.at[c].energy, *energy));
        }
    }
}
