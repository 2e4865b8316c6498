#include "cli/logs/integral.h"

#include "base/number.h"
#include "estimate/tuning.h"

#include <math.h>

/* Rows that are about an update apart, or more, show nothing of a sensor's filter. */
static const double ABOUT = 0.9;

/* How far the usual reading of NVIDIA's newer cards, a mean over a second, is behind the power. */
static const double CARD_SECONDS_BEHIND = 0.6;

/*
 * The ± has three parts. Nothing is known of the power between two readings. If it varies as much
 * there as from one reading to the next, half the squared step is its variance. Each reading has
 * some noise. And late readings put the power of the start in place of that of the end.
 */
bool jm_log_integrate(const struct jm_log_channel *channel, const struct jm_filter *filter,
                      double begin, double end, struct jm_quantity *joules)
{
    const struct jm_sample *first = channel->samples.at, *last = JM_END(channel->samples) - 1;
    double spacing = jm_log_spacing(channel, false), longest_step = jm_log_longest_step(channel);
    if (!filter->guessed && spacing < ABOUT * jm_max(filter->period, jm_filter_memory(filter)))
        return false;
    double sum = first->value * (first->time - begin) + last->value * (end - last->time);
    double variance = 0;
    for (const struct jm_sample *row = first + 1; row <= last; row++) {
        double seconds = row->time - row[-1].time, held = jm_max(seconds, filter->period);
        if (seconds > longest_step)
            return false;
        sum += (row->value + row[-1].value) / 2 * seconds;
        variance += jm_square((row->value - row[-1].value) * held) / 2 +
                    jm_square(jm_tuning.reading_noise * row->value) * seconds * held;
    }
    double behind =
        jm_max(jm_filter_memory(filter),
               filter->guessed && channel->kind == JM_KIND_GPU ? CARD_SECONDS_BEHIND : 0);
    *joules = (struct jm_quantity){
        sum, hypot(JM_95_PERCENT * sqrt(variance), behind * (last->value - first->value)),
        JM_INTEGRATED};
    return true;
}
