#include "cli/logs/format.h"

#include <fnmatch.h>
#include <string.h>

#define ADDRESS(name) &(name),
static const struct jm_log_format *const formats[] = {JM_LOG_FORMATS(ADDRESS)};

const struct jm_log_format *jm_log_format_of(const char *start)
{
    /* turbostat may first describe every CPU. */
    enum { MOST_LINES = 2000, MOST_OF_A_LINE = 1024 };
    static const struct jm_log_format table = {.name = "table"};
    for (int count = 0; *start && count < MOST_LINES; count++) {
        char line[MOST_OF_A_LINE];
        size_t length = strcspn(start, "\r\n");
        jm_format_into(line, sizeof line, "%.*s",
                       (int)(length < sizeof line ? length : sizeof line), start);
        for (size_t i = 0; i < JM_COUNT_OF(formats); i++) {
            if (fnmatch(formats[i]->sign, line, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
                return formats[i];
        }
        start += length + strspn(start + length, "\r\n");
    }
    return &table;
}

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
