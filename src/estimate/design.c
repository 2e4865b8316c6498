/* What each row's reading would be for one watt in each element, and so for each column. */
#include "estimate/design.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

static void link_rows(struct jm_design *design)
{
    uint32_t last[2] = {UINT32_MAX, UINT32_MAX};
    for (uint32_t k = 0; k < design->rows; k++) {
        int readout = design->epoch->rows.at[k].readout;
        design->row[k].previous = last[readout] == UINT32_MAX ? k : last[readout];
        design->row[design->row[k].previous].next = design->row[k].next = last[readout] = k;
    }
}

int jm_design_init(struct jm_design *design, const struct jm_mesh *mesh)
{
    const struct jm_epoch *epoch = mesh->epoch;
    size_t steps = mesh->cells.at[jm_mesh_cells(mesh) - 1].step + 1;
    size_t columns = epoch->ledger->columns.count, levels = mesh->levels.count;
    *design = (struct jm_design){mesh,          epoch,
                                 epoch->ledger, .rows = epoch->rows.count,
                                 columns,       steps / JM_CELLS_PER_UPDATE};
    design->groups = JM_EXCESSES * columns + design->updates;
    design->first_call = mesh->elements.count;
    design->first_error = design->first_call + mesh->calls.count;
    for (size_t term = 0; term < JM_HAT_TERMS; term++) {
        design->first_hat[term] = design->first_error;
        design->first_error += jm_hat_count(term, steps);
    }
    design->effect_count = design->first_error + design->rows;

    struct jm_arena *arena = &design->arena;
    JM_TAKE(arena, design->level_watts, levels);
    JM_TAKE(arena, design->element_watts, mesh->elements.count);
    JM_TAKE(arena, design->slice_watts, mesh->slices.count);
    JM_TAKE(arena, design->row, design->rows + 1);
    JM_TAKE(arena, design->rising, design->updates);
    JM_TAKE(arena, design->observed, design->rows);
    JM_TAKE(arena, design->sum.of_level, levels);
    JM_TAKE(arena, design->sum.levels, levels);
    JM_TAKE(arena, design->sum.has_level, levels);
    JM_TAKE(arena, design->sum.of_column, columns);
    JM_TAKE(arena, design->sum.columns, columns);
    JM_TAKE(arena, design->sum.has_column, columns);
    JM_TAKE(arena, design->effects, design->effect_count);
    JM_TAKE(arena, design->cell_rows, mesh->cells.count);
    JM_TAKE(arena, design->group_size, design->groups);
    JM_TAKE(arena, design->group_seen, design->groups);
    JM_TAKE(arena, design->first_in_band, design->rows);
    JM_TAKE(arena, design->scratch, 4 * design->rows);
    if (!arena->failed)
        link_rows(design);
    return arena->failed ? -ENOMEM : 0;
}

void jm_design_free(struct jm_design *design)
{
    jm_arena_free(&design->arena);
    jm_matrix_free(&design->covariance);
    free(design->entries.at);
    free(design->values.at);
    free(design->components.at);
}

struct knot_weight {
    const uint32_t *columns; /* the knot's, by term from JM_DRIFT_LOAD on */
    double weight;
};

/* Drift is linear between knots. Lists the one or two knots around a cell, and returns how many. */
static size_t knots_around(const struct jm_design *design, size_t cell, struct knot_weight knots[2])
{
    const struct jm_mesh *mesh = design->mesh;
    double place = (mesh->cells.at[cell].step + 0.5) * (double)(mesh->knots - 1) /
                   (double)(design->updates * JM_CELLS_PER_UPDATE);
    size_t knot = (size_t)place, count = 0;
    double onward = place - (double)knot;
    knots[count++] = (struct knot_weight){mesh->drift_columns[knot], 1 - onward};
    if (onward > 0)
        knots[count++] = (struct knot_weight){mesh->drift_columns[knot + 1], onward};
    return count;
}

static void add_column(struct jm_column_sum *sum, uint32_t column, double weight)
{
    if (!sum->has_column[column])
        sum->columns[sum->column_count++] = column;
    sum->has_column[column] = true;
    sum->of_column[column] += weight;
}

static void add_drift(struct jm_design *design, size_t cell, size_t place, double weight)
{
    struct knot_weight knots[2];
    for (size_t i = 0, count = knots_around(design, cell, knots); i < count; i++)
        add_column(&design->sum, knots[i].columns[place], weight * knots[i].weight);
}

/* How much of the drift's gain an element gets. */
static double gain_of(const struct jm_design *design, size_t element)
{
    return (jm_design_watts(design, element) - design->least_watts) / design->ledger->scale;
}

static void add_level(struct jm_column_sum *sum, uint32_t level, double weight)
{
    if (!sum->has_level[level])
        sum->levels[sum->level_count++] = level;
    sum->has_level[level] = true;
    sum->of_level[level] += weight;
}

static void add_size(struct jm_design *design, const struct jm_member *member, double weight)
{
    if (member->size != 0)
        add_column(&design->sum, jm_size_column(design->mesh, member), weight * member->size);
}

static void add_members(struct jm_design *design, const struct jm_element *element, double weight)
{
    const struct jm_member *member = &design->mesh->members.at[element->first_member];
    for (size_t m = 0; m < element->members; m++, member++) {
        add_level(&design->sum, member->level, weight * member->weight);
        add_size(design, member, weight * member->weight);
    }
}

static struct jm_entry length_entry(const struct jm_mesh *mesh, size_t e)
{
    return (struct jm_entry){mesh->activities.at[jm_element_activity(mesh, e)].length_column,
                             mesh->elements.at[e].overrun};
}

/* Adds `weight` times an element to each of a knot's columns that it has. */
static void weigh_drifts(const struct jm_design *design, size_t e, double weight,
                         double weights[JM_KNOT_COLUMNS])
{
    const struct jm_member *member = jm_element_members(design->mesh, e);
    weights[0] += weight;
    weights[JM_DRIFT_GAIN - JM_DRIFT_LOAD] += weight * gain_of(design, e);
    for (size_t m = 0; design->mesh->drifting_keys > 0 && m < design->mesh->elements.at[e].members;
         m++) {
        uint32_t place = design->mesh->activities.at[member[m].activity].drift;
        weights[place] += place > 0 ? weight * member[m].weight : 0;
    }
}

size_t jm_design_drifts(const struct jm_design *design, size_t element,
                        struct jm_entry drifts[JM_MOST_DRIFTS])
{
    struct knot_weight knots[2];
    size_t around = knots_around(design, design->mesh->elements.at[element].cell, knots), count = 0;
    double weights[JM_KNOT_COLUMNS] = {0};
    weigh_drifts(design, element, 1, weights);
    for (size_t place = 0; place < JM_FIRST_KEY_DRIFT + design->mesh->drifting_keys; place++) {
        for (size_t i = 0; i < around && weights[place] != 0; i++)
            drifts[count++] =
                (struct jm_entry){knots[i].columns[place], knots[i].weight * weights[place]};
    }
    if (design->mesh->elements.at[element].overrun != 0)
        drifts[count++] = length_entry(design->mesh, element);
    return count;
}

void jm_column_sum_add(struct jm_design *design, size_t element, double weight)
{
    struct jm_entry drifts[JM_MOST_DRIFTS];
    add_members(design, &design->mesh->elements.at[element], weight);
    for (size_t i = jm_design_drifts(design, element, drifts); i-- > 0;)
        add_column(&design->sum, drifts[i].column, weight * drifts[i].value);
}

/* The level that a member would have alone. So what an overlap saves is shared by all its lanes. */
static uint32_t own_level(const struct jm_mesh *mesh, const struct jm_member *member)
{
    const struct jm_mesh_activity *activity = &mesh->activities.at[member->activity];
    return mesh->epoch->timeline->paths.at[activity->path].is_added
               ? mesh->activities.at[activity->key].level
               : member->level;
}

void jm_column_sum_add_contrast(struct jm_design *design, size_t e, uint32_t activity)
{
    const struct jm_element *element = &design->mesh->elements.at[e];
    const struct jm_member *members = jm_element_members(design->mesh, e);
    double own = 0, all = 0;
    for (size_t m = 0; m < element->members; m++) {
        own += members[m].activity == activity ? members[m].weight : 0;
        all += members[m].activity >= JM_SPECIAL_ACTIVITIES ? members[m].weight : 0;
    }
    for (size_t m = 0; m < element->members && own > 0 && own < all; m++) {
        if (members[m].activity < JM_SPECIAL_ACTIVITIES)
            continue;
        double seconds =
            element->seconds * members[m].weight * ((members[m].activity == activity) - own / all);
        add_level(&design->sum, own_level(design->mesh, &members[m]), seconds);
        add_size(design, &members[m], seconds);
    }
}

void jm_column_sum_finish(struct jm_design *design)
{
    struct jm_column_sum *sum = &design->sum;
    const struct jm_level *levels = design->mesh->levels.at;
    /* With many levels, one pass from the last costs less than following each up a deep tree. */
    bool are_many = 4 * sum->level_count > design->mesh->levels.count;
    for (size_t level = design->mesh->levels.count; are_many && level-- > 0;) {
        if (sum->of_level[level] != 0)
            add_column(sum, levels[level].column, sum->of_level[level]);
        sum->of_level[levels[level].parent] += sum->of_level[level];
        sum->of_level[level] = 0;
        sum->has_level[level] = false;
    }
    for (size_t i = 0; i < sum->level_count && !are_many; i++) {
        uint32_t first = sum->levels[i];
        for (uint32_t level = first; level > 0; level = levels[level].parent)
            add_column(sum, levels[level].column, sum->of_level[first]);
        add_column(sum, levels[0].column, sum->of_level[first]);
        sum->of_level[first] = 0;
        sum->has_level[first] = false;
    }
    sum->level_count = 0;
    for (size_t i = 0; i < sum->column_count; i++)
        sum->has_column[sum->columns[i]] = false;
}

void jm_design_levels(const struct jm_design *design, const double *columns, double *levels)
{
    const struct jm_level *level = design->mesh->levels.at;
    for (size_t i = 0; i < design->mesh->levels.count; i++)
        levels[i] = (i > 0 ? levels[level[i].parent] : 0) + columns[level[i].column];
}

static double sum_members(const struct jm_mesh *mesh, size_t element, const double *levels)
{
    const struct jm_member *member = jm_element_members(mesh, element);
    double watts = 0;
    for (size_t m = 0; m < mesh->elements.at[element].members; m++)
        watts += member[m].weight * levels[member[m].level];
    return watts;
}

double jm_design_element(const struct jm_design *design, size_t element, const double *columns,
                         const double *levels)
{
    struct jm_entry drifts[JM_MOST_DRIFTS];
    const struct jm_member *member = jm_element_members(design->mesh, element);
    double watts = sum_members(design->mesh, element, levels);
    for (size_t m = 0; m < design->mesh->elements.at[element].members; m++, member++)
        watts += member->weight * member->size * columns[jm_size_column(design->mesh, member)];
    for (size_t i = jm_design_drifts(design, element, drifts); i-- > 0;)
        watts += drifts[i].value * columns[drifts[i].column];
    return watts;
}

static void set_slice_watts(struct jm_design *design, const double *of_elements, double offset)
{
    const struct jm_mesh *mesh = design->mesh;
    for (size_t s = 0; s + 1 < mesh->slices.count; s++) {
        double watts = 0;
        for (size_t p = mesh->slices.at[s].first_part; p < mesh->slices.at[s + 1].first_part; p++)
            watts += mesh->parts.at[p].fraction * (of_elements[mesh->parts.at[p].element] - offset);
        design->slice_watts[s] = watts;
    }
}

static void set_watts(struct jm_design *design, const struct jm_candidate *candidate)
{
    const struct jm_mesh *mesh = design->mesh;
    double least = INFINITY, most = 0, offset = design->ledger->offset;
    for (size_t k = 0; k < design->rows; k++) {
        least = jm_min(least, design->epoch->rows.at[k].watts);
        most = jm_max(most, design->epoch->rows.at[k].watts);
    }
    double lowest_reading = jm_max(least, 0);
    jm_design_levels(design, candidate->mean, design->level_watts);
    for (size_t e = 0; e < mesh->elements.count; e++) {
        design->element_watts[e] = sum_members(mesh, e, design->level_watts);
        least = jm_min(least, offset + design->element_watts[e]);
        most = jm_max(most, offset + design->element_watts[e]);
    }
    /* A level that is still a poor guess must not take the variances that scale with it to 0. */
    design->least_watts = jm_max(least, jm_max(0.25 * lowest_reading, 0.02 * design->ledger->peak));
    design->most_watts = jm_clamp(most, design->least_watts, 3 * design->ledger->most_watts);
    set_slice_watts(design, design->element_watts, 0);
}

/* The slice that holds `time`, or the nearest. The search spreads out from the slice `near`. */
static size_t slice_near(const struct jm_mesh *mesh, size_t near, double time)
{
    size_t low = near, high = near, last = mesh->slices.count - 2;
    for (size_t reach = 1; low > 0 && mesh->slices.at[low].begin > time; reach *= 2)
        low = low > reach ? low - reach : 0;
    for (size_t reach = 1; high < last && mesh->slices.at[high + 1].begin <= time; reach *= 2)
        high = high + reach < last ? high + reach : last;
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (mesh->slices.at[middle].begin > time)
            high = middle - 1;
        else
            low = middle;
    }
    return low;
}

static uint32_t cell_of_slice(const struct jm_mesh *mesh, size_t slice)
{
    return mesh->elements.at[mesh->parts.at[mesh->slices.at[slice].first_part].element].cell;
}

/* A row's response to a step at any time, with a short cut where that falls evenly. */
struct step_response {
    const struct jm_filter *filter;
    const struct jm_observation *observation;
    struct jm_even_response even;
    double known_time, known; /* one point of the even part; the time is NaN until it is needed */
};

static inline double response_at(struct step_response *response, double time)
{
    if (time < response->even.from || time > response->even.until)
        return jm_response_to_step(response->filter, response->observation, time);
    if (isnan(response->known_time)) {
        response->known_time = time;
        response->known = jm_response_to_step(response->filter, response->observation, time);
    }
    return response->known - response->even.per_second * (time - response->known_time);
}

/*
 * The reading that the levels predict for a row, without the part that a long lag keeps from the
 * reading before. It is the sum of the responses to each step in power. The first and last slices
 * stand for all the time beyond them.
 */
static double predict(const struct jm_design *design, const struct jm_filter *filter,
                      const struct jm_observation *observation, size_t near)
{
    const struct jm_mesh *mesh = design->mesh;
    struct jm_reach reach = jm_response_reach(filter, observation);
    struct step_response response = {filter, observation, jm_response_even(filter, observation),
                                     NAN, 0};
    size_t s = slice_near(mesh, near, reach.from);
    double watts = (1 - jm_response_kept(filter, observation)) * design->slice_watts[s];
    for (s++; s + 1 < mesh->slices.count && mesh->slices.at[s].begin <= reach.until; s++) {
        double step = design->slice_watts[s] - design->slice_watts[s - 1];
        if (step != 0)
            watts += step * response_at(&response, mesh->slices.at[s].begin);
    }
    return watts;
}

/* The same for row `k` under the design's own filters, and also stores its response to each
 * element. */
static double respond(struct jm_design *design, size_t k)
{
    const struct jm_mesh *mesh = design->mesh;
    const struct jm_design_row *row = &design->row[k];
    const struct jm_filter *filter = &design->filters[row->observation.readout];
    struct step_response response = {filter, &row->observation,
                                     jm_response_even(filter, &row->observation), NAN, 0};
    double at_begin = 1 - row->kept, watts = 0;
    for (size_t s = row->first_slice; s <= row->last_slice; s++) {
        const struct jm_slice *slice = &mesh->slices.at[s];
        double at_end = s == row->last_slice ? 0 : response_at(&response, slice[1].begin);
        watts += (at_begin - at_end) * design->slice_watts[s];
        for (size_t p = slice->first_part; p < slice[1].first_part; p++) {
            const struct jm_effect *effect = &design->effects[mesh->parts.at[p].element];
            design->values.at[effect->start + k - effect->first] +=
                (at_begin - at_end) * mesh->parts.at[p].fraction;
        }
        at_begin = at_end;
    }
    return watts;
}

static void place_row(struct jm_design *design, const struct jm_candidate *candidate, uint32_t k)
{
    const struct jm_mesh *mesh = design->mesh;
    struct jm_design_row *row = &design->row[k];
    struct jm_observation *observation = &row->observation;
    *observation = design->epoch->rows.at[k];
    const struct jm_filter *filter = &design->filters[observation->readout];
    double more = jm_square(filter->jitter) +
                  3 * candidate->parameters.variances[JM_TIMING] * jm_square(filter->period);
    observation->begin_jitter = sqrt(jm_square(observation->begin_jitter) + more);
    observation->end_jitter = sqrt(jm_square(observation->end_jitter) + more);

    struct jm_reach reach = jm_response_reach(filter, observation);
    row->kept = jm_response_kept(filter, observation);
    row->first_slice = slice_near(mesh, design->row[row->previous].first_slice, reach.from);
    row->last_slice = slice_near(mesh, row->first_slice, reach.until);
    row->first_cell = cell_of_slice(mesh, row->first_slice);
    row->end_cell = cell_of_slice(mesh, row->last_slice) + 1;
    for (size_t c = row->first_cell; c < row->end_cell; c++) {
        struct jm_effect *rows = &design->cell_rows[c];
        rows->first = rows->count > 0 ? rows->first : k;
        rows->count = k + 1 - rows->first;
    }
    double begin = mesh->cells.at[0].begin;
    double before =
        reach.from < begin ? 1 - row->kept - jm_response_to_step(filter, observation, begin) : 0;
    /* A readout's first row takes the reading before it to have been much like its own. */
    row->unknown =
        jm_square(design->ledger->peak) *
        (jm_square(0.5 * before) + (row->previous == k ? jm_square(0.05 * row->kept) : 0));
}

static int lay_out_elements(struct jm_design *design, const struct jm_candidate *candidate)
{
    const struct jm_mesh *mesh = design->mesh;
    size_t count = 0;
    memset(design->cell_rows, 0, mesh->cells.count * sizeof *design->cell_rows);
    for (uint32_t k = 0; k < design->rows; k++)
        place_row(design, candidate, k);
    for (size_t e = 0; e < mesh->elements.count; e++) {
        design->effects[e] = design->cell_rows[mesh->elements.at[e].cell];
        design->effects[e].start = count;
        count += design->effects[e].count;
    }
    design->values.count = 0;
    return JM_EXTEND(design->values, count + 1);
}

/* The filters of both readouts with each correction moved down and up, and by how much in all. */
struct moved_filters {
    struct jm_filter of[JM_SECOND_GAIN][2][2];
    double steps[JM_SECOND_GAIN];
};

/*
 * Finds a row's derivatives by the corrections of its filter. They are central differences over
 * each correction's own uncertainty, which smooths the kinks where an edge enters or leaves a
 * window. `before` is the reading before, less the offset.
 */
static void linearise(const struct jm_design *design, const struct jm_design_row *row,
                      const struct moved_filters *moved, double before, double *slopes)
{
    int readout = row->observation.readout;
    const int wanted[] = {JM_DELAY + 2 * readout, JM_BOARD_LAG, JM_SCALE + 2 * readout};
    if (row->previous == row - design->row && row->kept > 0)
        return;
    for (int i = 0; i < (design->filters[readout].counter ? 2 : 3); i++) {
        double change = 0;
        for (int side = 0; side < 2; side++) {
            const struct jm_filter *other = &moved->of[wanted[i]][readout][side];
            double watts = predict(design, other, &row->observation, row->first_slice) +
                           jm_response_kept(other, &row->observation) * before;
            change += side ? watts : -watts;
        }
        slopes[wanted[i]] = change / moved->steps[wanted[i]];
    }
}

/* The variance of a row's error, for each squared second of error in its update's time. */
static double timing_of(struct jm_design *design, const struct jm_design_row *row)
{
    const struct jm_observation *observation = &row->observation;
    struct jm_filter filter = design->filters[observation->readout];
    double offset = design->ledger->offset, jitter = observation->end_jitter;
    double watts = offset + design->slice_watts[slice_near(design->mesh, row->last_slice,
                                                           observation->end - filter.delay)];
    /* The lesser of two readings is used, or a row's own outlier would widen its variance. */
    if (filter.counter)
        return jm_square(
            jm_max(watts, jm_min(observation->watts, design->row[row->next].observation.watts)));
    if (row->kept > 0)
        return jm_square((watts - offset - row->predicted) / filter.lag);
    if (jitter < 0.01 * filter.period)
        return jm_square(row->slopes[JM_DELAY + 2 * observation->readout]);
    double squares = 0;
    for (int quarter = -3; quarter <= 3; quarter += 2) {
        struct jm_observation sharp = {.end = observation->end + jitter * quarter / 4};
        sharp.begin = sharp.end - filter.period;
        squares +=
            jm_square(predict(design, &filter, &sharp, row->first_slice) - row->predicted) / 4;
    }
    return 3 * squares / jm_square(jitter);
}

static int list_entries(struct jm_design *design, size_t k)
{
    const struct jm_mesh *mesh = design->mesh;
    struct jm_design_row *row = &design->row[k];
    struct jm_column_sum *sum = &design->sum;
    int readout = row->observation.readout;
    for (size_t c = row->first_cell; c < row->end_cell; c++) {
        double weights[JM_KNOT_COLUMNS] = {0};
        for (size_t e = mesh->cells.at[c].first_element; e < mesh->cells.at[c + 1].first_element;
             e++) {
            double seen = jm_effect_values(design, e)[k - design->effects[e].first];
            add_members(design, &mesh->elements.at[e], seen);
            if (mesh->elements.at[e].overrun != 0)
                add_column(sum, length_entry(mesh, e).column, seen * mesh->elements.at[e].overrun);
            weigh_drifts(design, e, seen, weights);
        }
        for (size_t place = 0; place < JM_FIRST_KEY_DRIFT + mesh->drifting_keys; place++) {
            if (weights[place] != 0)
                add_drift(design, c, place, weights[place]);
        }
    }
    add_drift(design, row->end_cell - 1, JM_PHASE - JM_DRIFT_LOAD,
              row->slopes[JM_DELAY + 2 * readout] * design->epoch->phase_sigma[readout] /
                  design->ledger->scale);
    for (uint32_t c = 0; c < JM_CORRECTIONS; c++)
        add_column(sum, c, row->slopes[c]);
    jm_column_sum_finish(design);
    int status = JM_RESERVE(design->entries, design->entries.count + sum->column_count + 1);
    for (size_t i = 0; i < mesh->used_columns.count && status == 0; i++) {
        uint32_t column = mesh->used_columns.at[i];
        design->entries.at[design->entries.count] =
            (struct jm_entry){column, sum->of_column[column]};
        design->entries.count += sum->of_column[column] != 0;
    }
    for (; sum->column_count > 0; sum->column_count--)
        sum->of_column[sum->columns[sum->column_count - 1]] = 0;
    row[1].first_entry = design->entries.count;
    return status;
}

static void move_filters(const struct jm_design *design, const struct jm_candidate *candidate,
                         struct moved_filters *moved)
{
    for (int c = 0; c < JM_SECOND_GAIN; c++) {
        const struct jm_parameters *centre = &candidate->parameters;
        double reach =
            jm_clamp(centre->spreads[c], 0.01 * centre->sigmas[c], 0.5 * centre->sigmas[c]);
        double ends[2] = {centre->corrections[c] - reach, centre->corrections[c] + reach};
        ends[0] = c == JM_BOARD_LAG ? jm_max(ends[0], -jm_tuning.board_lag) : ends[0];
        moved->steps[c] = ends[1] - ends[0];
        for (int side = 0; side < 2; side++) {
            struct jm_parameters parameters = *centre;
            parameters.corrections[c] = ends[side];
            for (int readout = 0; readout < 2; readout++)
                moved->of[c][readout][side] =
                    jm_corrected_filter(&design->epoch->filters[readout], readout, &parameters);
        }
    }
}

/* With slopes J around corrections c0, observed = reading - offset + J c0, and X has J in it. */
int jm_design_set_responses(struct jm_design *design, const struct jm_candidate *candidate,
                            bool wants_slopes)
{
    const double *corrections = candidate->parameters.corrections;
    struct moved_filters moved;
    double offset = design->ledger->offset;
    for (int readout = 0; readout < 2; readout++)
        design->filters[readout] =
            jm_corrected_filter(&design->epoch->filters[readout], readout, &candidate->parameters);
    move_filters(design, candidate, &moved);
    set_watts(design, candidate);
    int status = lay_out_elements(design, candidate);
    design->entries.count = 0;
    for (size_t k = 0; k < design->rows && status == 0; k++) {
        struct jm_design_row *row = &design->row[k];
        const struct jm_design_row *previous = &design->row[row->previous];
        double gain = row->observation.readout == 1 ? 1 + corrections[JM_SECOND_GAIN] : 1;
        double before = previous->observation.watts / gain - offset;
        row->predicted =
            respond(design, k) + row->kept * (previous == row ? before : previous->predicted);
        memset(row->slopes, 0, sizeof row->slopes);
        if (wants_slopes) {
            linearise(design, row, &moved, previous == row ? 0 : previous->predicted, row->slopes);
            if (row->observation.readout == 1)
                row->slopes[JM_SECOND_GAIN] = offset + row->predicted;
            row->timing = timing_of(design, row);
        }
        design->observed[k] = row->observation.watts / gain - offset - row->kept * before +
                              jm_dot(row->slopes, corrections, JM_CORRECTIONS);
        status = list_entries(design, k);
    }
    return status;
}

void jm_design_find_effects_slopes(struct jm_design *design, const struct jm_candidate *candidate,
                                   const double *watts, double (*slopes)[JM_SECOND_GAIN])
{
    struct moved_filters moved;
    double offset = design->ledger->offset;
    move_filters(design, candidate, &moved);
    set_slice_watts(design, watts, offset);
    for (size_t k = 0; k < design->rows; k++) {
        const struct jm_design_row *row = &design->row[k];
        linearise(design, row, &moved, design->row[row->previous].observation.watts - offset,
                  slopes[k]);
        jm_add_scaled(slopes[k], row->slopes, -1, JM_SECOND_GAIN);
    }
}
