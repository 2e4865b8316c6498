/* Which column of a table holds what. */
#ifndef JM_CLI_LOGS_HEADINGS_H
#define JM_CLI_LOGS_HEADINGS_H

#include "cli/logs/rows.h"
#include "sensor/model.h"

#define JM_NO_COLUMN SIZE_MAX

struct jm_power_column {
    size_t index;
    char heading[96];
    enum jm_reading_kind reading;
    double scale;     /* to watts or joules, for cells without a unit */
    bool nvidia;      /* one of several ways to read the same card */
    char channel[48]; /* our name for it, if the format gives one */
};

enum { JM_MAX_POWER_COLUMNS = 64, JM_MAX_DEVICES = 64 };

struct jm_headings {
    bool present; /* else the first row is data */
    size_t columns;
    size_t time, date, device, product; /* the date is that of a time of day */
    char time_words[96];
    struct jm_power_column power[JM_MAX_POWER_COLUMNS];
    size_t power_count;
};

/* Looks at the first row. `chosen` is a column's heading or number, or NULL. */
int jm_headings_read(struct jm_headings *headings, const struct jm_rows *rows, const char *chosen);

/* The factor to watts or joules for a unit such as "mW". 0 if it is no such unit. */
double jm_unit_scale(const char *unit, bool energy);

#endif
