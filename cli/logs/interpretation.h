/*
 * What each column of a log's table is taken to be: the time, the values, what tells devices apart,
 * and which rows count. It is made from the user's options, the tool's format, the headings and the
 * first rows, in that order of authority. Once all rows are read, they are checked against it.
 */
#ifndef JM_CLI_LOGS_INTERPRETATION_H
#define JM_CLI_LOGS_INTERPRETATION_H

#include "base/text_set.h"
#include "cli/logs/headings.h"
#include "cli/logs/preview.h"

/* Where a unit came from. */
enum jm_unit_source { JM_UNIT_ASSUMED, JM_UNIT_STATED, JM_UNIT_MATCHED /* to a power column */ };

struct jm_time_column {
    size_t column;   /* none with --interval or --duration */
    size_t duration; /* the column of --duration */
    size_t date;     /* the column with the date of a time of day */
    size_t end;      /* the column of the times at which the rows end */
    size_t end_date; /* as `date` is for the start, if the ends have dates of their own */
    bool is_start;   /* a row's energy or mean power is that of the time after its stamp */
    double unit;     /* seconds, for numbers that name none */
    double tick;     /* the seconds of a number's last digit */
    enum jm_unit_source source;
};

/* A series of power or energy: a column, or in a long table the rows of one metric. */
struct jm_value {
    size_t column;
    char name[JM_HEADING_SIZE]; /* its heading, or its metric */
    struct jm_heading heading;
    struct jm_unit unit; /* of cells that name none */
    enum jm_unit_source source;
    enum jm_value_kind kind;
    enum jm_reading_kind reading;
    bool is_nvidia;   /* one of nvidia-smi's ways to read a card */
    char channel[48]; /* our name for it, if the format gives one */
    char grouping;    /* as for jm_cell_number() */
    int decimals;
};

struct jm_value_range {
    size_t first, end;
};

struct jm_key {
    size_t column;
    enum jm_key_kind kind;
};

struct jm_filter_on_column {
    size_t column;
    const char *wanted; /* a text or a glob pattern, borrowed from the options */
};

struct jm_interpretation {
    const char *path;
    const struct jm_log_format *format;
    const struct jm_log_options *options;
    char separator;
    struct jm_preview preview;

    JM_ARRAY(struct jm_filter_on_column) filters;
    struct jm_time_column time;
    JM_ARRAY(struct jm_key) keys; /* together they name a row's device */
    size_t product, unit, limit;  /* columns; each may be JM_NO_COLUMN */
    double limit_scale;           /* to watts; 0 if it is in the values' unit */
    JM_ARRAY(struct jm_value) values;

    /* In a long table, a column says what each row's numbers are. Its texts come to light late. */
    size_t metric;
    JM_ARRAY(size_t) metric_columns; /* of the numbers */
    struct jm_text_set metrics;
    JM_ARRAY(struct jm_value_range) metric_values; /* of each metric */
};

void jm_interpretation_free(struct jm_interpretation *interpretation);

/* Whether a cell passes a --where. */
bool jm_filter_passes(const struct jm_filter_on_column *filter, const char *cell);

/* The column that the user names, or an error that lists the columns. */
int jm_column_named(const struct jm_interpretation *interpretation, const char *name,
                    size_t *column);

/* The first column whose heading jm_words_are() those, or JM_NO_COLUMN. */
size_t jm_column_headed(const struct jm_interpretation *interpretation, const char *needed,
                        const char *allowed);

/* Whether a column is already the time, a value, a key or the like. */
bool jm_column_is_taken(const struct jm_interpretation *interpretation, size_t column);

/* The mark that groups a column's thousands, or 0. Refuses numbers that can be read both ways. */
int jm_find_grouping(const struct jm_interpretation *interpretation, size_t column, char *grouping);

/* "" for JM_NO_COLUMN. */
const char *jm_column_heading(const struct jm_interpretation *interpretation, size_t column);

/* Such as "The columns in line 1 are: time, load". */
struct jm_column_list {
    char text[640];
};

struct jm_column_list jm_column_list(const struct jm_interpretation *interpretation);

/* What to type, in a shell, after a flag that takes a column. */
struct jm_argument {
    char text[JM_HEADING_SIZE + 8];
};

struct jm_argument jm_column_argument(const struct jm_interpretation *interpretation,
                                      size_t column);
struct jm_argument jm_value_argument(const struct jm_interpretation *interpretation,
                                     const struct jm_value *value);

/* A text as one word of a shell. What cannot simply be quoted becomes a glob pattern's '?'. */
struct jm_argument jm_text_argument(const char *text);

/* Records "PATH: ...", and returns -EINVAL. */
#define jm_refuse(interpretation, ...) jm_fail_in((interpretation)->path, 0, __VA_ARGS__)

#endif
