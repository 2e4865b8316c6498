/* The experiments on NVML's readings themselves. */
#include "filter.h"
#include "recording.h"

#include "base/number.h"
#include "base/random.h"
#include "sensor/updates.h"

#include <stdlib.h>

enum { ALL_READOUTS = READOUT_BIT(CHECK_READOUTS) - 1, MOST_UPDATES = 4096, LONGEST_AVERAGE = 24 };

/* Lists a readout's updates, and returns its period. */
static double find_updates(const struct jm_log_channel *readout, jm_updates *updates)
{
    struct jm_filter unknown = jm_sensor_filter(jm_sensor_unknown(), readout->reading);
    jm_plateaus plateaus = {0};
    int status = 0;
    for (size_t i = 0; i < readout->samples.count && status == 0; i++)
        status = jm_plateaus_add(&plateaus, &(struct jm_poll){readout->samples.at[i].time,
                                                              readout->samples.at[i].time,
                                                              readout->samples.at[i].value, false});
    struct jm_grid grid = plateaus.count > 0 ? jm_grid_find(plateaus.at, plateaus.count, &unknown)
                                             : (struct jm_grid){0};
    struct jm_update_list list = {0};
    if (status == 0 && grid.changes >= 8)
        status = jm_updates_list(&list, &plateaus, &unknown, 0, 0, MOST_UPDATES);
    free(updates->at);
    *updates = list.updates;
    free(plateaus.at);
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
    findings->readouts[CHECK_BUFFER].period =
        (buffer->samples.at[count - 1].time - buffer->samples.at[0].time) / (double)(count - 1);
    return 0;
}

/*
 * A long step, and then kernels and pauses of random lengths, which show the sensor at all phases.
 */
static int run_steps(struct card *card, struct check_findings *findings)
{
    struct recording recording;
    jm_updates updates[CHECK_READOUTS] = {0};
    uint64_t random = 1;
    recording_begin(&recording, card);
    for (int part = 0; part < 3; part++)
        recording_run(&recording, ALL_READOUTS, 2, part == 1);
    for (int part = 0; part < 160; part++)
        recording_run(&recording, ALL_READOUTS, 0.02 + 0.13 * jm_random(&random), part % 2 == 0);
    recording_run(&recording, ALL_READOUTS, 2, false);
    for (int readout = 0; readout < CHECK_READOUTS; readout++) {
        struct check_readout_findings *found = &findings->readouts[readout];
        if (recording.readouts[readout].samples.count == 0)
            continue;
        found->call_seconds = jm_quantile(recording.call_seconds[readout].at,
                                          recording.call_seconds[readout].count, 0.5);
        found->period = find_updates(&recording.readouts[readout], &updates[readout]);
    }
    fit_average(&updates[CHECK_INSTANT], &updates[CHECK_AVERAGE],
                findings->readouts[CHECK_INSTANT].period, findings);
    int status =
        inspect_buffer(&recording.readouts[CHECK_BUFFER], &updates[CHECK_BUFFER], findings);
    for (int readout = CHECK_USUAL; readout < CHECK_READOUTS && status == 0; readout++) {
        struct check_readout_findings *found = &findings->readouts[readout];
        struct jm_filter averaged = {.average = (int)fmax(1, findings->averaged_updates),
                                     .period = found->period};
        if (updates[readout].count > 0)
            status = describe_filter(&updates[readout], &recording.kernels, averaged, found->filter,
                                     sizeof found->filter);
    }
    if (updates[CHECK_INSTANT].count > 0)
        findings->stamps_per_update =
            (double)recording.stamp_changes / (double)updates[CHECK_INSTANT].count;
    for (int readout = 0; readout < CHECK_READOUTS; readout++)
        free(updates[readout].at);
    int saved = recording_finish(&recording, "steps");
    return status != 0 ? status : saved;
}

/* The range that most updates' watts lie in. */
static double swing(const struct jm_log_channel *readout)
{
    static double watts[MOST_UPDATES];
    jm_updates updates = {0};
    size_t count = 0;
    find_updates(readout, &updates);
    for (size_t i = 5; i < updates.count; i++) {
        const struct jm_update *update = &updates.at[i];
        watts[count++] = readout->reading == JM_ENERGY_COUNTER
                             ? (update->value - update[-1].value) / (update->time - update[-1].time)
                             : update->value;
    }
    free(updates.at);
    return count >= 8 ? jm_quantile(watts, count, 0.85) - jm_quantile(watts, count, 0.15) : NAN;
}

/* Part-time samples of this wave swing slowly between its levels. A mean over each whole period
 * does not. */
static int run_square_wave(struct card *card, struct check_findings *findings)
{
    int power = isnan(findings->readouts[CHECK_INSTANT].period) ? CHECK_USUAL : CHECK_INSTANT;
    double half_cycle = 1.04 * fmin(findings->readouts[power].period, 0.5) / 2;
    struct recording recording;
    recording_begin(&recording, card);
    for (int part = 0; part < 160; part++)
        recording_run(&recording, READOUT_BIT(CHECK_COUNTER) | READOUT_BIT(power), half_cycle,
                      part % 2 == 0);
    findings->power_swing = swing(&recording.readouts[power]);
    findings->counter_swing = swing(&recording.readouts[CHECK_COUNTER]);
    return recording_finish(&recording, "square");
}

/* Under a steady load, what the counter gains over what the usual power says. */
static double counter_kept(struct recording *recording, unsigned readouts)
{
    const struct jm_log_channel *counter = &recording->readouts[CHECK_COUNTER],
                                *power = &recording->readouts[CHECK_USUAL];
    size_t first_count = counter->samples.count, first_power = power->samples.count;
    double watts = 0;
    recording_poll(recording, READOUT_BIT(CHECK_COUNTER));
    recording_run(recording, readouts, 5, false);
    recording_poll(recording, READOUT_BIT(CHECK_COUNTER));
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
    recording_run(&recording, READOUT_BIT(CHECK_USUAL), 2, false);
    findings->kept_at_rest = counter_kept(&recording, READOUT_BIT(CHECK_USUAL));
    findings->kept_when_polled =
        counter_kept(&recording, READOUT_BIT(CHECK_USUAL) | READOUT_BIT(CHECK_COUNTER));
    recording_run(&recording, READOUT_BIT(CHECK_USUAL), 2, false);
    return recording_finish(&recording, "steady");
}

int check_raw_readings(const struct check_host *host, struct check_findings *findings)
{
    struct card card;
    *findings = (struct check_findings){.buffer_changes = NAN,
                                        .averaged_updates = NAN,
                                        .average_misfit = NAN,
                                        .stamps_per_update = NAN};
    for (int readout = 0; readout < CHECK_READOUTS; readout++)
        findings->readouts[readout] = (struct check_readout_findings){NAN, NAN, ""};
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
