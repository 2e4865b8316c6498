#include "session/measurement.h"

#include "base/number.h"
#include "session/poll_reader.h"

#include <stdlib.h>

struct jm_measurement {
    struct jm_session *session;
    jm_channel_set channels;
    double holdback;
    bool polls_at_edges;
    struct jm_attribution *attribution;
    double asked_until;
    size_t count;
    struct jm_poll_reader readers[]; /* one for each of the attribution's channels */
};

static int open_reader(struct jm_measurement *measurement, size_t channel,
                       const struct jm_measurement_options *options)
{
    struct jm_poll_reader *reader = &measurement->readers[measurement->count++];
    reader->feed = jm_sampler_feed(measurement->session->sampler, channel);
    reader->at_begin = jm_feed_state(reader->feed);
    reader->counted_until = -INFINITY;
    reader->cursor = jm_feed_seek(reader->feed, measurement->attribution->timeline.begin -
                                                    (options->is_experiment ? 0 : JM_LEAD_IN));
    const struct jm_channel *polled = jm_feed_channel(reader->feed);
    int status = jm_attribution_add_channel(measurement->attribution, polled->name, &polled->model,
                                            JM_CHANNEL_BIT(channel));
    if (status == 0)
        measurement->attribution->channels[measurement->count - 1].writer.flags = polled->flags;
    return status;
}

int jm_measurement_new(struct jm_measurement **created, struct jm_session *session,
                       const struct jm_measurement_options *options)
{
    jm_channel_set channels =
        (options->channels | jm_machine_stand_ins(&session->machine, options->channels)) &
        jm_session_channels(session);
    size_t count = (size_t)__builtin_popcountll(channels);
    struct jm_measurement *measurement =
        calloc(1, sizeof *measurement + count * sizeof(struct jm_poll_reader));
    if (!measurement)
        return jm_out_of_memory();
    measurement->session = session;
    measurement->channels = channels;
    measurement->holdback = options->holdback;
    measurement->polls_at_edges = options->polls_at_edges;
    jm_session_poll_fast(session, channels);
    double begin = options->begin != 0 ? options->begin : session->clock->now();
    int status = jm_attribution_new(
        &measurement->attribution,
        &(struct jm_attribution_options){begin, count, options->keeps_history, options->recorder,
                                         begin, options->sink, options->epoch_updates,
                                         options->is_experiment, options->divides_power});
    JM_FOR_EACH_CHANNEL (c, channels)
        status = status == 0 ? open_reader(measurement, c, options) : status;
    if (status != 0)
        jm_measurement_free(measurement);
    *created = status == 0 ? measurement : NULL;
    return status;
}

void jm_measurement_free(struct jm_measurement *measurement)
{
    if (measurement)
        jm_attribution_free(measurement->attribution);
    free(measurement);
}

const struct jm_timeline *jm_measurement_timeline(const struct jm_measurement *measurement)
{
    return &measurement->attribution->timeline;
}

jm_channel_set jm_measurement_channels(const struct jm_measurement *measurement)
{
    return measurement->channels;
}

void jm_measurement_follow_kernels(struct jm_measurement *measurement, struct jm_kernels *kernels)
{
    measurement->attribution->kernels = kernels;
}

int jm_measurement_add_path(struct jm_measurement *measurement, uint32_t parent, uint64_t name)
{
    return jm_timeline_add_path(&measurement->attribution->timeline, parent, name);
}

void jm_measurement_advance(struct jm_measurement *measurement, const jm_intervals *intervals,
                            double until)
{
    const struct jm_timeline *timeline = &measurement->attribution->timeline;
    bool has_edges = false;
    for (const struct jm_interval *interval = intervals->at; interval < JM_END(*intervals);
         interval++)
        has_edges |= interval->begin > timeline->watermark || interval->end < until ||
                     interval->fraction < 1;
    jm_attribution_advance(measurement->attribution, intervals->at, intervals->count, until);
    double limit = jm_min(timeline->end, measurement->session->paused_at);
    if (measurement->holdback > 0)
        limit = jm_min(limit, until - measurement->holdback);
    for (size_t i = 0; i < measurement->count; i++) {
        /* Kernels are reported too late to ask for polls, so a GPU is taken to have edges. */
        bool may_run_kernels = measurement->attribution->kernels &&
                               jm_feed_channel(measurement->readers[i].feed)->kind == JM_KIND_GPU;
        if ((has_edges || may_run_kernels) &&
            !(measurement->polls_at_edges && jm_feed_is_fast(measurement->readers[i].feed)))
            jm_feed_request_detail(measurement->readers[i].feed, until + JM_DETAIL_SECONDS);
        jm_poll_reader_advance(&measurement->readers[i], measurement->attribution, i, limit);
    }
}

void jm_measurement_follow(struct jm_measurement *measurement, int place, double begin, double end)
{
    for (size_t i = 0; i < measurement->count; i++)
        jm_fit_follow(measurement->attribution->channels[i].fit, place, begin, end);
}

double jm_measurement_position(const struct jm_measurement *measurement)
{
    double position = INFINITY;
    for (size_t i = 0; i < measurement->count; i++) {
        const struct jm_attributed_channel *channel = &measurement->attribution->channels[i];
        if (!channel->failed && !jm_feed_state(measurement->readers[i].feed).gone)
            position = jm_min(position, jm_fit_position(channel->fit));
    }
    return position;
}

void jm_measurement_mark_end(struct jm_measurement *measurement)
{
    jm_session_poll_fast(measurement->session, measurement->channels);
    for (size_t i = 0; i < measurement->count; i++)
        measurement->readers[i].at_end = jm_feed_state(measurement->readers[i].feed);
}

void jm_measurement_hold(struct jm_measurement *measurement, double end)
{
    measurement->attribution->timeline.end = end;
}

void jm_measurement_wait(const struct jm_measurement *measurement, jm_channel_set channels,
                         double end)
{
    if (!jm_session_is_paused(measurement->session))
        jm_sampler_wait(
            measurement->session->sampler,
            measurement->channels &
                (channels | jm_machine_stand_ins(&measurement->session->machine, channels)),
            end);
}

double jm_measurement_shown_until(const struct jm_measurement *measurement)
{
    return jm_sampler_shown_until(measurement->session->sampler, measurement->channels);
}

int jm_measurement_finish(struct jm_measurement *measurement, size_t channel, double until,
                          struct jm_estimate *estimate)
{
    const struct jm_timeline *timeline = &measurement->attribution->timeline;
    for (size_t i = 0; i < measurement->count; i++) {
        const struct jm_attributed_channel *measured = &measurement->attribution->channels[i];
        if (measured->bit != JM_CHANNEL_BIT(channel))
            continue;
        if (measured->failed || jm_fit_finish(measured->fit, timeline, until) != 0)
            return jm_out_of_memory();
        return jm_fit_estimate(measured->fit, timeline, &(struct jm_question){.until = until},
                               estimate);
    }
    return -ENODEV;
}

static bool count_directly(void *arg, size_t channel, struct jm_quantity *counted)
{
    const struct jm_measurement *measurement = arg;
    return jm_poll_reader_count(&measurement->readers[channel], &measurement->attribution->timeline,
                                counted);
}

static int judge(void *arg, size_t channel, struct jm_result *result, size_t index,
                 struct jm_diagnosis *diagnosis)
{
    const struct jm_measurement *measurement = arg;
    return jm_poll_reader_diagnose(&measurement->readers[channel], measurement->asked_until, result,
                                   index, diagnosis);
}

int jm_measurement_conclude(struct jm_measurement *measurement,
                            struct jm_attribution_question question, struct jm_result *result)
{
    measurement->asked_until = question.until;
    question.arg = measurement;
    question.count = count_directly;
    question.judge = judge;
    return jm_attribution_conclude(measurement->attribution, &question, result);
}
