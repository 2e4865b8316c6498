/* What the words of a heading say. Nothing here looks at a column's cells. */
#ifndef JM_CLI_LOGS_HEADINGS_H
#define JM_CLI_LOGS_HEADINGS_H

#include "cli/logs/units.h"
#include "cli/logs/words.h"
#include "sensor/kind.h"

enum { JM_HEADING_SIZE = 192 };

/* The odd unit of a heading with a factor in it, such as "power x10". */
#define JM_SCALED_UNIT "scaled"

struct jm_heading {
    char words[JM_WORDS_SIZE];
    /* What it measures, without the words for power and its unit: " gpu 0 ", or " " for none. */
    char subject[JM_WORDS_SIZE];
    enum jm_dimension measures; /* power, energy or none */
    struct jm_unit unit;        /* none if it states none */
    char odd_unit[24];          /* one that it states, and that is not of power or energy; or "" */
    bool is_limit;
    bool is_no_reading; /* a limit, a state, a peak or the like */
    bool is_total;
    bool is_nvidia_field; /* a name that only NVIDIA's tools give to a card's reading */
};

void jm_heading_read(struct jm_heading *heading, const char *text);

/* Whether a heading names a power or an energy. */
bool jm_heading_measures(const char *text);

/*
 * Whether a user's name for a column is this one's: its number from 1, a glob pattern, or its
 * words. "power.draw" is "power.draw [W]", and is not "power.draw.instant [W]".
 */
bool jm_heading_is(const char *name, size_t index, const char *heading);

/* Copies the next name of a list with commas, and moves past it. False at the list's end. */
bool jm_heading_list_next(const char **list, char name[JM_HEADING_SIZE]);

/* jm_heading_is() for any name in such a list. */
bool jm_heading_is_in(const char *list, size_t index, const char *heading);

/* How sure it is that a column holds the rows' time: 0 for not at all, 1 as for "cpu_time". */
int jm_heading_time_rank(const char *words);

/* What a column may tell apart. */
enum jm_key_kind {
    JM_KEY_HOST,
    JM_KEY_GPU,
    JM_KEY_SOCKET,
    JM_KEY_DEVICE,
    JM_KEY_UNKNOWN,
    JM_KEY_OBSERVER /* ranks, threads and the like, which may all have read one sensor */
};

enum jm_key_kind jm_heading_key_kind(const char *words);

/* Whether it says that its cells are names or numbers of things, as "gpu_id" does. */
bool jm_heading_is_identifier(const char *words);

/* The part of a machine that a subject such as " package 0 dram " is. */
enum jm_kind jm_subject_part(const char *subject);

#endif
