/* Units of power, energy and time, as headings, cells and users spell them. */
#ifndef JM_CLI_LOGS_UNITS_H
#define JM_CLI_LOGS_UNITS_H

#include <stddef.h>

enum jm_dimension {
    JM_UNIT_NONE,
    JM_UNIT_POWER,
    JM_UNIT_ENERGY,
    JM_UNIT_TIME,
    JM_UNIT_OTHER, /* a unit of something else, such as % or V */
    JM_DIMENSIONS
};

struct jm_unit {
    enum jm_dimension dimension;
    double scale; /* to watts, joules or seconds */
};

/* The whole text must be a unit, such as "mW", "[J]" or "watt-hours". "MW" is megawatts. */
struct jm_unit jm_unit_parse(const char *text);

/* As jm_heading_words(), but "kWh/h" gives " kwh per h ". `size` is at most JM_WORDS_SIZE. */
void jm_words_with_rates(const char *text, char *words, size_t size);

/*
 * The last unit of that dimension among a heading's words, which have lost their case: "mw" is
 * milliwatts. JM_UNIT_POWER finds units of energy too.
 */
struct jm_unit jm_unit_in_words(const char *words, enum jm_dimension dimension);

/* Takes the units of power and energy out of a heading's words. */
void jm_words_remove_units(char *words);

/* Such as "mW" or "2.5W", which --unit reads back. */
struct jm_unit_name {
    char text[32];
};

struct jm_unit_name jm_unit_name(struct jm_unit unit);

/* The units in common use, the likelier first, up to one without a dimension. */
extern const struct jm_named_unit {
    const char *name;
    struct jm_unit unit;
} jm_usual_units[];

#endif
