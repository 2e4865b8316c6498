/* A result's tags, and the user's figures for carbon. result/result.h has the struct. */
#ifndef JM_RESULT_LABELS_H
#define JM_RESULT_LABELS_H

#include "result/result.h"

#define JM_JOULES_PER_KWH 3.6e6

/* These parse the user's text. `source` is the option or variable, for the message of a failure. */
int jm_labels_parse_tag(struct jm_labels *labels, const char *source, const char *text);
int jm_labels_parse_carbon(struct jm_labels *labels, const char *source, const char *text);
int jm_labels_parse_pue(struct jm_labels *labels, const char *source, const char *text);

/* JOULEMARK_TAGS, JOULEMARK_CARBON and JOULEMARK_PUE. A wrong one does not stop the others. */
int jm_labels_read_environment(struct jm_labels *labels);

/* A later value of a key replaces the earlier. */
int jm_labels_set_tag(struct jm_labels *labels, const char *key, const char *value);
int jm_labels_merge(struct jm_labels *labels, const struct jm_labels *later);

/*
 * For the ranks of a job, where none may replace another's labels. A tag gets all its values, as in
 * "a|b". Figures that differ are only marked, until jm_result_settle_labels() drops them with a
 * warning.
 */
int jm_labels_unite(struct jm_labels *labels, const struct jm_labels *other);
int jm_result_settle_labels(struct jm_result *job);

/* The energy with the building's overhead, and the grams of CO2e for that. Missing if not given. */
struct jm_quantity jm_facility_energy(const struct jm_labels *labels, struct jm_quantity energy);
struct jm_quantity jm_carbon_grams(const struct jm_labels *labels, struct jm_quantity energy);

/* Dates a result that has just ended, unless it has a date or comes from a recording. */
void jm_result_date_now(struct jm_result *result);

/* Such as "2026-03-01T14:05:09Z", or "" for a date of 0. */
struct jm_date_text {
    char text[32];
};
struct jm_date_text jm_date_text(double date);
/* Whether the text has that form. */
bool jm_date_parse(const char *text, double *date);

#endif
