/* Time stamps as logs write them. */
#ifndef JM_LOGS_STAMP_H
#define JM_LOGS_STAMP_H

#include <stdbool.h>
#include <stdint.h>

enum jm_stamp_kind { JM_STAMP_NUMBER, JM_STAMP_DATE, JM_STAMP_TIME_OF_DAY };

struct jm_stamp {
    enum jm_stamp_kind kind;
    double value;      /* the number, Unix time, or seconds since midnight */
    double resolution; /* of its last digit; 0 for a number */
};

/* Remembers the local zone's offset, which is slow to ask for. All zero at first. */
struct jm_calendar {
    bool known;
    int64_t quarter_hour, offset;
};

/* A number, "2023/07/14 10:12:46.483", ISO 8601 or "10:12:46.483". Without a zone it is local. */
bool jm_stamp_parse(struct jm_calendar *calendar, const char *text, struct jm_stamp *stamp);

/* Seconds per unit of a numeric time, from its heading's words, or else from a Unix time's size. */
double jm_stamp_unit(const char *words, double example);

#endif
