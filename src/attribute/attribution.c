#include "attribute/attribution.h"

#include "base/number.h"

#include <stdlib.h>

int jm_attribution_new(struct jm_attribution **created,
                       const struct jm_attribution_options *options)
{
    struct jm_attribution *attribution =
        calloc(1, sizeof *attribution + options->channels * sizeof *attribution->channels);
    *created = NULL;
    if (!attribution)
        return jm_out_of_memory();
    attribution->options = *options;
    if (jm_timeline_init(&attribution->timeline, options->begin) != 0) {
        jm_attribution_free(attribution);
        return -ENOMEM;
    }
    *created = attribution;
    return 0;
}

void jm_attribution_free(struct jm_attribution *attribution)
{
    if (!attribution)
        return;
    for (size_t c = 0; c < attribution->count; c++) {
        jm_fit_free(attribution->channels[c].fit);
        jm_history_free(&attribution->channels[c].history);
    }
    jm_timeline_free(&attribution->timeline);
    jm_occupancy_free(&attribution->occupancy);
    free(attribution);
}

int jm_attribution_add_channel(struct jm_attribution *attribution, const char *name,
                               const struct jm_model *model, uint64_t bit)
{
    const struct jm_attribution_options *options = &attribution->options;
    struct jm_attributed_channel *channel = &attribution->channels[attribution->count++];
    channel->model = model;
    channel->bit = bit;
    channel->writer =
        (struct jm_series_writer){options->recorder,
                                  name,
                                  model,
                                  options->origin,
                                  options->begin,
                                  {.history = options->keeps_history ? &channel->history : NULL,
                                   .channels = options->channels,
                                   .until = INFINITY}};
    bool writes_series = options->recorder || options->keeps_history;
    return jm_fit_new(
        &channel->fit,
        &(struct jm_fit_options){
            *model, writes_series ? jm_series_writer_sink(&channel->writer) : options->sink, bit,
            options->epoch_updates, 0, options->is_warmed_up, options->divides_power});
}

int jm_attribution_advance(struct jm_attribution *attribution, const struct jm_interval *intervals,
                           size_t count, double watermark)
{
    struct jm_timeline *timeline = &attribution->timeline;
    int status = 0;
    for (size_t i = 0; i < count && status != -ENOMEM; i++) {
        int added = jm_timeline_add(timeline, intervals[i]);
        status = added != 0 ? added : status;
        if (attribution->options.keeps_history)
            jm_occupancy_add(&attribution->occupancy, timeline, intervals[i]);
    }
    if (status == -ENOMEM || jm_timeline_advance(timeline, watermark) != 0)
        status = -ENOMEM;
    for (size_t c = 0; c < attribution->count; c++)
        attribution->channels[c].failed |= status == -ENOMEM;
    return status;
}

void jm_attribution_poll(struct jm_attribution *attribution, size_t c, int readout,
                         const struct jm_poll *poll)
{
    struct jm_attributed_channel *channel = &attribution->channels[c];
    jm_series_writer_reading(&channel->writer, readout, *poll);
    if (!channel->failed)
        channel->failed = jm_fit_add(channel->fit, &attribution->timeline, readout, poll) != 0;
}

void jm_attribution_settle(struct jm_attribution *attribution, size_t c, double limit)
{
    struct jm_attributed_channel *channel = &attribution->channels[c];
    double horizon = attribution->timeline.watermark;
    if (!channel->failed)
        channel->failed = jm_fit_advance(channel->fit, &attribution->timeline, limit) != 0;
    for (c = 0; c < attribution->count; c++) {
        if (!attribution->channels[c].failed)
            horizon = jm_min(horizon, jm_fit_horizon(attribution->channels[c].fit));
    }
    jm_timeline_forget(&attribution->timeline, horizon);
}
