#include "estimate/mesh_build.h"

#include "base/number.h"
#include "estimate/levels.h"
#include "estimate/portions.h"
#include "estimate/sizes.h"
#include "estimate/sweep.h"

#include <stdlib.h>

/* The times at which a cell must end, so that each lies wholly inside an account or outside it. */
struct cuts {
    double at[4 + 2 * JM_FOLLOWED_CALLS];
    size_t next;
};

static struct cuts list_cuts(const struct jm_epoch *epoch)
{
    struct cuts cuts = {{epoch->from, epoch->until, epoch->timeline->begin, epoch->timeline->end},
                        0};
    for (size_t w = 0; w < JM_FOLLOWED_CALLS; w++) {
        cuts.at[4 + 2 * w] = epoch->ledger->followed[w].begin;
        cuts.at[5 + 2 * w] = epoch->ledger->followed[w].end;
    }
    jm_sort_doubles(cuts.at, JM_COUNT_OF(cuts.at));
    return cuts;
}

static int add_cell(struct jm_mesh *mesh, struct cuts *cuts, struct jm_cell cell)
{
    const struct jm_epoch *epoch = mesh->epoch;
    double end = cell.end;
    while (cell.begin < end) {
        while (cuts->next < JM_COUNT_OF(cuts->at) && cuts->at[cuts->next] <= cell.begin)
            cuts->next++;
        cell.end = cuts->next < JM_COUNT_OF(cuts->at) ? jm_min(end, cuts->at[cuts->next]) : end;
        cell.charged = cell.begin >= jm_max(epoch->from, epoch->timeline->begin) &&
                       cell.end <= jm_min(epoch->until, epoch->timeline->end);
        if (JM_APPEND(mesh->cells, cell) != 0)
            return -ENOMEM;
        cell.begin = cell.end;
    }
    return 0;
}

/* Adds the cells between the last one and `end`. */
static int add_update(struct jm_mesh *mesh, struct cuts *cuts, struct jm_cell *cell, double end)
{
    double begin = cell->end;
    for (int i = 1; i <= JM_CELLS_PER_UPDATE; i++, cell->step++) {
        cell->begin = cell->end;
        cell->end =
            i == JM_CELLS_PER_UPDATE ? end : begin + (end - begin) * i / JM_CELLS_PER_UPDATE;
        if (add_cell(mesh, cuts, *cell) != 0)
            return -ENOMEM;
    }
    return 0;
}

static int lay_cells(struct jm_mesh *mesh)
{
    const struct jm_epoch *epoch = mesh->epoch;
    const struct jm_observation *row = epoch->rows.at;
    struct cuts cuts = list_cuts(epoch);
    struct jm_cell cell = {.begin = epoch->from, .end = epoch->until};
    int status = epoch->quiet ? add_cell(mesh, &cuts, cell) : 0;
    if (!epoch->quiet) {
        double delay = epoch->filters[0].delay;
        size_t lead = jm_epoch_lead(&epoch->filters[0]);
        while (row->readout != 0)
            row++;
        cell.end = row->begin - delay - (double)lead * epoch->spacing;
        cell.reading = row->watts;
        while (lead-- > 0 && status == 0)
            status =
                add_update(mesh, &cuts, &cell, row->begin - delay - (double)lead * epoch->spacing);
        for (; row < JM_END(epoch->rows) && status == 0; row++) {
            cell.reading = row->readout == 0 ? row->watts : cell.reading;
            status = row->readout == 0 ? add_update(mesh, &cuts, &cell, row->end - delay) : 0;
        }
        for (int i = 0; i < jm_tuning.extrapolated_updates && status == 0; i++)
            status = add_update(mesh, &cuts, &cell, cell.end + epoch->spacing);
    }
    return status != 0 ? status : JM_APPEND(mesh->cells, (struct jm_cell){.begin = cell.end});
}

static bool has_activity(const struct jm_ledger *ledger, uint32_t path)
{
    return ledger->paths.at[path].epoch == ledger->epochs;
}

/* Gives a path and those above it their activities, parents first. */
static int add_activities(struct jm_mesh *mesh, uint32_t path)
{
    struct jm_ledger *ledger = mesh->epoch->ledger;
    const struct jm_path *paths = mesh->epoch->timeline->paths.at;
    size_t first = mesh->activities.count, count = first;
    for (uint32_t above = path; !has_activity(ledger, above); above = paths[above].parent)
        count++;
    if (JM_EXTEND(mesh->activities, count) != 0)
        return -ENOMEM;
    for (size_t n = count; n-- > first; path = paths[path].parent) {
        uint32_t parent =
            n > first ? (uint32_t)n - 1 : ledger->paths.at[paths[path].parent].activity;
        mesh->activities.at[n].path = path;
        mesh->activities.at[n].parent = parent;
        mesh->activities.at[parent].children++;
        ledger->paths.at[path].epoch = ledger->epochs;
        ledger->paths.at[path].activity = (uint32_t)n;
    }
    return 0;
}

static int count_interval(struct jm_mesh *mesh, const struct jm_interval *interval)
{
    const struct jm_epoch *epoch = mesh->epoch;
    struct jm_path_record *records = epoch->ledger->paths.at;
    uint32_t key = epoch->timeline->paths.at[interval->path].key;
    if (add_activities(mesh, interval->path) != 0 || add_activities(mesh, key) != 0)
        return -ENOMEM;
    struct jm_mesh_activity *activity = &mesh->activities.at[records[interval->path].activity];
    if (jm_timeline_is_waiting(epoch->timeline, interval->lane)) {
        activity->waits = true;
        return 0;
    }
    struct jm_mesh_activity *key_activity = &mesh->activities.at[records[key].activity];
    double length = interval->end - interval->begin;
    double seconds =
        interval->fraction * jm_overlap(interval->begin, interval->end, mesh->cells.at[0].begin,
                                        mesh->cells.at[jm_mesh_cells(mesh)].begin);
    activity->key = records[key].activity;
    activity->calls++;
    activity->seconds += seconds;
    key_activity->key_seconds += seconds;
    /* The ends of shorter calls are too brief for any reading to show. */
    if (interval->fraction == 1 && length > epoch->spacing / 16) {
        key_activity->long_calls++;
        key_activity->long_seconds += seconds;
    }
    records[key].calls += interval->begin >= epoch->from && interval->begin < epoch->until &&
                          records[key].calls < UINT32_MAX;
    return 0;
}

static int list_activities(struct jm_mesh *mesh)
{
    const struct jm_epoch *epoch = mesh->epoch;
    const struct jm_interval *intervals = epoch->timeline->intervals.at;
    double begin = mesh->cells.at[0].begin;
    epoch->ledger->paths.at[0].epoch = ++epoch->ledger->epochs;
    mesh->end_interval =
        jm_timeline_count_before(epoch->timeline, mesh->cells.at[jm_mesh_cells(mesh)].begin);
    while (mesh->first_interval < mesh->end_interval &&
           intervals[mesh->first_interval].end <= begin)
        mesh->first_interval++;
    int status = JM_EXTEND(mesh->activities, JM_SPECIAL_ACTIVITIES);
    for (size_t i = mesh->first_interval; i < mesh->end_interval && status == 0; i++) {
        if (jm_mesh_includes(mesh, &intervals[i]))
            status = count_interval(mesh, &intervals[i]);
    }
    for (size_t n = 0; n < mesh->activities.count && status == 0; n++) {
        if (mesh->activities.at[n].children > 0)
            status = jm_ledger_split(epoch->ledger, mesh->activities.at[n].path);
    }
    return status;
}

static void find_edges(struct jm_mesh *mesh)
{
    for (size_t e = 1; e < mesh->elements.count; e++) {
        size_t before = mesh->elements.at[e - 1].cell, after = mesh->elements.at[e].cell;
        if (jm_element_activity(mesh, e - 1) == jm_element_activity(mesh, e))
            continue;
        for (size_t c = after > 0 ? after - 1 : 0; c <= before + 1; c++)
            mesh->cells.at[c].near_edge = true;
    }
    for (size_t c = 0; c < jm_mesh_cells(mesh); c++)
        mesh->near_edge[jm_cell_update(&mesh->cells.at[c])] |= mesh->cells.at[c].near_edge;
}

static void mark_transition(struct jm_mesh *mesh, size_t first, size_t updates)
{
    for (size_t c = first; c < first + updates * JM_CELLS_PER_UPDATE && c < jm_mesh_cells(mesh);
         c++)
        mesh->in_transition[jm_cell_update(&mesh->cells.at[c])] = true;
}

/* Cells near edges that no rest divides are a loop, if there are enough of them. */
static void find_transitions(struct jm_mesh *mesh)
{
    const size_t rest = (size_t)JM_REST_UPDATES * JM_CELLS_PER_UPDATE;
    size_t first = 0, last = 0, near = 0;
    for (size_t c = 0; c < mesh->cells.count + rest; c++) {
        if (c < mesh->cells.count && mesh->cells.at[c].near_edge) {
            first = near++ == 0 ? c : first;
            last = c;
        } else if (near > 0 && c >= last + rest) {
            if (near >= (size_t)JM_LOOP_UPDATES * JM_CELLS_PER_UPDATE) {
                mark_transition(mesh, first, JM_TRANSITION_UPDATES);
                mark_transition(mesh, last - JM_CELLS_PER_UPDATE, 2);
            }
            near = 0;
        }
    }
}

int jm_mesh_build(struct jm_mesh *mesh, const struct jm_epoch *epoch)
{
    *mesh = (struct jm_mesh){.epoch = epoch};
    if (lay_cells(mesh) != 0 || list_activities(mesh) != 0 || jm_mesh_find_sizes(mesh) != 0 ||
        (!epoch->quiet && jm_mesh_choose_levels(mesh) != 0) || jm_mesh_sweep(mesh) != 0)
        return -ENOMEM;
    size_t updates = mesh->cells.count / JM_CELLS_PER_UPDATE;
    if (!JM_TAKE(&mesh->arena, mesh->near_edge, updates) ||
        !JM_TAKE(&mesh->arena, mesh->in_transition, updates))
        return -ENOMEM;
    find_edges(mesh);
    if (!epoch->options->is_warmed_up)
        find_transitions(mesh);
    return jm_mesh_list_portions(mesh);
}

void jm_mesh_free(struct jm_mesh *mesh)
{
    jm_arena_free(&mesh->arena);
    free(mesh->activities.at);
    free(mesh->levels.at);
    free(mesh->used_columns.at);
    free(mesh->cells.at);
    free(mesh->slices.at);
    free(mesh->parts.at);
    free(mesh->elements.at);
    free(mesh->members.at);
    free(mesh->calls.at);
}
