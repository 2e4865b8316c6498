#include "sensor/response.h"

#include "base/number.h"

#include <math.h>

/* After this many time constants, a lag has forgotten all but 3 parts in 10,000. */
static const double LAGS_REMEMBERED = 8;

/* And after this many, it is taken to have forgotten all. */
static const double LAGS_FORGOTTEN = 12;

/* Jitter below a microsecond would only cost digits in the differences that average over it. */
static const double LEAST_JITTER = 1e-6;

/* What is left of a lag's memory after `age`. */
static double memory_of(double age, double lag)
{
    return age < LAGS_FORGOTTEN * lag ? exp(-age / lag) : 0;
}

/* The joules that have passed a lag, `age` after a step of one watt: age - lag (1 - e^(-age/lag)).
 */
static double passed(double age, double lag)
{
    return age > 0 ? age - lag * (1 - memory_of(age, lag)) : 0;
}

/* The mean of passed() over ages within `jitter` of this one, by its integral. */
static double passed_on_average(double age, double lag, double jitter)
{
    if (jitter < 0.25 * lag + LEAST_JITTER || age <= -jitter)
        return passed(age, lag);
    double late = age + jitter, early = jm_max(0, age - jitter);
    double linear = (late - early) * ((late + early) / 2 - lag);
    return (linear + lag * lag * (memory_of(early, lag) - memory_of(late, lag))) / (2 * jitter);
}

/* Two lags in a row pass (a passed(a) - b passed(b)) / (a - b). Its slope is the reading. */
static double lagged_reading(const struct jm_filter *filter, double age, double jitter)
{
    double lag = filter->lag, board = jm_min(filter->board_lag, 0.9 * lag);
    jitter = jm_max(jitter, 1e-3 * lag);
    double own = passed(age + jitter, lag) - passed(age - jitter, lag);
    double boards = passed(age + jitter, board) - passed(age - jitter, board);
    return (lag * own - board * boards) / ((lag - board) * 2 * jitter);
}

static double one_reading(const struct jm_filter *filter, double age, double jitter)
{
    if (filter->lag > 0)
        return lagged_reading(filter, age, jitter);
    return (passed_on_average(age, filter->board_lag, jitter) -
            passed_on_average(age - filter->window, filter->board_lag, jitter)) /
           filter->window;
}

/* One update has seen all of a step that is older than this. */
static double settled_age(const struct jm_filter *filter, double jitter)
{
    return filter->window + LAGS_REMEMBERED * (filter->lag + filter->board_lag) + jitter;
}

double jm_response_kept(const struct jm_filter *filter, const struct jm_observation *observation)
{
    bool is_long = filter->average == 1 && filter->lag > filter->period / 4;
    return is_long ? exp((observation->begin - observation->end) / filter->lag) : 0;
}

struct jm_reach jm_response_reach(const struct jm_filter *filter,
                                  const struct jm_observation *observation)
{
    double from =
        filter->counter || jm_response_kept(filter, observation) > 0
            ? observation->begin - observation->begin_jitter - LAGS_REMEMBERED * filter->board_lag
            : observation->end - (filter->average - 1) * filter->period -
                  settled_age(filter, observation->end_jitter);
    return (struct jm_reach){from - filter->delay,
                             observation->end + observation->end_jitter - filter->delay};
}

struct jm_even_response jm_response_even(const struct jm_filter *filter,
                                         const struct jm_observation *observation)
{
    if (!filter->counter && (filter->average > 1 || filter->lag > 0))
        return (struct jm_even_response){INFINITY, -INFINITY, 0};
    double end = observation->end - filter->delay;
    double length = filter->counter ? observation->end - observation->begin : filter->window;
    return (struct jm_even_response){
        end - length + (filter->counter ? observation->begin_jitter : observation->end_jitter),
        end - observation->end_jitter - LAGS_FORGOTTEN * filter->board_lag, 1 / length};
}

double jm_response_to_step(const struct jm_filter *filter, const struct jm_observation *observation,
                           double time)
{
    double age = observation->end - filter->delay - time, jitter = observation->end_jitter;
    double length = observation->end - observation->begin;
    if (filter->counter)
        return (passed_on_average(age, filter->board_lag, jitter) -
                passed_on_average(age - length, filter->board_lag, observation->begin_jitter)) /
               length;
    if (filter->average == 1) {
        double kept = jm_response_kept(filter, observation);
        return one_reading(filter, age, jitter) -
               (kept > 0 ? kept * one_reading(filter, age - length, observation->begin_jitter) : 0);
    }
    double settled = settled_age(filter, jitter);
    int back = (int)jm_clamp(ceil((age - settled) / filter->period), 0, filter->average);
    double sum = back;
    for (; back < filter->average && age - back * filter->period > -jitter; back++)
        sum += one_reading(filter, age - back * filter->period, jitter);
    return sum / filter->average;
}
