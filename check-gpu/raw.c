/* The experiments on NVML's readings themselves. */
#include "filter.h"
#include "recording.h"

#include "base/number.h"
#include "base/random.h"
#include "sensor/updates.h"

#include <stdlib.h>

enum { ALL_STREAMS = STREAM_BIT(CHECK_STREAMS) - 1, MOST_UPDATES = 4096, LONGEST_AVERAGE = 24 };

/* Lists a stream's updates, and returns its period. */
static double find_updates(const struct jm_log_channel *stream, jm_updates *updates)
{
    struct jm_filter unknown = jm_sensor_filter(jm_sensor_unknown(), stream->kind);
    jm_runs runs = {0};
    int status = 0;
    for (size_t i = 0; i < stream->samples.count && status == 0; i++)
        status = jm_runs_add(&runs, &(struct jm_poll){stream->samples.at[i].time,
                                                      stream->samples.at[i].time,
                                                      stream->samples.at[i].value, false});
    struct jm_grid grid =
        runs.count > 0 ? jm_grid_find(runs.at, runs.count, &unknown) : (struct jm_grid){0};
    struct jm_update_list list = {0};
    if (status == 0 && grid.changes >= 8)
        status = jm_updates_list(&list, &runs, &unknown, 0, 0, MOST_UPDATES);
    free(updates->at);
    *updates = list.updates;
    free(runs.at);
    return status == 0 && grid.changes >= 8 ? grid.period : NAN;
}

/* The number of instant updates whose mean is most like the average that follows them. */
static void fit_average(const jm_updates *instants, const jm_updates *averages, double period,
                        struct check_findings *findings)
{
    static double misfits[MOST_UPDATES];
    for (size_t length = 1; length <= LONGEST_AVERAGE; length++) {
        size_t count = 0;
        for (size_t a = 0, i = 0; a < averages->count; a++) {
            while (i < instants->count && instants->at[i].time < averages->at[a].time + period / 2)
                i++;
            double sum = 0;
            for (size_t back = 1; back <= length && i >= LONGEST_AVERAGE; back++)
                sum += instants->at[i - back].value;
            if (i >= LONGEST_AVERAGE)
                misfits[count++] = fabs(sum / (double)length - averages->at[a].value);
        }
        double misfit = count >= 8 ? jm_quantile(misfits, count, 0.5) : NAN;
        if (misfit < fmin(findings->average_misfit, INFINITY)) {
            findings->average_misfit = misfit;
            findings->averaged_updates = (double)length;
        }
    }
}

/* Its samples come with their own times, so each is an update. */
static int inspect_buffer(const struct jm_log_channel *buffer, jm_updates *updates,
                          struct check_findings *findings)
{
    size_t count = buffer->samples.count, changes = 0;
    for (size_t i = 1; i < count; i++)
        changes += buffer->samples.at[i].value != buffer->samples.at[i - 1].value;
    updates->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (JM_APPEND(*updates, (struct jm_update){buffer->samples.at[i].time, 0,
                                                   buffer->samples.at[i].value, false}) != 0)
            return -ENOMEM;
    }
    if (count < 2)
        return 0;
    findings->buffer_changes = (double)changes / (double)(count - 1);
    findings->streams[CHECK_BUFFER].period =
        (buffer->samples.at[count - 1].time - buffer->samples.at[0].time) / (double)(count - 1);
    return 0;
}

/*
 * A long step, and then kernels and pauses of random lengths, which show the sensor at all phases.
 */
static int run_steps(struct card *card, struct check_findings *findings)
{
    struct recording recording;
    jm_updates updates[CHECK_STREAMS] = {0};
    uint64_t random = 1;
    recording_begin(&recording, card);
    for (int part = 0; part < 3; part++)
        recording_run(&recording, ALL_STREAMS, 2, part == 1);
    for (int part = 0; part < 160; part++)
        recording_run(&recording, ALL_STREAMS, 0.02 + 0.13 * jm_random(&random), part % 2 == 0);
    recording_run(&recording, ALL_STREAMS, 2, false);
    for (int stream = 0; stream < CHECK_STREAMS; stream++) {
        struct check_stream_findings *found = &findings->streams[stream];
        if (recording.streams[stream].samples.count == 0)
            continue;
        found->call_seconds = jm_quantile(recording.call_seconds[stream].at,
                                          recording.call_seconds[stream].count, 0.5);
        found->period = find_updates(&recording.streams[stream], &updates[stream]);
    }
    fit_average(&updates[CHECK_INSTANT], &updates[CHECK_AVERAGE],
                findings->streams[CHECK_INSTANT].period, findings);
    int status = inspect_buffer(&recording.streams[CHECK_BUFFER], &updates[CHECK_BUFFER], findings);
    for (int stream = CHECK_USUAL; stream < CHECK_STREAMS && status == 0; stream++) {
        struct check_stream_findings *found = &findings->streams[stream];
        struct jm_filter averaged = {.average = (int)fmax(1, findings->averaged_updates),
                                     .period = found->period};
        if (updates[stream].count > 0)
            status = describe_filter(&updates[stream], &recording.kernels, averaged, found->filter,
                                     sizeof found->filter);
    }
    if (updates[CHECK_INSTANT].count > 0)
        findings->stamps_per_update =
            (double)recording.stamp_changes / (double)updates[CHECK_INSTANT].count;
    for (int stream = 0; stream < CHECK_STREAMS; stream++)
        free(updates[stream].at);
    int saved = recording_finish(&recording, "steps");
    return status != 0 ? status : saved;
}

/* The range that most updates' watts lie in. */
static double swing(const struct jm_log_channel *stream)
{
    static double watts[MOST_UPDATES];
    jm_updates updates = {0};
    size_t count = 0;
    find_updates(stream, &updates);
    for (size_t i = 5; i < updates.count; i++) {
        const struct jm_update *update = &updates.at[i];
        watts[count++] = stream->kind == JM_ENERGY_COUNTER
                             ? (update->value - update[-1].value) / (update->time - update[-1].time)
                             : update->value;
    }
    free(updates.at);
    return count >= 8 ? jm_quantile(watts, count, 0.85) - jm_quantile(watts, count, 0.15) : NAN;
}

/* Glimpses of this wave swing slowly between its levels. A mean over each whole period does not. */
static int run_square_wave(struct card *card, struct check_findings *findings)
{
    int power = isnan(findings->streams[CHECK_INSTANT].period) ? CHECK_USUAL : CHECK_INSTANT;
    double half_cycle = 1.04 * fmin(findings->streams[power].period, 0.5) / 2;
    struct recording recording;
    recording_begin(&recording, card);
    for (int part = 0; part < 160; part++)
        recording_run(&recording, STREAM_BIT(CHECK_COUNTER) | STREAM_BIT(power), half_cycle,
                      part % 2 == 0);
    findings->power_swing = swing(&recording.streams[power]);
    findings->counter_swing = swing(&recording.streams[CHECK_COUNTER]);
    return recording_finish(&recording, "square");
}

/* Under a steady load, what the counter gains over what the usual power says. */
static double counter_kept(struct recording *recording, unsigned streams)
{
    const struct jm_log_channel *counter = &recording->streams[CHECK_COUNTER],
                                *power = &recording->streams[CHECK_USUAL];
    size_t first_count = counter->samples.count, first_power = power->samples.count;
    double watts = 0;
    recording_poll(recording, STREAM_BIT(CHECK_COUNTER));
    recording_run(recording, streams, 5, false);
    recording_poll(recording, STREAM_BIT(CHECK_COUNTER));
    if (counter->samples.count < first_count + 2 || power->samples.count == first_power)
        return NAN;
    for (size_t i = first_power; i < power->samples.count; i++)
        watts += power->samples.at[i].value / (double)(power->samples.count - first_power);
    struct jm_sample first = counter->samples.at[first_count],
                     last = counter->samples.at[counter->samples.count - 1];
    return (last.value - first.value) / (last.time - first.time) / watts;
}

static int run_steady_load(struct card *card, struct check_findings *findings)
{
    struct recording recording;
    recording_begin(&recording, card);
    card->host->launch(12.5);
    recording_run(&recording, STREAM_BIT(CHECK_USUAL), 2, false);
    findings->kept_at_rest = counter_kept(&recording, STREAM_BIT(CHECK_USUAL));
    findings->kept_when_polled =
        counter_kept(&recording, STREAM_BIT(CHECK_USUAL) | STREAM_BIT(CHECK_COUNTER));
    recording_run(&recording, STREAM_BIT(CHECK_USUAL), 2, false);
    return recording_finish(&recording, "steady");
}

int check_raw_readings(const struct check_host *host, struct check_findings *findings)
{
    struct card card;
    *findings = (struct check_findings){.buffer_changes = NAN,
                                        .averaged_updates = NAN,
                                        .average_misfit = NAN,
                                        .stamps_per_update = NAN};
    for (int stream = 0; stream < CHECK_STREAMS; stream++)
        findings->streams[stream] = (struct check_stream_findings){NAN, NAN, ""};
    int status = card_open(&card, host);
    if (status != 0)
        return status;
    jm_format_into(findings->product, sizeof findings->product, "%s", card.product);
    if ((status = run_steps(&card, findings)) == 0 &&
        (status = run_square_wave(&card, findings)) == 0)
        status = run_steady_load(&card, findings);
    card_close(&card);
    return status;
}
