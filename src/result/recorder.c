#include "result/recorder.h"

#include "base/number.h"

static void pass_piece(void *arg, const struct jm_piece *piece)
{
    const struct jm_tap *tap = arg;
    struct jm_piece moved = *piece;
    moved.begin = jm_max(piece->begin, tap->from) - tap->origin;
    moved.end -= tap->origin;
    if (moved.end > moved.begin)
        tap->recorder->piece(tap->recorder, tap->channel, &moved);
}

static void pass_update(void *arg, int stream, const struct jm_update *update)
{
    const struct jm_tap *tap = arg;
    struct jm_update moved = *update;
    moved.time -= tap->origin;
    tap->recorder->update(tap->recorder, tap->channel, &tap->model->streams[stream], &moved);
}

struct jm_fit_sink jm_tap_sink(struct jm_tap *tap)
{
    if (!tap->recorder)
        return (struct jm_fit_sink){0};
    return (struct jm_fit_sink){pass_piece, pass_update, tap, true};
}

void jm_tap_reading(const struct jm_tap *tap, int stream, struct jm_poll poll)
{
    poll.before -= tap->origin;
    poll.after -= tap->origin;
    if (tap->recorder)
        tap->recorder->reading(tap->recorder, tap->channel, &tap->model->streams[stream], &poll);
}
