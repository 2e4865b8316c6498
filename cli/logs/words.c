#include "cli/logs/words.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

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
        /* Excel saves the µ as this one byte, and without it "µs" would be seconds. */
        else if (*at == '\xB5' && (at == heading || (unsigned char)at[-1] < 0x80))
            letter = 'u';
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
