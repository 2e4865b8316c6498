#include "format/derived.h"

#include "format/energy.h"
#include "result/labels.h"

static const char NO_ENERGY[] = "its energy is missing";

void jm_labels_emit(const struct jm_result *result, struct jm_emitter *json)
{
    const struct jm_labels *labels = &result->labels;
    struct jm_date_text date = jm_date_text(result->date);
    if (*date.text)
        jm_emit_string(json, "date", date.text);
    if (labels->tags.count > 0) {
        jm_emit_open(json, "tags", '{');
        for (const struct jm_tag *tag = labels->tags.at; tag < JM_END(labels->tags); tag++)
            jm_emit_string(json, tag->key, tag->value);
        jm_emit_close(json, '}');
    }
    /* The total of a bench includes its warm-up and its pauses, so each command has its own. */
    struct jm_quantity total = jm_result_total(result, NULL, JM_INCLUSIVE);
    bool has_total = result->kind != JM_RESULT_BENCH && result->kind != JM_RESULT_COMPARISON;
    if (labels->pue > 0)
        jm_emit_number(json, "pue", labels->pue);
    if (labels->pue > 0 && has_total)
        jm_figure_emit(json, "facility_joules", jm_facility_energy(labels, total), NO_ENERGY);
    if (labels->has_carbon)
        jm_emit_number(json, "carbon_grams_per_kwh", labels->grams_per_kwh);
    if (labels->has_carbon && has_total)
        jm_figure_emit(json, "carbon_grams", jm_carbon_grams(labels, total), NO_ENERGY);
}

static void emit_work(const struct jm_derived *derived, uint32_t region, struct jm_emitter *json)
{
    const struct jm_result *result = derived->result;
    const jm_work_amounts *own = region == JM_TOP_LEVEL ? &result->work
                                                        : &result->regions.at[region].work,
                          *all = jm_work_totals_of(&derived->work, region);
    if (own->count > 0) {
        jm_emit_open_inline(json, "work", '{');
        for (const struct jm_work_amount *work = own->at; work < JM_END(*own); work++)
            jm_emit_number(json, work->unit, work->amount);
        jm_emit_close(json, '}');
    }
    if (all->count == 0)
        return;
    jm_emit_open(json, "per_unit", '{');
    for (const struct jm_work_amount *work = all->at; work < JM_END(*all); work++) {
        struct jm_per_unit each = jm_per_unit_of(result, region, work->amount);
        jm_emit_open(json, work->unit, '{');
        jm_emit_number(json, "amount", work->amount);
        jm_figure_emit(json, "joules", each.joules,
                       work->amount > 0 ? NO_ENERGY : "the amount is 0");
        jm_figure_emit(json, "per_second", each.per_second, "its time is not known");
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, '}');
}

/* Unlike an energy, it has only the channels that were seen idle. */
static void emit_above_idle(const struct jm_derived *derived, uint32_t index,
                            struct jm_emitter *json)
{
    const struct jm_result *result = derived->result;
    const struct jm_result_region *region =
        index == JM_TOP_LEVEL ? NULL : &result->regions.at[index];
    jm_emit_open(json, "energy_above_idle", '{');
    jm_figure_emit(json, "total", jm_total_above_idle(result, region, derived->idle),
                   "it is not known for every channel of the total");
    for (size_t c = 0; c < result->channels.count; c++) {
        struct jm_quantity above = jm_above_idle(result, region, derived->idle, c);
        if (!jm_is_missing(above))
            jm_emit_quantity(json, result->channels.at[c].name, above, NULL, NULL);
    }
    jm_emit_close(json, '}');
}

static void emit_idle(const struct jm_derived *derived, struct jm_emitter *json)
{
    jm_emit_open(json, "idle", '{');
    for (size_t c = 0; c < derived->result->channels.count; c++) {
        if (jm_is_missing(derived->idle[c].watts))
            continue;
        jm_emit_open_inline(json, derived->result->channels.at[c].name, '{');
        jm_emit_quantity(json, "watts", derived->idle[c].watts, NULL, NULL);
        jm_emit_string(json, "seen", derived->idle[c].when);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, '}');
}

void jm_derived_emit(const struct jm_derived *derived, uint32_t region, struct jm_emitter *json)
{
    emit_work(derived, region, json);
    if (derived->idle && region == JM_TOP_LEVEL)
        emit_idle(derived, json);
    if (derived->idle)
        emit_above_idle(derived, region, json);
}

void jm_sums_emit(const struct jm_derived *derived, struct jm_emitter *json)
{
    const struct jm_result *result = derived->result;
    if (derived->outside) {
        jm_emit_open(json, "outside_regions", '{');
        jm_figure_emit(json, "seconds", jm_outside_seconds(result),
                       "it is not known how the regions overlapped");
        jm_energy_emit(json, result, "energy", derived->outside, JM_SHARE);
        jm_emit_close(json, '}');
    }
    if (derived->name_sums.count == 0)
        return;
    jm_emit_open(json, "sums_by_name", '[');
    for (const struct jm_name_sum *sum = derived->name_sums.at; sum < JM_END(derived->name_sums);
         sum++) {
        jm_emit_open(json, NULL, '{');
        jm_emit_string(json, "name", sum->name);
        jm_emit_count(json, "places", sum->places);
        jm_emit_count(json, "calls", sum->calls);
        jm_figure_emit(json, "seconds", jm_exactly(sum->seconds), "it was not measured");
        jm_energy_emit(json, result, "energy", sum->energy, JM_SHARE);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}
