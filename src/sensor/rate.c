#include "sensor/rate.h"

#include "base/number.h"

/* A counter's window is widened until the timing error of its ends is at most this part of it. */
static const double TIMING_ERROR = 0.02;

void jm_rate_add(struct jm_rate *rate, const struct jm_poll *poll)
{
    if (poll->resumed) {
        rate->count = 0;
        rate->has_mark = false;
    }
    if (rate->count > 0) {
        const struct jm_plateau *latest = &rate->plateaus[rate->count - 1];
        rate->joules += (poll->before - latest->last) * (latest->value + poll->value) / 2;
        rate->seconds += poll->before - latest->last;
    }
    jm_plateaus_keep_latest(rate->plateaus, &rate->count, JM_RATE_PLATEAUS, poll);
}

/* The updates that changed the counter, and one more if it has stood still since. */
static size_t list_updates(const struct jm_rate *rate, const struct jm_filter *filter,
                           struct jm_update *list)
{
    struct jm_grid grid = {.kind = JM_GRID_HIDDEN, .period = filter->period, .stall = 0.05};
    if (filter->period >= JM_FAST_PERIOD)
        grid = jm_grid_find(rate->plateaus, rate->count, filter);
    size_t count = 0;
    for (size_t i = 0; i < rate->count; i++) {
        /* When a first reading was made is known, but not when its update was. */
        if (isnan(rate->plateaus[i].since) && grid.kind == JM_GRID_IRREGULAR)
            continue;
        list[count] = jm_plateau_first_update(&rate->plateaus[i], &rate->plateaus[rate->count],
                                              &grid, count > 0 ? list[count - 1].time : -INFINITY);
        /* A poll that came just as the next update was due may have seen either. */
        double age = (rate->plateaus[i].seen - list[count].time) / grid.period;
        bool follows_pause = rate->plateaus[i].since < list[count].time - grid.period;
        count += grid.kind != JM_GRID_REGULAR || (age < 0.95 && (age > 0.05 || !follows_pause));
    }
    const struct jm_plateau *latest = &rate->plateaus[rate->count - 1];
    if (latest->last - latest->first > grid.stall)
        list[count++] = (struct jm_update){latest->last - grid.period / 2, grid.period / 2,
                                           latest->value, true};
    return count;
}

static bool is_sharp(struct jm_update begin, struct jm_update end)
{
    return begin.jitter + end.jitter <= TIMING_ERROR * (end.time - begin.time);
}

static struct jm_rate_answer take_counter(struct jm_rate *rate, const struct jm_filter *filter)
{
    struct jm_update list[JM_RATE_PLATEAUS + 1];
    size_t count = list_updates(rate, filter, list);
    if (count == 0)
        return (struct jm_rate_answer){JM_MISSING, 0};
    size_t last = count - 1;
    for (size_t i = last; i-- > 0 && list[count - 1].time - list[i].time < JM_FAST_PERIOD / 2;)
        last = list[i].jitter < list[last].jitter / 2 ? i : last;
    struct jm_update end = list[last], begin = rate->has_mark ? rate->mark : list[0];
    struct jm_rate_answer answer = {JM_MISSING, jm_max(0, end.value - begin.value)};
    /* The grid is better known by now than when the mark was set. */
    for (size_t i = 0; i <= last; i++) {
        if (list[i].value == begin.value && fabs(list[i].time - begin.time) < filter->period / 2)
            begin = list[i];
    }
    for (size_t i = last; i-- > 0 && !is_sharp(begin, end);)
        begin = list[i].time < begin.time ? list[i] : begin;
    double seconds = end.time - begin.time, watts = (end.value - begin.value) / seconds;
    if (begin.jitter + end.jitter < 0.5 * seconds)
        answer.watts = (struct jm_quantity){
            watts, (watts * (begin.jitter + end.jitter) + filter->step) / seconds, 0};
    rate->mark = end;
    rate->has_mark = true;
    return answer;
}

struct jm_rate_answer jm_rate_take(struct jm_rate *rate, const struct jm_filter *filter)
{
    struct jm_rate_answer answer = {JM_MISSING, filter->counter ? 0 : rate->joules};
    if (rate->count > 0 && filter->counter)
        answer = take_counter(rate, filter);
    else if (rate->count > 0)
        answer.watts =
            (struct jm_quantity){rate->seconds > 0 ? rate->joules / rate->seconds
                                                   : rate->plateaus[rate->count - 1].value,
                                 NAN, JM_INTEGRATED};
    rate->joules = rate->seconds = 0;
    return answer;
}
