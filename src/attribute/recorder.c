#include "attribute/recorder.h"

#include "base/number.h"

static void remember(const struct jm_tap *tap, enum jm_curve_kind kind, struct jm_span span)
{
    const struct jm_tap_memory *memory = &tap->memory;
    struct jm_curve *curve = jm_history_curve(memory->history, kind, memory->channel);

    span.begin = jm_max(span.begin - tap->from, 0);
    span.end = jm_min(span.end, memory->until) - tap->from;
    span.least = span.most = span.mean;
    memory->history->lacks_memory |=
        curve && jm_curve_add(curve, span, jm_history_room(memory->channels)) != 0;
}

static void pass_piece(void *arg, const struct jm_piece *piece)
{
    const struct jm_tap *tap = arg;
    struct jm_piece moved = *piece;
    moved.begin = jm_max(piece->begin, tap->from) - tap->origin;
    moved.end -= tap->origin;
    if (tap->recorder && moved.end > moved.begin)
        tap->recorder->piece(tap->recorder, tap->channel, &moved);
    if (tap->memory.history)
        remember(tap, JM_CURVE_POWER,
                 (struct jm_span){piece->begin, piece->end, (float)(moved.end - moved.begin),
                                  (float)piece->watts, .uncertainty = (float)piece->uncertainty});
}

/*
 * Working it out costs about as much as the fit, and a thinned curve needs only one for each span.
 */
static bool wants_uncertainty(void *arg, const struct jm_piece *piece)
{
    const struct jm_tap *tap = arg;
    if (tap->recorder)
        return true;
    const struct jm_curve *curve =
        jm_history_curve(tap->memory.history, JM_CURVE_POWER, tap->memory.channel);
    return curve && piece->end > tap->from &&
           !jm_curve_absorbs(curve, piece->begin - tap->from, piece->end - tap->from);
}

static void remember_update(struct jm_tap *tap, const struct jm_filter *readout,
                            const struct jm_update *update)
{
    struct jm_tap_memory *memory = &tap->memory;
    if (!readout->counter) {
        remember(tap, readout->average > 1 ? JM_CURVE_AVERAGES : JM_CURVE_READINGS,
                 (struct jm_span){update->time, update->time, 1, (float)update->value,
                                  .uncertainty = NAN});
        return;
    }
    double step = update->time - memory->counted.time,
           joules = update->value - memory->counted.value;
    bool after_a_gap = memory->step > 0 && step > jm_max(1.5, 5 * memory->step);
    if (memory->has_counted && step > 0 && joules >= 0 && !after_a_gap)
        remember(tap, JM_CURVE_COUNTER,
                 (struct jm_span){memory->counted.time, update->time, (float)step,
                                  (float)(joules / step), .uncertainty = NAN});
    memory->step = memory->has_counted ? step : 0;
    memory->counted = *update;
    memory->has_counted = true;
}

static void pass_update(void *arg, int readout, const struct jm_update *update)
{
    struct jm_tap *tap = arg;
    struct jm_update moved = *update;
    moved.time -= tap->origin;
    if (tap->recorder)
        tap->recorder->update(tap->recorder, tap->channel, &tap->model->readouts[readout], &moved);
    if (tap->memory.history)
        remember_update(tap, &tap->model->readouts[readout], update);
}

struct jm_fit_sink jm_tap_sink(struct jm_tap *tap)
{
    if (!tap->recorder && !tap->memory.history)
        return (struct jm_fit_sink){0};
    return (struct jm_fit_sink){pass_piece, pass_update, tap, wants_uncertainty};
}

void jm_tap_reading(const struct jm_tap *tap, int readout, struct jm_poll poll)
{
    poll.before -= tap->origin;
    poll.after -= tap->origin;
    if (tap->recorder)
        tap->recorder->reading(tap->recorder, tap->channel, &tap->model->readouts[readout], &poll);
}
