#include "cli/logs/cells.h"

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"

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

bool jm_cell_is_missing(const char *cell)
{
    static const char *const signs[] = {"", "na", "nan", "null", "none", "nil", "#n/a", "\u2014"};
    bool is_missing = *cell == '[' || jm_starts_with(cell, "<not ") ||
                      strncasecmp(cell, "n/a", 3) == 0 || !cell[strspn(cell, "-")];
    for (size_t i = 0; i < JM_COUNT_OF(signs) && !is_missing; i++)
        is_missing = strcasecmp(cell, signs[i]) == 0;
    return is_missing;
}

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* `so_far` is how much of the word has been read. "mW", "MWh" and "GPUs" stay whole. */
static bool begins_word(const char *at, const char *words_end, size_t so_far)
{
    if (jm_is_digit(*at) != jm_is_digit(words_end[-1]))
        return true;
    return is_upper(*at) && so_far > 1 &&
           (is_lower(at[-1]) || (is_lower(at[1]) && (at[1] != 's' || is_lower(at[2]))));
}

void jm_heading_words(const char *heading, char *words, size_t size)
{
    size_t length = 1, so_far = 0;
    words[0] = ' ';
    for (const char *at = heading; *at && length + 4 < size; at++) {
        char letter = jm_lower(*at);
        if (jm_starts_with(at, "µ") || jm_starts_with(at, "μ"))
            letter = 'u', at++;
        bool is_in_word = is_lower(letter) || jm_is_digit(letter);
        if (so_far > 0 && (!is_in_word || begins_word(at, &words[length], so_far))) {
            words[length++] = ' ';
            so_far = 0;
        }
        if (is_in_word) {
            words[length++] = letter;
            so_far++;
        }
    }
    jm_format_into(&words[length], 2, "%s", so_far > 0 ? " " : "");
}

/* Whether the words from here on begin with an entry of the list. */
static bool match(const char *word, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == '|')) {
        length = strcspn(list, "|");
        if (*list == '#'
                ? jm_is_digit(*word)
                : *list == *word && strncmp(word, list, length) == 0 && word[length] == ' ')
            return true;
    }
    return false;
}

bool jm_words_have(const char *words, const char *list)
{
    for (; (words = strchr(words, ' ')) && words[1]; words++) {
        if (match(words + 1, list))
            return true;
    }
    return false;
}

void jm_words_remove(char *words, const char *list)
{
    for (char *word = words + 1; *word;) {
        size_t length = strcspn(word, " ") + 1;
        if (match(word, list))
            memmove(word, word + length, strlen(word + length) + 1);
        else
            word += length;
    }
}

bool jm_words_are(const char *words, const char *needed, const char *allowed)
{
    bool has_needed = false;
    for (const char *word = words + 1; *word; word += strcspn(word, " ") + 1) {
        if (match(word, needed))
            has_needed = true;
        else if (!match(word, allowed))
            return false;
    }
    return has_needed;
}
