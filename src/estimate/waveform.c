/* Each bin is a path of its own, and the fit takes the bins' levels as a random walk. */
#include "estimate/waveform.h"

#include "base/error.h"
#include "base/number.h"
#include "estimate/fit.h"

#include <stdlib.h>

enum { USUAL_BINS = 60, LEAST_UPDATES = 6 };

/* More than these add little, and would make a long log slow. */
enum { MOST_UPDATES = 2000, MOST_INTERVALS = 1 << 19 };

/* A call's edges are not known more finely. */
static const double FINEST_BIN = 50e-6;

/* A faster sensor is not polled at every update, and so shows no more than one of this period. */
static const double LEAST_PERIOD = 0.016;

int jm_waveform_plan(struct jm_waveform *waveform, struct jm_calls_to_fold calls, double period)
{
    double *lengths = calloc(calls.count + 1, sizeof *lengths);
    size_t count = 0;
    if (!lengths)
        return jm_out_of_memory();
    for (size_t i = 0; i < calls.count; i++) {
        if (calls.intervals[i].path == 1)
            lengths[count++] = calls.intervals[i].end - calls.intervals[i].begin;
    }
    double length = count > 0 ? jm_quantile(lengths, count, 0.9) : 0;
    free(lengths);
    if (!(length > 0))
        return jm_fail(ENODATA, "there are no calls to fold into a waveform");
    period = jm_max(period, LEAST_PERIOD);
    double bins = jm_clamp(jm_min(jm_max(USUAL_BINS, 10 * length / period), length / FINEST_BIN), 1,
                           JM_MAX_WAVEFORM_BINS);
    *waveform = (struct jm_waveform){.bins = (size_t)bins, .bin_seconds = length / floor(bins)};
    return 0;
}

double jm_waveform_mean(const struct jm_waveform *waveform)
{
    double sum = 0;
    for (size_t bin = 0; bin < waveform->bins; bin++)
        sum += waveform->watts[bin];
    return sum / (double)waveform->bins;
}

static int add_call(struct jm_timeline *timeline, const struct jm_waveform *waveform,
                    struct jm_interval call)
{
    uint32_t others = (uint32_t)waveform->bins + 1;
    if (call.path != 1)
        return jm_timeline_add(timeline,
                               (struct jm_interval){call.begin, call.end, 1, others, .lane = 0});
    int status = 0;
    for (uint32_t bin = 1; bin < others && status == 0; bin++) {
        /* The last bin takes whatever a long call has beyond it. */
        double end = bin + 1 < others ? call.begin + bin * waveform->bin_seconds : INFINITY;
        status = jm_timeline_add(
            timeline, (struct jm_interval){call.begin + (bin - 1) * waveform->bin_seconds,
                                           jm_min(end, call.end), 1, bin, .lane = 0});
    }
    return status;
}

/*
 * The first calls differ from the rest, while a device raises its clocks, so they count as other
 * work. Sets the seconds in each bin, and the end of the timeline.
 */
static int lay_out(struct jm_timeline *timeline, const struct jm_waveform *waveform,
                   struct jm_calls_to_fold calls, double period, double *seconds)
{
    const struct jm_interval *call = calls.intervals, *end = call + calls.count, *first = call;
    while (first->path != 1)
        first++;
    double settled = first->begin + jm_min(0.5, (end[-1].end - first->begin) / 10),
           cursor = call->begin;
    int status = jm_timeline_init(timeline, cursor);
    for (size_t path = 0; path <= waveform->bins && status == 0; path++)
        status = jm_timeline_add_path(timeline, 0, 0);
    for (; call < end && status == 0 && timeline->pending.count < MOST_INTERVALS &&
           cursor < settled + MOST_UPDATES * period;
         call++) {
        struct jm_interval clipped = {jm_max(call->begin, cursor), call->end, 1,
                                      call->end > settled ? call->path : 2, .lane = 0};
        status = add_call(timeline, waveform, clipped);
        cursor = jm_max(cursor, call->end);
    }
    for (const struct jm_interval *piece = timeline->pending.at; piece < JM_END(timeline->pending);
         piece++)
        seconds[piece->path] += piece->end - piece->begin;
    timeline->end = cursor;
    return status == 0 ? jm_timeline_advance(timeline, INFINITY) : status;
}

/* Plays the plateaus again as polls, up to the first break after the calls have begun. */
static int add_plateaus(struct jm_fit *fit, struct jm_timeline *timeline,
                        const jm_plateaus *plateaus, const struct jm_filter *model)
{
    double until = timeline->end + jm_filter_settling(model), last = timeline->begin;
    size_t updates = 0;
    int status = 0;
    for (const struct jm_plateau *plateau = plateaus->at;
         plateau < JM_END(*plateaus) && status == 0; plateau++) {
        /* On a busy machine, the poll that shows the end of the calls can come late. */
        if (plateau->first >= until && last >= timeline->end - model->period)
            break;
        if (plateau->last < timeline->begin - model->period)
            continue;
        if (isnan(plateau->since) && updates > 0)
            break;
        status = jm_fit_add_plateau(fit, plateau);
        updates +=
            1 + (size_t)(jm_max(0, jm_min(plateau->last, until) -
                                       jm_max(plateau->first, timeline->begin - model->period)) /
                         model->period);
        last = plateau->last;
    }
    if (status == 0 && (updates < LEAST_UPDATES || last < timeline->end - model->period))
        return jm_fail(
            ENODATA,
            updates < LEAST_UPDATES
                ? "only %zu updates of the sensor came while the calls ran, too few for a waveform"
                : "the readings break off after %zu updates, before the calls end",
            updates);
    return status;
}

/* The shortest stretch whose mean the readings fix, with no smoothness assumed. */
static double find_resolution(const struct jm_waveform *waveform, const struct jm_estimate *rough)
{
    uint32_t paths[JM_MAX_WAVEFORM_BINS];
    size_t bins = waveform->bins, length = 1;
    for (uint32_t bin = 0; bin < bins; bin++)
        paths[bin] = bin + 1;
    for (; length < bins; length++) {
        size_t stretches = 0, resolved = 0;
        for (size_t first = 0; first + length <= bins; first += (length + 1) / 2, stretches++)
            resolved += !jm_is_unresolved(jm_estimate_sum(rough, &paths[first], length));
        if (2 * resolved > stretches)
            break;
    }
    return (double)length * waveform->bin_seconds;
}

/*
 * Flat readings must not prove a flat waveform. The interval allows for a walk that could cross
 * half of the peak, and covers the likeliest waveform too.
 */
static int read_out(const struct jm_fit *fit, const struct jm_timeline *timeline,
                    const double *seconds, struct jm_waveform *waveform)
{
    struct jm_estimate likeliest, rougher = {0}, roughest = {0};
    struct jm_question question = {.until = timeline->end};
    double peak = 0;
    int status = jm_fit_estimate(fit, timeline, &question, &likeliest);
    for (size_t bin = 0; bin < waveform->bins && status == 0; bin++) {
        if (!(seconds[bin + 1] > 0) || likeliest.paths.at[bin + 1].inclusive.flags & JM_GAP)
            status = jm_fail(ENODATA, "the readings do not cover enough calls for a waveform");
        else
            peak = jm_max(peak, waveform->watts[bin] =
                                    likeliest.paths.at[bin + 1].inclusive.value / seconds[bin + 1]);
    }
    question.least_step = 0.5 * peak / sqrt((double)waveform->bins);
    status = status == 0 ? jm_fit_estimate(fit, timeline, &question, &rougher) : status;
    for (size_t bin = 0; bin < waveform->bins && status == 0; bin++) {
        struct jm_quantity joules = rougher.paths.at[bin + 1].inclusive;
        waveform->uncertainty[bin] = hypot(joules.uncertainty / seconds[bin + 1],
                                           joules.value / seconds[bin + 1] - waveform->watts[bin]);
    }
    question.least_step = peak;
    if (status == 0 && (status = jm_fit_estimate(fit, timeline, &question, &roughest)) == 0)
        waveform->resolution = find_resolution(waveform, &roughest);
    jm_estimate_free(&likeliest);
    jm_estimate_free(&rougher);
    jm_estimate_free(&roughest);
    return status;
}

int jm_waveform_solve(struct jm_waveform *waveform, struct jm_calls_to_fold calls,
                      const jm_plateaus *plateaus, const struct jm_filter *model)
{
    struct jm_fit_options options = {.model = {1, {*model}, 0, 0}, .bins = waveform->bins};
    struct jm_timeline timeline;
    struct jm_fit *fit = NULL;
    double seconds[JM_MAX_WAVEFORM_BINS + 2] = {0};
    int status = lay_out(&timeline, waveform, calls, jm_max(model->period, LEAST_PERIOD), seconds);
    if (status == 0 && (status = jm_fit_new(&fit, &options)) == 0 &&
        (status = add_plateaus(fit, &timeline, plateaus, model)) == 0 &&
        (status = jm_fit_finish(fit, &timeline, timeline.end)) == 0)
        status = read_out(fit, &timeline, seconds, waveform);
    jm_fit_free(fit);
    jm_timeline_free(&timeline);
    return status;
}
