/* A recorded power log, whatever wrote it. */
#ifndef JM_CLI_LOGS_LOG_H
#define JM_CLI_LOGS_LOG_H

#include "base/sysfs.h"
#include "base/text.h"
#include "cli/logs/headings.h"
#include "cli/logs/stamp.h"
#include "cli/logs/units.h"
#include "sensor/judge.h"
#include "sensor/model.h"

#include <string.h>

/* Seconds. A time further than this from the first row is a mistake. */
#define JM_LONGEST_LOG 1e10

/* More than one device draws. A figure above it is more likely to be misread, unless its unit is
 * stated. */
#define JM_MOST_UNSTATED_WATTS 3000

/* A log may be cut off in a poll, so a device's rows may begin or end this many polls short. */
#define JM_MOST_POLLS_CUT_OFF 1.5

struct jm_sample {
    double time;  /* seconds since the log's origin */
    double value; /* watts, or a counter's joules; a counter that falls has restarted */
};

/* The readings of one device. */
struct jm_log_channel {
    char name[96];
    char key[64];     /* its card's index, UUID or bus id, as the log has it; or "" */
    char product[96]; /* or "" */
    char column[JM_HEADING_SIZE];
    enum jm_kind kind;
    enum jm_reading_kind reading;
    uint32_t host; /* which of several machines it is in, from 1; or 0 */
    bool in_total;
    bool lacks_whole; /* it is all that the log has of its host, while others are measured whole */
    bool is_exact;    /* a counter that is new in every row */
    bool has_no_gaps; /* its logger pauses only while the device rests */
    bool may_wrap;    /* a counter of which it is not known where it does */
    double period;    /* by which such a counter may be behind its row's time; 0 if as RAPL is */
    double digit;     /* the joules of its last digit, or 0 */
    double step;      /* the same, or its least rise if it also stands still */
    JM_ARRAY(struct jm_sample) samples; /* those that were believed */
    struct jm_range range;
    struct jm_judgement judgement;

    /* These serve only while the log is read. */
    size_t device, value; /* in its interpretation */
    size_t rows;          /* with a reading or without */
    double elapsed;       /* the sum of its rows' durations, if those are given */
    double limit_watts;   /* as the log states it, or 0 */
    double wrap;          /* the joules at which its counter returns to 0; or 0 */
    bool has_limit;       /* the log's column of limits is its own */
    bool may_be_sum;      /* of several devices of its kind */
    bool is_of_host;      /* it stood in the row of each of a host's devices, and is kept once */
    bool is_signed;       /* its counter has run over from its highest count to a negative one */
    bool is_dropped;      /* another column reads the same sensor better */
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
    bool has_one_kernel; /* its markers are the calls of one kernel, made to see its waveform */
    bool shows_decay;    /* such a log has readings after the kernel's end too */
    jm_strings interpretation; /* for people */
    char *remedy;              /* what would give a total, if no channel is in it */
    jm_strings warnings;
};

#define JM_FOR_EACH_LOG_CHANNEL(channel, log)                                                      \
    for (struct jm_log_channel * (channel) = (log)->channels.at;                                   \
         (channel) < JM_END((log)->channels); (channel)++)

/* A callback for a progress bar. `done` runs from 0 to 1. */
struct jm_progress {
    void (*show)(void *arg, double done); /* may be NULL */
    void *arg;
};

/* What a value says of the time up to its row. */
enum jm_value_kind {
    JM_VALUE_UNDECIDED,
    JM_VALUE_POWER,
    JM_VALUE_MEAN_POWER, /* since the row before */
    JM_VALUE_RUNNING_TOTAL,
    JM_VALUE_ENERGY_PER_ROW
};

/* What the user says of a log. Whatever is NULL or 0 is taken from the log. */
struct jm_log_options {
    const char *time, *column; /* a heading, or a number from 1 */
    const char *sum, *device;  /* lists of those, with commas */
    jm_strings where;          /* each is COLUMN=VALUE */
    double units[JM_DIMENSIONS];
    bool is_negated;      /* the log writes a draw as a negative number */
    const char *duration; /* the column of the time that each row covers, or "none" */
    enum jm_value_kind kind;
    double wrap;     /* in the counter's own unit */
    double interval; /* between rows, in place of any time column */
    uint64_t turns;  /* devices whose rows take turns */
    char decimal;    /* ',' or '.' */
    struct jm_progress progress;
};

static inline bool jm_durations_are_given(const struct jm_log_options *options)
{
    return options->duration && strcmp(options->duration, "none") != 0;
}

void jm_log_free(struct jm_log *log);

#define jm_log_warn(log, ...) jm_strings_add(&(log)->warnings, jm_format(__VA_ARGS__))

/* The median time between rows, or between those at which the reading changes. 0 if none does. */
double jm_log_spacing(const struct jm_log_channel *channel, bool of_changes);

/* A power near the top of what the channel shows, whatever its spikes. 0 if unknown. */
double jm_log_high_watts(const struct jm_log_channel *channel);

/* Of its readings, without the holes. 0 if it has none. */
double jm_log_mean(const struct jm_log_channel *channel);

/* Frees the channels that are marked as dropped, and closes up the others. */
void jm_log_remove_dropped(struct jm_log *log);

/* Rows further apart than this have a gap between them. */
double jm_log_longest_step(const struct jm_log_channel *channel);

#endif
