/* A growing string. A failed allocation is remembered, so that writers check once, at the end. */
#ifndef JM_BASE_TEXT_H
#define JM_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define JM_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct jm_text {
    char *bytes;
    size_t length, capacity;
    bool failed;
};

void jm_text_write(struct jm_text *text, const void *bytes, size_t length);
void jm_text_add(struct jm_text *text, const char *string);
void jm_text_repeat(struct jm_text *text, char character, size_t times);

/* Numbers are formatted as in the C locale, whatever the host has set. */
void jm_text_printf(struct jm_text *text, const char *format, ...) JM_PRINTF(2);
void jm_text_vprintf(struct jm_text *text, const char *format, va_list args);

/* Borrowed until the text changes. */
const char *jm_text_string(const struct jm_text *text);

/* Empties `text` into a string for free(). NULL if an allocation failed. */
char *jm_text_take(struct jm_text *text);

void jm_text_truncate(struct jm_text *text, size_t length);
void jm_text_free(struct jm_text *text);

/* A formatted string for free(), or NULL. */
char *jm_format(const char *format, ...) JM_PRINTF(1);

/* Formats into a fixed buffer, cutting what does not fit. */
void jm_format_into(char *buffer, size_t size, const char *format, ...) JM_PRINTF(3);

bool jm_starts_with(const char *string, const char *prefix);
bool jm_ends_with_any_case(const char *string, const char *suffix);

/* Folds ASCII letters only, so that the host's locale has no say. */
char jm_lower(char character);

#endif
