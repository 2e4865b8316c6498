#include "estimate/response.h"

#include "base/number.h"

#include <math.h>

static size_t first_ending_after(const struct jm_pulse *pulses, size_t count, double time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (pulses[middle].end > time)
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* max(x, 0), averaged over a corner that lies anywhere within `jitter` of 0. */
static double soft_ramp(double x, double jitter)
{
    if (fabs(x) >= jitter)
        return jm_max(x, 0);
    return jm_square(x + jitter) / (4 * jitter);
}

static double window_before(const struct jm_observation *window, double time)
{
    return soft_ramp(time - window->begin, window->begin_jitter) -
           soft_ramp(time - window->end, window->end_jitter);
}

static void see_through_window(const struct jm_observation *window, double gain,
                               const struct jm_pulse *pulses, size_t count, double *row,
                               size_t stride)
{
    double first = window->begin - window->begin_jitter;
    double last = window->end + window->end_jitter;
    double flat_begin = window->begin + window->begin_jitter;
    double flat_end = window->end - window->end_jitter;
    gain /= window->end - window->begin;
    for (size_t i = first_ending_after(pulses, count, first); i < count && pulses[i].begin < last;
         i++) {
        double seen = pulses[i].end - pulses[i].begin;
        if (pulses[i].begin < flat_begin || pulses[i].end > flat_end)
            seen = window_before(window, jm_min(pulses[i].end, last)) -
                   window_before(window, jm_max(pulses[i].begin, first));
        row[pulses[i].column * stride] += gain * seen * pulses[i].height;
    }
}

/* What a lag takes in between `since` and `time`. */
static void see_through_lag(double lag, double since, double time, double gain,
                            const struct jm_pulse *pulses, size_t count, double *row, size_t stride)
{
    since = jm_max(since, time - 12 * lag);
    double end = NAN, at_end = 0, weight = 0;
    for (size_t i = first_ending_after(pulses, count, since); i < count && pulses[i].begin < time;
         i++) {
        if (pulses[i].end != end) {
            double begin = jm_max(pulses[i].begin, since);
            double at_begin = begin == end ? at_end : exp((begin - time) / lag);
            end = pulses[i].end;
            at_end = exp(jm_min(end - time, 0) / lag);
            weight = gain * (at_end - at_begin);
        }
        row[pulses[i].column * stride] += weight * pulses[i].height;
    }
}

void jm_respond(const struct jm_filter *filter, int stream,
                const struct jm_observation *observations, size_t count,
                const struct jm_pulse *pulses, size_t pulse_count, double *response, size_t columns)
{
    size_t previous = SIZE_MAX;
    for (size_t k = 0; k < count; k++) {
        if (observations[k].stream != stream)
            continue;
        double since = -INFINITY;
        if (filter->lag > 0 && filter->average == 1 && previous != SIZE_MAX) {
            /* The lag's state carries over from the previous update. */
            double kept = exp((observations[previous].end - observations[k].end) / filter->lag);
            for (size_t c = 0; c < columns; c++) {
                double state = kept * response[c * count + previous];
                response[c * count + k] += fabs(state) > 1e-7 ? state : 0;
            }
            since = observations[previous].end - filter->delay;
        }
        previous = k;
        for (int back = 0; back < filter->average; back++) {
            struct jm_observation window = observations[k];
            window.begin -= filter->delay;
            window.end -= filter->delay + back * filter->period;
            if (!filter->counter) {
                window.begin = window.end - filter->window;
                window.begin_jitter = window.end_jitter;
            }
            if (filter->lag > 0)
                see_through_lag(filter->lag, since, window.end, 1.0 / filter->average, pulses,
                                pulse_count, &response[k], count);
            else
                see_through_window(&window, 1.0 / filter->average, pulses, pulse_count,
                                   &response[k], count);
        }
    }
}
