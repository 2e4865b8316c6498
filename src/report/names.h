#ifndef JM_REPORT_NAMES_H
#define JM_REPORT_NAMES_H

#include "base/text.h"

/*
 * Adds a function's name in at most `width` characters. A longer one loses the arguments of its
 * templates, then its parameters, and then its beginning, since the end says what it does.
 */
void jm_name_shorten(struct jm_text *out, const char *name, size_t width);

#endif
