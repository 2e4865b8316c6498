#include "cli/logs/cells.h"

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/logs/units.h"

#include <string.h>
#include <strings.h>

/* The length of a thousands separator, such as the ' in 1'200, or 0. A comma may be decimal. */
static size_t grouping_at(const char *text)
{
    static const char *const marks[] = {" ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < JM_COUNT_OF(marks); i++) {
        if (*text == *marks[i] && jm_starts_with(text, marks[i]) &&
            strspn(text + strlen(marks[i]), "0123456789") == 3)
            return strlen(marks[i]);
    }
    return 0;
}

static const char *read_grouped(const char *cell, double *value)
{
    char copy[64];
    size_t length = 0;
    for (; (jm_is_digit(*cell) || (*cell && strchr("+-.,", *cell))) && length + 1 < sizeof copy;
         cell += 1 + grouping_at(cell + 1))
        copy[length++] = (char)(*cell == ',' ? '.' : *cell);
    copy[length] = '\0';
    return jm_parse_double(copy, value) ? cell : NULL;
}

/* Of several commas and points, the last is decimal if it is the only one of its kind. */
static const char *read_marked(const char *cell, char grouping, double *value)
{
    char copy[64];
    size_t span = strspn(cell, "0123456789.,+-eE"), length = 0;
    const char *last = cell + span;
    while (*last != ',' && *last != '.')
        last--;
    bool is_decimal = !memchr(cell, *last, (size_t)(last - cell)) &&
                      (*last != grouping || strspn(last + 1, "0123456789") != 3);
    for (const char *letter = cell; letter < cell + span && length + 1 < sizeof copy; letter++) {
        bool is_mark = *letter == ',' || *letter == '.';
        if (is_mark && !(letter == last && is_decimal) && strspn(letter + 1, "0123456789") != 3)
            return NULL;
        if (!is_mark || (letter == last && is_decimal))
            copy[length++] = (char)(is_mark ? '.' : *letter);
    }
    copy[length] = '\0';
    return jm_parse_double(copy, value) ? cell + span : NULL;
}

/*
 * Most cells are digits with at most one point, and then their end or a unit. This also takes the
 * 16 to 19 digits of a Unix time, where a last bit does not matter and strtod() is slow.
 */
static const char *read_plain(const char *cell, double *value)
{
    const char *at = cell;
    uint64_t whole = 0, divisor = 1;
    for (; jm_is_digit(*at); at++)
        whole = 10 * whole + (uint64_t)(*at - '0');
    if (at == cell)
        return NULL;
    for (at += *at == '.'; jm_is_digit(*at); at++, divisor *= 10)
        whole = 10 * whole + (uint64_t)(*at - '0');
    *value = (double)whole / (double)divisor;
    return at - cell <= 19 && (!*at || (*at == ' ' && !jm_is_digit(at[1]))) ? at : NULL;
}

const char *jm_cell_number(const char *cell, char grouping, double *value)
{
    const char *rest = grouping == '.' ? NULL : read_plain(cell, value);
    if (rest)
        return rest;
    cell = jm_skip_space(cell);
    if (!(rest = jm_scan_double(cell, value)))
        return NULL;
    if (rest - cell <= 4 && grouping_at(rest) > 0)
        return read_grouped(cell, value);
    bool has_mark = ((*rest == ',' || *rest == '.') && jm_is_digit(rest[1])) ||
                    (grouping == '.' && memchr(cell, '.', (size_t)(rest - cell)));
    return has_mark ? read_marked(cell, grouping, value) : rest;
}

const char *jm_cell_reading(const char *cell, char grouping, double *value)
{
    double limit;
    const char *rest = jm_cell_number(cell, grouping, value),
               *slash = rest && *rest ? strchr(rest, '/') : NULL,
               *unit = slash ? jm_cell_number(slash + 1, grouping, &limit) : NULL;
    if (!unit)
        return rest;
    const char *own_unit = jm_skip_space(rest);
    size_t length = strcspn(own_unit, " /");
    bool has_one_unit = own_unit == slash || (strlen(jm_skip_space(unit)) == length &&
                                              strncmp(own_unit, jm_skip_space(unit), length) == 0);
    return has_one_unit ? unit : rest;
}

const char *jm_cell_any_number(const char *cell, double *value)
{
    const char *unit = strchr(cell, '/') ? jm_cell_reading(cell, 0, value) : NULL;
    return unit && jm_unit_parse(unit).dimension == JM_UNIT_POWER ? unit
                                                                  : jm_cell_number(cell, 0, value);
}

bool jm_cell_is_missing(const char *cell)
{
    static const char *const signs[] = {"", "na", "nan", "null", "none", "nil", "#n/a", "\u2014"};
    bool is_missing = *cell == '[' || jm_starts_with(cell, "<not ") ||
                      strncasecmp(cell, "n/a", 3) == 0 || !cell[strspn(cell, "-")];
    for (size_t i = 0; i < JM_COUNT_OF(signs) && !is_missing; i++)
        is_missing = strcasecmp(cell, signs[i]) == 0;
    return is_missing;
}
