/* Puts a time from another file on a log's axis, and explains why two files do not line up. */
#ifndef JM_CLI_LOGS_MARKS_TIME_H
#define JM_CLI_LOGS_MARKS_TIME_H

#include "cli/logs/log.h"

/* A number as large as this is a Unix time. */
#define JM_LEAST_UNIX_TIME 1e9

/* In seconds since a log's origin. */
struct span {
    double begin, end;
};

/* Marks are written to a microsecond at best, so they may reach this far past a log's edge. */
#define JM_SAME_MOMENT 1e-6

/* Where some work lies. It can have both bits. */
enum jm_coverage { JM_INSIDE_LOG = 1, JM_OUTSIDE_LOG = 2 };

static inline enum jm_coverage jm_coverage_of(struct span work, struct span logged)
{
    if (work.begin >= logged.begin - JM_SAME_MOMENT && work.end <= logged.end + JM_SAME_MOMENT)
        return JM_INSIDE_LOG;
    return JM_OUTSIDE_LOG |
           (work.begin < logged.end && work.end > logged.begin ? JM_INSIDE_LOG : 0);
}

/* Whether its times are dates or Unix times. */
bool jm_log_has_dates(const struct jm_log *log);

/* The seconds by which the zone that its dates state is ahead of the local one; or 0. */
int jm_log_ahead_of_local(const struct jm_log *log);

/*
 * Seconds since the log's origin. `unit` is the seconds per unit of a number, or 0 if that is not
 * stated. False for a date or a time of day, if the log has neither.
 */
bool jm_log_time_of(const struct jm_log *log, struct jm_stamp stamp, double unit, double *time);

/* As the log writes its times, in the local zone: "2026-03-01 10:00:02.125". */
void jm_log_write_time(const struct jm_log *log, double time, struct jm_text *text);

/* The difference between two time zones that best makes marks overlap a log. */
struct jm_zone_guess {
    int shift;       /* the seconds to add to the marks */
    int zone;        /* east of UTC: that of the log's times, if they were read as local */
    bool has_rivals; /* the log is so long that other shifts do as well */
};

bool jm_guess_zone(const struct jm_log *log, struct span logged, struct span marked,
                   struct jm_zone_guess *guess);

/* "2 h" or "5 h 30 min", without a sign. */
void jm_write_hours(int seconds, struct jm_text *text);

#endif
