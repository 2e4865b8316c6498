/* What the steps of reading a log share. */
#ifndef JM_CLI_LOGS_TABLE_H
#define JM_CLI_LOGS_TABLE_H

#include "cli/logs/interpretation.h"

/* The time that a reading covers, in seconds since the log's origin. */
struct jm_row_period {
    size_t device, value;
    double begin, end;
};

/* A table that is being made into a log. Each of the log's channels is one value of one device. */
struct jm_table {
    struct jm_interpretation interpretation;
    struct jm_log *log;
    /* Each is the cells of the keys, with a line end after each, and its turn if it takes turns. */
    struct jm_text_set devices;
    size_t turns;               /* 0 unless devices are told apart by the order of their rows */
    size_t rows, filtered_rows; /* that were used, and that --where left out */
    bool has_shared_stamps;
    JM_ARRAY(struct jm_row_period) periods; /* of each reading, if the rows state their ends */
};

static inline struct jm_value *jm_value_of(const struct jm_table *table,
                                           const struct jm_log_channel *channel)
{
    return &table->interpretation.values.at[channel->value];
}

/* A device's cells in the key columns. */
struct jm_device_place {
    char host[256], own[64]; /* the second is the first other key, or its turn */
    enum jm_key_kind kind;   /* of that */
};

struct jm_device_place jm_device_place(const struct jm_table *table, size_t device);
bool jm_have_one_host(const struct jm_table *table, const struct jm_log_channel *a,
                      const struct jm_log_channel *b);

#endif
