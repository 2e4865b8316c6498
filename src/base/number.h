/* Strict, locale-free numbers: empty text, trailing junk and overflow are all refused. */
#ifndef JM_BASE_NUMBER_H
#define JM_BASE_NUMBER_H

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>

locale_t jm_c_locale(void);

/* Both allow white space around the number. */
bool jm_parse_u64(const char *text, uint64_t *value);
bool jm_parse_double(const char *text, double *value);

/* Reads "0.5", "500ms", "2m" or "1h", which must be above 0. */
bool jm_parse_seconds(const char *text, double *seconds);

/* These read a number from the front of `text` and return what follows it, or NULL. */
const char *jm_scan_u64(const char *text, uint64_t *value);
const char *jm_scan_double(const char *text, double *value);

const char *jm_skip_space(const char *text);

static inline bool jm_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Unlike fmin and fmax these are inlined. They are not meant for NaN. */
static inline double jm_min(double a, double b)
{
    return a < b ? a : b;
}

static inline double jm_max(double a, double b)
{
    return a > b ? a : b;
}

static inline double jm_clamp(double value, double low, double high)
{
    return jm_min(jm_max(value, low), high);
}

/* A sum in which NaN, for a figure that is unknown, counts as nothing. NaN if both are. */
static inline double jm_add_known(double a, double b)
{
    return __builtin_isnan(a) ? b : __builtin_isnan(b) ? a : a + b;
}

static inline double jm_square(double value)
{
    return value * value;
}

/* The length that two intervals have in common. */
static inline double jm_overlap(double begin, double end, double other_begin, double other_end)
{
    return jm_max(0, jm_min(end, other_end) - jm_max(begin, other_begin));
}

#endif
