#include "bench/folding.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* Far more than a waveform uses, and a bound on the memory. */
enum { MOST_PLATEAUS = 1 << 20, MOST_CALLS = 1 << 20 };

static struct jm_kept_readout *find_readout(struct jm_folding *folding, const char *channel,
                                            const struct jm_filter *source)
{
    for (size_t i = 0; i < folding->readouts.count; i++) {
        if (folding->readouts.at[i].source == source &&
            strcmp(folding->readouts.at[i].channel, channel) == 0)
            return &folding->readouts.at[i];
    }
    struct jm_kept_readout readout = {.source = source, .filter = *source};
    jm_format_into(readout.channel, sizeof readout.channel, "%s", channel);
    return JM_APPEND(folding->readouts, readout) == 0
               ? &folding->readouts.at[folding->readouts.count - 1]
               : NULL;
}

static int keep(jm_plateaus *plateaus, const struct jm_poll *poll)
{
    if (plateaus->count == MOST_PLATEAUS)
        return 0;
    if (!poll->resumed)
        return jm_plateaus_add(plateaus, poll);
    return JM_APPEND(*plateaus, (struct jm_plateau){NAN, poll->before, poll->after, poll->before,
                                                    poll->value, 1});
}

static void take_reading(struct jm_recorder *recorder, const char *channel,
                         const struct jm_filter *source, const struct jm_poll *poll)
{
    struct jm_folding *folding = (struct jm_folding *)recorder;
    pthread_mutex_lock(&folding->lock);
    struct jm_kept_readout *readout = find_readout(folding, channel, source);
    folding->failed |= !readout || keep(&readout->plateaus, poll) != 0;
    pthread_mutex_unlock(&folding->lock);
    if (folding->next)
        folding->next->reading(folding->next, channel, source, poll);
}

static void pass_update(struct jm_recorder *recorder, const char *channel,
                        const struct jm_filter *source, const struct jm_update *update)
{
    struct jm_recorder *next = ((struct jm_folding *)recorder)->next;
    if (next)
        next->update(next, channel, source, update);
}

static void pass_piece(struct jm_recorder *recorder, const char *channel,
                       const struct jm_piece *piece)
{
    struct jm_recorder *next = ((struct jm_folding *)recorder)->next;
    if (next)
        next->piece(next, channel, piece);
}

void jm_folding_init(struct jm_folding *folding, struct jm_recorder *next)
{
    *folding =
        (struct jm_folding){.recorder = {take_reading, pass_update, pass_piece}, .next = next};
    pthread_mutex_init(&folding->lock, NULL);
}

void jm_folding_free(struct jm_folding *folding)
{
    for (size_t i = 0; i < folding->readouts.count; i++)
        free(folding->readouts.at[i].plateaus.at);
    free(folding->readouts.at);
    free(folding->calls.at);
}

int jm_folding_add_call(struct jm_folding *folding, double begin, double end, uint32_t path)
{
    return folding->calls.count < MOST_CALLS
               ? JM_APPEND(folding->calls, (struct jm_interval){begin, end, 1, path, .lane = 0})
               : 0;
}

static double last_read(const struct jm_kept_readout *readout)
{
    return readout->plateaus.count > 0 ? readout->plateaus.at[readout->plateaus.count - 1].last
                                       : -INFINITY;
}

/* The one that is filtered least, of those that were not given up on the way. */
static const struct jm_kept_readout *sharpest(const struct jm_folding *folding, const char *channel)
{
    const struct jm_kept_readout *best = NULL;
    for (const struct jm_kept_readout *readout = folding->readouts.at;
         readout < JM_END(folding->readouts); readout++) {
        if (strcmp(readout->channel, channel) != 0)
            continue;
        double longer = best ? last_read(readout) - last_read(best) : INFINITY;
        if (!best || longer > 0.5 ||
            (longer > -0.5 && jm_filter_memory(&readout->filter) < jm_filter_memory(&best->filter)))
            best = readout;
    }
    return best;
}

/* Copies the readout, so that the sampler is not held up. Its plateaus are for free(). */
static int copy_sharpest(struct jm_folding *folding, const char *channel,
                         struct jm_kept_readout *copy)
{
    pthread_mutex_lock(&folding->lock);
    const struct jm_kept_readout *readout = sharpest(folding, channel);
    int status = folding->failed ? jm_out_of_memory()
                 : readout       ? 0
                                 : jm_fail(ENODATA, "%s gave no readings for a waveform", channel);
    if (status == 0) {
        *copy = *readout;
        status = JM_DUPLICATE(copy->plateaus);
    }
    pthread_mutex_unlock(&folding->lock);
    return status;
}

static int add_channel(struct jm_folding *folding, struct jm_calls_to_fold calls,
                       const char *channel, struct jm_waveform *sum)
{
    struct jm_kept_readout readout = {0};
    int status = copy_sharpest(folding, channel, &readout);
    if (status == 0 && sum->bins == 0)
        status = jm_waveform_plan(sum, calls, readout.filter.period);
    /* Not on the host's stack, which the fit needs. */
    struct jm_waveform *part = malloc(sizeof *part);
    if (part)
        *part = *sum;
    else
        status = jm_out_of_memory();
    if (status == 0 &&
        (status = jm_waveform_solve(part, calls, &readout.plateaus, &readout.filter)) == 0) {
        for (size_t bin = 0; bin < sum->bins; bin++) {
            sum->watts[bin] += part->watts[bin];
            sum->uncertainty[bin] = hypot(sum->uncertainty[bin], part->uncertainty[bin]);
        }
        sum->resolution = jm_max(sum->resolution, part->resolution);
    }
    free(part);
    free(readout.plateaus.at);
    return status;
}

/* Each bin counts for as long as the calls were in it. */
static double mean_over_calls(const struct jm_waveform *waveform, struct jm_calls_to_fold calls)
{
    double joules = 0, seconds = 0;
    for (const struct jm_interval *call = calls.intervals; call < calls.intervals + calls.count;
         call++) {
        for (size_t bin = 0; bin < waveform->bins && call->path == 1; bin++) {
            double end =
                bin + 1 < waveform->bins ? (double)(bin + 1) * waveform->bin_seconds : INFINITY;
            double inside =
                jm_overlap(0, call->end - call->begin, (double)bin * waveform->bin_seconds, end);
            joules += inside * waveform->watts[bin];
            seconds += inside;
        }
    }
    return joules / seconds;
}

/*
 * The estimator has judged the calls as a whole. Where it cannot tell them from the rest, or the
 * waveform contradicts it, no detail can be trusted.
 */
static void reconcile(struct jm_waveform *waveform, double mean, struct jm_quantity watts)
{
    double difference = fabs(mean - watts.value);
    bool trusted =
        !jm_is_unresolved(watts) && !(difference > 0.1 * watts.value + watts.uncertainty);
    for (size_t bin = 0; bin < waveform->bins; bin++) {
        if (!trusted) {
            waveform->watts[bin] = watts.value;
            waveform->uncertainty[bin] = watts.uncertainty + 0.5 * watts.value;
            waveform->resolution = (double)waveform->bins * waveform->bin_seconds;
        } else if (difference > watts.uncertainty) {
            waveform->watts[bin] *= watts.value / mean;
        }
    }
}

int jm_folding_solve(struct jm_folding *folding, uint32_t path, const char *const *channels,
                     size_t count, struct jm_quantity watts, struct jm_waveform *waveform)
{
    struct jm_interval *intervals = calloc(folding->calls.count + 1, sizeof *intervals);
    struct jm_calls_to_fold calls = {intervals, folding->calls.count};
    int status = !intervals   ? jm_out_of_memory()
                 : count == 0 ? jm_fail(ENODEV, "a waveform needs an energy sensor")
                              : 0;
    for (size_t i = 0; i < calls.count && intervals; i++) {
        intervals[i] = folding->calls.at[i];
        intervals[i].path = intervals[i].path == path ? 1 : 2;
    }
    *waveform = (struct jm_waveform){0};
    for (size_t c = 0; c < count && status == 0; c++)
        status = add_channel(folding, calls, channels[c], waveform);
    if (status == 0)
        reconcile(waveform, mean_over_calls(waveform, calls), watts);
    free(intervals);
    if (status != 0)
        waveform->bins = 0;
    return status;
}

bool jm_waveform_has_converged(const struct jm_waveform *waveform, double fraction)
{
    size_t loose = 0;
    for (size_t bin = 0; bin < waveform->bins; bin++)
        loose += waveform->uncertainty[bin] > fraction * jm_waveform_mean(waveform);
    return waveform->bins > 0 && 10 * loose <= waveform->bins;
}
