/* A recorded power log, whatever wrote it. */
#ifndef JM_LOGS_LOG_H
#define JM_LOGS_LOG_H

#include "base/sysfs.h"
#include "estimate/model.h"
#include "logs/stamp.h"

struct jm_sample {
    double time;  /* seconds since the log's origin */
    double value; /* watts, or a counter's joules */
};

/* The readings of one device. */
struct jm_log_channel {
    char name[64];
    char key[96];     /* how the log tells it from the others */
    char product[96]; /* or "" */
    char column[96];
    enum jm_reading_kind kind;
    bool in_total;
    JM_ARRAY(struct jm_sample) samples;
};

struct jm_log {
    enum jm_stamp_kind axis;
    double origin;     /* of the first row, in seconds on that axis */
    double unit;       /* seconds per unit of a numeric axis */
    double resolution; /* of its stamps */
    JM_ARRAY(struct jm_log_channel) channels;
    jm_strings warnings;
};

struct jm_log_options {
    const char *column; /* may be NULL */
    double interval;    /* between rows, in place of any time column; 0 for none */
};

/* Samples come in order of time. Free the log also when this fails. */
int jm_log_read(struct jm_log *log, const char *path, const struct jm_log_options *options);
void jm_log_free(struct jm_log *log);

/* The readers, one for each format. */
int jm_log_read_table(struct jm_log *log, const char *path, const struct jm_log_options *options);

#endif
