/* Flags and numbers as text that programs read back. */
#ifndef JM_FORMAT_VALUES_H
#define JM_FORMAT_VALUES_H

#include "base/text.h"
#include "stats/quantity.h"

/* The names of the flags, each inside a pair of `quote`. */
void jm_flags_write(struct jm_text *text, uint32_t flags, const char *quote, const char *between);

/* The shortest digits that read back as the same double. It must be finite. */
void jm_number_write(struct jm_text *text, double value);

#endif
