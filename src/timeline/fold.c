/*
 * A name's *pattern* has # for each of its numbers. Patterns are in the table too, and their
 * `count` is that of the names that share them.
 */
#include "timeline/fold.h"

#include "base/array.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/*
 * The names that one pattern may have. Large models have over a hundred layers, and hundreds of
 * experts. Other numbers that go on beyond a hundred values are nearly always counters.
 */
enum { MOST_VARIANTS = 100, MOST_PARTS = 1024, OVERFLOWED = JM_MOST_NAMES + 1 };

/* Names up to this length are folded without an allocation. */
enum { USUAL_LENGTH = 256 };

struct word {
    const char *text;
    size_t length;
};

#define WORD(text)                                                                                 \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

/* A number after one of these counts repetitions. The commonest come first. */
static const struct word COUNTERS[] = {
    WORD("step"),  WORD("iteration"), WORD("iter"),      WORD("batch"),      WORD("epoch"),
    WORD("frame"), WORD("request"),   WORD("req"),       WORD("timestep"),   WORD("sample"),
    WORD("token"), WORD("trial"),     WORD("minibatch"), WORD("microbatch"), WORD("episode"),
    WORD("round"), WORD("cycle"),     WORD("tick"),      WORD("item"),       WORD("chunk"),
    WORD("seq"),   WORD("event"),     WORD("query"),     WORD("repetition"), WORD("it"),
};

/* They may stand between the two, as in "batch_idx=3". */
static const struct word FILLERS[] = {WORD("id"),  WORD("idx"),    WORD("index"),
                                      WORD("num"), WORD("number"), WORD("no")};

/* The numbers of a pattern with one of these tell apart the parts of a model or a machine. */
static const char *const PARTS[] = {"layer", "Layer", "block", "Block", "expert", "rank", ".#."};

/* PyTorch's emit_nvtx() appends these fields, whose values differ at every call. */
static const char *const SERIAL_FIELDS[] = {
    ", seq = ", ", op_id = ", ", stashed seq = ", ", input_op_ids = "};

static bool is_capital(char character)
{
    return character >= 'A' && character <= 'Z';
}

static bool is_letter(char character)
{
    return is_capital(character) || (character >= 'a' && character <= 'z');
}

static bool is_hex_letter(char character)
{
    return (character >= 'a' && character <= 'f') || (character >= 'A' && character <= 'F');
}

static bool is_separator(char character)
{
    switch (character) {
    case ' ':
    case '_':
    case '-':
    case '#':
    case '=':
    case ':':
    case '[':
    case '(':
    case '/':
    case '.':
        return true;
    default:
        return false;
    }
}

/* Takes the last word off text[0, *end), and the separators after it. A capital begins a word. */
static struct word take_last_word(const char *text, size_t *end)
{
    size_t until = *end;
    while (until > 0 && is_separator(text[until - 1]))
        until--;
    size_t from = until;
    while (from > 0 && is_letter(text[from - 1]) &&
           !(from + 1 < until && is_capital(text[from]) && !is_capital(text[from + 1])))
        from--;
    *end = from;
    return (struct word){text + from, until - from};
}

/* Its place in the list, or -1. The lists are in lower case, which differs by one bit. */
static int find_word(struct word word, const struct word *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        while (list[i].length == word.length && same < word.length &&
               (word.text[same] | ('a' - 'A')) == list[i].text[same])
            same++;
        if (same == list[i].length)
            return (int)i;
    }
    return -1;
}

/* Whether the number at text[at] follows the name of a counter. */
static bool follows_counter(const char *text, size_t at)
{
    size_t end = at;
    struct word word = take_last_word(text, &end);
    int counter = find_word(word, COUNTERS, JM_COUNT_OF(COUNTERS));
    if (counter < 0 && find_word(word, FILLERS, JM_COUNT_OF(FILLERS)) >= 0)
        return find_word(take_last_word(text, &end), COUNTERS, JM_COUNT_OF(COUNTERS)) >= 0;
    /* "step1" and "step2" are usually the phases of a method. */
    return counter > 0 || (counter == 0 && word.text + word.length != text + at);
}

/* The length of an address, a hash or a UUID at the start of `text`, or 0. */
static size_t identifier_length(const char *text)
{
    bool has_prefix = text[0] == '0' && text[1] == 'x', has_digit = false, has_letter = false;
    size_t length = has_prefix ? 2 : 0;
    for (; jm_is_digit(text[length]) || is_hex_letter(text[length]) ||
           (text[length] == '-' && length >= 8);
         length++) {
        has_digit |= jm_is_digit(text[length]);
        has_letter |= is_hex_letter(text[length]);
    }
    return (has_prefix ? length >= 10 : length >= 16 && has_digit && has_letter) ? length : 0;
}

/* The length of such a field at the start of `text`, or 0. Its value is a number or a list. */
static size_t serial_field_length(const char *text)
{
    for (size_t i = 0; i < JM_COUNT_OF(SERIAL_FIELDS); i++) {
        if (!jm_starts_with(text, SERIAL_FIELDS[i]))
            continue;
        const char *end = text + strlen(SERIAL_FIELDS[i]);
        for (int depth = 0; *end && (depth > 0 || *end != ','); end++)
            depth += (*end == '[') - (*end == ']');
        return (size_t)(end - text);
    }
    return 0;
}

static size_t digits_at(const char *text)
{
    size_t count = 0;
    while (jm_is_digit(text[count]))
        count++;
    return count;
}

/* The length of what varies from call to call at text[at], or 0. */
static size_t counter_length(const char *text, size_t at)
{
    bool is_in_number = at > 0 && jm_is_digit(text[at - 1]);
    bool begins_word = at == 0 || !(is_in_number || is_letter(text[at - 1]));
    size_t length = begins_word ? identifier_length(text + at) : 0;
    if (length > 0 || is_in_number || !jm_is_digit(text[at]))
        return length;
    length = digits_at(text + at);
    return !is_letter(text[at + length]) && follows_counter(text, at) ? length : 0;
}

static size_t add_mark(char *name, size_t length)
{
    if (length == 0 || name[length - 1] != '#')
        name[length++] = '#';
    return length;
}

/* These two return the new length, which is never greater. */
static size_t fold_counters(const char *text, bool keeps_counters, char *name)
{
    size_t length = 0;
    for (size_t at = 0, skipped; text[at]; at += skipped ? skipped : 1) {
        if (text[at] == ',' && (skipped = serial_field_length(text + at)) > 0)
            continue;
        if ((skipped = keeps_counters ? 0 : counter_length(text, at)) > 0)
            length = add_mark(name, length);
        else
            name[length++] = text[at];
    }
    return length;
}

static size_t make_pattern(const char *name, size_t name_length, char *pattern)
{
    size_t length = 0;
    for (size_t at = 0; at < name_length; at++) {
        if (jm_is_digit(name[at]))
            length = add_mark(pattern, length);
        else
            pattern[length++] = name[at];
    }
    return length;
}

static unsigned most_variants(const struct jm_folder *folder, const char *pattern)
{
    bool has_parts = folder->keeps_counters;
    for (size_t i = 0; i < JM_COUNT_OF(PARTS); i++)
        has_parts |= strstr(pattern, PARTS[i]) != NULL;
    return has_parts ? MOST_PARTS : MOST_VARIANTS;
}

static struct jm_name *overflow_into(struct jm_name *name)
{
    if (name && !jm_name_is_overflow(name))
        name->count = OVERFLOWED;
    return name;
}

/* `scratch` has room for `length` bytes. NULL if the table has none. */
static struct jm_name *add_name(struct jm_folder *folder, const char *text, size_t length,
                                char *scratch)
{
    struct jm_name *pattern =
        jm_name_table_add(&folder->names, scratch, make_pattern(text, length, scratch));
    if (!pattern || (pattern->length == length && memcmp(pattern->text, text, length) == 0))
        return pattern;
    if (jm_name_is_overflow(pattern) || pattern->count >= most_variants(folder, pattern->text))
        return overflow_into(pattern);
    struct jm_name *name = jm_name_table_add(&folder->names, text, length);
    if (!name)
        return overflow_into(pattern);
    /* Threads that add one name at once would use up its pattern's room several times over. */
    if (atomic_exchange(&name->count, 1) == 0)
        pattern->count++;
    return name;
}

struct jm_name *jm_fold(struct jm_folder *folder, const char *text)
{
    size_t length = strlen(text);
    struct jm_name *name = jm_name_table_find(&folder->names, text, length);
    if (name)
        return name;
    char usual[2 * USUAL_LENGTH], *folded = length <= USUAL_LENGTH ? usual : malloc(2 * length);
    if (!folded)
        return NULL;
    length = fold_counters(text, folder->keeps_counters, folded);
    if (!(name = jm_name_table_find(&folder->names, folded, length))) {
        /* It is added first, so that it has room. */
        struct jm_name *others =
            jm_name_table_add(&folder->names, JM_OTHER_RANGES, strlen(JM_OTHER_RANGES));
        if (!(name = add_name(folder, folded, length, folded + length)))
            name = overflow_into(others);
    }
    if (folded != usual)
        free(folded);
    return name;
}

void jm_folder_configure(struct jm_folder *folder)
{
    const char *keeps = getenv("JOULEMARK_KEEP_NUMBERS");
    folder->keeps_counters = keeps && *keeps && strcmp(keeps, "0") != 0;
}

void jm_folder_free(struct jm_folder *folder)
{
    jm_name_table_free(&folder->names);
}
