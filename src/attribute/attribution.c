#include "attribute/attribution.h"

#include "base/number.h"
#include "estimate/tuning.h"

#include <stdlib.h>
#include <string.h>

/* Taking kernels has a cost of its own, so they are taken this many seconds at a time. */
static const double KERNEL_STEP = 0.5;

/* A kernel, or a stalled tracer, is waited for this long. The polls meanwhile take a few MB. */
static const double LONGEST_KERNEL_WAIT = 3600;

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
        jm_traced_free(attribution->channels[c].traced);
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
                                   .until = INFINITY},
                                  0};
    bool writes_series = options->recorder || options->keeps_history;
    return jm_fit_new(&channel->fit,
                      &(struct jm_fit_options){
                          *model,
                          writes_series ? jm_series_writer_sink(&channel->writer) : options->sink,
                          bit, options->epoch_updates, 0, options->is_warmed_up,
                          options->divides_power, .is_sampled = options->divides_power});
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

static int device_of(const struct jm_attribution *attribution, size_t c)
{
    const struct jm_kernels *kernels = attribution->kernels;
    for (size_t d = 0; d < kernels->devices.count; d++) {
        if (strcmp(kernels->devices.at[d].channel, attribution->channels[c].writer.channel) == 0)
            return kernels->devices.at[d].reason ? -1 : (int)d;
    }
    return -1;
}

void jm_attribution_take_kernels(struct jm_attribution *attribution, size_t c, double until)
{
    struct jm_attributed_channel *channel = &attribution->channels[c];
    int number = device_of(attribution, c);
    if (number < 0)
        return;
    struct jm_kernel_device *device = &attribution->kernels->devices.at[number];
    if (!channel->traced && !channel->failed && device->held.count > 0)
        channel->failed = jm_traced_new(&channel->traced, (size_t)number, channel->fit,
                                        &attribution->timeline, attribution->kernels) != 0;
    if (channel->traced && !channel->failed) {
        until = jm_max(until, jm_traced_position(channel->traced));
        channel->failed = jm_traced_advance(channel->traced, &attribution->timeline,
                                            attribution->kernels, until) != 0;
    }
    jm_kernel_device_release(device, until);
}

static const struct jm_timeline *timeline_of(const struct jm_attribution *attribution, size_t c)
{
    const struct jm_traced *traced = attribution->channels[c].traced;
    return traced ? &traced->regions.timeline : &attribution->timeline;
}

void jm_attribution_poll(struct jm_attribution *attribution, size_t c, int readout,
                         const struct jm_poll *poll)
{
    struct jm_attributed_channel *channel = &attribution->channels[c];
    jm_series_writer_reading(&channel->writer, readout, *poll);
    /* A break in the readings settles the time before it, which cannot wait for late kernels. */
    if (poll->resumed && attribution->kernels)
        jm_attribution_take_kernels(attribution, c,
                                    jm_min(poll->before, attribution->timeline.end));
    if (!channel->failed)
        channel->failed = jm_fit_add(channel->fit, timeline_of(attribution, c), readout, poll) != 0;
    if (!channel->failed && channel->traced)
        channel->failed = jm_fit_add(channel->traced->fit, &channel->traced->kernels.timeline,
                                     readout, poll) != 0;
}

void jm_attribution_break(struct jm_attribution *attribution, size_t c, double time)
{
    struct jm_attributed_channel *channel = &attribution->channels[c];
    if (attribution->kernels)
        jm_attribution_take_kernels(attribution, c, jm_min(time, attribution->timeline.end));
    if (!channel->failed)
        channel->failed = jm_fit_break(channel->fit, timeline_of(attribution, c), time) != 0;
    if (!channel->failed && channel->traced)
        channel->failed =
            jm_fit_break(channel->traced->fit, &channel->traced->kernels.timeline, time) != 0;
}

void jm_attribution_fall_back(struct jm_attribution *attribution, size_t c, int readout)
{
    const struct jm_attributed_channel *channel = &attribution->channels[c];
    jm_fit_fall_back(channel->fit, readout);
    if (channel->traced && !channel->failed)
        jm_fit_fall_back(channel->traced->fit, readout);
}

/* The kernels' watermark, unless the host's intervals that wait for it have grown too many. */
static double kernels_are_known_until(const struct jm_attribution *attribution)
{
    const struct jm_timeline *host = &attribution->timeline;
    double known = jm_kernels_watermark(attribution->kernels);
    if (isfinite(host->watermark))
        known = jm_max(known, host->watermark - LONGEST_KERNEL_WAIT);
    if (host->intervals.count > JM_EPOCH_INTERVALS)
        known = jm_max(known, host->intervals.at[host->intervals.count - JM_EPOCH_INTERVALS].begin);
    return known;
}

static void follow_kernels(struct jm_attribution *attribution, size_t c, double limit)
{
    const struct jm_attributed_channel *channel = &attribution->channels[c];
    double until = jm_min(limit, attribution->timeline.watermark);
    if (!channel->traced || channel->failed ||
        until >= jm_traced_position(channel->traced) + KERNEL_STEP)
        jm_attribution_take_kernels(attribution, c, until);
}

void jm_attribution_settle(struct jm_attribution *attribution, size_t c, double limit)
{
    struct jm_attributed_channel *channel = &attribution->channels[c];
    double horizon = attribution->timeline.watermark;
    if (attribution->kernels) {
        limit = jm_min(limit, kernels_are_known_until(attribution));
        follow_kernels(attribution, c, limit);
    }
    if (!channel->failed)
        channel->failed =
            (channel->traced ? jm_traced_settle(channel->traced, channel->fit, limit)
                             : jm_fit_advance(channel->fit, &attribution->timeline, limit)) != 0;
    for (channel = attribution->channels; channel < attribution->channels + attribution->count;
         channel++) {
        if (!channel->failed)
            horizon = jm_min(horizon, channel->traced ? jm_traced_position(channel->traced)
                                                      : jm_fit_horizon(channel->fit));
    }
    jm_timeline_forget(&attribution->timeline, horizon);
}
