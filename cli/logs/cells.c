#include "cli/logs/cells.h"

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"

#include <string.h>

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

const char *jm_cell_number(const char *cell, double *value)
{
    char copy[64];
    cell = jm_skip_space(cell);
    const char *rest = jm_scan_double(cell, value);
    if (rest && rest - cell <= 4 && grouping_at(rest) > 0)
        return read_grouped(cell, value);
    if (!rest || (*rest != ',' && *rest != '.') || !jm_is_digit(rest[1]))
        return rest;
    /* Of several commas and points, the last is decimal if it is the only one of its kind. */
    size_t span = strspn(cell, "0123456789.,+-eE"), length = 0;
    const char *last = cell + span;
    while (*last != ',' && *last != '.')
        last--;
    bool is_decimal = !memchr(cell, *last, (size_t)(last - cell));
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

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

void jm_heading_words(const char *heading, char *words, size_t size)
{
    size_t length = 0;
    words[length++] = ' ';
    for (const char *at = heading; *at && length + 4 < size; at++) {
        char letter = jm_lower(*at);
        if (jm_starts_with(at, "µ") || jm_starts_with(at, "μ"))
            letter = 'u', at++;
        /* "mW" and "uJ" are units, and stay whole. */
        if (letter != *at && length > 2 && is_lower(at[-1]) && words[length - 2] != ' ')
            words[length++] = ' ';
        if (is_lower(letter) || jm_is_digit(letter))
            words[length++] = letter;
        else if (words[length - 1] != ' ')
            words[length++] = ' ';
    }
    jm_format_into(&words[length], 2, "%s", words[length - 1] == ' ' ? "" : " ");
}

bool jm_words_have(const char *words, const char *wanted)
{
    while (*wanted) {
        char word[48];
        size_t length = strcspn(wanted, "|");
        jm_format_into(word, sizeof word, " %.*s ", (int)length, wanted);
        if (strstr(words, word))
            return true;
        wanted += length + (wanted[length] == '|');
    }
    return false;
}
