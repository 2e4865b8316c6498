#include "attribute/recorder.h"

#include "base/number.h"

static void add_to_history(const struct jm_series_writer *writer, enum jm_curve_kind kind,
                           struct jm_span span)
{
    const struct jm_history_target *target = &writer->target;
    struct jm_curve *curve = jm_history_curve(target->history, kind, target->channel);

    span.begin = jm_max(span.begin - writer->from, 0);
    span.end = jm_min(span.end, target->until) - writer->from;
    span.least = span.most = span.mean;
    target->history->lacks_memory |=
        curve && jm_curve_add(curve, span, jm_history_room(target->channels)) != 0;
}

static void pass_piece(void *arg, const struct jm_piece *piece)
{
    const struct jm_series_writer *writer = arg;
    struct jm_piece moved = *piece;
    moved.begin = jm_max(piece->begin, writer->from) - writer->origin;
    moved.end -= writer->origin;
    if (writer->flags & JM_MODEL_FLAGS)
        moved.uncertainty =
            jm_quantity_widened(
                (struct jm_quantity){piece->watts, piece->uncertainty, writer->flags})
                .uncertainty;
    if (writer->recorder && moved.end > moved.begin)
        writer->recorder->piece(writer->recorder, writer->channel, &moved);
    if (writer->target.history)
        add_to_history(writer, JM_CURVE_POWER,
                       (struct jm_span){piece->begin, piece->end, (float)(moved.end - moved.begin),
                                        (float)piece->watts,
                                        .uncertainty = (float)moved.uncertainty});
}

/*
 * Working it out costs about as much as the fit, and a thinned curve needs only one for each span.
 */
static bool wants_uncertainty(void *arg, const struct jm_piece *piece)
{
    const struct jm_series_writer *writer = arg;
    if (writer->recorder)
        return true;
    const struct jm_curve *curve =
        jm_history_curve(writer->target.history, JM_CURVE_POWER, writer->target.channel);
    return curve && piece->end > writer->from &&
           !jm_curve_absorbs(curve, piece->begin - writer->from, piece->end - writer->from);
}

static void add_update_to_history(struct jm_series_writer *writer, const struct jm_filter *readout,
                                  const struct jm_update *update)
{
    struct jm_history_target *target = &writer->target;
    if (!readout->counter) {
        add_to_history(writer, readout->average > 1 ? JM_CURVE_AVERAGES : JM_CURVE_READINGS,
                       (struct jm_span){update->time, update->time, 1, (float)update->value,
                                        .uncertainty = NAN});
        return;
    }
    double step = update->time - target->counted.time,
           joules = update->value - target->counted.value;
    bool after_a_gap = target->step > 0 && step > jm_max(1.5, 5 * target->step);
    if (target->has_counted && step > 0 && joules >= 0 && !after_a_gap)
        add_to_history(writer, JM_CURVE_COUNTER,
                       (struct jm_span){target->counted.time, update->time, (float)step,
                                        (float)(joules / step), .uncertainty = NAN});
    target->step = target->has_counted ? step : 0;
    target->counted = *update;
    target->has_counted = true;
}

static void pass_update(void *arg, int readout, const struct jm_update *update)
{
    struct jm_series_writer *writer = arg;
    struct jm_update moved = *update;
    moved.time -= writer->origin;
    if (writer->recorder)
        writer->recorder->update(writer->recorder, writer->channel,
                                 &writer->model->readouts[readout], &moved);
    if (writer->target.history)
        add_update_to_history(writer, &writer->model->readouts[readout], update);
}

struct jm_fit_sink jm_series_writer_sink(struct jm_series_writer *writer)
{
    if (!writer->recorder && !writer->target.history)
        return (struct jm_fit_sink){0};
    return (struct jm_fit_sink){pass_piece, pass_update, writer, wants_uncertainty};
}

void jm_series_writer_reading(const struct jm_series_writer *writer, int readout,
                              struct jm_poll poll)
{
    poll.before -= writer->origin;
    poll.after -= writer->origin;
    if (writer->recorder)
        writer->recorder->reading(writer->recorder, writer->channel,
                                  &writer->model->readouts[readout], &poll);
}
