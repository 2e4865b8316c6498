/* An account's time, and how exposed it is to what the fit cannot see. No hypothesis changes these.
 */
#include "estimate/solver.h"

#include "base/number.h"

static size_t update_of(const struct jm_mesh *mesh, const struct jm_claim *claim)
{
    return mesh->cells.at[mesh->elements.at[claim->element].cell].step / JM_CELLS_PER_UPDATE;
}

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
                        struct jm_account *account, const struct jm_findings *findings)
{
    const double *watts = findings->watts;
    const struct jm_unmarked *updates = findings->updates;
    const struct jm_claim *claim = &mesh->claims[mesh->first_claim[list]];
    const struct jm_claim *end = &mesh->claims[mesh->first_claim[list + 1]];
    for (double in_update = 0, overseen = 0; claim < end; claim++) {
        const struct jm_element *element = &mesh->elements.at[claim->element];
        const struct jm_cell *cell = &mesh->cells.at[element->cell];
        double seconds = claim->parts[kind] * element->seconds;
        account->seconds += seconds;
        account->plain += seconds * (updates ? cell->reading : watts[claim->element]);
        in_update += seconds;
        overseen += findings->overseen ? seconds * findings->overseen[claim->element] : 0;
        if (updates && (claim + 1 == end || update_of(mesh, claim + 1) != update_of(mesh, claim))) {
            charge_unmarked(account, &updates[update_of(mesh, claim)], in_update);
            account->overseen += overseen;
            account->overseen_absolute += fabs(overseen);
            account->overseen_squares += overseen * overseen;
            in_update = overseen = 0;
        }
        if (element->members == 1 || list >= mesh->activities.count)
            continue;
        struct jm_path_record *record =
            &mesh->epoch->ledger->paths.at[mesh->activities.at[list].path];
        record->shared = true;
        if (kind == JM_INCLUSIVE_ACCOUNT)
            record->others_share += claim->others * element->seconds * watts[claim->element];
    }
}

void jm_mesh_charge_time(const struct jm_mesh *mesh, const struct jm_findings *findings)
{
    for (size_t list = 0, accounts[2]; list < mesh->activities.count + JM_FOLLOWED_CALLS; list++) {
        for (size_t kind = jm_mesh_accounts(mesh, list, accounts); kind-- > 0;)
            charge_list(mesh, list, kind, &mesh->epoch->ledger->accounts.at[accounts[kind]],
                        findings);
    }
}

/* A step at an unknown moment between two glimpses has a twelfth of its square as its variance. */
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
        const struct jm_member *member = &mesh->members.at[element->first_member];
        struct jm_unmarked *update =
            &updates[mesh->cells.at[element->cell].step / JM_CELLS_PER_UPDATE];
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

static void find_overseen(const struct jm_design *design, double *overseen)
{
    for (size_t e = 0; e < design->mesh->elements.count; e++) {
        const struct jm_effect *effect = &design->effects[e];
        for (size_t i = 0; i < effect->count; i++) {
            const struct jm_design_row *row = &design->row[effect->first + i];
            overseen[e] += jm_effect_values(design, e)[i] *
                           (row->observation.end - row->observation.begin) / (1 - row->kept);
        }
        overseen[e] = overseen[e] / design->mesh->elements.at[e].seconds - 1;
    }
}

int jm_solver_charge_time(struct jm_solver *solver, const struct jm_candidate *candidate,
                          const double *watts)
{
    struct jm_design *design = &solver->design;
    struct jm_findings findings = {.watts = watts};
    JM_TAKE(&design->arena, findings.updates, design->updates);
    if (jm_filter_is_part_time(design->filters) &&
        JM_TAKE(&design->arena, findings.overseen, design->mesh->elements.count))
        find_overseen(design, findings.overseen);
    if (design->arena.failed)
        return -ENOMEM;
    find_unmarked(design, candidate->mean, watts, findings.updates);
    jm_mesh_charge_time(design->mesh, &findings);
    return 0;
}
