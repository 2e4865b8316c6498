#include "job/power.h"

#include "base/number.h"

#include <stdlib.h>

const struct jm_curve *jm_result_curve(const struct jm_result *result, enum jm_curve_kind kind,
                                       size_t subject)
{
    const struct jm_history *history = &result->history;
    for (const struct jm_curve *curve = history->curves.at; curve < JM_END(history->curves);
         curve++) {
        if (curve->kind == kind && curve->subject == subject && curve->spans.count > 0)
            return curve;
    }
    return NULL;
}

struct term {
    const struct jm_curve *curve;
    struct jm_rank_stretch stretch;
    size_t next;
};

/* Adds the term's watts at the start of `sum`, and ends that where they change. */
static void add_term(struct term *term, struct jm_span *sum, bool *is_known)
{
    for (; term->next < term->curve->spans.count; term->next++) {
        const struct jm_span *span = &term->curve->spans.at[term->next];
        double begin = jm_max(span->begin, term->stretch.begin) + term->stretch.shift,
               end = jm_min(span->end, term->stretch.end) + term->stretch.shift;
        if (!(end > begin && end > sum->begin))
            continue;
        sum->end = jm_min(sum->end, begin > sum->begin ? begin : end);
        if (begin > sum->begin)
            return;
        sum->mean += span->mean;
        sum->least += span->least;
        sum->most += span->most;
        sum->uncertainty += span->uncertainty;
        *is_known = true;
        return;
    }
}

void jm_job_add_power(struct jm_result *job, uint32_t channel, const struct jm_curve *power,
                      struct jm_rank_stretch stretch)
{
    struct jm_curve *curve =
        power ? jm_history_curve(&job->history, JM_CURVE_POWER, channel) : NULL;
    if (!curve)
        return;
    struct jm_curve sum = {JM_CURVE_POWER, channel, .grain = jm_max(curve->grain, power->grain)};
    struct term old = {curve, {0, INFINITY, 0}, 0}, added = {power, stretch, 0};
    for (double time = 0; isfinite(time);) {
        struct jm_span span = {.begin = time, .end = INFINITY};
        bool is_known = false;
        add_term(&old, &span, &is_known);
        add_term(&added, &span, &is_known);
        span.weight = (float)(span.end - span.begin);
        job->history.lacks_memory |=
            is_known && jm_curve_add(&sum, span, jm_history_room(job->channels.count)) != 0;
        time = span.end;
    }
    free(curve->spans.at);
    *curve = sum;
}

struct jm_quantity jm_energy_within(const struct jm_result *result, size_t channel,
                                    struct jm_rank_stretch stretch)
{
    const struct jm_curve *power = jm_result_curve(result, JM_CURVE_POWER, channel);
    struct jm_quantity whole = result->channels.at[channel].energy;
    double part = (stretch.end - stretch.begin) / result->seconds, all = 0, inside = 0, error = 0;
    if (!(part < 1))
        return whole;
    for (size_t i = 0; power && i < power->spans.count; i++) {
        const struct jm_span *span = &power->spans.at[i];
        double seconds = jm_overlap(span->begin, span->end, stretch.begin, stretch.end);
        all += span->mean * (span->end - span->begin);
        inside += span->mean * seconds;
        error += (isnan(span->uncertainty) ? span->mean : span->uncertainty) * seconds;
    }
    struct jm_quantity within = jm_quantity_times(whole, all > 0 ? inside / all : part);
    /* Without a curve, the stretch is taken to draw from none to twice the mean. */
    within.uncertainty = all > 0 ? hypot(within.uncertainty, error) : within.value;
    return within;
}
