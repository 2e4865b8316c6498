#include "cli/bench/words.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

static const char *read_word(const char *at, struct jm_text *word, bool *wants_shell)
{
    char quote = 0;
    for (; *at && (quote || !strchr(" \t\n", *at)); at++) {
        if (*at == quote) {
            quote = 0;
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else if (*at == '\\' && at[1] && quote != '\'' && (!quote || strchr("\"\\$`", at[1]))) {
            jm_text_write(word, ++at, 1);
        } else {
            *wants_shell |= strchr(!quote ? "|&;<>$`*~(" : quote == '"' ? "$`" : "", *at) != NULL;
            jm_text_write(word, at, 1);
        }
    }
    return quote ? NULL : at;
}

int cli_split_words(const char *line, jm_strings *words, bool *wants_shell)
{
    static const char name_letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *first = jm_skip_space(line);
    size_t before = words->count;
    *wants_shell |= first[strspn(first, name_letters)] == '=';
    for (const char *at = line; *(at = jm_skip_space(at));) {
        struct jm_text word = {0};
        at = read_word(at, &word, wants_shell);
        if (jm_strings_add(words, jm_text_take(&word)) != 0)
            return -ENOMEM;
        if (!at)
            return jm_fail(EINVAL, "a quotation mark is never closed in: %s", line);
    }
    return words->count > before ? 0 : jm_fail(EINVAL, "a command is empty");
}

char *cli_substitute(const char *text, const char *name, const char *value)
{
    struct jm_text result = {0};
    size_t length = strlen(name);
    for (const char *at = text; *at; at++) {
        bool found = *at == '{' && jm_starts_with(at + 1, name) && at[1 + length] == '}';
        jm_text_write(&result, found ? value : at, found ? strlen(value) : 1);
        at += found ? length + 1 : 0;
    }
    return jm_text_take(&result);
}
