/* A recorded power log, whatever wrote it. */
#ifndef JM_CLI_LOGS_LOG_H
#define JM_CLI_LOGS_LOG_H

#include "base/sysfs.h"
#include "base/text.h"
#include "cli/logs/stamp.h"
#include "sensor/judge.h"
#include "sensor/model.h"

/* Seconds. A time further than this from the first row is a mistake. */
#define JM_LONGEST_LOG 1e10

struct jm_sample {
    double time;  /* seconds since the log's origin */
    double value; /* watts, or a counter's joules; a counter that falls has restarted */
};

/* The readings of one device. */
struct jm_log_channel {
    char name[64];
    char key[96];     /* the cell that tells its device from the others, such as an index */
    char product[96]; /* or "" */
    char column[96];
    enum jm_kind kind;
    enum jm_reading_kind reading;
    bool in_total;
    bool is_exact; /* a counter that shows the energy up to each row's very time */
    JM_ARRAY(struct jm_sample) samples; /* those that were believed */
    struct jm_range range;
    struct jm_judgement judgement;
};

/* A named moment in the log itself, such as a marker of PMT. */
struct jm_marker {
    char *name;
    double time;
    double after; /* the time of the row before it */
};

struct jm_log {
    enum jm_stamp_kind axis;
    double origin;     /* of the first row, in seconds on that axis */
    double unit;       /* seconds per unit of a numeric axis */
    double resolution; /* of its stamps */
    struct jm_calendar calendar;
    JM_ARRAY(struct jm_log_channel) channels;
    JM_ARRAY(struct jm_marker) markers;
    jm_strings warnings;
};

/* A callback for a progress bar. `done` runs from 0 to 1. */
struct jm_progress {
    void (*show)(void *arg, double done); /* may be NULL */
    void *arg;
};

struct jm_log_options {
    const char *column; /* may be NULL */
    double interval;    /* between rows, in place of any time column; 0 for none */
    struct jm_progress progress;
};

void jm_log_free(struct jm_log *log);

int jm_log_warn(struct jm_log *log, const char *format, ...) JM_PRINTF(2);

/* The median time between rows, or between those at which the reading changes. 0 if none does. */
double jm_log_spacing(const struct jm_log_channel *channel, bool of_changes);

/* Rows further apart than this have a gap between them. */
double jm_log_longest_step(const struct jm_log_channel *channel);

#endif
