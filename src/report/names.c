#include "report/names.h"

#include "base/utf8.h"

#include <string.h>

static size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; count++)
        jm_utf8_next(&text);
    return count;
}

/* The bracket that closes the one at `open`, or NULL. */
static const char *find_closing(const char *open, const char *brackets)
{
    size_t depth = 0;
    for (const char *at = open; *at; at++) {
        depth += *at == brackets[0];
        if (*at == brackets[1] && at[-1] != '-' && --depth == 0)
            return at;
    }
    return NULL;
}

/*
 * Only brackets that follow a name hold arguments. Those of "operator<<", of Rust's "<T as Trait>"
 * and of "(anonymous namespace)" are the name.
 */
static bool holds_arguments(const char *name, const char *open)
{
    size_t before = (size_t)(open - name), word = strlen("operator");
    return before > 0 && !strchr(" :", open[-1]) && open[-1] != *open &&
           !(before >= word && strncmp(open - word, "operator", word) == 0);
}

static void empty_brackets(struct jm_text *text, const char *brackets)
{
    struct jm_text shorter = {.failed = text->failed};
    const char *name = jm_text_string(text);
    bool is_balanced = true;
    for (const char *at = name; *at; at++) {
        jm_text_write(&shorter, at, 1);
        if (*at != brackets[0] || !is_balanced || !holds_arguments(name, at))
            continue;
        const char *closing = find_closing(at, brackets);
        is_balanced = closing != NULL;
        if (closing && closing > at + 1) {
            jm_text_add(&shorter, "…");
            at = closing - 1;
        }
    }
    jm_text_free(text);
    *text = shorter;
}

void jm_name_shorten(struct jm_text *out, const char *name, size_t width)
{
    struct jm_text text = {0};
    jm_text_add(&text, name);
    if (count_characters(name) > width)
        empty_brackets(&text, "<>");
    if (count_characters(jm_text_string(&text)) > width)
        empty_brackets(&text, "()");
    const char *rest = jm_text_string(&text);
    size_t count = count_characters(rest);
    if (count > width) {
        for (; count >= width; count--)
            jm_utf8_next(&rest);
        jm_text_add(out, "…");
    }
    jm_text_add(out, rest);
    out->failed |= text.failed;
    jm_text_free(&text);
}
