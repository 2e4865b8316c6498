#include "cli/logs/format.h"

#include "base/index.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>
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

size_t jm_translation_find(struct jm_translation *state, const char *name)
{
    uint64_t hash = jm_hash_more(0, name);
    for (size_t i = 0; i < state->entry_count && i < JM_COUNT_OF(state->entries); i++) {
        if (state->entries[i].hash == hash)
            return i;
    }
    size_t place = state->entry_count++ % JM_COUNT_OF(state->entries);
    state->entries[place] = (struct jm_translation_entry){.hash = hash};
    return place;
}

bool jm_translation_take_stamp(struct jm_translation *state, const char *line)
{
    struct jm_stamp stamp;
    char text[sizeof state->stamp];
    size_t length = strlen(line);
    while (length > 0 && line[length - 1] == ' ')
        length--;
    if (length >= sizeof text)
        return false;
    jm_format_into(text, sizeof text, "%.*s", (int)length, line);
    if (!jm_stamp_parse(&(struct jm_calendar){0}, text, &stamp) ||
        (stamp.kind == JM_STAMP_NUMBER && !jm_is_unix_time(stamp.value)))
        return false;
    memcpy(state->stamp, text, sizeof text);
    return true;
}

int jm_translation_mark(struct jm_translation *state, const char *name, size_t length, double time,
                        double after)
{
    if (!(fabs(time) < JM_LONGEST_LOG) || !(fabs(after) < JM_LONGEST_LOG))
        return 0;
    struct jm_marker marker = {strndup(name, length), time, after};
    int status = marker.name ? JM_APPEND(state->log->markers, marker) : jm_out_of_memory();
    if (status != 0)
        free(marker.name);
    return status;
}
