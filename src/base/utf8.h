#ifndef JM_BASE_UTF8_H
#define JM_BASE_UTF8_H

#include "base/text.h"

#include <stdint.h>

enum { JM_REPLACEMENT_CHARACTER = 0xFFFD };

/* Decodes one character of a non-empty string and moves past it. A bad byte gives U+FFFD. */
uint32_t jm_utf8_next(const char **cursor);

void jm_utf8_add(struct jm_text *text, uint32_t character);

/* Adds `string` with its control characters escaped, so that it cannot command a terminal. */
void jm_utf8_add_printable(struct jm_text *text, const char *string);

/* The terminal columns that a printable string takes. */
size_t jm_utf8_width(const char *string);

#endif
