#include "base/number.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static locale_t c_locale;
static pthread_once_t c_locale_once = PTHREAD_ONCE_INIT;

/* glibc and musl return a static object for "C", so this cannot fail. */
static void create_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t jm_c_locale(void)
{
    pthread_once(&c_locale_once, create_c_locale);
    return c_locale;
}

const char *jm_skip_space(const char *text)
{
    while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
        text++;
    return text;
}

const char *jm_scan_u64(const char *text, uint64_t *value)
{
    if (!jm_is_digit(*text))
        return NULL;
    uint64_t sum = 0;
    for (; jm_is_digit(*text); text++) {
        unsigned digit = (unsigned)(*text - '0');
        if (sum > (UINT64_MAX - digit) / 10)
            return NULL;
        sum = sum * 10 + digit;
    }
    *value = sum;
    return text;
}

/*
 * Up to 15 digits and a power of ten are both exact, so their quotient is rounded as strtod()
 * would.
 */
static const char *scan_plain(const char *text, double *value)
{
    uint64_t whole = 0, divisor = 1;
    int digits = 0;
    for (; jm_is_digit(*text); digits++)
        whole = 10 * whole + (uint64_t)(*text++ - '0');
    for (text += *text == '.'; jm_is_digit(*text); digits++, divisor *= 10)
        whole = 10 * whole + (uint64_t)(*text++ - '0');
    if (digits == 0 || digits > 15 || *text == 'e' || *text == 'E')
        return NULL;
    *value = (double)whole / (double)divisor;
    return text;
}

const char *jm_scan_double(const char *text, double *value)
{
    const char *digits = text + (*text == '-' || *text == '+');
    bool hexadecimal = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    if (hexadecimal || !(jm_is_digit(digits[0]) || (digits[0] == '.' && jm_is_digit(digits[1]))))
        return NULL;
    const char *plain = scan_plain(text, value);
    if (plain)
        return plain;
    char *end;
    double parsed = strtod_l(text, &end, jm_c_locale());
    if (!isfinite(parsed))
        return NULL;
    *value = parsed;
    return end;
}

bool jm_parse_u64(const char *text, uint64_t *value)
{
    const char *rest = jm_scan_u64(jm_skip_space(text), value);
    return rest && *jm_skip_space(rest) == '\0';
}

bool jm_parse_double(const char *text, double *value)
{
    const char *rest = jm_scan_double(jm_skip_space(text), value);
    return rest && *jm_skip_space(rest) == '\0';
}

bool jm_parse_seconds(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},   {"s", 1},    {"ms", 1e-3}, {"us", 1e-6},
                 {"m", 60}, {"min", 60}, {"h", 3600}};
    double value;
    const char *unit = jm_scan_double(text, &value);
    for (size_t i = 0; unit && i < sizeof units / sizeof *units; i++) {
        if (strcmp(unit, units[i].name) == 0 && value > 0 && value * units[i].seconds < 1e9) {
            *seconds = value * units[i].seconds;
            return true;
        }
    }
    return false;
}
