#include "cli/logs/format.h"

#include <string.h>

static const char *next_word(const char *word, const char *separators)
{
    word += strcspn(word, separators);
    return word + (strchr(separators, ' ') ? strspn(word, separators) : *word != '\0');
}

const char *jm_line_word(const char *line, const char *separators, size_t place, char *word,
                         size_t size)
{
    for (line += strspn(line, " "); place > 0 && *line; place--)
        line = next_word(line, separators);
    size_t length = strcspn(line, separators);
    length = length < size ? length : size - 1;
    memcpy(word, line, length);
    word[length] = '\0';
    return word;
}

size_t jm_line_find(const char *line, const char *separators, const char *word)
{
    line += strspn(line, " ");
    for (size_t place = 0; *line; place++, line = next_word(line, separators)) {
        if (strcspn(line, separators) == strlen(word) && jm_starts_with(line, word))
            return place;
    }
    return SIZE_MAX;
}
