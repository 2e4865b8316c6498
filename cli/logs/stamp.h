/* Time stamps as logs and spreadsheets write them. */
#ifndef JM_CLI_LOGS_STAMP_H
#define JM_CLI_LOGS_STAMP_H

#include "cli/logs/zones.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum jm_stamp_kind { JM_STAMP_NUMBER, JM_STAMP_DATE, JM_STAMP_TIME_OF_DAY };

struct jm_stamp {
    enum jm_stamp_kind kind;
    double value;      /* the number, Unix time, or seconds since midnight */
    double resolution; /* of its last digit; 0 for a number */
    double unit;       /* seconds per unit of a number, if the text says; else 0 */
    double cycle;      /* the seconds after which it starts again from 0; or 0 */
};

/* A day as days since 1970, read with its month first and with its day first. */
struct jm_day {
    int64_t by_order[2]; /* the same, unless it is written like 03/04/2026 */
};

/*
 * What earlier stamps have shown. All zero at first. A date like 03/04/2026 is read in the way
 * that puts it nearest to the first, so that the times between stamps are right either way.
 */
struct jm_calendar {
    bool has_first, has_order, day_is_first;
    struct jm_day first;
    struct jm_zone heading_zone; /* of dates that state none themselves */
    struct jm_zone zone;         /* of the last date */
    int64_t quarter_hour;        /* of that, from 1, since the local zone is slow to ask for */
    bool has_offset;             /* some date was read in the local zone */
    char unknown_zone[JM_ZONE_NAME_SIZE]; /* the first that a date has named, or "" */
    bool changes_zone;                    /* the dates have more than one abbreviation */
    bool is_compact; /* digits alone, such as 20300314120030 or 120030, are a date or a time */
    bool takes_days; /* a date alone stands for its midnight */
    int pair_unit;   /* the seconds in the 46 of "12:46": 1 or 60. With 0 that is no stamp */
    char grouping;   /* of thousands, as for jm_cell_number() */
    struct jm_minute {
        char before[40], after[16]; /* the text on each side of the seconds */
        size_t length;              /* of `before`; 0 at first */
        struct jm_stamp stamp;
    } minute; /* of the last stamp, which the next one mostly shares */
};

/* A number, a span of time, a time of day, or a date with one. Without a zone it is local. */
bool jm_stamp_parse(struct jm_calendar *calendar, const char *text, struct jm_stamp *stamp);

/* Whether the text is a date and nothing else. */
bool jm_is_bare_date(const char *text);

/* Whether the text begins with a date such as 03/04/2026, whose day could be its month. */
bool jm_date_is_unclear(const char *text);

/* Whether the number is a Unix time of this century, in s, ms, µs or ns. */
bool jm_is_unix_time(double number);

/* Seconds per unit of a numeric time, from its heading's words, or else from a Unix time's size. */
double jm_stamp_unit(const char *words, double example);

#endif
