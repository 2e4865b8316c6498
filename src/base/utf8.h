#ifndef JM_BASE_UTF8_H
#define JM_BASE_UTF8_H

#include "base/text.h"

#include <stdint.h>

enum { JM_REPLACEMENT_CHARACTER = 0xFFFD };

/* Decodes one character of a non-empty string and moves past it. A bad byte gives U+FFFD. */
uint32_t jm_utf8_next(const char **cursor);

void jm_utf8_add(struct jm_text *text, uint32_t character);

/* Whether a character can command a terminal, break a line, or turn the text around it. */
bool jm_utf8_is_control(uint32_t character);

/* These write control characters as escapes, such as \n, \x1b and \u202e. */
void jm_utf8_add_escaped(struct jm_text *text, uint32_t character);
void jm_utf8_add_printable(struct jm_text *text, const char *string);

/* The terminal columns that a printable string takes. */
size_t jm_utf8_width(const char *string);

#endif
