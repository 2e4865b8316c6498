#include "cli/logs/marks_time.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { HOUR = 3600, DAY = 24 * HOUR, WESTERNMOST = -12 * HOUR, EASTERNMOST = 14 * HOUR };

bool jm_log_has_dates(const struct jm_log *log)
{
    return log->axis == JM_STAMP_DATE ||
           (log->axis == JM_STAMP_NUMBER && log->origin >= JM_LEAST_UNIX_TIME);
}

static struct tm local_time(double unix_time)
{
    struct tm fields = {0};
    localtime_r(&(time_t){(time_t)jm_clamp(unix_time, 0, 1e11)}, &fields);
    return fields;
}

/* On the clock by which the log's times of day were written, or else on the local one. */
static double seconds_of_day(const struct jm_log *log, double unix_time)
{
    if (log->axis == JM_STAMP_TIME_OF_DAY && log->calendar.zone.kind == JM_ZONE_KNOWN)
        return fmod(unix_time + (double)log->calendar.zone.offset, DAY);
    struct tm fields = local_time(unix_time);
    return fields.tm_hour * HOUR + fields.tm_min * 60 + fields.tm_sec +
           (unix_time - floor(unix_time));
}

int jm_log_ahead_of_local(const struct jm_log *log)
{
    return log->axis == JM_STAMP_DATE && log->calendar.zone.kind == JM_ZONE_KNOWN
               ? (int)(log->calendar.zone.offset -
                       local_time((double)(log->calendar.quarter_hour - 1) * 900 -
                                  (double)log->calendar.zone.offset)
                           .tm_gmtoff)
               : 0;
}

bool jm_log_time_of(const struct jm_log *log, struct jm_stamp stamp, double unit, double *time)
{
    double seconds = stamp.value;
    if (stamp.kind == JM_STAMP_NUMBER) {
        seconds *= stamp.unit > 0                 ? stamp.unit
                   : unit > 0                     ? unit
                   : log->axis == JM_STAMP_NUMBER ? log->unit
                                                  : jm_stamp_unit("", seconds);
        if (log->axis == JM_STAMP_NUMBER || seconds <= JM_LEAST_UNIX_TIME) {
            *time = log->axis == JM_STAMP_NUMBER ? seconds - log->origin : seconds;
            return true;
        }
        stamp.kind = JM_STAMP_DATE;
    }
    if (log->axis != JM_STAMP_TIME_OF_DAY && !jm_log_has_dates(log))
        return false;
    if (stamp.kind == JM_STAMP_DATE && log->axis != JM_STAMP_TIME_OF_DAY) {
        *time = seconds - log->origin;
        return true;
    }
    *time = (stamp.kind == JM_STAMP_DATE ? seconds_of_day(log, seconds) : seconds) -
            (log->axis == JM_STAMP_TIME_OF_DAY ? log->origin : seconds_of_day(log, log->origin));
    *time += *time < -HOUR ? DAY : 0;
    return true;
}

void jm_log_write_time(const struct jm_log *log, double time, struct jm_text *text)
{
    double at = round(1000 * (log->origin + time)) / 1000;
    if (log->axis == JM_STAMP_TIME_OF_DAY) {
        at -= DAY * floor(at / DAY);
        jm_text_printf(text, "%02d:%02d:%06.3f", (int)at / HOUR, (int)at / 60 % 60, fmod(at, 60));
    } else if (jm_log_has_dates(log)) {
        struct tm date = local_time(at);
        jm_text_printf(text, "%d-%02d-%02d %02d:%02d:%06.3f", date.tm_year + 1900, date.tm_mon + 1,
                       date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec + at - floor(at));
    } else {
        jm_text_printf(text, "%.3f s", at);
    }
}

static double overlap_if_shifted(const struct jm_log *log, struct span logged, struct span marked,
                                 int shift)
{
    double most = 0;
    int days = log->axis == JM_STAMP_TIME_OF_DAY;
    for (int by = shift - days * DAY; by <= shift + days * DAY; by += DAY)
        most =
            jm_max(most, jm_overlap(marked.begin + by, marked.end + by, logged.begin, logged.end));
    return most;
}

/* Zones of whole hours are by far the most common, so those are tried first. */
bool jm_guess_zone(const struct jm_log *log, struct span logged, struct span marked,
                   struct jm_zone_guess *guess)
{
    bool is_time_of_day = log->axis == JM_STAMP_TIME_OF_DAY;
    int local = (int)local_time(is_time_of_day ? (double)time(NULL) : log->origin).tm_gmtoff;
    double best = 0;
    *guess = (struct jm_zone_guess){0};
    for (int step = HOUR; step >= HOUR / 4 && best == 0; step /= 2) {
        for (int zone = WESTERNMOST; zone <= EASTERNMOST; zone += step) {
            double overlap = overlap_if_shifted(log, logged, marked, zone - local);
            bool is_tie = best > 0 && fabs(overlap - best) < 1e-3 * best;
            if (is_tie ? abs(zone - local) < abs(guess->shift) : overlap > best)
                *guess = (struct jm_zone_guess){zone - local, zone, false};
            guess->has_rivals |= is_tie;
            best = jm_max(best, overlap);
        }
    }
    return best > 0 && (is_time_of_day || jm_log_has_dates(log));
}

void jm_write_hours(int seconds, struct jm_text *text)
{
    jm_text_printf(text, "%d h", abs(seconds) / HOUR);
    if (seconds % HOUR != 0)
        jm_text_printf(text, " %d min", abs(seconds) % HOUR / 60);
}
