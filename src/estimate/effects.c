#include "estimate/effects.h"

#include "base/number.h"

#include <string.h>

struct hat_use {
    uint32_t effect;
    enum jm_hat_scaling scaling;
    double height;
};

static inline size_t list_hats(const struct jm_design *design, size_t cell, struct hat_use *uses)
{
    uint32_t step = design->mesh->cells.at[cell].step;
    size_t count = 0;
    for (size_t term = 0; term < JM_HAT_TERMS; term++) {
        uint32_t width = jm_hats[term].width,
                 effect = (uint32_t)design->first_hat[term] + step / width;
        double onward = jm_hats[term].is_flat ? 0 : (step % width + 0.5) / width;
        uses[count++] = (struct hat_use){effect, jm_hats[term].scaling, 1 - onward};
        if (!jm_hats[term].is_flat)
            uses[count++] = (struct hat_use){effect + 1, jm_hats[term].scaling, onward};
    }
    return count;
}

/*
 * An outlier near an edge may belong on either side of it. It is shared in proportion to each
 * side's headroom: a dip is unlikely in what is already idle, and a burst in what already draws the
 * most.
 */
static inline double headroom_of(const struct jm_design *design, size_t element)
{
    size_t update = jm_element_update(design->mesh, element);
    double watts = jm_design_watts(design, element);
    return design->rising[update] ? 1.25 * design->most_watts - watts
                                  : watts - 0.8 * design->least_watts;
}

static inline void list_scalings(const struct jm_design *design, size_t element, double *watts)
{
    watts[JM_EVENLY] = design->ledger->peak;
    watts[JM_BY_LEVEL] = jm_design_watts(design, element);
    watts[JM_BY_RISE] = watts[JM_BY_LEVEL] - design->least_watts;
    watts[JM_BY_HEADROOM] = headroom_of(design, element);
}

size_t jm_design_uses(const struct jm_design *design, size_t e, struct jm_use uses[JM_MOST_USES])
{
    const struct jm_element *element = &design->mesh->elements.at[e];
    struct hat_use of_cell[JM_MOST_USES];
    double scalings[JM_HAT_SCALINGS];
    size_t count = list_hats(design, element->cell, of_cell);
    list_scalings(design, e, scalings);
    for (size_t i = 0; i < count; i++)
        uses[i] =
            (struct jm_use){of_cell[i].effect, of_cell[i].height * scalings[of_cell[i].scaling]};
    uses[count++] = (struct jm_use){(uint32_t)e, 1};
    if (element->call > 0)
        uses[count++] = (struct jm_use){(uint32_t)design->first_call + element->call - 1, 1};
    return count;
}

static void widen(struct jm_effect *effect, struct jm_effect rows)
{
    if (rows.count == 0)
        return;
    uint32_t end = effect->count > 0 ? effect->first + effect->count : 0;
    effect->first = effect->count > 0 && effect->first < rows.first ? effect->first : rows.first;
    effect->count = (end > rows.first + rows.count ? end : rows.first + rows.count) - effect->first;
}

static bool carries_error(const struct jm_design *design, const struct jm_design_row *row)
{
    return design->filters[row->observation.readout].counter || row->kept > 0;
}

static int lay_out(struct jm_design *design)
{
    const struct jm_mesh *mesh = design->mesh;
    struct hat_use uses[JM_MOST_USES];
    size_t count = design->values.count;
    memset(&design->effects[design->first_call], 0,
           (design->effect_count - design->first_call) * sizeof *design->effects);
    for (size_t c = 0; c < jm_mesh_cells(mesh); c++) {
        for (size_t i = list_hats(design, c, uses); i-- > 0;)
            widen(&design->effects[uses[i].effect], design->cell_rows[c]);
    }
    for (size_t e = 0; e < mesh->elements.count; e++) {
        if (mesh->elements.at[e].call > 0)
            widen(&design->effects[design->first_call + mesh->elements.at[e].call - 1],
                  design->effects[e]);
    }
    for (uint32_t k = 0; k < design->rows; k++) {
        const struct jm_design_row *row = &design->row[k];
        design->effects[design->first_error + k] =
            (struct jm_effect){k, carries_error(design, row) ? row->next + 1 - k : 1, 0, 0};
    }
    for (size_t j = design->first_call; j < design->effect_count; j++) {
        design->effects[j].start = count;
        count += design->effects[j].count;
    }
    return JM_EXTEND(design->values, count + 1);
}

static void add_values(struct jm_design *design, size_t j, struct jm_effect rows,
                       const double *values, double weight)
{
    const struct jm_effect *effect = &design->effects[j];
    for (size_t i = 0; i < rows.count; i++)
        design->values.at[effect->start + rows.first - effect->first + i] += weight * values[i];
}

static void fill_cell(struct jm_design *design, size_t c)
{
    const struct jm_mesh *mesh = design->mesh;
    struct jm_effect rows = design->cell_rows[c];
    struct hat_use uses[JM_MOST_USES];
    double *seen = design->scratch, watts[JM_HAT_SCALINGS];
    memset(seen, 0, (size_t)JM_HAT_SCALINGS * rows.count * sizeof *seen);
    for (size_t e = mesh->cells.at[c].first_element; e < mesh->cells.at[c + 1].first_element; e++) {
        const double *values = jm_effect_values(design, e);
        list_scalings(design, e, watts);
        for (size_t scaling = 0; scaling < JM_HAT_SCALINGS; scaling++) {
            for (size_t i = 0; i < rows.count; i++)
                seen[scaling * rows.count + i] += watts[scaling] * values[i];
        }
        if (mesh->elements.at[e].call > 0)
            add_values(design, design->first_call + mesh->elements.at[e].call - 1, rows, values, 1);
    }
    for (size_t i = list_hats(design, c, uses); i-- > 0;)
        add_values(design, uses[i].effect, rows, &seen[(size_t)uses[i].scaling * rows.count],
                   uses[i].height);
}

/*
 * A counter's row is a difference of two updates, and a long lag's row subtracts a part of the
 * reading before. So an update's error is in its own row, and with the other sign in the next.
 */
static void fill_error(struct jm_design *design, size_t k)
{
    const struct jm_design_row *row = &design->row[k], *next = &design->row[row->next];
    const struct jm_effect *effect = &design->effects[design->first_error + k];
    double *values = &design->values.at[effect->start];
    bool counter = design->filters[row->observation.readout].counter;
    values[effect->count - 1] =
        counter ? -1 / (next->observation.end - next->observation.begin) : -next->kept;
    values[0] = counter ? 1 / (row->observation.end - row->observation.begin) : 1;
}

struct adder {
    struct jm_design *design;
    const struct jm_candidate *candidate;
    size_t effect;
    uint32_t update; /* near which the effect lies */
};

/* `group` is design->groups for none. Room for the component has been made. */
static inline void add_component(const struct adder *adder, enum jm_term term, size_t group,
                                 double scale_squared)
{
    struct jm_design *design = adder->design;
    float variance = (float)(scale_squared * adder->candidate->parameters.variances[term] *
                             adder->candidate->excess[group]);
    design->effects[adder->effect].variance += variance;
    design->components.at[design->components.count++] =
        (struct jm_component){(uint32_t)adder->effect, (uint32_t)group, term, variance};
    design->group_size[group] += design->group_seen[group] != adder->update + 1;
    design->group_seen[group] = adder->update + 1;
}

static const struct jm_mesh_activity *activity_of(const struct jm_mesh *mesh, size_t e)
{
    bool overlaps = mesh->elements.at[e].members > 1;
    return &mesh->activities.at[overlaps ? JM_EXTRA_LANES : jm_element_activity(mesh, e)];
}

static size_t group_of(const struct jm_design *design, const struct jm_mesh_activity *activity,
                       size_t kind)
{
    return activity->column >= 0 ? JM_EXCESSES * (size_t)activity->column + kind : design->groups;
}

/* Calls differ from each other, and those of a key without a column differ as keys do. */
static void add_calls(const struct adder *adder, size_t e, double independence)
{
    const struct jm_design *design = adder->design;
    const struct jm_mesh_activity *activity = activity_of(design->mesh, e);
    if (activity->column < 0)
        add_component(adder, JM_KEY, design->groups,
                      independence * jm_square(design->ledger->scale));
    else
        add_component(adder, JM_CALL, group_of(design, activity, JM_CALL_EXCESS),
                      independence * jm_square(jm_design_watts(design, e)));
}

static void add_element(const struct adder *adder, size_t e)
{
    const struct jm_design *design = adder->design;
    const struct jm_element *element = &design->mesh->elements.at[e];
    double watts = jm_design_watts(design, e);
    const struct jm_cell *cell = &design->mesh->cells.at[element->cell];
    /*
     * Away from edges an outlier is taken to last for the whole update (add_update), so that a
     * part-time reading stands for the time around it too.
     */
    add_component(
        adder, JM_OUTLIER, JM_EXCESSES * design->columns + adder->update,
        jm_square(headroom_of(design, e) * (cell->near_edge ? 1 : jm_tuning.far_from_edges)));
    add_component(adder, JM_WANDER,
                  group_of(design, activity_of(design->mesh, e), JM_WANDER_EXCESS),
                  jm_square(watts));
    if (element->call_squares > 0)
        add_calls(adder, e, element->call_squares / jm_square(element->seconds));
}

static void add_update(const struct adder *adder)
{
    const struct jm_design *design = adder->design;
    add_component(adder, JM_OUTLIER, JM_EXCESSES * design->columns + adder->update,
                  jm_square(jm_tuning.whole_update));
    if (design->mesh->in_transition[adder->update])
        add_component(adder, JM_KNOWN_ERROR, design->groups, jm_square(jm_tuning.in_transition));
}

/* A repeated reading may be stale, and then it is off by whatever has changed since it was new. */
static void add_error(const struct adder *adder, size_t k, double *fresh)
{
    struct jm_design *design = adder->design;
    struct jm_design_row *row = &design->row[k];
    const struct jm_observation *given = &design->epoch->rows.at[k];
    const struct jm_filter *filter = &design->filters[given->readout];
    if (!given->repeated || row->previous == k || filter->counter)
        fresh[given->readout] = row->predicted;
    add_component(adder, JM_KNOWN_ERROR, design->groups,
                  row->timing * (jm_square(given->end_jitter) + jm_square(filter->jitter)) / 3 +
                      jm_square(filter->step) / 12 +
                      jm_square(row->predicted - fresh[given->readout]));
    add_component(adder, JM_TIMING, design->groups, row->timing * jm_square(filter->period));
    if (!filter->counter)
        add_component(adder,
                      given->readout == 1   ? JM_SECOND_NOISE
                      : filter->average > 1 ? JM_AVERAGED_NOISE
                                            : JM_NOISE,
                      design->groups,
                      jm_square(given->watts) + jm_square(0.1 * design->ledger->peak));
    else if (row->previous == k)
        row->unknown += row->timing *
                        jm_square(row->observation.begin_jitter / (given->end - given->begin)) / 3;
}

static int set_variances(struct jm_design *design, const struct jm_candidate *candidate)
{
    const struct jm_mesh *mesh = design->mesh;
    struct adder adder = {design, candidate, 0, 0};
    double fresh[2] = {0};
    if (JM_RESERVE(design->components, 3 * design->effect_count) != 0)
        return -ENOMEM;
    design->components.count = 0;
    memset(design->group_size, 0, design->groups * sizeof *design->group_size);
    memset(design->group_seen, 0, design->groups * sizeof *design->group_seen);
    for (; adder.effect < design->first_hat[0]; adder.effect++) {
        bool is_call = adder.effect >= design->first_call;
        size_t e = is_call ? mesh->calls.at[adder.effect - design->first_call] : adder.effect;
        adder.update = jm_element_update(mesh, e);
        if (is_call)
            add_calls(&adder, e, 1);
        else
            add_element(&adder, e);
    }
    for (size_t term = 0; adder.effect < design->first_error; adder.effect++) {
        term += term + 1 < JM_HAT_TERMS && adder.effect == design->first_hat[term + 1];
        adder.update = (uint32_t)(adder.effect - design->first_hat[term]);
        if (term == 0)
            add_update(&adder);
        else
            add_component(&adder, (enum jm_term)(JM_OUTLIER + term), design->groups, 1);
    }
    for (; adder.effect < design->effect_count; adder.effect++)
        add_error(&adder, adder.effect - design->first_error, fresh);
    return 0;
}

int jm_design_set_covariance(struct jm_design *design, const struct jm_candidate *candidate)
{
    memcpy(design->rising, candidate->rising, design->updates * sizeof *design->rising);
    if (lay_out(design) != 0 || set_variances(design, candidate) != 0)
        return -ENOMEM;
    for (size_t c = 0; c < jm_mesh_cells(design->mesh); c++)
        fill_cell(design, c);
    for (uint32_t k = 0; k < design->rows; k++) {
        fill_error(design, k);
        design->first_in_band[k] = k;
    }
    const struct jm_effect *effect, *end = design->effects + design->effect_count;
    for (effect = design->effects; effect < end; effect++) {
        uint32_t *first =
            &design->first_in_band[effect->count ? effect->first + effect->count - 1 : 0];
        *first = effect->count > 0 && effect->first < *first ? effect->first : *first;
    }
    if (jm_matrix_lay_out(&design->covariance, design->rows, design->first_in_band) != 0)
        return -ENOMEM;
    for (effect = design->effects; effect < end; effect++)
        jm_matrix_add_outer(&design->covariance, &design->values.at[effect->start], effect->first,
                            effect->count, effect->variance);
    for (size_t k = 0; k < design->rows; k++)
        jm_matrix_row(&design->covariance, k)[k] += design->row[k].unknown;
    design->log_determinant = jm_matrix_factor(&design->covariance, NULL);
    return 0;
}
