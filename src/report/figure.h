/* Numbers as people read them: a sensible unit, and digits to match the uncertainty. */
#ifndef JM_REPORT_FIGURE_H
#define JM_REPORT_FIGURE_H

#include "format/values.h"

/* The parts that a table aligns. Any may be empty. */
struct jm_figure {
    char value[40], error[48], unit[32];
    double number; /* in plain units, to sort by */
};

/* A column of nothing but these is left out. */
#define JM_NO_FIGURE ((struct jm_figure){.number = NAN})

/* `unit` is "s", "J", "W", "B" or "g", which are scaled, or any other. Missing values give "n/a".
 */
struct jm_figure jm_figure_of(struct jm_quantity quantity, const char *unit);
struct jm_figure jm_figure_exact(double value, const char *unit);
/* Shows a quantity that is in plain units in just this one, such as "ms". */
struct jm_figure jm_figure_in(struct jm_quantity quantity, const char *unit);

/* Whether the ± reaches zero, or so nearly that it prints as "27 ± 27", so that the value itself
 * says nothing. */
bool jm_is_noise(struct jm_quantity quantity);
/* As jm_figure_of(), but noise gives only its upper bound, such as "< 3.4 J". */
struct jm_figure jm_figure_or_bound(struct jm_quantity quantity, const char *unit);

/* A long one is cut. */
void jm_figure_set_unit(struct jm_figure *figure, const char *unit);

struct jm_figure jm_figure_count(uint64_t count);
struct jm_figure jm_figure_percent(double part, double whole);

/* Such as "612.0 ± 1.9 J". */
void jm_figure_write(struct jm_text *text, struct jm_figure figure);

#endif
