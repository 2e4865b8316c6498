#include "format/energy.h"

#include "format/json.h"

static void emit_total(struct jm_emitter *json, const struct jm_result *result,
                       const struct jm_energies *own, enum jm_energy_kind kind)
{
    struct jm_quantity total = jm_result_total_of(result, own, kind);
    const struct jm_result_channel *cause = jm_result_total_cause(result);
    const char *reason = cause ? cause->reason : result->reason;
    const char *remedy = cause ? cause->remedy : result->remedy;
    if (!jm_is_missing(total))
        reason = remedy = NULL;
    else if (!reason)
        reason = JM_NO_REASON;
    jm_emit_quantity(json, "total", total, reason, own ? NULL : remedy);
}

void jm_energy_emit(struct jm_emitter *json, const struct jm_result *result, const char *key,
                    const struct jm_energies *own, enum jm_energy_kind kind)
{
    jm_emit_open(json, key, '{');
    emit_total(json, result, own, kind);
    for (size_t c = 0; c < result->channels.count; c++) {
        const struct jm_result_channel *channel = &result->channels.at[c];
        struct jm_quantity energy = own ? own[c].of[kind] : channel->energy;
        const char *reason = own && !jm_is_missing(energy) ? NULL : channel->reason;
        if (energy.flags & JM_NOT_CHARGED)
            continue;
        jm_emit_quantity(json, channel->name, energy,
                         reason || !jm_is_missing(energy) ? reason : JM_NO_REASON,
                         own ? NULL : channel->remedy);
    }
    jm_emit_close(json, '}');
}

void jm_figure_emit(struct jm_emitter *json, const char *key, struct jm_quantity figure,
                    const char *reason)
{
    jm_emit_quantity(json, key, figure, jm_is_missing(figure) ? reason : NULL, NULL);
}
