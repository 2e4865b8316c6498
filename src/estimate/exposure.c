#include "estimate/exposure.h"

#include "base/number.h"
#include "estimate/portions.h"

/* Unmarked energy can be misplaced only in an update that the account has some of, and not all. */
static void charge_unmarked(struct jm_account *account, const struct jm_unmarked *update,
                            double seconds)
{
    double part = jm_min(1, seconds / update->seconds);
    account->unmarked += 2 * part * (1 - part) * update->absolute_joules;
    account->unmarked_squares += jm_square(2 * part * (1 - part) * update->unusual_joules);
    account->unseen_variance += part * part * update->unseen_variance;
}

static void charge_list(const struct jm_mesh *mesh, size_t list, size_t kind,
                        struct jm_account *account, const struct jm_epoch_power *power)
{
    const double *watts = power->watts;
    const struct jm_unmarked *updates = power->updates;
    const struct jm_portion *portion = &mesh->portions[mesh->first_portion[list]];
    const struct jm_portion *end = &mesh->portions[mesh->first_portion[list + 1]];
    for (double in_update = 0, oversampled = 0; portion < end; portion++) {
        const struct jm_element *element = &mesh->elements.at[portion->element];
        const struct jm_cell *cell = &mesh->cells.at[element->cell];
        double seconds = portion->parts[kind] * element->seconds;
        account->seconds += seconds;
        if (mesh->epoch->options->divides_power)
            account->divided_seconds += portion->others * element->seconds;
        account->plain += seconds * (updates ? cell->reading : watts[portion->element]);
        in_update += seconds;
        oversampled += power->oversampled ? seconds * power->oversampled[portion->element] : 0;
        if (updates && (portion + 1 == end ||
                        jm_element_update(mesh, portion[1].element) != jm_cell_update(cell))) {
            charge_unmarked(account, &updates[jm_cell_update(cell)], in_update);
            account->oversampled += oversampled;
            account->oversampled_absolute += fabs(oversampled);
            account->oversampled_squares += oversampled * oversampled;
            in_update = oversampled = 0;
        }
        bool is_alone =
            element->members == 1 && jm_element_members(mesh, portion->element)->others == 0;
        if (is_alone || mesh->epoch->options->divides_power || list >= mesh->activities.count)
            continue;
        struct jm_path_record *record =
            &mesh->epoch->ledger->paths.at[mesh->activities.at[list].path];
        record->shared = true;
        if (kind == JM_INCLUSIVE_ACCOUNT) {
            record->others_seconds += portion->others * element->seconds;
            record->others_share += portion->others * element->seconds * watts[portion->element];
        }
    }
}

void jm_mesh_charge_time(const struct jm_mesh *mesh, const struct jm_epoch_power *power)
{
    for (size_t list = 0, accounts[2]; list < mesh->activities.count + JM_FOLLOWED_CALLS; list++) {
        for (size_t kind = jm_mesh_accounts(mesh, list, accounts); kind-- > 0;)
            charge_list(mesh, list, kind, &mesh->epoch->ledger->accounts.at[accounts[kind]], power);
    }
}

/*
 * A step in power at a uniformly random moment between two samples gives the energy a variance of a
 * twelfth of its square.
 */
static void find_unmarked(struct jm_design *design, const double *mean, const double *watts,
                          struct jm_unmarked *updates)
{
    const struct jm_mesh *mesh = design->mesh;
    const struct jm_filter *filter = design->filters;
    size_t with_zones = 0;
    for (size_t n = 0; n < mesh->activities.count; n++)
        with_zones += mesh->activities.at[n].calls > 0 && mesh->activities.at[n].zones.longest > 0;
    jm_design_levels(design, mean, design->level_watts);
    for (size_t e = 0; e < mesh->elements.count; e++) {
        const struct jm_element *element = &mesh->elements.at[e];
        const struct jm_member *member = jm_element_members(mesh, e);
        struct jm_unmarked *update = &updates[jm_element_update(mesh, e)];
        const struct jm_mesh_activity *activity = &mesh->activities.at[member->activity];
        double of_zone = design->level_watts[member->level] - design->level_watts[activity->level];
        double unmarked = watts[e] - design->ledger->offset -
                          jm_design_element(design, e, mean, design->level_watts) + of_zone;
        /* A large step can pass for a delay, if the next region's zones take up the difference. */
        if (activity->zones.count > JM_EDGE_SCALES && with_zones > 1)
            update->absolute_joules +=
                jm_tuning.large_step_extra * element->seconds * fabs(of_zone);
        update->seconds += element->seconds;
        update->joules += element->seconds * unmarked;
        update->absolute_joules += element->seconds * fabs(unmarked);
    }
    double usual = 0;
    for (size_t u = 0; u < design->updates; u++)
        usual += updates[u].absolute_joules / (double)design->updates;
    for (size_t u = 0; u < design->updates; u++)
        updates[u].unusual_joules =
            jm_max(0, updates[u].absolute_joules - jm_tuning.unusual_unmarked * usual);
    for (size_t u = 1; u < design->updates && !filter->counter; u++) {
        double seen = (filter->window + 2 * filter->lag) / updates[u].seconds;
        double step =
            updates[u].joules - updates[u - 1].joules * updates[u].seconds / updates[u - 1].seconds;
        updates[u].unseen_variance = jm_max(0, 1 - seen) * step * step / 12;
    }
}

static void find_oversampled(const struct jm_design *design, double *oversampled)
{
    for (size_t e = 0; e < design->mesh->elements.count; e++) {
        const struct jm_effect *effect = &design->effects[e];
        for (size_t i = 0; i < effect->count; i++) {
            const struct jm_design_row *row = &design->row[effect->first + i];
            oversampled[e] += jm_effect_values(design, e)[i] *
                              (row->observation.end - row->observation.begin) / (1 - row->kept);
        }
        oversampled[e] = oversampled[e] / design->mesh->elements.at[e].seconds - 1;
    }
}

int jm_solver_charge_time(struct jm_solver *solver, const struct jm_candidate *candidate,
                          const double *watts)
{
    struct jm_design *design = &solver->design;
    struct jm_epoch_power power = {.watts = watts};
    JM_TAKE(&design->arena, power.updates, design->updates);
    if (jm_filter_is_part_time(design->filters) &&
        JM_TAKE(&design->arena, power.oversampled, design->mesh->elements.count))
        find_oversampled(design, power.oversampled);
    if (design->arena.failed)
        return -ENOMEM;
    find_unmarked(design, candidate->mean, watts, power.updates);
    jm_mesh_charge_time(design->mesh, &power);
    return 0;
}
