/* What is particular to the log of one tool. The table reader does the rest. */
#ifndef JM_CLI_LOGS_FORMAT_H
#define JM_CLI_LOGS_FORMAT_H

#include "cli/logs/lines.h"
#include "cli/logs/log.h"
#include "sensor/model.h"

/*
 * Columns whose heading matches a glob pattern belong to a channel. If the channel ends in ':', the
 * number at the pattern's first '*' is added: "package-*" and "cpu:" turn package-1 into cpu:1.
 */
struct jm_column_rule {
    const char *heading, *channel;
    enum jm_reading_kind reading;
    double scale; /* to watts or joules */
};

/* What a translation keeps from line to line. All zero at first. */
struct jm_translation {
    struct jm_log *log;
    char stamp[64], key[16], product[96];
    size_t places[8];
    double time, first_time;
    double numbers[8];
    bool started, is_surveyed;
    /* What the log has named so far, such as sockets or runs. The oldest make room. */
    struct jm_translation_entry {
        uint64_t hash;
        double numbers[7];
    } entries[128];
    size_t entry_count;
};

/* What a row's value is. */
enum jm_log_values { JM_AT_THE_ROW, JM_SINCE_THE_LAST_ROW };

struct jm_log_format {
    const char *name;
    const char *signature; /* a glob pattern, in any case, that one of its first lines matches */
    /*
     * Puts what a line holds into `row`, as the table reader expects it, or nothing to pass over
     * it. NULL for a plain table.
     */
    int (*translate)(struct jm_translation *state, const char *line, struct jm_text *row);
    const char *headings;                 /* for a translation that makes none; else NULL */
    const struct jm_column_rule *columns; /* ends with an empty one; NULL to go by the headings */
    const char *time;                     /* the heading of its time column, if that is unusual */
    enum jm_log_values values;
    bool begins_at_zero;    /* its time and its running totals are 0 before the first row */
    bool names_channels;    /* its device column holds our names for them */
    const char *usual_step; /* to suggest for --interval */
    const char *total;      /* a glob pattern for the heading of the column that holds all others */
    double energy_unit;     /* in joules, if its headings state none; its power is then in watts */
    const char *note;       /* what else the interpretation should say */
    /* Looks through the first lines, before any is translated. May be NULL. */
    int (*survey)(struct jm_translation *state, struct jm_lines *ahead);
};

/* For translations: copies the word or cell at that place, and returns it. "" if there is none. */
const char *jm_line_word(const char *line, const char *separators, size_t place, char *word,
                         size_t size);

/* The place of a word, or SIZE_MAX. */
size_t jm_line_find(const char *line, const char *separators, const char *word);

/* The place among the `entries` of the one with that name. A new one's numbers are 0. */
size_t jm_translation_find(struct jm_translation *state, const char *name);

/* If the line is a date or a Unix time and nothing else, as `date` writes, keeps it as the stamp.
 */
bool jm_translation_take_stamp(struct jm_translation *state, const char *line);

/* Adds a marker to the log. Its times are seconds since the first row. */
int jm_translation_mark(struct jm_translation *state, const char *name, size_t length, double time,
                        double after);

#endif
